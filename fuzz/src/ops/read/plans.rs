// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The plans of queries: whether they really used an index, and the one behind a wrong answer.

use std::collections::BTreeSet;

use lance_fuzz_model::state::index::{Index, IndexClass};

use lance::index::DatasetIndexExt;
use lance_fuzz_model::ops::index::check::owed_to;

use super::Query;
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

pub fn behind(harness: &mut Harness, op: &Op, finding: &Finding) -> Option<String> {
    let is_read = op.kind().is_query() || finding.check == Check::Scan;
    let scanner = harness.last_scanner.take();
    let scanner = scanner.filter(|_| is_read && finding.kind == Kind::WrongResult)?;
    let plan = harness.call(scanner.explain_plan(true)).ok()?;
    // A temporary folder says nothing, and is a path of this machine.
    let folder = harness
        .store
        .uri
        .trim_start_matches("file://")
        .trim_start_matches('/');
    Some(plan.trim_end().replace(folder, "table"))
}

/// Returns the plan.
pub fn count_index_use(harness: &mut Harness, scanner: &Scanner) -> Result<String> {
    let (plan, table) = (harness.call(scanner.explain_plan(true))?, harness.table());
    let used = table.indices.iter().filter(|index| uses(&plan, index));
    harness.stats.index_queries += 1;
    for kind in BTreeSet::from_iter(used.map(|index| format!("{:?}", index.kind))) {
        *harness.stats.index_uses.entry(kind).or_default() += 1;
    }
    Ok(plan)
}

/// Counts the plan's indices, and checks that it has one if it must.
pub fn check_index_use(harness: &mut Harness, scanner: &Scanner, query: &Query) -> Result<()> {
    let (plan, table) = (count_index_use(harness, scanner)?, harness.table());
    let owed = owed_to(&table, query.filter, query.searched);
    let is_used =
        owed.iter().any(|index| uses(&plan, index)) && harness.sabotage != Sabotage::SkipIndex;
    if owed.is_empty() || query.is_take || is_used {
        return Ok(());
    }
    let dataset = harness.handle()?;
    let segments = harness.call(dataset.load_indices())?;
    let covers = |index: &&Index| {
        let own = segments
            .iter()
            .filter(|segment| segment.name == index.name.0);
        let mut covered = own.flat_map(|segment| &segment.fragment_bitmap);
        covered.any(|ids| {
            dataset
                .iter_fragments()
                .any(|fragment| ids.contains(fragment.id as u32))
        })
    };
    if !owed.iter().all(covers) {
        return Ok(());
    }
    let expected = format!("a plan that uses {}", owed[0].name);
    Err(Mismatch::new(
        Check::IndexUse,
        Symptom::WrongIndices,
        expected,
        "one without",
    )
    .into())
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
            // The node for a batch of queries does not name its index.
            plan.contains("ANNIvfBatch:")
                || plan.contains(&format!("ANNSubIndex: name={},", index.name.0))
        }
    }
}
