// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds tags and restores.

use rand::seq::IteratorRandom;

use super::{Binder, unused_name};
use crate::op::Op;
use crate::op::history::{Restore, Tag};
use crate::types::Name;

impl Binder<'_> {
    fn new_tag(&self) -> Name {
        unused_name("t", |name| self.model.tags.contains_key(name))
    }

    fn old_tag(&mut self) -> Option<Name> {
        self.model.tags.keys().choose(self.rng).cloned()
    }

    pub(super) fn tag(&mut self) -> Op {
        let taken = self.old_tag().filter(|_| self.wants_bad_request());
        let name = taken.unwrap_or_else(|| self.new_tag());
        Op::Tag(Tag { name })
    }

    pub(super) fn restore(&mut self) -> Op {
        match (self.wants_bad_request(), self.old_tag()) {
            (true, _) => Op::Restore(Restore {
                tag: self.new_tag(),
            }),
            (false, Some(tag)) => Op::Restore(Restore { tag }),
            (false, None) => self.tag(),
        }
    }
}
