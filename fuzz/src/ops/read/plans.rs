// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Counts the queries whose plan really used an index.

use std::collections::BTreeSet;

use lance_fuzz_model::state::index::{Index, IndexClass};

use crate::prelude::*;

/// The nodes of a plan that search an inverted index.
const TEXT_NODES: [&str; 6] = [
    "MatchQuery",
    "PhraseQuery",
    "CombinedFieldsQuery",
    "CompoundFtsScorer",
    "CrossColumnCompoundFtsScorer",
    "HybridCompoundFtsScorer",
];

pub fn count_index_use(harness: &mut Harness, scanner: &Scanner) -> Result<()> {
    let (plan, table) = (harness.call(scanner.explain_plan(true))?, harness.table());
    let used = table.indices.iter().filter(|index| uses(&plan, index));
    harness.stats.index_queries += 1;
    for kind in BTreeSet::from_iter(used.map(|index| format!("{:?}", index.kind))) {
        *harness.stats.index_uses.entry(kind).or_default() += 1;
    }
    Ok(())
}

fn uses(plan: &str, index: &Index) -> bool {
    let answers_filter = plan.contains(&format!("]@{}(", index.name));
    let searches_text = |line: &str| {
        let node = line.trim_start().split_once(':');
        node.is_some_and(|(node, rest)| TEXT_NODES.contains(&node) && rest.contains(&*index.column))
    };
    match index.kind.class() {
        IndexClass::Exact | IndexClass::Inexact => answers_filter,
        IndexClass::Text => answers_filter || plan.lines().any(searches_text),
        IndexClass::Ivf(_) | IndexClass::Hnsw(_) => {
            plan.contains(&format!("ANNSubIndex: name={},", index.name.0))
        }
    }
}
