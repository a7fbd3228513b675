// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes a failing case as small and as simple as it can be while it still fails.
//!
//! Each pass proposes candidates, and a predicate judges them. What survives becomes the bug's
//! trigger, so the passes also reset options, types and values that do not make the text shorter.
//! That normalises it too: most cases of one bug end as the same text.

mod columns;
mod names;
mod ops;
mod types;

use std::collections::HashSet;
use std::ops::Range;

use crate::base::prelude::*;
use crate::format::case::Case;
use crate::ops::Op;
use crate::state::table::Table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The candidate fails in the same way, at this step.
    Fails {
        step: usize,
    },
    Passes,
    /// Out of time: keep the best case so far.
    Stop,
}

/// Proposes simpler cases, the boldest first.
type Pass = fn(&Case) -> Vec<Case>;

const PASSES: [Pass; 11] = [
    ops::without_ops,
    ops::without_staging,
    ops::with_less_bulk,
    ops::with_history_collapsed,
    columns::without_columns,
    ops::without_rows,
    ops::with_simpler_settings,
    ops::with_simpler_ops,
    names::with_plain_names,
    columns::with_simpler_types,
    columns::with_simpler_values,
];

/// The cases that are one simplification away, a few of each pass in turn.
pub fn neighbours(case: &Case) -> impl Iterator<Item = Case> {
    let ranked = PASSES
        .iter()
        .flat_map(|pass| pass(case).into_iter().enumerate());
    let ranked = ranked.sorted_by_key(|(rank, _)| *rank);
    ranked.map(|(_, candidate)| candidate.without_invalid_ops())
}

pub fn shrink(case: &Case, mut still_fails: impl FnMut(&Case) -> Verdict) -> Case {
    let mut best = case.edited(|case| case.bug = None);
    match still_fails(&best) {
        Verdict::Fails { step } => best.ops.truncate(step + 1),
        Verdict::Passes => {}
        Verdict::Stop => return best,
    }
    // No case is judged twice, which also ends any cycle between two passes.
    let mut tried = HashSet::from([best.digest()]);
    loop {
        let before = best.clone();
        for pass in PASSES {
            // After a success the pass goes on from the same place. The next round does the rest.
            let mut position = 0;
            let mut candidates = pass(&best).into_iter().skip(position);
            while let Some(candidate) = candidates.next() {
                let candidate = candidate.without_invalid_ops();
                let keeps_key = has_keyless_wal(&best) || !has_keyless_wal(&candidate);
                let is_new =
                    !candidate.ops.is_empty() && keeps_key && tried.insert(candidate.digest());
                match is_new.then(|| still_fails(&candidate)) {
                    Some(Verdict::Fails { step }) => {
                        best = candidate;
                        best.ops.truncate(step + 1);
                        candidates = pass(&best).into_iter().skip(position);
                    }
                    Some(Verdict::Stop) => return best,
                    Some(Verdict::Passes) | None => position += 1,
                }
            }
        }
        if best == before {
            break;
        }
    }
    let normal = names::numbered(&best).filter(|normal| *normal != best);
    normal
        .filter(|normal| matches!(still_fails(normal), Verdict::Fails { .. }))
        .unwrap_or(best)
}

/// A MemWAL means something else without a primary key, so such a case is no simpler.
fn has_keyless_wal(case: &Case) -> bool {
    let is_keyless = |table: &Arc<Table>| table.has_mem_wal && table.primary_key().is_empty();
    case.ops.iter().any(|op| matches!(op, Op::WalOpen(_))) && case.tables().iter().any(is_keyless)
}

/// The case without its invalid ops, and the number that the step then has. A run skips an op that
/// needs one which is gone, but a case file cannot hold it.
pub fn without_invalid_ops_at(case: Case, step: usize) -> (Case, usize) {
    let earlier = case.edited(|case| case.ops.truncate(step));
    let step = earlier.without_invalid_ops().ops.len();
    (case.without_invalid_ops(), step)
}

/// Ranges that cover `0..length` in halves, then quarters, down to single items, last first.
fn chunks(length: usize) -> impl Iterator<Item = Range<usize>> {
    let sizes = std::iter::successors(Some(length), |size| (*size > 1).then(|| size.div_ceil(2)));
    sizes.filter(|size| *size > 0).flat_map(move |size| {
        let starts = (0..length).step_by(size).rev();
        starts.map(move |start| start..length.min(start + size))
    })
}

fn without<T: Clone>(items: &[T], range: Range<usize>) -> Vec<T> {
    [&items[..range.start], &items[range.end..]].concat()
}
