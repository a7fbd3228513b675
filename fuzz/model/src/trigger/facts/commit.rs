// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A prefix adds to the facts of the op that it acts on, and a commit has those of its staged op.

use super::Summary;
use crate::expect::Model;
use crate::op::Op;
use crate::op::commit::{Blow, Commit, Folder, Staging};
use crate::rivals::Staged;

impl Summary {
    pub(super) fn commit(&mut self, op: &Commit) {
        self.note("late", op.late);
        self.note("detached", op.detached);
    }

    /// The fields that the staged op writes or indexes, and whose ids a rival has retired.
    fn lost_fields(&mut self, staged: &Staged, rival: &Op) {
        let (retired, fact) = match rival {
            Op::DropColumn(op) => (&op.name, "dropped by a rival"),
            Op::AlterColumn(op) if op.cast.is_some() => (&op.name, "cast by a rival"),
            _ => return,
        };
        let used: Vec<_> = match &*staged.op {
            Op::Append(op) | Op::FragmentAppend(op) => op.columns.iter().collect(),
            Op::CreateIndex(op) => vec![&op.column],
            Op::OptimizeIndices(_) => staged.base.indices.iter().map(|it| &it.column).collect(),
            _ => return,
        };
        for column in used {
            if column.is_within(retired) || retired.is_within(column) {
                self.on(column, [fact]);
            }
        }
    }

    pub(super) fn among_rivals(&mut self, op: &Op, model: &Model) {
        let rivals = &model.rivals;
        self.is_put_off = op.is_prefix();
        if rivals.staging(op).is_some() {
            self.note("staged", true);
            self.is_put_off = true;
        }
        if let Some(staged) = &rivals.committing {
            self.op(&staged.op, &staged.base);
            self.is_setup = false;
            self.imply(&format!("commits {}", staged.op.kind()), true);
            self.note("may retry", staged.staging == Staging::Retrying);
            for (rival, _) in &staged.rivals {
                self.note(&format!("after {}", rival.kind()), true);
                self.lost_fields(staged, rival);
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
