// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds staging, commits and crowds.

use rand::seq::IteratorRandom;

use super::{Binder, unused_name};
use crate::op::Op;
use crate::op::commit::{Commit, Crowd, Stage};

/// The chance that a rival is the very op that is staged, so that the two meet on every row and key.
const ECHO_RATE: f64 = 0.4;

impl Binder<'_> {
    pub(super) fn stage(&self, op: Stage) -> Op {
        let name = unused_name("w", |name| self.model.rivals.staged.contains_key(name));
        Op::Stage(Stage { name, ..op })
    }

    /// Keeps as many of the options as suit what is staged.
    pub(super) fn commit(&mut self, op: Commit) -> Option<Op> {
        let name = match self.model.rivals.committing {
            Some(_) => op.name,
            None => self.model.rivals.staged.keys().choose(self.rng)?.clone(),
        };
        let choices = [(op.late, op.detached), (op.late, false), (false, false)];
        let mut choices = choices.into_iter().map(|(late, detached)| {
            Op::Commit(Commit {
                name: name.clone(),
                late,
                detached,
            })
        });
        let fitting = choices
            .clone()
            .find(|op| self.model.settled(op).expect(op).is_ok());
        fitting.or_else(|| choices.next_back())
    }

    pub(super) fn crowd(&mut self, mut op: Crowd) -> Op {
        self.optional_filter(&mut op.filter);
        Op::Crowd(op)
    }

    /// Now and then, a staged op of this one's kind.
    pub(super) fn echo(&mut self, op: &Op) -> Option<Op> {
        let mut staged = self.model.rivals.staged.values();
        let twin = staged.find(|it| it.op.kind() == op.kind())?.op.clone();
        self.chance(ECHO_RATE).then(|| Op::clone(&twin))
    }
}
