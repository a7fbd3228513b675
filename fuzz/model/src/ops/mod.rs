// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops of a case, with one folder for each area. All that the model knows of an op is its
//! [`Operation`]. An area's `errors` lists what Lance may refuse, and its `check` judges answers.
//!
//! `Arbitrary` draws an op's shape and options. Its names, types and values are holes until
//! [`Operation::bind`] fills them from the table at that step.

pub mod commit;
pub mod compact;
pub mod damage;
pub mod fts;
pub mod index;
pub mod mem_wal;
pub mod namespace;
pub mod read;
pub mod refs;
pub mod schema;
pub mod size;
pub mod vector;
pub mod write;

pub mod bind;
pub mod cross_version;
pub mod facts;
pub mod model;
pub mod operands;
pub mod operation;
pub mod outcome;
mod prelude;
pub mod simplify;

use std::any::Any;

use strum::{Display, EnumCount, EnumIter, EnumString, IntoStaticStr, VariantNames};

use crate::ops::operation::option_list;
use crate::ops::prelude::*;

/// Every error that the model allows.
pub mod errors {
    pub use super::commit::errors::*;
    pub use super::compact::errors::*;
    pub use super::fts::errors::*;
    pub use super::index::errors::*;
    pub use super::mem_wal::errors::*;
    pub use super::read::errors::*;
    pub use super::refs::errors::*;
    pub use super::schema::errors::*;
    pub use super::vector::errors::*;
    pub use super::write::errors::*;
}

