// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A prefix has no facts of its own: it adds to those of the op that it acts on.

use super::Summary;
use crate::expect::Model;
use crate::op::Op;
use crate::op::commit::{Blow, Commit, Folder, Staging};

impl Summary {
    pub(super) fn commit(&mut self, op: &Commit) {
        self.note("late", op.late);
        self.note("detached", op.detached);
    }

    pub(super) fn among_rivals(&mut self, op: &Op, model: &Model) {
        let rivals = &model.rivals;
        self.is_prefix = op.is_prefix();
        if let Some((_, staging)) = rivals.staging(op) {
            self.note("staged", true);
            self.note("may retry", staging == Staging::Retrying);
        }
        if let Some(staged) = &rivals.committing {
            self.note(&format!("commits {}", staged.op.kind()), true);
            self.note("commits on an old handle", staged.staging.is_idle());
            self.imply("commits on an old handle", false);
            for (rival, _) in &staged.rivals {
                self.note(&format!("after {}", rival.kind()), true);
            }
        }
        if let Some(fault) = rivals.fault(op) {
            self.note(&format!("failed {}", fault.request), true);
            self.note(
                &format!("fault under {}", fault.files.in_path()),
                fault.files != Folder::Any,
            );
            self.note(
                &format!("fault is {:?}", fault.effect),
                fault.effect != Blow::Fail,
            );
        }
    }
}
