// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The curated suite: what a crash file says about its bug, and which findings it accounts for.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::finding::{Finding, Kind};
use crate::pylance::Verdicts;
use crate::symptom::Symptom;
use crate::trigger::{Trace, Trigger};
use crate::{Case, is_default};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Open,
    Fixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Fuzzer,
    Written,
}

/// The builds of Lance in which a case fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Builds {
    All,
    /// It trips a debug assertion or an overflow check.
    Debug,
}

/// The `bug` section of a crash file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    pub title: String,
    pub status: Status,
    pub origin: Origin,
    /// As `bisect` measured it. Wheels are release builds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pylance: Verdicts,
    /// The share of fresh processes in which the case failed, above 0 and at most 1.
    pub rate: f64,
    /// As Lance's source says, for a bug that no wheel shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub builds: Option<Builds>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<String>,
    /// The cause, and where Lance promises otherwise.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    pub symptom: Symptom,
    pub trigger: Trigger,
    /// Other ways in which the same cause shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Signature>,
}

/// Symptom and trigger together identify a bug.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub symptom: Symptom,
    pub trigger: Trigger,
}

impl Signature {
    /// The signature of a finding in a shrunk case.
    pub fn of(case: &Case, finding: &Finding) -> Self {
        Self {
            symptom: finding.symptom.clone(),
            trigger: Trigger::derive(case, finding.step),
        }
    }

    pub fn explains(&self, trace: &Trace, finding: &Finding) -> bool {
        self.symptom.is_like(&finding.symptom) && self.trigger.matches(trace, finding.step)
    }
}

impl Bug {
    pub fn signatures(&self) -> impl Iterator<Item = (&Symptom, &Trigger)> {
        let others = self.also.iter().map(|it| (&it.symptom, &it.trigger));
        std::iter::once((&self.symptom, &self.trigger)).chain(others)
    }

    /// The worst way in which it shows.
    pub fn severity(&self) -> Kind {
        let others = self.also.iter().map(|it| it.symptom.kind());
        others.fold(self.symptom.kind(), Kind::max)
    }

    /// Whether the finding has this bug's symptom and trigger, whatever the bug's status.
    pub fn explains(&self, trace: &Trace, finding: &Finding) -> bool {
        self.signatures().any(|(symptom, trigger)| {
            symptom.is_like(&finding.symptom) && trigger.matches(trace, finding.step)
        })
    }
}

/// The open bugs of a suite, each under its file's stem.
#[derive(Debug, Clone, Default)]
pub struct KnownBugs {
    open: Vec<(String, Bug)>,
}

impl KnownBugs {
    pub fn new(bugs: impl IntoIterator<Item = (String, Bug)>) -> Self {
        let is_open = |(_, bug): &(String, Bug)| bug.status == Status::Open;
        Self {
            open: bugs.into_iter().filter(is_open).collect(),
        }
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
                matches!(symptom.kind(), Kind::Abort | Kind::Hang | Kind::Memory)
                    && (0..=case.ops.len()).any(|step| trigger.matches(&trace, step))
            })
        })
    }

    fn find(&self, test: impl Fn(&Bug) -> bool) -> Option<&str> {
        let (name, _) = self.open.iter().find(|(_, bug)| test(bug))?;
        Some(name)
    }
}
