// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a crash file says about its bug.

use crate::base::prelude::*;
use crate::format::pylance::Verdicts;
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
    pub symptom: Symptom,
    pub trigger: Trigger,
    /// Other ways in which the same cause shows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also: Vec<Signature>,
}

/// Symptom and trigger together identify a bug.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub symptom: Symptom,
    pub trigger: Trigger,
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

    /// The worst way in which it shows.
    pub fn severity(&self) -> Kind {
        let others = self.also.iter().map(|signature| signature.symptom.kind());
        others.fold(self.symptom.kind(), Kind::max)
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.steps.iter().format("; then "))
    }
}
