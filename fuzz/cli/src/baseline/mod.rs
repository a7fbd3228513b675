// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The build before a change, against which a finding is a regression or is not.
//!
//! Lance has hundreds of live bugs, so a finding alone says nothing about a change. A case that
//! passes on the baseline and fails on the build under test does.

mod compare;
mod locate;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::protocol::Build;
use serde::{Deserialize, Serialize};
use strum::Display;

pub use self::compare::{Comparison, OnBaseline, is_milder};
use crate::console::note;
use crate::suite::Entry;
use crate::target::{self, Target};

/// What a finding means to a maintainer, the most urgent first.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    /// It passes on the baseline.
    Regression,
    /// Nothing shows that the change is to blame.
    #[default]
    Backlog,
    /// Lance now cleanly refuses a request that the baseline takes.
    Changed,
    /// The fuzzer or its set-up broke.
    Harness,
}

impl Signal {
    /// For a finding that is no regression.
    pub fn of_old(finding: &Finding) -> Self {
        match finding.kind {
            Kind::HarnessFault => Self::Harness,
            _ => Self::Backlog,
        }
    }
}

/// The last Lance without a regression and the first with it: commits, or else versions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commits {
    pub good: String,
    pub bad: String,
}

pub struct Baseline {
    pub target: Target,
    pub build: Build,
    /// The status of each bug in the suite that came with it, if one did.
    statuses: Option<BTreeMap<String, Status>>,
}

impl Baseline {
    /// With `is_wheel`, a name that is no path is a pylance release, and otherwise a git ref.
    pub fn prepare(name: &str, is_wheel: bool) -> Result<Self> {
        let prepare = || -> Result<Self> {
            let (target, statuses) = locate::locate(name, is_wheel)?;
            let target = target.with_sabotage("");
            Ok(Self {
                build: target.build()?,
                target,
                statuses,
            })
        };
        let baseline = prepare().with_context(|| format!("cannot use the baseline {name}"))?;
        note(format!("Baseline: {}", target::describe(&baseline.build)));
        Ok(baseline)
    }

    /// Whether the two builds differ in Lance alone. If not, an op or a check that only one of
    /// them has would pass for a change in Lance.
    pub fn has_fuzzer_of(&self, build: &Build) -> bool {
        build.fuzzer.is_some()
            && self.build.fuzzer == build.fuzzer
            && self.build.sanitizer == build.sanitizer
    }

    /// Whether the change under test filed this bug, or gave it its status.
    pub fn predates(&self, entry: &Entry) -> bool {
        let statuses = self.statuses.as_ref();
        statuses.is_some_and(|statuses| statuses.get(&entry.name) != Some(&entry.bug.status))
    }

    pub fn commits_to(&self, build: &Build) -> Commits {
        let name = |build: &Build| {
            let commit = build.lance_commit.as_ref();
            commit.unwrap_or(&build.lance_version).clone()
        };
        Commits {
            good: name(&self.build),
            bad: name(build),
        }
    }

    /// The signal of a finding in `build` that [the baseline lacks](Comparison::Differs).
    pub fn signal_of_difference(&self, build: &Build, finding: &Finding) -> Signal {
        match (self.has_fuzzer_of(build), finding.clean_refusal) {
            (false, _) => Signal::Backlog,
            (true, Some(_)) => Signal::Changed,
            (true, None) => Signal::Regression,
        }
    }
}
