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
        unused_name("t", |name| self.model.history.tags.contains_key(name))
    }

    fn old_tag(&mut self) -> Option<Name> {
        self.model.history.tags.keys().choose(self.rng).cloned()
    }

    pub(super) fn tag(&mut self, _: Tag) -> Option<Op> {
        let taken = self.old_tag().filter(|_| self.wants_bad_request());
        let name = taken.unwrap_or_else(|| self.new_tag());
        Some(Op::Tag(Tag { name }))
    }

    pub(super) fn restore(&mut self, _: Restore) -> Option<Op> {
        Some(match (self.wants_bad_request(), self.old_tag()) {
            (true, _) => Op::Restore(Restore {
                tag: self.new_tag(),
            }),
            (false, Some(tag)) => Op::Restore(Restore { tag }),
            (false, None) => self.tag(Tag::default())?,
        })
    }
}

// PLACEHOLDERS
use crate::op::history::*;
impl Binder<'_> {
    pub(super) fn drop_tag(&mut self, _: DropTag) -> Option<Op> {
        None
    }

    pub(super) fn visit(&mut self, _: Visit) -> Option<Op> {
        None
    }

    pub(super) fn branch(&mut self, _: Branch) -> Option<Op> {
        None
    }

    pub(super) fn drop_branch(&mut self, _: DropBranch) -> Option<Op> {
        None
    }

    pub(super) fn clone_table(&mut self, _: CloneTable) -> Option<Op> {
        None
    }

    pub(super) fn switch(&mut self, _: Switch) -> Option<Op> {
        None
    }

    pub(super) fn age(&mut self, _: Age) -> Option<Op> {
        None
    }

    pub(super) fn cleanup(&mut self, _: Cleanup) -> Option<Op> {
        None
    }

    pub(super) fn auto_cleanup(&mut self, _: AutoCleanup) -> Option<Op> {
        None
    }
}
