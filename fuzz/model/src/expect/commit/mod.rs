// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Staged ops. A stale one is judged by its outcome, not by Lance's table of conflicts: it is
//! refused and changes nothing, or it is [rebased](rebase), or it is run again on the latest version.

mod rebase;

use std::sync::Arc;

use super::{Effect, Expectation, Misfit, Model, fits, refusal};
use crate::case::Storage;
use crate::full_text::history::blur;
use crate::op::commit::{Commit, Crowd, Fault, Stage, Staging};
use crate::op::{Family, Op};
use crate::rivals::{Prefix, Rivals, Staged};

const MOST_SCANS: u8 = 16;

fn leaving(model: &Model, prefix: Prefix) -> Expectation {
    let mut rivals = model.rivals.clone();
    rivals.pending = Some(prefix);
    Expectation::of(Effect {
        rivals: Some(rivals),
        ..Effect::default()
    })
}

pub fn stage(model: &Model, op: &Stage) -> Result<Expectation, Misfit> {
    op.name.check()?;
    Ok(leaving(model, Prefix::Stage(op.clone())))
}

pub fn fault(model: &Model, op: &Fault) -> Result<Expectation, Misfit> {
    fits!(
        model.settings.storage == Storage::Memory,
        "only the store in memory can fail"
    );
    Ok(leaving(model, Prefix::Fault(*op)))
}

pub fn crowd(model: &Model, op: &Crowd) -> Result<Expectation, Misfit> {
    fits!(
        (1..=MOST_SCANS).contains(&op.scans),
        "a crowd has 1 to {MOST_SCANS} scans"
    );
    op.filter
        .iter()
        .try_for_each(|it| it.check(&model.table.schema))?;
    Ok(Expectation::unchanged())
}

/// Puts the op's outcome off if it is staged. If it commits, it is a rival to all that are.
pub fn among_rivals(model: &Model, op: &Op, mut own: Expectation) -> Expectation {
    let line = model.history.line().cloned();
    if let Some((name, staging)) = model.rivals.staging(op) {
        let refusals = if staging.is_idle() {
            Vec::new()
        } else {
            own.refusals.clone()
        };
        let staged = Staged {
            op: op.clone().into(),
            staging,
            line,
            base: model.table.clone(),
            own: own.into(),
            rivals: Vec::new(),
        };
        let mut rivals = model.rivals.clone();
        rivals.staged.insert(name.clone(), staged);
        let effect = Effect {
            rivals: Some(rivals),
            ..Effect::default()
        };
        return Expectation {
            refusals,
            ..Expectation::of(effect)
        };
    }
    if model.rivals.staged.is_empty() {
        return own;
    }
    let landed = Arc::new(model.rivals.acting(op).clone());
    for effect in own.success.iter_mut().chain(&mut own.others) {
        let Some(table) = &effect.table else { continue };
        let mut rivals = model.rivals.clone();
        for staged in rivals.staged.values_mut().filter(|it| it.line == line) {
            staged.rivals.push((landed.clone(), table.clone()));
        }
        effect.rivals = Some(rivals);
    }
    own
}

pub fn commit(model: &Model, op: &Commit) -> Result<Expectation, Misfit> {
    let missing = || Misfit(format!("nothing is staged as {} at this step", op.name));
    let staged = model.rivals.committing.as_ref().ok_or_else(missing)?;
    check_commit(model, op, staged)?;
    let mut own = Expectation::clone(&staged.own);
    if staged.op.kind().is_query() {
        return Ok(own);
    }
    if op.detached {
        own.success = own.success.map(|it| Effect {
            counts: it.counts,
            ..Effect::default()
        });
        return Ok(own.may_refuse(staged.base.has_fixed_field_ids, refusal::DETACHED_FIELD_IDS));
    }
    let latest = Model {
        rivals: Rivals::default(),
        ..model.clone()
    };
    let again = latest.expect(&staged.op);
    match staged.rivals.is_empty() {
        true => again,
        false => Ok(overtaken(&latest, staged, again.ok())),
    }
}

fn check_commit(model: &Model, op: &Commit, staged: &Staged) -> Result<(), Misfit> {
    let name = &op.name;
    fits!(
        staged.line.as_ref() == model.history.line(),
        "{name} was staged on another branch or clone"
    );
    fits!(
        model.history.protects(staged.base.tick),
        "a cleanup may have removed what {name} needs"
    );
    fits!(
        !op.detached || (staged.staging == Staging::Transaction && !op.late),
        "only a staged transaction is committed detached, and never late"
    );
    fits!(
        !op.late || (model.settings.storage == Storage::Memory && !staged.op.kind().is_query()),
        "only a write to the store in memory can be late"
    );
    // The op's SQL and data were spelt for the old types, and Lance does not say how it converts them.
    let is_kept = |old: &crate::types::Field| {
        let mut fields = model.table.schema.iter();
        fields.any(|it| it.name == old.name && it.ty == old.ty)
    };
    fits!(
        staged.staging != Staging::Retrying || staged.base.schema.iter().all(is_kept),
        "{name} may be run again, so the columns that it was staged on must not change"
    );
    Ok(())
}

/// `again` is what the op would do to the latest version, if it fits that.
fn overtaken(latest: &Model, staged: &Staged, again: Option<Expectation>) -> Expectation {
    let rebased = staged.own.success.as_ref().and_then(|own| {
        let table = rebase::rebased(latest, staged, own.table.as_ref()?)?;
        let is_all_in_table = own.wal.is_none() && own.history.is_none();
        is_all_in_table.then(|| Effect {
            table: Some(table.into()),
            ..own.clone()
        })
    });
    let (rerun, more) = again.map_or_else(Default::default, |it| (it.success, it.refusals));
    let is_outdated =
        staged.base.schema != latest.table.schema || staged.staging == Staging::Segments;
    let mut effects = match staged.op.kind().family() {
        Family::Write if !is_likely_retried(staged) => [rebased, rerun],
        _ => [rerun, rebased],
    };
    let tables = effects
        .iter_mut()
        .flatten()
        .filter_map(|it| it.table.as_mut());
    tables.for_each(|it| blur(Arc::make_mut(it), &[&staged.base, &latest.table]));
    // An optimize that found nothing to do commits nothing (`commit_optimize_indices`).
    let is_optimize = matches!(*staged.op, Op::OptimizeIndices(_)) && staged.own.success.is_some();
    let idle = is_optimize.then(Effect::default);
    let mut effects = effects.into_iter().flatten().chain(idle);
    let mut refusals = [&staged.own.refusals[..], &more].concat();
    // The first says why the op must be refused, if it must.
    let is_valid = staged.own.success.is_some();
    refusals.insert(if is_valid { 0 } else { refusals.len() }, refusal::CONFLICT);
    let expectation = Expectation {
        success: effects.next(),
        others: effects.collect(),
        refusals,
    };
    expectation.may_refuse(is_outdated, refusal::OUTDATED)
}

/// Only orders the outcomes: later ops are bound, and reproducers written, for the first.
fn is_likely_retried(staged: &Staged) -> bool {
    let moves_rows = |op: &Op| {
        !matches!(
            op,
            Op::Append(_) | Op::Delete(_) | Op::Update(_) | Op::MergeInsert(_)
        ) && op.kind().family() != Family::Index
    };
    staged.staging == Staging::Retrying && staged.rivals.iter().any(|(op, _)| moves_rows(op))
}
