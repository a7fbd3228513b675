// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that compares Lance's own listings with its manifests.

use crate::ops::prelude::*;

/// Calls `tracked_files`, `all_files`, `get_transactions` and `calculate_data_stats`.
#[options]
pub struct ListFiles {}

impl Operation for ListFiles {
    const PROPERTIES: Properties = Properties::query(1, None).without_faults();

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("list the tracked files, all files and the last transactions".to_owned())
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}
