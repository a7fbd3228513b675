// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a crash file says about its bug.

use crate::base::prelude::*;
use crate::base::severity::Severity;
use crate::format::case::Case;
use crate::format::pylance::Verdicts;
use crate::ops::Op;
use crate::ops::facts::Step;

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
    /// The worst that any of its cases has shown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub severity: Option<Severity>,
    /// As `bisect` measured it. Wheels are release builds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pylance: Verdicts,
    /// The share of fresh processes in which the case failed, above 0 and at most 1.
    pub rate: f64,
    /// As Lance's source says, for a bug that no wheel shows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub builds: Option<Builds>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub upstream: Option<String>,
    /// The cause, and where Lance promises otherwise.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
    /// What the model expects of the failing step, and what Lance gave.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expected: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub actual: String,
    pub symptom: Symptom,
    pub trigger: Trigger,
    /// Other ways in which the same cause shows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also: Vec<Signature>,
}

/// Symptom and trigger together identify a bug.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub symptom: Symptom,
    pub trigger: Trigger,
    /// Format 1 kept none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub case: Option<Witness>,
}

/// The shrunk case from which a signature was derived.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Witness {
    pub rate: f64,
    #[serde(default, skip_serializing_if = "has_no_options")]
    pub settings: Settings,
    pub ops: Vec<Op>,
}

fn has_no_options(settings: &Settings) -> bool {
    settings.options().is_empty()
}

/// The last step is the failing one. A trigger with no steps matches nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Trigger {
    pub steps: Vec<Step>,
}

impl Bug {
    pub fn signatures(&self) -> impl Iterator<Item = (&Symptom, &Trigger)> {
        let others = (self.also.iter()).map(|other| (&other.symptom, &other.trigger));
        std::iter::once((&self.symptom, &self.trigger)).chain(others)
    }

    /// A file of format 1 has none, and goes by its symptoms.
    pub fn severity(&self) -> Severity {
        let symptoms = self
            .signatures()
            .map(|(symptom, _)| Severity::of_symptom(symptom));
        self.severity.or_else(|| symptoms.max()).unwrap_or_default()
    }
}

impl Case {
    /// This case, then that of each further signature, as a crash file that has only that signature.
    pub fn with_witnesses(&self) -> Vec<Self> {
        let Some(bug) = &self.bug else {
            return vec![self.clone()];
        };
        let file = |signature: &Signature| {
            let Signature {
                symptom,
                trigger,
                case,
            } = signature.clone();
            let Witness {
                rate,
                settings,
                ops,
            } = case?;
            let (expected, actual, also) = Default::default();
            let bug = Bug {
                rate,
                expected,
                actual,
                symptom,
                trigger,
                also,
                ..bug.clone()
            };
            Some(
                Self {
                    bug: Some(bug),
                    settings,
                    ops,
                }
                .on_release(self.settings.release),
            )
        };
        [self.clone()]
            .into_iter()
            .chain(bug.also.iter().filter_map(file))
            .collect()
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.steps.iter().format("; then "))
    }
}
