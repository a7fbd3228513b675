// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A memtable's text index on its own.

use lance_fuzz_model::check::text::SCORE_TOLERANCE;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::full_text::search;
use lance_fuzz_model::op::memtable::{MemtableSearch, Needs};

use super::{arrow, full_text, text};
use crate::layout::group;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[(
    "lance::dataset::mem_wal::index",
    "FtsMemIndex FtsQueryExpr SearchOptions",
)];

pub fn search(step: &Step, op: &MemtableSearch) -> Result<String, Misfit> {
    let (memtable, words) = (op.memtable(&step.before), text(&op.words));
    let query = match op.needs {
        Needs::Any => format!("match_query({words})"),
        Needs::All => format!("match_query_with_operator({words}, Operator::And)"),
        Needs::Phrase => format!("phrase({words})"),
    };
    let hits = search::hits(&memtable, &op.plain());
    // NaN stands for a score that the model does not know.
    let score = |at: usize| {
        hits.scores
            .as_ref()
            .map_or("f32::NAN".to_owned(), |it| format!("{:.5}", it[at]))
    };
    let right = hits
        .sure
        .iter()
        .enumerate()
        .map(|(at, row)| format!("({}, {})", row[0], score(at)));
    let size = op
        .batch_rows
        .map_or(memtable.rows.len().max(1), |it| it as usize);
    let mut code = format!(
        r#"let _ = &dataset;
{}
let index = FtsMemIndex::try_with_params(1, {}.into(), params)?.with_freeze_threshold_rows({});
let batch = {};
for start in (0..batch.num_rows()).step_by({size}) {{
    index.insert(&batch.slice(start, (batch.num_rows() - start).min({size})), start as u64)?;
}}
let query = FtsQueryExpr::{query};
let bm25: HashMap<u64, f32> = {};
let is_far = |a: f32, b: f32| (a - b).abs() > {SCORE_TOLERANCE:e} * (1.0 + b.abs());
let all = index.search_with_options(&query, SearchOptions::new());
let mut positions: Vec<_> = all.iter().map(|it| it.row_position).collect();
positions.sort();
assert_eq!(positions, Vec::from_iter(BTreeSet::from_iter(bm25.keys().copied())));
assert!(!all.iter().any(|it| is_far(it.score, bm25[&it.row_position])), "{{all:?}}");"#,
        full_text::index_params(step, &MemtableSearch::index())?,
        text(MemtableSearch::TEXT),
        op.freeze_rows,
        arrow::batch(&memtable.schema, &memtable.rows)?,
        group("HashMap::from([", right, "])"),
    );
    if let Some(limit) = op.limit {
        code += &format!(
            r#"
let best = index.search_with_options(&query, SearchOptions::new().with_limit({limit}));
assert_eq!(BTreeSet::from_iter(best.iter().map(|it| it.row_position)).len(), all.len().min({limit}));
for (hit, right) in best.iter().zip(&all) {{
    assert!(!is_far(hit.score, right.score) && !is_far(hit.score, bm25[&hit.row_position]), "{{best:?}}");
}}"#
        );
    }
    Ok(code)
}