/// Declares [`Op`], [`OpKind`] and `match_op!` from one list.
macro_rules! ops {
    ($($area:ident::$name:ident = $label:literal,)+) => {
        #[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
        pub enum Op {
            $($name($area::$name),)+
        }

        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[derive(Display, EnumCount, EnumIter, EnumString, IntoStaticStr)]
        pub enum OpKind {
            $(#[strum(serialize = $label)] $name,)+
        }

        $(impl From<$area::$name> for Op {
            fn from(op: $area::$name) -> Self {
                Self::$name(op)
            }
        })+

        impl Op {
            pub fn kind(&self) -> OpKind {
                match self {
                    $(Self::$name(_) => OpKind::$name,)+
                }
            }
        }

        impl OpKind {
            pub fn properties(self) -> Properties {
                match self {
                    $(Self::$name => <$area::$name>::PROPERTIES,)+
                }
            }
        }

        /// `match_op!(whole, op => body)` evaluates the body for the struct inside any [`Op`]. If
        /// the body calls a trait, the compiler names each op that lacks it.
        #[macro_export]
        macro_rules! match_op {
            ($whole:expr, $op:pat => $body:expr) => {
                match $whole {
                    $($crate::ops::Op::$name($op) => $body,)+
                }
            };
        }
    };
}

// Each op with its name in reports, which starts with its family.
ops! {
    write::Create = "write.create",
    write::Overwrite = "write.overwrite",
    write::Append = "write.append",
    write::Delete = "write.delete",
    write::Update = "write.update",
    write::MergeInsert = "write.merge_insert",
    schema::AddColumn = "schema.add_column",
    schema::DropColumn = "schema.drop_column",
    schema::AlterColumn = "schema.alter_column",
    schema::AddData = "schema.add_data",
    read::Scan = "read.scan",
    read::Count = "read.count",
    read::Take = "read.take",
    read::TakeBlobs = "read.blobs",
    read::Paging = "read.paging",
    read::TernaryPartition = "read.ternary_partition",
    read::Sql = "read.sql",
    read::Reopen = "read.reopen",
    index::CreateIndex = "index.create",
    index::OptimizeIndices = "index.optimize",
    index::DropIndex = "index.drop",
    index::Prewarm = "index.prewarm",
    vector::Nearest = "search.nearest",
    fts::Match = "search.match",
    fts::Search = "search.text",
    compact::Compact = "compact.compact",
    refs::Tag = "history.tag",
    refs::Restore = "history.restore",
    write::ChangeFileVersion = "history.change_file_version",
    refs::DropTag = "history.drop_tag",
    refs::Checkout = "history.checkout",
    refs::Branch = "history.branch",
    refs::DropBranch = "history.drop_branch",
    refs::CloneTable = "history.clone",
    refs::Switch = "history.switch",
    refs::AdvanceClock = "history.advance_clock",
    refs::Cleanup = "history.cleanup",
    refs::AutoCleanup = "history.auto_cleanup",
    read::Lineage = "read.lineage",
    read::TakeRows = "read.take_rows",
    read::Delta = "read.delta",
    read::SystemColumnFilter = "read.system_column_filter",
    schema::SetMetadata = "history.set_metadata",
    schema::EnableFeature = "history.enable_feature",
    write::WriteColumns = "write.write_columns",
    write::UpdateColumns = "write.update_columns",
    write::Overlay = "write.overlay",
    write::FragmentAppend = "write.fragment_append",
    write::FragmentDelete = "write.fragment_delete",
    schema::FragmentAddColumn = "schema.fragment_add_column",
    commit::Stage = "commit.stage",
    commit::Commit = "commit.commit",
    commit::Fault = "commit.fault",
    commit::ConcurrentScans = "read.concurrent_scans",
    mem_wal::WalInit = "mem_wal.init",
    mem_wal::WalOpen = "mem_wal.open",
    mem_wal::WalPut = "mem_wal.put",
    mem_wal::WalDelete = "mem_wal.delete",
    mem_wal::WalFlush = "mem_wal.flush",
    mem_wal::WalClose = "mem_wal.close",
    mem_wal::WalCompact = "mem_wal.compact",
    mem_wal::WalMaintain = "mem_wal.maintain",
    mem_wal::WalEvolve = "mem_wal.evolve",
    mem_wal::WalScan = "mem_wal.scan",
    mem_wal::WalLookup = "mem_wal.lookup",
    mem_wal::WalNearest = "mem_wal.nearest",
    mem_wal::WalMatch = "mem_wal.match",
    mem_wal::WalSearch = "mem_wal.search",
    compact::Recluster = "compact.recluster",
    compact::RemapIndex = "compact.remap_index",
    compact::CleanupFragReuse = "compact.cleanup_frag_reuse",
    fts::MinHashSearch = "search.min_hash",
    vector::DuplicatePairs = "search.duplicate_pairs",
    index::DescribeIndex = "index.describe",
    index::SerializeCache = "index.serialize_cache",
    read::LegacyCopy = "read.legacy_copy",
    fts::MemtableSearch = "search.memtable",
    write::Truncate = "write.truncate",
    commit::Race = "commit.race",
    commit::ConcurrentCreates = "commit.concurrent_creates",
    write::Recreate = "write.recreate",
    vector::Recall = "search.recall",
    size::LargeColumn = "size.large_column",
    damage::Damage = "damage.damage",
    namespace::Namespace = "namespace.calls",
    namespace::NamespaceTable = "namespace.table",
    read::ScanVia = "read.scan_via",
    refs::ListFiles = "history.list_files",
    vector::HammingClusters = "search.hamming_clusters",
    fts::SqlSearch = "search.sql",
    fts::Analyze = "search.analyze",
    vector::HybridSearch = "search.hybrid",
    index::DistributedIndex = "index.distributed",
    write::BlobsVia = "write.blobs_via",
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Family {
    Write,
    Schema,
    Read,
    Index,
    Search,
    Compact,
    History,
    Commit,
    MemWal,
    Size,
    Damage,
    Namespace,
}

impl OpKind {
    pub fn family(self) -> Family {
        let (family, _) = <&str>::from(self).split_once('.').unwrap_or_default();
        family.parse().expect("an op's name starts with its family")
    }

    /// Whether ops of this kind leave the dataset as it is.
    pub fn is_query(self) -> bool {
        self.properties().is_query
    }
}

impl Op {
    /// The step that closes every case.
    pub const REOPEN: Self = Self::Reopen(read::Reopen {});

    /// Whether the op only says how the next one runs. `commit` has both such ops.
    pub fn is_prefix(&self) -> bool {
        matches!(self, Self::Stage(_) | Self::Fault(_))
    }

    /// The op as SQL or in words, then the options that it sets.
    pub fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let sentence = match_op!(self, op => op.describe(table))?;
        Ok(format!("{sentence}{}", option_list(self.fields())))
    }

    pub fn fields(&self) -> &dyn Options {
        match_op!(self, op => op)
    }

    pub fn fields_mut(&mut self) -> Vec<(&'static str, &mut dyn Any)> {
        match_op!(self, op => op.fields_mut())
    }

    pub fn copy_field(&mut self, name: &str, from: &Self) {
        match_op!(self, op => op.copy_field(name, from.fields()));
    }

    fn bind(self, binder: &mut Binder<'_>) -> Self {
        match_op!(self, op => op.bind(binder))
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        match_op!(self, op => op.expect(model))
    }

    fn own_facts(&self, table: &Table, facts: &mut StepFacts) {
        match_op!(self, op => op.facts(table, facts));
    }

    /// Copies with one option at its default, and the op's own simpler forms.
    fn variants(&self, table: &Table) -> (Vec<Self>, Vec<Self>) {
        match_op!(self, op => (into_ops(op.resets()), op.simplify(table)))
    }
}
