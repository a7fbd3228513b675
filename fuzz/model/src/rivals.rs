// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the model remembers of prefixes, and of ops that were staged and wait for their commit.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::expect::Expectation;
use crate::op::Op;
use crate::op::commit::{Fault, Stage, Staging};
use crate::table::Table;
use crate::types::Name;

#[derive(Debug, Clone)]
pub enum Prefix {
    Stage(Stage),
    Fault(Fault),
}

/// Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Rivals {
    /// Left by the last op for the next.
    pub pending: Option<Prefix>,
    /// The prefix of the op that runs now.
    prefix: Option<Prefix>,
    pub staged: BTreeMap<Name, Staged>,
    /// What the op that runs now commits. It is staged no longer, whatever comes of that.
    pub committing: Option<Staged>,
}

#[derive(Debug, Clone)]
pub struct Staged {
    pub op: Arc<Op>,
    pub staging: Staging,
    pub line: Option<Name>,
    /// The table that the op was staged on, and what it would have done to it.
    pub base: Arc<Table>,
    pub own: Arc<Expectation>,
    /// The ops that have committed on its line since, each with the table that it left.
    pub rivals: Vec<(Arc<Op>, Arc<Table>)>,
}

impl Rivals {
    pub(crate) fn settle(&mut self, op: &Op) {
        self.prefix = self.pending.take();
        self.committing = match op {
            Op::Commit(op) => self.staged.remove(&op.name),
            _ => None,
        };
    }

    /// The fault that is armed for the op that runs now.
    pub fn fault(&self, op: &Op) -> Option<Fault> {
        match self.prefix {
            Some(Prefix::Fault(fault)) if Fault::suits(op.kind()) => Some(fault),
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
        self.committing.as_ref().map_or(op, |it| &it.op)
    }
}
