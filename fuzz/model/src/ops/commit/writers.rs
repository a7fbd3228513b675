// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the model remembers of prefixes, and of ops that were staged and wait for their commit.

use super::{Fault, FaultEffect, Folder, Stage};
use crate::ops::prelude::*;
use crate::ops::write::FragmentAppend;

/// The chance that a concurrent writer repeats the staged op, so that they meet on every row.
const REPEAT_RATE: f64 = 0.4;

#[derive(Debug, Clone)]
pub enum Prefix {
    Stage(Stage),
    Fault(Fault),
}

/// Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Concurrency {
    /// Left by the last op for the next.
    pub pending: Option<Prefix>,
    /// The prefix of the op that runs now.
    prefix: Option<Prefix>,
    pub staged: BTreeMap<Name, Staged>,
    /// The ops that wait for a race, or that the op which runs now races.
    pub racing: Vec<Arc<Op>>,
    /// What the op that runs now commits. It is staged no longer, whatever comes of that.
    pub committing: Option<Staged>,
}

#[derive(Debug, Clone)]
pub struct Staged {
    pub op: Arc<Op>,
    pub staging: Staging,
    pub branch: Option<Name>,
    /// The table that the op was staged on, and what it would have done to it.
    pub base: Arc<Table>,
    pub own: Arc<Expectation>,
    /// The ops that have committed on its branch since, each with the table that it left.
    pub landed: Vec<(Arc<Op>, Arc<Table>)>,
}

impl Concurrency {
    pub(crate) fn settle(&mut self, op: &Op) {
        self.prefix = self.pending.take();
        let joins = match op {
            Op::Stage(stage) => stage.racing,
            _ => matches!(op, Op::Race(_)) || self.is_client(op),
        };
        if !joins {
            self.racing.clear();
        }
        self.committing = match op {
            Op::Commit(op) => self.staged.remove(&op.name),
            _ => None,
        };
    }

    /// Whether the op that runs now only waits for a race.
    pub fn is_client(&self, op: &Op) -> bool {
        matches!(&self.prefix, Some(Prefix::Stage(stage)) if stage.racing && stage.of(op).is_some())
    }

    /// The fault that is armed for the op that runs now.
    pub fn fault(&self, op: &Op) -> Option<Fault> {
        match self.prefix {
            Some(Prefix::Fault(fault)) if op.kind().properties().takes_faults => Some(fault),
            _ => None,
        }
    }

    /// Under which name and how far the op that runs now is staged, if it is.
    pub fn staging(&self, op: &Op) -> Option<(&Name, Staging)> {
        match &self.prefix {
            Some(Prefix::Stage(stage)) => Some((&stage.name, stage.of(op)?)),
            _ => None,
        }
    }

    /// The op that runs now, or the one that it commits.
    pub fn acting<'a>(&'a self, op: &'a Op) -> &'a Op {
        self.committing.as_ref().map_or(op, |staged| &staged.op)
    }
}

fn with_concurrency(concurrency: Concurrency) -> Expectation {
    Expectation::of(Effect {
        concurrency: Some(concurrency),
        ..Effect::default()
    })
}

/// The outcome of a `Stage` or a `Fault`: the next op has this prefix.
pub(super) fn with_prefix(model: &Model, prefix: Prefix) -> Expectation {
    let mut concurrency = model.concurrency.clone();
    concurrency.pending = Some(prefix);
    with_concurrency(concurrency)
}

/// Puts the op's outcome off if it is staged. If it commits, it overtakes all ops that are staged.
pub fn among_writers(model: &Model, op: &Op, mut own: Expectation) -> Expectation {
    if model.concurrency.is_client(op) {
        let mut concurrency = model.concurrency.clone();
        concurrency.racing.push(op.clone().into());
        return with_concurrency(concurrency);
    }
    let branch = model.history.branch().cloned();
    if let Some((name, staging)) = model.concurrency.staging(op) {
        let errors = Vec::from_iter(own.errors.iter().copied().filter(|_| !staging.is_idle()));
        let staged = Staged {
            op: op.clone().into(),
            staging,
            branch,
            base: model.table.clone(),
            own: own.into(),
            landed: Vec::new(),
        };
        let mut concurrency = model.concurrency.clone();
        concurrency.staged.insert(name.clone(), staged);
        let mut expectation = with_concurrency(concurrency);
        expectation.errors = errors;
        return expectation;
    }
    if model.concurrency.staged.is_empty() {
        return own;
    }
    let landed = Arc::new(model.concurrency.acting(op).clone());
    for effect in own.success.iter_mut().chain(&mut own.others) {
        let Some(table) = &effect.table else { continue };
        let concurrency = effect.concurrency.insert(model.concurrency.clone());
        let staged = concurrency.staged.values_mut();
        for staged in staged.filter(|staged| staged.branch == branch) {
            staged.landed.push((landed.clone(), table.clone()));
        }
    }
    own
}

impl Binder<'_> {
    /// Now and then, a copy of a staged op of this one's kind.
    pub(crate) fn repeat_staged(&mut self, op: &Op) -> Option<Op> {
        let mut staged = self.model.concurrency.staged.values();
        let same = staged.find(|staged| staged.op.kind() == op.kind())?;
        self.rng
            .random_bool(REPEAT_RATE)
            .then(|| Op::clone(&same.op))
    }
}

impl StepFacts {
    /// Notes the fields that the staged op writes or indexes, and whose ids another op has retired.
    /// An op that is not listed here only lacks the fact, which makes its triggers wider.
    fn lost_fields(&mut self, staged: &Staged, landed: &Op) {
        let (retired, fact) = match landed {
            Op::DropColumn(op) => (&op.name, Fact::DroppedConcurrently),
            Op::AlterColumn(op) if op.data_type.is_some() => (&op.path, Fact::CastConcurrently),
            _ => return,
        };
        let indexed = staged.base.indices.iter().map(|index| &index.column);
        let used: Vec<_> = match &*staged.op {
            Op::Append(op) | Op::FragmentAppend(FragmentAppend(op)) => op.columns.iter().collect(),
            Op::CreateIndex(op) => vec![&op.column],
            Op::OptimizeIndices(_) => indexed.collect(),
            _ => return,
        };
        for column in used {
            if column.is_within(retired) || retired.is_within(column) {
                self.on(column, [fact.clone()]);
            }
        }
    }

    pub fn among_writers(&mut self, op: &Op, model: &Model) {
        let is_staged = model.concurrency.staging(op).is_some();
        self.note(Fact::Staged, is_staged);
        self.is_put_off = op.is_prefix() || is_staged;
        if let Some(staged) = &model.concurrency.committing {
            self.op(&staged.op, &staged.base);
            self.is_setup = false;
            self.imply(Fact::Commits(staged.op.kind()), true);
            self.note(Fact::MayRetry, staged.staging == Staging::Retrying);
            for (landed, _) in &staged.landed {
                self.note(Fact::After(landed.kind()), true);
                self.lost_fields(staged, landed);
            }
        }
        if let Op::Race(_) = op {
            for client in &model.concurrency.racing {
                self.op(client, &model.table);
                self.imply(Fact::Op(client.kind()), true);
                self.note(Fact::Races(client.kind()), true);
            }
            self.is_setup = false;
        }
        if let Some(fault) = model.concurrency.fault(op) {
            let (files, effect) = (fault.files, fault.effect);
            self.note(Fact::Failed(fault.request), true);
            self.note(Fact::Sweep, fault.sweep);
            self.note(Fact::FaultUnder(files), files != Folder::Any);
            self.note(Fact::FaultIs(effect), effect != FaultEffect::Fail);
        }
    }
}
