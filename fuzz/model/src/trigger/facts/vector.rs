// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of vector indices and searches.

use super::Summary;
use crate::op::index::CreateIndex;
use crate::op::vector::{Metric, Nearest};
use crate::table::Table;

impl Summary {
    fn metric(&mut self, metric: Metric) {
        self.note(&format!("{metric:?}"), metric != Metric::L2);
    }

    pub(super) fn vector_index(&mut self, op: &CreateIndex) {
        self.metric(op.metric);
    }

    pub(super) fn nearest(&mut self, op: &Nearest, _: &Table) {
        self.on(&op.column, ["searched"]);
        self.metric(op.metric);
    }
}
