// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the cases of the open bugs execute. They are small and varied, so a line that few of them
//! reach is a rare one.

use super::spectrum::Weighted;
use crate::clock::unless_stopped;
use crate::prelude::*;
use crate::target::lines::{LineSet, Lines};

/// A likeness of lines is from 0 to 1, and the same error or panic adds this.
const SAME_SITE: f64 = 0.3;
const LEAST_LIKENESS: f64 = 0.7;

struct Filed {
    bug: String,
    symptom: Symptom,
    lines: LineSet,
}

pub struct Background {
    filed: Vec<Filed>,
    /// For each line, from near 0 if every case executes it, to 1 if none does.
    pub rarity: Vec<f64>,
    /// For each of `filed`, the length of the vector of its lines' squared rarities.
    lengths: Vec<f64>,
}

impl Background {
    /// Takes at most half of the time that is left. Each bug's own case comes first.
    pub fn of(lines: &Lines, target: &Target, suite: &Suite, end: Deadline) -> Result<Self> {
        let cases = suite.muting().flat_map(|entry| {
            let cases = entry.case.with_witnesses().into_iter().enumerate();
            cases.map(|(number, case)| (number, &entry.name, case))
        });
        let (mut runner, mut filed) = (target.reused(end.within(end.left() / 2)), Vec::new());
        for (_, bug, case) in cases.sorted_by_key(|(number, ..)| *number) {
            let symptom = case.bug.as_ref().map(|bug| bug.symptom.clone());
            let Some(symptom) = symptom.filter(|symptom| !symptom.kind().is_fatal()) else {
                continue;
            };
            let Some((_, lines)) = unless_stopped(lines.run(target, &mut runner, &case))? else {
                break;
            };
            filed.push(Filed {
                bug: bug.clone(),
                symptom,
                lines,
            });
        }
        let mut counts = vec![1.0; lines.places.len()];
        for line in filed.iter().flat_map(|filed| filed.lines.ones()) {
            counts[line] += 1.0;
        }
        let all = filed.len() as f64 + 2.0;
        let rarity = counts
            .iter()
            .map(|count| f64::log(all / count, all))
            .collect_vec();
        let length = |filed: &Filed| {
            filed
                .lines
                .ones()
                .map(|line| rarity[line].powi(4))
                .sum::<f64>()
                .sqrt()
        };
        Ok(Self {
            lengths: filed.iter().map(length).collect(),
            filed,
            rarity,
        })
    }

    /// The bug whose rare lines are nearest to the suspected ones, by cosine, if any is near.
    pub fn likest(&self, weighted: &Weighted, symptom: &Symptom) -> Option<String> {
        let own_length = weighted
            .iter()
            .map(|(_, weight)| weight.powi(4))
            .sum::<f64>()
            .sqrt();
        let likeness = |(filed, length): (&Filed, &f64)| {
            let shared = weighted
                .iter()
                .filter(|(line, _)| filed.lines.contains(*line));
            let product: f64 = shared
                .map(|(line, weight)| (weight * self.rarity[*line]).powi(2))
                .sum();
            let bonus = if symptom.is_at_site_of(&filed.symptom) {
                SAME_SITE
            } else {
                0.0
            };
            product / (own_length * length) + bonus
        };
        let near = self
            .filed
            .iter()
            .zip(&self.lengths)
            .map(|pair| (likeness(pair), &pair.0.bug));
        let near = near.filter(|(likeness, _)| *likeness > LEAST_LIKENESS);
        near.max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, bug)| bug.clone())
    }
}
