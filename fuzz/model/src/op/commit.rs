// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rival writers and a failing store. `Stage` and `Fault` are prefixes: they act on the next op.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};

use super::{Family, Op, OpKind, seldom};
use crate::is_default;
use crate::predicate::Predicate;
use crate::types::Name;

/// Starts the next op on the table as it is now, and leaves the rest to a [`Commit`].
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub name: Name,
    /// Only a handle is kept, on which the whole op runs later, with Lance's own retries.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held: bool,
}

/// Ends the op that was staged under the name.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    pub name: Name,
    /// The rivals' versions show in the store only when this writer puts its manifest.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub late: bool,
    /// Makes a version outside the history, on top of the one that the op was staged on.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.ratio(1, 6))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub detached: bool,
}

/// Makes one of the next op's requests to the store fail.
#[derive(Debug, Clone, Copy, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fault {
    #[serde(skip_serializing_if = "is_default")]
    pub request: Request,
    #[serde(skip_serializing_if = "is_default")]
    pub files: Folder,
    /// How many such requests succeed first.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[0, 0, 0, 0, 1, 1, 2, 3, 5]).copied())]
    #[serde(skip_serializing_if = "is_default")]
    pub after: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub effect: Blow,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, Display,
)]
#[strum(serialize_all = "snake_case")]
pub enum Request {
    /// A copy too.
    #[default]
    Put,
    /// A head too.
    Get,
    List,
    Delete,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, EnumIter,
)]
pub enum Folder {
    #[default]
    Any,
    Manifests,
    Transactions,
    Data,
    Deletions,
    Indices,
    Refs,
    MemWal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Blow {
    /// The one request fails.
    #[default]
    Fail,
    /// It is carried out, and yet reported as failed.
    LoseReply,
    /// It fails, and so do all such requests after it.
    Outage,
    /// It fails, and nothing is put or deleted after it.
    Crash,
}

/// Scans that are driven at once, on one handle with cold caches.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crowd {
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.int_in_range(2..=4))]
    pub scans: u8,
    #[arbitrary(with = crate::predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

impl Request {
    pub fn writes(self) -> bool {
        matches!(self, Self::Put | Self::Delete)
    }
}

impl Folder {
    /// What the path of every such file contains, in any release.
    pub fn marker(self) -> &'static str {
        match self {
            // From Lance 15 on, an id comes first in this folder's name.
            Self::MemWal => "_mem_wal",
            _ => self.in_path(),
        }
    }

    /// The folder as descriptions and triggers name it.
    pub fn in_path(self) -> &'static str {
        match self {
            Self::Any => "",
            Self::Manifests => "/_versions",
            Self::Transactions => "/_transactions",
            Self::Data => "/data",
            Self::Deletions => "/_deletions",
            Self::Indices => "/_indices",
            Self::Refs => "/_refs",
            Self::MemWal => "/_mem_wal",
        }
    }
}

/// How far a staged op gets before its commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Staging {
    /// Its files are written, and a transaction waits.
    Transaction,
    /// Its compaction tasks have run.
    Rewrites,
    /// Its index segments are built.
    Segments,
    /// Its first batch has been read.
    Stream,
    /// Nowhere: Lance has no way to stop it halfway. It runs later, and is not run again.
    Handle,
    /// As `Handle`, but after a conflict Lance runs it again on the latest version.
    Retrying,
}

impl Staging {
    /// Whether all of the op waits for its commit.
    pub fn is_idle(self) -> bool {
        matches!(self, Self::Handle | Self::Retrying)
    }
}

impl Commit {
    /// Whether it is made on the handle that the op was staged on. Other work is handed to whoever
    /// has the latest version, as a coordinator would be.
    pub fn needs_old_handle(&self, staging: Staging) -> bool {
        staging.is_idle() || self.late || self.detached
    }
}

impl Stage {
    /// `None` if the op cannot be staged, and so runs at once.
    pub fn of(&self, op: &Op) -> Option<Staging> {
        use OpKind::*;
        let is_in_segments = matches!(op, Op::CreateIndex(op) if op.segments.is_some());
        let is_whole = matches!(op, Op::Scan(op) if op.limit.or(op.offset).is_none());
        Some(match (op.kind(), self.held) {
            (Delete | Update | MergeInsert, true) => Staging::Retrying,
            (Overwrite | Append | Delete | MergeInsert, false) => Staging::Transaction,
            (WriteColumns | UpdateColumns | Overlay, false) => Staging::Transaction,
            (FragmentAppend | FragmentDelete | FragmentAddColumn, false) => Staging::Transaction,
            (Compact, false) => Staging::Rewrites,
            (CreateIndex, false) if is_in_segments => Staging::Segments,
            (Scan, false) if is_whole => Staging::Stream,
            (Create | Reopen | Prewarm | Crowd | SerializeCache, _) => return None,
            (Legacy | MemtableSearch, _) => return None,
            (Lineage | TakeRows | Delta | Address, _) => return None,
            (SetMetadata | WalInit, _) => Staging::Handle,
            (kind, _) => match kind.family() {
                Family::History | Family::Commit | Family::MemWal => return None,
                _ => Staging::Handle,
            },
        })
    }
}

impl Fault {
    /// Whether the fault is armed for an op of this kind.
    pub fn suits(kind: OpKind) -> bool {
        use OpKind::*;
        match kind.family() {
            Family::History => matches!(
                kind,
                Tag | DropTag | Restore | Migrate | SetMetadata | Upgrade | Cleanup
            ),
            Family::Commit => kind == Commit,
            _ => !matches!(kind, Create | Reopen | SerializeCache | Legacy),
        }
    }
}
