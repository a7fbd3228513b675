// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A difference between Lance and the model, and the check that found it.

use crate::base::prelude::*;
use crate::base::severity::Severity;

/// The check that made a finding.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    /// A valid request succeeds.
    Success,
    /// An invalid request fails, with the right kind of error.
    ExpectedError,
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
    /// Two paths choose the same among hits that tie.
    Ties,
    /// Pages return each row once.
    Paging,
    /// A predicate, its negation and its being unknown split the table exactly.
    TernaryPartition,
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
    SystemColumnFilter,
    /// The table's config, its metadata, its features and its field ids.
    Metadata,

    /// A stale write is refused, or has the effect of one that was rebased or run again.
    ConcurrentWrite,
    /// Some order of the ops that a race acknowledged explains their results and the table.
    Race,
    /// After a fault, the table is as it was before the op or as the op leaves it.
    Recovery,
    /// A read writes nothing, and caches keep to their budgets.
    Resources,

    /// Reads through the MemWAL see the last acknowledged write of each key.
    MemWal,
    /// A scan or a lookup through the MemWAL.
    WalRead,
    /// The MemWAL exists, maintains the right indices, opens a writer and records compactions.
    WalState,

    /// The hits of a MinHash search, and their distances.
    MinHashSearch,
    /// The pairs of rows that a vector index holds in one partition, and their distances.
    DuplicatePairs,
    /// An index's description and statistics, and the range of values that it reports.
    Description,
    /// A copy of the table in the legacy file format.
    LegacyCopy,
    /// A query that an index must answer is planned with it.
    IndexUse,
    /// A compaction does its work, reports it, and keeps what the indices cover.
    Compaction,
    /// An approximate search finds enough of the true neighbours, at about their distances.
    Recall,
    /// A large column reads back as it was written.
    LargeColumn,
    /// A namespace lists and holds the tables and namespaces that were made in it.
    Namespace,
    /// Another route to the table's rows, or through a copy of them, gives the same rows.
    Route,
    /// The files and transactions that Lance lists are those of its manifests.
    Listing,
    /// Hashes are in one cluster just if a chain of near ones joins them.
    HammingClusters,
    /// A search that is filtered by another kind of search gives the rows that both allow.
    HybridSearch,
    /// Each part of an index that was built in parts finds its own rows.
    DistributedIndex,
    /// No thread panics.
    NoPanic,
    /// An op ends in time.
    Deadline,
    /// The process survives the case.
    Survival,
    /// The fuzzer's checks on itself.
    Harness,
}

/// A finding before it is known which step made it. [`Finding`](crate::triage::finding::Finding)
/// explains the fields.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    pub symptom: Symptom,
    pub check: Check,
    pub severity: Severity,
    pub detail: Box<str>,
    pub expected: Box<str>,
    pub actual: Box<str>,
    pub clean_error: Option<ErrorKind>,
    pub column: Option<Box<Name>>,
    pub needs_debug_build: bool,
}

impl Mismatch {
    pub fn new(
        check: Check,
        symptom: Symptom,
        expected: impl fmt::Display,
        actual: impl fmt::Display,
    ) -> Self {
        Self {
            severity: Severity::of(check, &symptom),
            symptom,
            check,
            detail: Box::default(),
            expected: expected.to_string().into(),
            actual: actual.to_string().into(),
            clean_error: None,
            column: None,
            needs_debug_build: false,
        }
    }

    pub(crate) fn unless_equal<T: PartialEq + fmt::Display>(
        check: Check,
        symptom: Symptom,
        expected: T,
        actual: T,
    ) -> Result<(), Self> {
        if expected == actual {
            return Ok(());
        }
        Err(Self::new(check, symptom, expected, actual))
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
            true => place.to_string().into(),
            false => format!("{place}: {}", self.detail).into(),
        };
        self
    }

    pub fn in_check(self, check: Check) -> Self {
        let severity = Severity::of(check, &self.symptom);
        Self {
            check,
            severity,
            ..self
        }
    }

    pub fn in_column(self, field: Option<&Field>) -> Self {
        let column = field.map(|field| field.name.clone().into());
        Self { column, ..self }
    }

    /// A panic has a check of its own, so only the caller knows what was under way.
    pub fn if_panic(mut self, severity: Severity) -> Self {
        if self.symptom.kind() == Kind::Panic {
            self.severity = severity;
        }
        self
    }
}
