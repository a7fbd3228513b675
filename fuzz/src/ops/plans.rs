// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Counts the queries whose plan really used an index.

use std::collections::BTreeSet;

use lance::dataset::scanner::Scanner;
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::table::Index;

use crate::trial::{Failure, Trial};

pub fn count_index_use(trial: &mut Trial, scanner: &Scanner) -> Result<(), Failure> {
    let plan = trial.call(scanner.explain_plan(true))?;
    let used = trial
        .model
        .table
        .indices
        .iter()
        .filter(|index| match index.kind {
            kind if kind.is_vector() => searches_vectors(&plan, index),
            IndexKind::Inverted if searches_text(&plan, index) => true,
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

fn searches_vectors(plan: &str, index: &Index) -> bool {
    plan.contains(&format!("ANNSubIndex: name={},", index.name.0))
}

fn searches_text(plan: &str, index: &Index) -> bool {
    let nodes = [
        "MatchQuery",
        "PhraseQuery",
        "CombinedFieldsQuery",
        "CompoundFtsScorer",
        "CrossColumnCompoundFtsScorer",
        "HybridCompoundFtsScorer",
    ];
    let mut lines = plan
        .lines()
        .filter_map(|it| it.trim_start().split_once(':'));
    lines.any(|(node, rest)| nodes.contains(&node) && rest.contains(&*index.column))
}
