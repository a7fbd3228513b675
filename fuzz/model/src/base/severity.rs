// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How much a finding matters to Lance's users. Every list of bugs is sorted by it.

use crate::base::mismatch::Check;
use crate::base::prelude::*;

/// The mildest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// A bad request is accepted, or ends in a panic or the wrong kind of error.
    UncleanRefusal,
    /// A valid request fails, and the table still reads.
    Error,
    /// A panic, an abort, a hang, or memory without bound.
    Crash,
    #[default]
    WrongResult,
    /// A whole version of the table has the wrong rows, or can no longer be read.
    DataLoss,
}

impl Severity {
    /// What a symptom means, if nothing is known of the check that found it.
    pub fn of_symptom(symptom: &Symptom) -> Self {
        match symptom.kind() {
            Kind::AcceptedBadRequest => Self::UncleanRefusal,
            Kind::UnexpectedError | Kind::HarnessFault => Self::Error,
            Kind::Panic | Kind::Hang | Kind::Memory | Kind::Abort => Self::Crash,
            Kind::InvalidStructure | Kind::WrongResult => Self::WrongResult,
        }
    }

    pub fn of(check: Check, symptom: &Symptom) -> Self {
        use Check::{ConcurrentWrite, History, MemWal, Race, Recovery, Reopen, Rows, Unchanged};
        use Symptom::{Error, ExtraRow, Invalid, MissingRow, WrongCell};
        match (check, symptom) {
            (Check::ExpectedError, _) => Self::UncleanRefusal,
            (
                Rows | Unchanged | Reopen | History | ConcurrentWrite | Race | Recovery | MemWal,
                MissingRow | ExtraRow | WrongCell | Error(_) | Invalid(_),
            ) => Self::DataLoss,
            _ => Self::of_symptom(symptom),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::symptom::Site;

    #[rstest::rstest]
    #[case(
        Check::History,
        Symptom::Error(Site::of_error("gone")),
        Severity::DataLoss
    )]
    #[case(Check::Success, Symptom::Error(Site::of_error("no")), Severity::Error)]
    #[case(
        Check::ExpectedError,
        Symptom::Error(Site::of_error("no")),
        Severity::UncleanRefusal
    )]
    #[case(Check::Rows, Symptom::MissingRow, Severity::DataLoss)]
    #[case(Check::Scan, Symptom::MissingRow, Severity::WrongResult)]
    #[case(Check::Deadline, Symptom::Hang, Severity::Crash)]
    fn the_check_decides_what_a_symptom_means(
        #[case] check: Check,
        #[case] symptom: Symptom,
        #[case] severity: Severity,
    ) {
        assert_eq!(Severity::of(check, &symptom), severity);
    }
}
