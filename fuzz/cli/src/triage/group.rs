// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A failure with its signal, and the bug that it stands for once it is shrunk.

use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Signature;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::trigger::Trace;

use crate::baseline::{Commits, OnBaseline, Signal};
use crate::reduce::Failure;

/// A finding that a fresh process showed again, and what the baseline says of it.
#[derive(Debug, Clone)]
pub struct Judged {
    pub failure: Failure,
    pub signal: Signal,
    pub on_baseline: Option<OnBaseline>,
    /// For a regression.
    pub commits: Option<Commits>,
    /// The known bug that muted it.
    pub hidden_by: Option<String>,
}

impl Judged {
    /// With nothing to show that it is new in this build.
    pub fn old(failure: Failure, hidden_by: Option<String>) -> Self {
        Self {
            signal: Signal::of_old(&failure.finding),
            failure,
            on_baseline: None,
            commits: None,
            hidden_by,
        }
    }
}

/// One bug, as its smallest case.
#[derive(Debug, Clone)]
pub struct Group {
    pub judged: Judged,
    /// Missing if there was no time to shrink the case, whose facts then say nothing of its bug.
    pub signature: Option<Signature>,
    /// False if an earlier run has reported it.
    pub is_new: bool,
    /// The open bugs that looked like it when it was first reported. It is not filed as any of them.
    pub lookalikes: Vec<String>,
}

impl Group {
    pub fn explains(&self, case: &Case, finding: &Finding) -> bool {
        self.signature.as_ref().is_some_and(|signature| {
            signature.symptom.is_like(&finding.symptom)
                && (finding.kind == Kind::HarnessFault
                    || signature.explains(&Trace::of(case), finding))
        })
    }

    /// Whether the failure is this bug's. A regression of an earlier night is in the baseline by now.
    pub fn holds(&self, judged: &Judged) -> bool {
        let signal = self.judged.signal;
        let has_aged = !self.is_new && signal == Signal::Regression;
        (judged.signal == signal || has_aged && judged.signal == Signal::Backlog)
            && self.explains(&judged.failure.case, &judged.failure.finding)
    }
}
