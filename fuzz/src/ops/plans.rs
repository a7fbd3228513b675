// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Counts the queries whose plan really used an index.

use std::collections::BTreeSet;

use lance::dataset::scanner::Scanner;
use lance_fuzz_model::op::index::IndexKind;

use super::{text, vector};
use crate::trial::{Failure, Trial};

pub fn count_index_use(trial: &mut Trial, scanner: &Scanner) -> Result<(), Failure> {
    let plan = trial.call(scanner.explain_plan(true))?;
    let used = trial
        .model
        .table
        .indices
        .iter()
        .filter(|index| match index.kind {
            kind if kind.is_vector() => vector::is_used(&plan, index),
            IndexKind::Inverted if text::is_used(&plan, index) => true,
            _ => plan.contains(&format!("]@{}(", index.name)),
        });
    trial.stats.index_queries += 1;
    for kind in used
        .map(|index| format!("{:?}", index.kind))
        .collect::<BTreeSet<_>>()
    {
        *trial.stats.index_uses.entry(kind).or_default() += 1;
    }
    Ok(())
}
