// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The recall of a vector index, on a table of its own.

use lance_fuzz_model::ops::vector::Recall;

use super::nearest::ask;
use crate::prelude::*;
use crate::step::step;

pub fn recall(harness: &mut Harness, op: &Recall) -> Result<()> {
    let mut other = harness.apart()?;
    let result = measure(&mut other, op, harness.sabotage);
    harness.charge(&other);
    result
}

fn measure(other: &mut Harness, op: &Recall, sabotage: Sabotage) -> Result<()> {
    for op in op.set_up() {
        step(other, &op).at(op.kind())?;
    }
    let table = other.table();
    if table.indices.is_empty() {
        return Err(outcome::unexpected_error(Check::Recall, "the index was refused").into());
    }
    other.sabotage = sabotage;
    ask(other, &op.search(), &|found, is_indexed| {
        op.check(&table, found, is_indexed)
    })
}
