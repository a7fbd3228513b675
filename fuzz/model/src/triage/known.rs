// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which findings the bugs of the crash suite account for.

use std::cell::LazyCell;

use crate::base::env::{self, Env};
use crate::format::bug::{Bug, Signature, Status, Trigger};
use crate::format::case::Case;
use crate::ops::Family;
use crate::ops::facts::Fact;
use crate::triage::finding::Finding;
use crate::triage::trigger::Trace;

impl Signature {
    /// The signature of a finding in a shrunk case.
    pub fn of(case: &Case, finding: &Finding) -> Self {
        Self {
            symptom: finding.symptom.clone(),
            trigger: Trigger::derive(&Trace::of_finding(case, finding), finding.step),
            case: None,
        }
    }

    pub fn explains(&self, trace: &Trace, finding: &Finding) -> bool {
        self.symptom.is_like(&finding.symptom) && self.trigger.matches(trace, finding.step)
    }
}

/// The open bugs of a suite, each under its file's stem.
#[derive(Debug, Clone, Default)]
pub struct KnownBugs {
    open: Vec<(String, Bug)>,
}

impl KnownBugs {
    pub fn new(bugs: impl IntoIterator<Item = (String, Bug)>) -> Self {
        let mut open = Vec::from_iter(bugs);
        open.retain(|(_, bug)| bug.status == Status::Open);
        Self { open }
    }

    /// The open bug that accounts for a finding.
    pub fn explaining(&self, trace: &Trace, finding: &Finding) -> Option<&str> {
        self.find(|bug| bug.explains(trace, finding))
    }

    /// An open abort, hang or memory bug that the case is likely to meet.
    pub fn fatal_to(&self, case: &Case) -> Option<&str> {
        let trace = LazyCell::new(|| Trace::of(case));
        self.find(|bug| {
            bug.signatures().any(|(symptom, trigger)| {
                symptom.kind().is_fatal()
                    && (0..=case.ops.len()).any(|step| trigger.matches(&trace, step))
            })
        })
    }

    /// The environment of a worker. It lacks a variable with which, by an open bug, a plain op kills
    /// the process: the worker would get no case done.
    pub fn env_of_worker(&self, seed: u64, focus: Option<Family>) -> Env {
        let is_fatal = |name: &String| {
            let is_plain =
                |fact: &Fact| matches!(fact, Fact::Op(_)) || *fact == Fact::Env(name.clone());
            let needs_only_it = |bug: &Bug| match &bug.trigger.steps[..] {
                [step] => {
                    step.columns.is_empty() && step.has.len() == 2 && step.has.iter().all(is_plain)
                }
                _ => false,
            };
            self.find(|bug| bug.symptom.kind().is_fatal() && needs_only_it(bug))
                .is_some()
        };
        let is_large = focus == Some(Family::Size);
        let mut env = env::draw(seed);
        env.retain(|name, _| !is_fatal(name) && (!is_large || env::RESOURCES.contains(&&**name)));
        env
    }

    fn find(&self, test: impl Fn(&Bug) -> bool) -> Option<&str> {
        (self.open.iter()).find_map(|(name, bug)| test(bug).then_some(&**name))
    }
}

impl Bug {
    pub fn explains_case(&self, case: &Case, finding: &Finding) -> bool {
        self.explains(&Trace::of_finding(case, finding), finding)
    }

    /// Whether the finding has this bug's symptom and trigger, whatever the bug's status.
    pub fn explains(&self, trace: &Trace, finding: &Finding) -> bool {
        self.signatures().any(|(symptom, trigger)| {
            symptom.is_like(&finding.symptom) && trigger.matches(trace, finding.step)
        })
    }
}
