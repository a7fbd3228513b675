// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the trials add up to.

use super::trial::Trial;
use crate::prelude::*;

/// As many as a report shows.
const SHOWN_SUSPECTS: usize = 5;

#[derive(Serialize)]
pub struct Figures<'a> {
    cases: usize,
    planted: usize,
    reached: usize,
    found: usize,
    median_cpu_seconds_to_find: Option<f64>,
    failing_cases: usize,
    muted_cases: u64,
    /// Bugs with at least one report.
    reported: usize,
    reports: usize,
    most_reports: usize,
    among_first_suspects: usize,
    /// Pairs of bugs that would share a report, if one run had found all bugs.
    wrong_merges: Vec<[usize; 2]>,
    wrongly_merged: usize,
    /// The bugs that were reached and not found, by file.
    survivors: BTreeMap<&'a str, Vec<&'a Trial>>,
    bugs: &'a [Trial],
}

impl<'a> Figures<'a> {
    pub fn of(trials: &'a [Trial], cases: usize) -> Self {
        let count = |test: fn(&Trial) -> bool| trials.iter().filter(|trial| test(trial)).count();
        let times = trials.iter().filter_map(|trial| trial.cpu_seconds_to_find);
        let times = times.sorted_by(f64::total_cmp).collect_vec();
        let are_merged = |(a, b): &(&Trial, &Trial)| {
            let mut pairs = a.candidates.iter().cartesian_product(&b.candidates);
            pairs.any(|(a, b)| a.has_cause_of(b))
        };
        let merged = trials.iter().tuple_combinations().filter(are_merged);
        let wrong_merges = merged
            .map(|(a, b)| [a.bug.number, b.bug.number])
            .collect_vec();
        let mut survivors = BTreeMap::<_, Vec<_>>::new();
        for trial in trials
            .iter()
            .filter(|trial| trial.reached_by > 0 && trial.failing == 0)
        {
            survivors
                .entry(trial.bug.file.as_str())
                .or_default()
                .push(trial);
        }
        let reports = trials.iter().map(|trial| trial.reports.len());
        Self {
            cases,
            planted: trials.len(),
            reached: count(|trial| trial.reached_by > 0),
            found: times.len(),
            median_cpu_seconds_to_find: times.get(times.len() / 2).copied(),
            failing_cases: trials.iter().map(|trial| trial.failing).sum(),
            muted_cases: trials.iter().map(|trial| trial.muted).sum(),
            reported: count(|trial| !trial.reports.is_empty()),
            reports: reports.clone().sum(),
            most_reports: reports.max().unwrap_or(0),
            among_first_suspects: count(|trial| {
                trial.rank.is_some_and(|rank| rank <= SHOWN_SUSPECTS)
            }),
            wrongly_merged: wrong_merges.iter().flatten().unique().count(),
            wrong_merges,
            survivors,
            bugs: trials,
        }
    }
}
