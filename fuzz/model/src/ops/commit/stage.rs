// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Staged ops. A stale one is judged by its outcome, not by Lance's table of conflicts: it is
//! refused and changes nothing, or it is [rebased], or it is run again on the latest version.

use super::race::can_race;
use super::rebase::rebased;
use super::{Concurrency, Prefix, Staged, with_prefix};
use crate::ops::Family;
use crate::ops::fts::assume_any_drift;
use crate::ops::prelude::*;

/// Starts the next op on the table as it is now, and leaves the rest to a [`Commit`].
#[options]
pub struct Stage {
    /// The name by which a `Commit` finds the op.
    #[field(required)]
    pub name: Name,
    /// Only a handle is kept, on which the whole op runs later, with Lance's own retries.
    pub stale_handle: bool,
    /// The op waits for the [`Race`] that follows, as one of its clients.
    #[field(hole)]
    pub racing: bool,
}

impl Stage {
    /// How far the op gets. `None` if it cannot be staged, and so runs at once.
    pub fn of(&self, op: &Op) -> Option<Staging> {
        let properties = op.kind().properties();
        if self.racing {
            let staging = if properties.is_retried {
                Staging::Retrying
            } else {
                Staging::Handle
            };
            return can_race(op).then_some(staging);
        }
        let staging = properties.staging?;
        let can_stop = match op {
            Op::CreateIndex(op) => op.segments.is_some(),
            Op::Scan(op) => op.limit.or(op.offset).is_none(),
            // Any other op stops where its properties say, whatever its options.
            _ => true,
        };
        Some(match self.stale_handle {
            true if properties.is_retried => Staging::Retrying,
            false if can_stop => staging,
            _ => Staging::Handle,
        })
    }
}

/// How far a staged op gets before its commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Staging {
    /// Its files are written, and a transaction waits.
    Transaction,
    /// Its compaction tasks have run.
    Rewrites,
    /// Its index segments are built.
    Segments,
    /// Its first batch has been read.
    Stream,
    /// Nothing is done, since Lance cannot stop it halfway. It runs later, and is not run again.
    Handle,
    /// As `Handle`, but after a conflict Lance runs it again on the latest version.
    Retrying,
}

impl Staging {
    /// Whether all of the op waits for its commit.
    pub fn is_idle(self) -> bool {
        matches!(self, Self::Handle | Self::Retrying)
    }
}

impl Operation for Stage {
    const PROPERTIES: Properties = Properties::write(0, None).without_faults();

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let staged = &binder.model.concurrency.staged;
        self.name = unused_name("w", |name| staged.contains_key(name));
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        self.name.check()?;
        Ok(with_prefix(model, Prefix::Stage(self.clone())))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let name = &self.name;
        Ok(format!("STAGE the next step, and end it at COMMIT {name}"))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Ends the op that was staged under the name.
#[options]
pub struct Commit {
    /// The name that the `Stage` gave.
    #[field(required)]
    pub name: Name,
    /// The versions of concurrent writers show in the store only when this one puts its manifest.
    #[field(draw = seldom)]
    pub conflict_at_put: bool,
    /// Makes a version outside the history, on top of the one that the op was staged on.
    #[field(draw = one_in(6))]
    pub detached: bool,
}

impl Commit {
    /// Whether it is made on the handle that the op was staged on. Other work is handed to whoever
    /// has the latest version, as a coordinator would be.
    pub fn needs_old_handle(&self, staging: Staging) -> bool {
        staging.is_idle() || self.conflict_at_put || self.detached
    }
}

impl Operation for Commit {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let concurrency = &binder.model.concurrency;
        if concurrency.committing.is_none() {
            let Some(name) = concurrency.staged.keys().choose(binder.rng) else {
                return self.into();
            };
            self.name = name.clone();
        }
        // Keeps as many of the options as suit what is staged.
        let is_valid = |op: Op| binder.model.settled(&op).expect(&op).is_ok();
        self.detached &= is_valid(self.clone().into());
        self.conflict_at_put &= is_valid(self.clone().into());
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let missing = || InvalidOp(format!("nothing is staged as {} at this step", self.name));
        let staged = model.concurrency.committing.as_ref().ok_or_else(missing)?;
        check_commit(model, self, staged)?;
        let is_exposed = !model.history.protects(staged.base.commit);
        let mut own = Expectation::clone(&staged.own);
        if staged.op.kind().is_query() {
            return Ok(own.may_refuse(is_exposed, errors::CLEANED_UP));
        }
        if self.detached {
            own.success = own.success.map(|effect| Effect {
                counts: effect.counts,
                ..Effect::default()
            });
            return Ok(own.may_refuse(staged.base.has_fixed_field_ids, errors::DETACHED_FIELD_IDS));
        }
        let mut latest = model.clone();
        latest.concurrency = Concurrency::default();
        let again = latest.expect(&staged.op);
        let expectation = match staged.landed.is_empty() {
            true => again?,
            false => overtaken(&latest, staged, again.ok()),
        };
        Ok(expectation.may_refuse(is_exposed && !staged.landed.is_empty(), errors::CLEANED_UP))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("COMMIT {}", self.name))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::ConflictAtPut, self.conflict_at_put);
        facts.note(Fact::Detached, self.detached);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

