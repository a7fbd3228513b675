// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case: everything needed to run one experiment again.

use super::text;
use crate::base::prelude::*;
use crate::format::bug::Bug;
use crate::ops::Op;
use crate::ops::model::Model;
use crate::state::table::Table;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Case {
    /// Present in the files of the curated suite.
    pub bug: Option<Bug>,
    pub settings: Settings,
    pub ops: Vec<Op>,
}

impl Case {
    pub fn to_text(&self) -> String {
        text::print(self)
    }

    /// The rows that the case's ops write.
    pub fn row_count(&self) -> usize {
        let rows = |op: &Op| op.bulk().map_or(op.rows().len(), |bulk| bulk.rows as usize);
        self.ops.iter().map(rows).sum()
    }

    /// Sixteen hex digits that name the settings and the ops.
    pub fn digest(&self) -> String {
        let bare = self.edited(|case| case.bug = None);
        format!("{:016x}", fingerprint(bare.to_text().as_bytes()))
    }

    /// The likely state in which each step runs, the closing one too.
    pub fn states(&self) -> Vec<Model> {
        let mut model = Model::new(&self.settings);
        let mut states = Vec::new();
        for op in self.ops.iter().chain([&Op::REOPEN]) {
            states.push(model.settled(op));
            // An invalid op is skipped when the case runs, too.
            let _ = model.assume(op);
        }
        states
    }

    /// The likely table before each step, and after the last.
    pub fn tables(&self) -> Vec<Arc<Table>> {
        self.states().into_iter().map(|model| model.table).collect()
    }

    /// A copy that has the meanings of this release.
    pub fn on_release(&self, release: Major) -> Self {
        self.edited(|case| case.settings.release = release)
    }

    /// A copy with one change.
    pub fn edited(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy);
        copy
    }

    pub fn without_invalid_ops(mut self) -> Self {
        let mut model = Model::new(&self.settings);
        self.ops.retain(|op| model.assume(op).is_ok());
        self
    }
}
