// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right hits of text searches.

use itertools::Itertools;
use lance_fuzz_model::full_text::search::Hits;

/// Longer runs of one score are written as a repetition.
const SHORT_RUN: usize = 4;

/// The scores that are known, falling, in parts: each a list and how often it is repeated.
pub fn score_runs(hits: &Hits) -> Option<Vec<(Vec<String>, usize)>> {
    let is_exact = hits.possible.is_empty() && !hits.sure.is_empty();
    let scores = hits.scores.as_ref().filter(|_| is_exact)?;
    let falling = scores.iter().sorted_by(|a, b| b.total_cmp(a));
    let mut runs: Vec<(Vec<String>, usize)> = Vec::new();
    for (count, score) in falling.map(|it| format!("{it:.5}")).dedup_with_count() {
        match runs.last_mut() {
            _ if count > SHORT_RUN => runs.push((vec![score], count)),
            Some((list, 1)) => list.extend(vec![score; count]),
            _ => runs.push((vec![score; count], 1)),
        }
    }
    Some(runs)
}