fn check_commit(model: &Model, op: &Commit, staged: &Staged) -> Result<(), InvalidOp> {
    let (name, is_write) = (&op.name, !staged.op.kind().is_query());
    let is_here = staged.branch.as_ref() == model.history.branch();
    ensure!(is_here, "{name} was staged on another branch or clone");
    let (history, base) = (&model.history, staged.base.commit);
    let is_safe = history.keeps_staged_files(base) && (!op.detached || history.protects(base));
    ensure!(is_safe, "a cleanup may have removed what {name} needs");
    ensure!(
        !op.detached || (staged.staging == Staging::Transaction && !op.conflict_at_put),
        "only a staged transaction is committed detached, and never with `conflict_at_put`"
    );
    ensure!(
        !op.conflict_at_put
            || (model.settings.storage == Storage::Memory
                && !model.settings.external_manifest_store
                && is_write),
        "only a write to the store in memory can have `conflict_at_put`"
    );
    // The op's SQL and data have the old types, and Lance does not say how it converts them.
    let is_kept = |old: &Field| {
        let mut fields = model.table.schema.iter();
        fields.any(|field| field.name == old.name && field.ty == old.ty)
    };
    ensure!(
        staged.staging != Staging::Retrying || staged.base.schema.iter().all(is_kept),
        "{name} may be run again, so the columns that it was staged on must not change"
    );
    Ok(())
}

/// The outcomes of an op that another writer has overtaken. `again` is what the op would do to the
/// latest version, if it is valid there.
fn overtaken(latest: &Model, staged: &Staged, again: Option<Expectation>) -> Expectation {
    let rebased = staged.own.success.as_ref().and_then(|own| {
        let table = rebased(latest, staged, own.table.as_ref()?)?;
        let is_all_in_table = own.wal.is_none() && own.history.is_none();
        is_all_in_table.then(|| Effect {
            table: Some(table.into()),
            ..own.clone()
        })
    });
    let (rerun, more) = again.map_or((None, Vec::new()), |again| (again.success, again.errors));
    let is_outdated =
        staged.base.schema != latest.table.schema || staged.staging == Staging::Segments;
    let mut effects = match staged.op.kind().family() {
        Family::Write if !is_likely_retried(staged) => [rebased, rerun],
        _ => [rerun, rebased],
    };
    for effect in effects.iter_mut().flatten() {
        if let Some(table) = &mut effect.table {
            assume_any_drift(Arc::make_mut(table), [&staged.base, &latest.table]);
        }
    }
    // An optimize that found nothing to do commits nothing (`commit_optimize_indices`).
    let is_valid = staged.own.success.is_some();
    let idle = (is_valid && staged.op.kind() == OpKind::OptimizeIndices).then(Effect::default);
    let effects = effects.into_iter().flatten().chain(idle);
    let mut allowed = [&staged.own.errors[..], &more].concat();
    // The first says why the op must be refused, if it must.
    let mut effects = effects.peekable();
    if effects.peek().is_none() || may_conflict(staged) {
        allowed.insert(if is_valid { 0 } else { allowed.len() }, errors::CONFLICT);
    }
    allowed.extend(is_outdated.then_some(errors::OUTDATED));
    Expectation {
        success: effects.next(),
        others: effects.collect(),
        errors: allowed,
    }
}

/// Lance's transaction specification lets an append through beside any change of rows or indices.
/// A write that Lance may run again outlasts those too, since each conflict with them is retryable.
fn may_conflict(staged: &Staged) -> bool {
    use OpKind::{Append, Compact, Delete, FragmentAppend, FragmentDelete, MergeInsert, Update};
    let is_append = matches!(staged.op.kind(), Append | FragmentAppend);
    let is_harmless = |kind: OpKind| {
        matches!(
            kind,
            Append | FragmentAppend | Delete | FragmentDelete | Update | MergeInsert | Compact
        ) || kind.family() == Family::Index
    };
    let mut landed = staged.landed.iter().map(|(op, _)| op.kind());
    !((is_append || staged.staging == Staging::Retrying) && landed.all(is_harmless))
}

/// Only orders the outcomes, so a wrong guess is harmless: later ops are bound, and reproducers
/// written, for the first.
fn is_likely_retried(staged: &Staged) -> bool {
    use OpKind::{Append, Delete, MergeInsert, Update};
    let moves_rows = |kind: OpKind| {
        !matches!(kind, Append | Delete | Update | MergeInsert) && kind.family() != Family::Index
    };
    let mut landed = staged.landed.iter().map(|(op, _)| op.kind());
    staged.staging == Staging::Retrying && landed.any(moves_rows)
}
