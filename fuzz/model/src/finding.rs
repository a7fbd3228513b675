// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What went wrong in a case, as a value that can be compared, stored and printed.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};

use crate::expect::refusal::ErrorKind;
use crate::protocol::{LACKS_AREA, PYTHON_CANNOT_SAY};
use crate::symptom::{Symptom, with_short_paths};

/// The kinds of finding, mildest first. The gate fails when an open bug moves down this list.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    AcceptedBadRequest,
    UnexpectedError,
    Panic,
    Hang,
    Memory,
    Abort,
    InvalidStructure,
    WrongResult,
    /// The fuzzer's own failure. Never reported as a bug in Lance.
    HarnessFault,
}

/// The check that made a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    /// A valid request succeeds.
    Success,
    /// An invalid request fails, with the right kind of error.
    Refusal,
    /// A refused request changes nothing.
    Unchanged,
    Schema,
    /// The whole table equals the model.
    Rows,
    /// The numbers of rows that a write reports.
    ReportedCounts,
    IndexList,
    Scan,
    Count,
    Take,
    Nearest,
    TextMatch,
    /// The best hits of a text search are the head of its whole ranking.
    Ranking,
    /// Pages return each row once.
    Paging,
    /// A predicate, its negation and its being unknown split the table exactly.
    Partition,
    /// A query's answer is plain DataFusion's over the model's rows.
    Sql,
    /// A setting that only tunes a read changes no answer.
    Invariance,
    /// Blobs that are read by row, whole or in part.
    Blobs,
    /// A handle with empty caches reads the same table.
    Reopen,
    Validate,
    /// Every version that must be kept, on every branch and clone, still reads as it did.
    History,
    /// A cleanup removes what its dry run names.
    Cleanup,

    /// Row ids, and the versions that created and last changed each row.
    Lineage,
    /// The rows that were inserted, updated or deleted between two versions.
    Delta,
    /// Rows that are taken by id.
    TakeRows,
    /// A filter on a system column selects the rows that a scan of that column shows.
    Address,
    /// The table's config, its metadata, its features and its field ids.
    Metadata,

    /// A stale write is refused, or has the effect of one that was rebased or run again.
    Rival,
    /// After a fault, the table is as it was before the op or as the op leaves it.
    Recovery,
    /// A read writes nothing, and caches keep to their budgets.
    Resources,

    /// Reads through the MemWAL see the last acknowledged write of each key.
    MemWal,
    /// A scan or a lookup through the MemWAL.
    WalRead,
    /// The MemWAL is there, maintains the right indices, opens a writer and records each fold.
    WalState,

    /// The hits of a MinHash search, and their distances.
    Similar,
    /// The pairs of rows that a vector index holds in one partition, and their distances.
    Duplicates,
    /// An index's description and statistics, and the range of values that it reports.
    Description,
    /// A copy of the table in the legacy file format.
    Legacy,
    /// No thread panics.
    NoPanic,
    /// An op ends in time.
    Deadline,
    /// The process survives the case.
    Survival,
    /// The fuzzer's checks on itself.
    Harness,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub symptom: Symptom,
    pub check: Check,
    /// Index into the case's ops. One past the last op is the closing reopen and validation.
    pub step: usize,
    /// The step as SQL or as a call.
    pub call: String,
    /// Where the difference is: the first differing cell, or the request's variant.
    pub detail: String,
    pub expected: String,
    pub actual: String,
    /// Set if Lance [refused the request](crate::check::outcome::is_deliberate) with this kind of
    /// error, and left the table as it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clean_refusal: Option<ErrorKind>,
}

impl Finding {
    /// Whether the target had no means to run the case, which is then neither passed nor failed.
    pub fn is_unsupported(&self) -> bool {
        let starts = [LACKS_AREA, PYTHON_CANNOT_SAY];
        self.kind == Kind::HarnessFault && starts.iter().any(|start| self.actual.starts_with(start))
    }
}

/// A finding before it is known which step made it.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    pub symptom: Symptom,
    pub check: Check,
    pub detail: String,
    pub expected: Box<str>,
    pub actual: Box<str>,
    pub clean_refusal: Option<ErrorKind>,
}

impl Mismatch {
    pub fn new(
        check: Check,
        symptom: Symptom,
        expected: impl fmt::Display,
        actual: impl fmt::Display,
    ) -> Self {
        Self {
            symptom,
            check,
            detail: String::new(),
            expected: expected.to_string().into(),
            actual: actual.to_string().into(),
            clean_refusal: None,
        }
    }

    pub(crate) fn unless_equal<T: PartialEq + fmt::Display>(
        check: Check,
        symptom: Symptom,
        expected: T,
        actual: T,
    ) -> Result<(), Self> {
        match expected == actual {
            true => Ok(()),
            false => Err(Self::new(check, symptom, expected, actual)),
        }
    }

    /// A failure of the fuzzer itself.
    pub fn harness(cause: impl fmt::Display) -> Self {
        let cause = cause.to_string();
        let symptom = Symptom::harness(&cause);
        Self::new(Check::Harness, symptom, "a working harness", cause)
    }

    /// Says where the difference is. Later calls name the wider context.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.detail = match self.detail.is_empty() {
            true => place.to_string(),
            false => format!("{place}: {}", self.detail),
        };
        self
    }

    pub fn in_check(self, check: Check) -> Self {
        Self { check, ..self }
    }

    pub fn in_step(self, case: &crate::Case, step: usize) -> Finding {
        let actual = match self.symptom.site() {
            Some(_) => with_short_paths(&self.actual),
            None => self.actual.into(),
        };
        Finding {
            kind: self.symptom.kind(),
            symptom: self.symptom,
            check: self.check,
            step,
            call: crate::describe::step(case, step),
            detail: self.detail,
            expected: self.expected.into(),
            actual,
            clean_refusal: self.clean_refusal,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} (check: {})", self.symptom, self.check)?;
        let step = format!("step {}:", self.step + 1);
        let lines = [
            (step.as_str(), &self.call),
            ("where:", &self.detail),
            ("expected:", &self.expected),
            ("actual:", &self.actual),
        ];
        for (label, text) in lines.iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(f, "  {label:<9} {}", text.replace('\n', "\n            "))?;
        }
        Ok(())
    }
}
