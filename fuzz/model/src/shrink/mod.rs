// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes a failing case as small and as plain as it can be while it still fails.
//!
//! Each pass proposes candidates, and a predicate judges them. What survives becomes the bug's
//! trigger, so the passes also reset options, types and values that do not make the text shorter.

mod columns;
mod names;
mod ops;
mod plainer;
mod types;

use std::collections::HashSet;
use std::sync::Arc;

pub(crate) use types::plainest_of_class;

use crate::Case;
use crate::expect::Model;
use crate::op::Op;
use crate::table::Table;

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
    ops::with_history_folded,
    columns::without_columns,
    ops::without_rows,
    plainer::with_default_settings,
    plainer::with_plainer_ops,
    names::with_plain_names,
    columns::with_plainer_types,
    columns::with_plainer_values,
];

pub fn shrink(case: &Case, mut still_fails: impl FnMut(&Case) -> Verdict) -> Case {
    let mut best = Case {
        bug: None,
        ..case.clone()
    };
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
            if !run_pass(pass, &mut best, &mut tried, &mut still_fails) {
                return best;
            }
        }
        if best == before {
            return best;
        }
    }
}

/// Returns false when told to stop.
fn run_pass(
    pass: Pass,
    best: &mut Case,
    tried: &mut HashSet<String>,
    still_fails: &mut impl FnMut(&Case) -> Verdict,
) -> bool {
    // After a success the pass goes on from the same place; the next round revisits the rest.
    let mut position = 0;
    'proposals: loop {
        for candidate in pass(best).into_iter().skip(position) {
            let mut candidate = without_misfits(candidate);
            let is_alike = has_keyless_wal(best) || !has_keyless_wal(&candidate);
            if !candidate.ops.is_empty() && is_alike && tried.insert(candidate.digest()) {
                match still_fails(&candidate) {
                    Verdict::Fails { step } => {
                        candidate.ops.truncate(step + 1);
                        *best = candidate;
                        continue 'proposals;
                    }
                    Verdict::Passes => {}
                    Verdict::Stop => return false,
                }
            }
            position += 1;
        }
        return true;
    }
}

/// A MemWAL means something else without a primary key, so such a case is no simpler.
fn has_keyless_wal(case: &Case) -> bool {
    let is_keyless = |table: &Arc<Table>| table.has_mem_wal && table.primary_key().is_empty();
    case.ops.iter().any(|op| matches!(op, Op::WalOpen(_)))
        && Model::tables(case).iter().any(is_keyless)
}

pub fn without_misfits(mut case: Case) -> Case {
    let mut model = Model::new(&case.settings);
    case.ops.retain(|op| model.assume(op).is_ok());
    case
}

/// The case without its misfits, and the number that the step then has. A run skips an op that
/// needs one which is gone, but a case file cannot hold it.
pub fn fitted(case: Case, step: usize) -> (Case, usize) {
    let earlier = edited(&case, |it| it.ops.truncate(step));
    (without_misfits(case), without_misfits(earlier).ops.len())
}

/// A copy of the case with one change.
fn edited(case: &Case, edit: impl FnOnce(&mut Case)) -> Case {
    let mut copy = case.clone();
    edit(&mut copy);
    copy
}

/// Ranges that cover `0..length` in halves, then quarters, down to single items, last first.
fn chunks(length: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let sizes = std::iter::successors(Some(length), |size| (*size > 1).then(|| size.div_ceil(2)));
    sizes.filter(|size| *size > 0).flat_map(move |size| {
        (0..length)
            .step_by(size)
            .rev()
            .map(move |start| start..length.min(start + size))
    })
}
