// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Widens a trigger by evidence.
//!
//! A shrunk case has facts that its bug does not need, such as one column that is both a key and
//! tested. A second case of the bug that lacks such a fact proves it needless. This is the only way
//! in which a trigger grows wider.

use crate::base::prelude::*;
use crate::format::bug::{Bug, Signature, Trigger};
use crate::format::case::Case;
use crate::ops::facts::{Fact, Step};
use crate::triage::finding::Finding;
use crate::triage::trigger::Trace;

/// One fact of a trigger: its step, the variable that it is about, and the fact.
type Demand<'a> = (usize, Option<&'a String>, &'a Fact);

impl Bug {
    /// The signature for a further case: what it has in common with the latest signature that is
    /// near enough, or else its own.
    pub fn signature_for(&self, case: &Case, finding: &Finding) -> Signature {
        let trace = Trace::of_finding(case, finding);
        let mut earlier = self.signatures().collect_vec();
        earlier.retain(|(symptom, _)| symptom.is_like(&finding.symptom));
        let common = earlier.iter().rev().find_map(|(_, trigger)| {
            let common = trigger.common_with(&trace, finding.step);
            is_near_enough(trigger, &common, &finding.symptom).then_some(common)
        });
        let own = Signature::of(case, finding);
        Signature {
            trigger: common.unwrap_or(own.trigger),
            ..own
        }
    }
}

/// An error's own words tell much about its bug. A missing row or a hang tells nothing, so its
/// trigger must keep every op, and most of the rest.
fn is_near_enough(old: &Trigger, common: &Trigger, symptom: &Symptom) -> bool {
    let count = |trigger: &Trigger, test: fn(&Fact) -> bool| {
        trigger.demands().filter(|(.., fact)| test(fact)).count()
    };
    let keeps_all = |test| count(common, test) == count(old, test);
    let [old_rest, common_rest] =
        [old, common].map(|trigger| count(trigger, |fact| !fact.is_observed()));
    let keeps_most = keeps_all(|fact| matches!(fact, Fact::Op(_) | Fact::Commits(_)))
        && 4 * common_rest >= 3 * old_rest;
    keeps_all(Fact::is_observed) && common_rest > 0 && (symptom.has_words() || keeps_most)
}

impl Trigger {
    fn demands(&self) -> impl Iterator<Item = Demand<'_>> {
        self.steps.iter().enumerate().rev().flat_map(|(at, step)| {
            let columns = step.columns.iter().flat_map(move |(variable, facts)| {
                facts.iter().map(move |fact| (at, Some(variable), fact))
            });
            step.has
                .iter()
                .map(move |fact| (at, None, fact))
                .chain(columns)
        })
    }

    fn with_only(&self, demands: &[Demand<'_>]) -> Self {
        let mut steps = BTreeMap::from([(self.steps.len().saturating_sub(1), Step::default())]);
        for (at, variable, fact) in demands {
            let step = steps.entry(*at).or_default();
            let facts = match variable {
                Some(variable) => step.columns.entry((*variable).clone()).or_default(),
                None => &mut step.has,
            };
            facts.insert((*fact).clone());
        }
        Self {
            steps: steps.into_values().collect(),
        }
    }

    /// As many of its facts as the trace has together. The first fact that is kept decides which
    /// column or step the others must be about, so each gets a turn at being first.
    fn common_with(&self, trace: &Trace, failing: usize) -> Self {
        let demands = self.demands().collect_vec();
        let starting_with = |first: usize| {
            let mut kept = Vec::new();
            for demand in demands[first..].iter().chain(&demands[..first]) {
                kept.push(*demand);
                if !self.with_only(&kept).matches(trace, failing) {
                    kept.pop();
                }
            }
            kept
        };
        let best = (0..demands.len())
            .rev()
            .map(starting_with)
            .max_by_key(Vec::len);
        self.with_only(&best.unwrap_or_default())
    }
}
