// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes one report of the failures that have other signatures, but seem to have one cause.
//!
//! It can be wrong, so nothing is dropped: the report's crash file keeps every case, and the memory
//! keeps each failure apart.

use std::cmp::Reverse;

use lance_fuzz_model::triage::trigger::Trace;

use super::Candidate;
use crate::cause::Suspects;
use crate::prelude::*;

/// How far the suspects of two failures must agree: in general, and if they have the same error.
const LEAST_LIKENESS: f64 = 0.75;
const LEAST_LIKENESS_AT_ONE_SITE: f64 = 0.25;

impl Candidate {
    /// Its failure, and the probe that shows its damage earlier.
    fn failures(&self) -> impl Iterator<Item = &Failure> + Clone {
        let probe = self.cause.blame.iter().map(|blame| &blame.probe);
        [&self.failure].into_iter().chain(probe)
    }

    pub fn has_cause_of(&self, other: &Self) -> bool {
        let era = |bug: &Self| {
            let good = bug
                .comparison
                .commits
                .as_ref()
                .map(|commits| commits.good.clone());
            (bug.comparison.signal, bug.is_new, good)
        };
        let least = match self
            .failure
            .finding
            .symptom
            .is_at_site_of(&other.failure.finding.symptom)
        {
            true => LEAST_LIKENESS_AT_ONE_SITE,
            false => LEAST_LIKENESS,
        };
        let explains = |a: &Failure, b: &Failure| {
            a.finding.symptom.is_like(&b.finding.symptom)
                && a.signature()
                    .explains(&Trace::of_finding(&b.case, &b.finding), &b.finding)
        };
        let mut pairs = self.failures().cartesian_product(other.failures());
        self.is_shrunk
            && other.is_shrunk
            && era(self) == era(other)
            && (self.cause.suspects.likeness(&other.cause.suspects) > least
                || pairs.any(|(a, b)| explains(a, b) || explains(b, a)))
    }
}

/// A failure joins every set in which one has its cause. In each set the worst comes first, and of
/// those the smallest.
pub fn by_cause<'a, T>(
    bugs: impl Iterator<Item = (&'a Candidate, T)>,
) -> Vec<Vec<(&'a Candidate, T)>> {
    let mut sets: Vec<Vec<(&Candidate, T)>> = Vec::new();
    for (bug, extra) in bugs {
        let joined = sets.extract_if(.., |set| {
            set.iter().any(|(other, _)| other.has_cause_of(bug))
        });
        let set = joined.flatten().chain([(bug, extra)]).sorted_by_key(
            |(Candidate { failure, .. }, _)| {
                (
                    Reverse(failure.finding.severity),
                    !failure.is_minimal,
                    failure.case.ops.len(),
                )
            },
        );
        sets.push(set.collect());
    }
    sets
}

/// The first, with the suspects of all.
pub fn first_of(set: &[&Candidate]) -> Candidate {
    let mut first = set[0].clone();
    first.cause.suspects = Suspects::pooled(set.iter().map(|bug| &bug.cause.suspects));
    first.cause.resembles = set.iter().find_map(|bug| bug.cause.resembles.clone());
    first
}
