// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, time travel, restores and moves to another file version.

mod audit;
mod cleanup;
mod lines;
mod sweep;

use std::collections::BTreeMap;

use lance::Dataset;
use lance::dataset::WriteParams;
use lance::dataset::refs::Ref;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::history::History;
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::history::{At, DropTag, Migrate, Restore, Tag, Visit};
use lance_fuzz_model::types::Name;

use self::audit::audited;
pub use self::audit::reopen;
pub use self::cleanup::{age, auto_cleanup, cleanup};
pub use self::lines::{branch, clone_table, drop_branch, switch};
pub use self::sweep::check_automatic;
use super::{change, read, write};
use crate::trial::{Failure, Trial};

/// What the driver has read back about versions.
#[derive(Default)]
pub struct Trail {
    /// The last number that each commit had as its line's latest. A refused op may have raised it.
    numbers: BTreeMap<(Name, Tick), u64>,
    /// The handle of the current line, during a visit.
    home: Option<Dataset>,
    /// The versions before this op, if it may clean automatically.
    outset: Option<sweep::Outset>,
    /// An op has made, removed or cleaned something, or has tried to.
    is_touched: bool,
}

/// The handle that the op will start from, which is not that of a visit that the op ends.
pub fn handle_for(trial: &Trial, op: &Op) -> Option<Dataset> {
    let is_visiting = |model: &Model| model.history.visited().is_some();
    let ends_visit = is_visiting(&trial.model) && !is_visiting(&trial.model.settled(op));
    let home = trial.history.home.as_ref().filter(|_| ends_visit);
    home.or(trial.dataset.as_ref()).cloned()
}

/// Makes the handle and the store follow the model, which is about to become `settled`.
pub fn settle(trial: &mut Trial, settled: &Model) -> Result<(), Mismatch> {
    let history = &settled.history;
    trial.store.follow(history.place());
    trial.history.outset = None;
    if history.visited().is_some() {
        return Ok(());
    }
    let home = trial.history.home.take();
    if trial.model.history.visited().is_some() && home.is_some() {
        trial.dataset = home;
    }
    let (latest, number) = (
        (history.current().clone(), settled.table.tick),
        trial.version(),
    );
    trial.history.numbers.insert(latest, number);
    sweep::note_outset(trial, &settled.table.config)
}

/// Takes the number of the model's latest version, which another release wrote.
pub fn inherit(trial: &mut Trial, number: u64) {
    let model = &trial.model;
    let latest = (model.history.current().clone(), model.table.tick);
    trial.history.numbers.insert(latest, number);
    trial.history.is_touched = true;
}

/// Lance's number for a version of a line.
fn number(trial: &Trial, history: &History, line: &Name, back: u32) -> Result<u64, Mismatch> {
    let table = history.lines().get(line).and_then(|it| it.back(back));
    let key = table.map(|it| (line.clone(), it.tick));
    let number = key.and_then(|it| trial.history.numbers.get(&it).copied());
    number.ok_or_else(|| Mismatch::harness("a version has no number"))
}

/// The number by which the current handle finds its own version, or an earlier one of its line.
pub fn number_of(trial: &Trial, tick: Tick) -> Result<u64, Mismatch> {
    if tick == trial.model.table.tick {
        return Ok(trial.version());
    }
    let key = (trial.model.history.viewed().clone(), tick);
    let number = trial.history.numbers.get(&key).copied();
    number.ok_or_else(|| Mismatch::harness("a version has no number"))
}

/// Each form of [`At`] has its own form of [`Ref`].
fn reference_in(trial: &Trial, history: &History, at: &At) -> Result<Ref, Mismatch> {
    Ok(match at {
        At::Latest => Ref::VersionNumber(trial.version()),
        At::Back(back) => Ref::VersionNumber(number(trial, history, history.current(), *back)?),
        At::Tag(name) => Ref::Tag(name.0.clone()),
        At::Line(line, back) => {
            let number = (*back > 0).then(|| number(trial, history, line, *back));
            let branch = history.place_of(line).branch;
            Ref::Version(branch.map(|it| it.0), number.transpose()?)
        }
    })
}

fn reference(trial: &Trial, at: &At) -> Result<Ref, Mismatch> {
    reference_in(trial, &trial.model.history, at)
}

fn check_out(trial: &mut Trial, dataset: &Dataset, version: Ref) -> Result<Dataset, Failure> {
    trial.call(dataset.checkout_version(version))
}

pub fn tag(trial: &mut Trial, op: &Tag) -> Result<(), Failure> {
    let version = reference(trial, &op.at)?;
    audited(trial, &Op::Tag(op.clone()), &|trial| {
        change(trial, async |dataset| match op.update {
            true => dataset.tags().update(&op.name, version.clone()).await,
            false => dataset.tags().create(&op.name, version.clone()).await,
        })
    })
}

pub fn drop_tag(trial: &mut Trial, op: &DropTag) -> Result<(), Failure> {
    audited(trial, &Op::DropTag(op.clone()), &|trial| {
        change(trial, async |dataset| dataset.tags().delete(&op.name).await)
    })
}

pub fn visit(trial: &mut Trial, op: &Visit) -> Result<(), Failure> {
    let (home, version) = (trial.handle()?, reference(trial, &op.at)?);
    trial.dataset = Some(check_out(trial, &home, version)?);
    trial.history.home = Some(home);
    Ok(())
}

pub fn restore(trial: &mut Trial, op: &Restore) -> Result<(), Failure> {
    let at = op.at();
    if let Some(version) = trial.model.history.find(&at)? {
        sweep::note_outset(trial, &version.table.config)?;
    }
    let (latest, version) = (trial.handle()?, reference(trial, &at)?);
    let mut older = check_out(trial, &latest, version)?;
    trial.call(older.restore())?;
    trial.dataset = Some(older);
    Ok(())
}

/// Writes the very arrays that Lance returned, whatever their slicing and hidden values.
pub fn migrate(trial: &mut Trial, op: &Migrate) -> Result<(), Failure> {
    let batches = read::batches(trial, &trial.handle()?.scan())?;
    let params = WriteParams {
        data_storage_version: Some(write::file_version(op.version)),
        ..WriteParams::default()
    };
    write::replace(trial, batches, params)
}
