// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A possible bug: a failure, and what triage has learnt about it.

use lance_fuzz_model::triage::trigger::Trace;

use crate::baseline::{Comparison, Signal};
use crate::cause::Cause;
use crate::prelude::*;

/// Reports and the memory file hold it as it is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Candidate {
    #[serde(flatten)]
    pub failure: Failure,
    #[serde(flatten)]
    pub comparison: Comparison,
    #[serde(flatten)]
    pub cause: Cause,
    /// The open bug whose trigger muted this one.
    pub hidden_by: Option<String>,
    /// The trigger of a case that is not shrunk says nothing about its bug.
    pub is_shrunk: bool,
    /// False if an earlier run has reported it.
    #[serde(default)]
    pub is_new: bool,
    /// The open bugs that looked like it when it was first reported. It is not filed as any of them.
    pub lookalikes: Vec<String>,
}

impl Candidate {
    pub fn new(failure: Failure, hidden_by: Option<String>) -> Self {
        Self {
            comparison: Comparison::none(&failure.finding),
            failure,
            cause: Cause::default(),
            hidden_by,
            is_shrunk: false,
            is_new: true,
            lookalikes: Vec::new(),
        }
    }

    pub fn is(&self, signal: Signal) -> bool {
        self.comparison.signal == signal
    }

    pub fn has_symptom_of(&self, finding: &Finding) -> bool {
        self.failure.finding.symptom.is_like(&finding.symptom)
    }

    /// Whether a finding has this bug's symptom and trigger.
    pub fn explains(&self, case: &Case, finding: &Finding) -> bool {
        let has_trigger = || {
            self.failure
                .signature()
                .explains(&Trace::of_finding(case, finding), finding)
        };
        self.is_shrunk
            && self.has_symptom_of(finding)
            && (finding.kind == Kind::HarnessFault || has_trigger())
    }

    /// Whether `other` is the same bug. A regression of an earlier night is in the baseline by now,
    /// so it comes back as backlog.
    pub fn includes(&self, other: &Self) -> bool {
        let is_in_baseline = !self.is_new && self.is(Signal::Regression);
        (other.is(self.comparison.signal) || is_in_baseline && other.is(Signal::Backlog))
            && self.explains(&other.failure.case, &other.failure.finding)
    }
}
