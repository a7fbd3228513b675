// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds the step that broke the state, where a later one only noticed.

use lance_fuzz_model::triage::blame::probes;

use crate::prelude::*;
use crate::reduce::runs_for;

const MAX_TRIES: u32 = 6;

/// The first write after which the table or an index is already wrong.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Blame {
    pub step: usize,
    /// The case as far as that write, and a read that fails.
    pub probe: Failure,
}

impl Blame {
    /// `None` if the failing step is to blame. A probe that fails on `baseline` too has met an
    /// older bug.
    pub fn find(
        failure: &Failure,
        target: &Target,
        baseline: Option<&Target>,
        end: Deadline,
    ) -> Result<Option<Self>> {
        let Failure { case, finding, .. } = failure;
        let mut ours = target.expecting(&finding.symptom).reused(end);
        let mut theirs = baseline.map(|baseline| baseline.reused(end));

        let tries = runs_for(failure.rate(), 0.02).min(MAX_TRIES);
        for (step, case) in probes(case, finding.step) {
            let counts = |seen: &Finding| seen.step > step && seen.kind != Kind::HarnessFault;
            let Some(probe) = ours.reproduce_if(&case, tries, counts)? else {
                continue;
            };
            let old = theirs.as_mut().map(|theirs| theirs.reproduce(&case, tries));
            if old.transpose()?.flatten().is_none() {
                return Ok(Some(Self { step, probe }));
            }
        }
        Ok(None)
    }
}
