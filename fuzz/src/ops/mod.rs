// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each op as calls to Lance's public API, in the model's ten areas. Queries check their answers.
//!
//! A file or folder that has the name of a cargo feature is built only with that feature, and
//! `scripts/areas.sh` blames its compiler errors on that feature. A folder that also holds other
//! code must therefore not have a feature's name.

pub mod commit {
    pub mod concurrent_scans;
    #[cfg(feature = "race")]
    pub mod race;
    #[cfg(feature = "staging")]
    pub mod staging;
    #[cfg(not(feature = "staging"))]
    pub use super::without::staging;
}
mod compact {
    #[cfg(feature = "compaction")]
    pub mod compaction;
    #[cfg(feature = "remap")]
    pub mod remap;
}
#[cfg(feature = "damage")]
mod damage;
mod fts {
    #[cfg(feature = "analyze")]
    pub mod analyze;
    #[cfg(feature = "full_text")]
    pub mod full_text;
    #[cfg(feature = "memtable")]
    pub mod memtable;
    #[cfg(feature = "minhash")]
    pub mod minhash;
    #[cfg(feature = "sql_search")]
    pub mod sql_search;
}
mod index {
    #[cfg(feature = "create_index")]
    pub mod create_index;
    #[cfg(feature = "describe_index")]
    pub mod describe_index;
    #[cfg(feature = "distributed")]
    pub mod distributed;
    #[cfg(feature = "index_cache")]
    pub mod index_cache;
    #[cfg(feature = "optimize")]
    pub mod optimize;
}
#[cfg(feature = "list_files")]
mod list_files;
#[cfg(feature = "mem_wal")]
pub mod mem_wal;
#[cfg(feature = "namespace")]
mod namespace {
    pub mod calls;
    pub mod requests;
    pub mod table;
}
pub mod read;
#[cfg(feature = "refs")]
pub mod refs;
pub mod schema {
    #[cfg(feature = "columns")]
    pub mod columns;
    #[cfg(feature = "metadata")]
    pub mod metadata;
}
mod size {
    #[cfg(feature = "large_column")]
    pub mod large_column;
}
mod vector {
    #[cfg(feature = "duplicate_pairs")]
    pub mod duplicate_pairs;
    #[cfg(feature = "hamming")]
    pub mod hamming;
    #[cfg(feature = "hybrid")]
    pub mod hybrid;
    #[cfg(feature = "nearest")]
    pub mod nearest;
    #[cfg(feature = "recall")]
    pub mod recall;
}
#[cfg(lacks_areas)]
mod without;
mod write;

#[cfg(not(feature = "mem_wal"))]
pub use self::without::mem_wal;
#[cfg(not(feature = "refs"))]
pub use self::without::refs;
use crate::prelude::*;

/// The numbers of rows that Lance reported, by name.
pub type Reported = Vec<(&'static str, u64)>;

/// Makes [`perform`] and [`area`] from one table, so that they cannot disagree.
macro_rules! ops_by_feature {
    (
        |$harness:ident, $op:ident|
        always { $($plain:pat => $plain_call:expr,)* }
        $($area:literal { $($pattern:pat => $call:expr,)* })*
    ) => {
        pub fn perform($harness: &mut Harness, $op: &Op) -> Result<Reported> {
            match $op {
                $($plain => $plain_call,)*
                $($(
                    #[cfg(feature = $area)]
                    $pattern => $call,
                    #[cfg(not(feature = $area))]
                    $pattern => Err(crate::areas::lacks_op($op).into()),
                )*)*
            }
            .map(|()| Reported::new())
        }

        /// The cargo feature that has the op, unless every build does.
        #[allow(unused_variables)]
        pub fn area(op: &Op) -> Option<&'static str> {
            match op {
                $($plain => None,)*
                $($($pattern => Some($area),)*)*
            }
        }
    };
}

// One row for each op, under the cargo feature that has it. A row with `return` reports row counts.
ops_by_feature! {
    |harness, whole|
    always {
        Op::Create(op) => write::create(harness, op),
        Op::Overwrite(op) => write::overwrite(harness, op),
        Op::Recreate(op) => write::recreate(harness, op),
        Op::Append(op) => write::append(harness, op),
        Op::Delete(op) => return write::delete(harness, op),
        Op::Truncate(_) => write::truncate(harness),
        Op::Update(op) => return write::update(harness, op),
        Op::ChangeFileVersion(op) => write::change_file_version(harness, op),
        Op::Scan(op) => read::scan(harness, op),
        Op::Count(op) => read::count(harness, op),
        Op::Take(op) => read::take(harness, op),
        Op::Paging(op) => read::paging(harness, op),
        Op::TernaryPartition(op) => read::ternary_partition(harness, op),
        Op::Reopen(_) => refs::reopen(harness).map_err(Failure::from),
        Op::ConcurrentScans(op) => commit::concurrent_scans::concurrent_scans(harness, op),
        Op::Fault(_) => Ok(()),
    }
    "merge_insert" {
        Op::MergeInsert(op) => return write::merge_insert::merge_insert(harness, op, &|_| {}),
    }
    "fragment" {
        Op::WriteColumns(_) => commit::staging::at_once(harness, whole),
        Op::UpdateColumns(_) => commit::staging::at_once(harness, whole),
        Op::Overlay(_) => commit::staging::at_once(harness, whole),
        Op::FragmentAppend(_) => commit::staging::at_once(harness, whole),
        Op::FragmentDelete(_) => commit::staging::at_once(harness, whole),
        Op::FragmentAddColumn(_) => commit::staging::at_once(harness, whole),
    }
    "columns" {
        Op::AddColumn(op) => schema::columns::add_column(harness, op),
        Op::DropColumn(op) => schema::columns::drop_column(harness, op),
        Op::AlterColumn(op) => schema::columns::alter_column(harness, op),
        Op::AddData(op) => schema::columns::add_data(harness, op),
    }
    "metadata" {
        Op::SetMetadata(op) => schema::metadata::set_metadata(harness, op),
        Op::EnableFeature(op) => schema::metadata::enable_feature(harness, op),
    }
    "blob" { Op::TakeBlobs(op) => read::blob::take_blobs(harness, op), }
    "sql" { Op::Sql(op) => read::sql::sql(harness, op), }
    "scan_via" { Op::ScanVia(op) => read::scan_via::scan_via(harness, op), }
    "list_files" { Op::ListFiles(_) => list_files::list_files(harness), }
    "hamming" { Op::HammingClusters(op) => vector::hamming::clusters(harness, op), }
    "hybrid" { Op::HybridSearch(op) => vector::hybrid::search(harness, op), }
    "distributed" { Op::DistributedIndex(op) => index::distributed::build_and_search(harness, op), }
    "blobs_via" { Op::BlobsVia(op) => write::blobs_via::write_and_read(harness, op), }
    "analyze" { Op::Analyze(op) => fts::analyze::analyze(harness, op), }
    "sql_search" { Op::SqlSearch(op) => fts::sql_search::search(harness, op), }
    "legacy_copy" { Op::LegacyCopy(op) => read::legacy_copy::legacy_copy(harness, op), }
    "lineage" {
        Op::Lineage(op) => read::lineage::lineage(harness, op),
        Op::TakeRows(op) => read::lineage::take_rows(harness, op),
        Op::Delta(op) => read::lineage::delta(harness, op),
        Op::SystemColumnFilter(op) => read::lineage::system_column_filter(harness, op),
    }
    "create_index" {
        Op::CreateIndex(op) => index::create_index::create(harness, op),
        Op::DropIndex(op) => index::create_index::drop_index(harness, op),
        Op::Prewarm(op) => index::create_index::prewarm(harness, op),
    }
    "optimize" { Op::OptimizeIndices(op) => index::optimize::optimize(harness, op), }
    "describe_index" { Op::DescribeIndex(op) => index::describe_index::describe(harness, op), }
    "index_cache" { Op::SerializeCache(_) => index::index_cache::serialize_cache(harness), }
    "full_text" {
        Op::Match(op) => fts::full_text::text_match(harness, op),
        Op::Search(op) => fts::full_text::search(harness, op),
    }
    "memtable" { Op::MemtableSearch(op) => fts::memtable::search(harness, op), }
    "minhash" { Op::MinHashSearch(op) => fts::minhash::search(harness, op), }
    "nearest" { Op::Nearest(op) => vector::nearest::nearest(harness, op), }
    "duplicate_pairs" { Op::DuplicatePairs(op) => vector::duplicate_pairs::find(harness, op), }
    "compaction" { Op::Compact(op) => compact::compaction::compact(harness, op), }
    "remap" {
        Op::Recluster(op) => compact::remap::recluster(harness, op),
        Op::RemapIndex(op) => compact::remap::remap_index(harness, op),
        Op::CleanupFragReuse(_) => compact::remap::cleanup_frag_reuse(harness),
    }
    "refs" {
        Op::Tag(op) => refs::audited(harness, op, refs::tag),
        Op::DropTag(op) => refs::audited(harness, op, refs::drop_tag),
        Op::Checkout(op) => refs::checkout(harness, op),
        Op::Restore(op) => refs::restore(harness, op),
        Op::Branch(op) => refs::audited(harness, op, refs::branch),
        Op::DropBranch(op) => refs::audited(harness, op, refs::drop_branch),
        Op::CloneTable(op) => refs::audited(harness, op, refs::clone_table),
        Op::Switch(op) => refs::switch(harness, op),
        Op::AdvanceClock(_) => refs::advance_clock(harness),
        Op::Cleanup(op) => refs::audited(harness, op, refs::cleanup),
        Op::AutoCleanup(op) => refs::auto_cleanup(harness, op),
    }
    "staging" {
        Op::Stage(_) => Ok(()),
        Op::Commit(op) => return commit::staging::commit(harness, op),
    }
    "race" {
        Op::Race(op) => commit::race::race(harness, op),
        Op::ConcurrentCreates(op) => commit::race::concurrent_creates(harness, op),
    }
    "recall" {
        Op::Recall(op) => vector::recall::recall(harness, op),
    }
    "large_column" {
        Op::LargeColumn(op) => size::large_column::large_column(harness, op),
    }
    "damage" {
        Op::Damage(op) => damage::damage(harness, op),
    }
    "namespace" {
        Op::Namespace(op) => namespace::calls::calls(harness, op),
        Op::NamespaceTable(op) => namespace::table::table(harness, op),
    }
    "mem_wal" {
        Op::WalInit(op) => mem_wal::init(harness, op),
        Op::WalOpen(op) => mem_wal::open(harness, op),
        Op::WalPut(op) => mem_wal::write(harness, op, false),
        Op::WalDelete(op) => mem_wal::write(harness, op, true),
        Op::WalFlush(op) => mem_wal::flush(harness, op),
        Op::WalClose(op) => mem_wal::close(harness, op),
        Op::WalCompact(op) => return mem_wal::compact(harness, op),
        Op::WalMaintain(op) => mem_wal::maintain(harness, op),
        Op::WalEvolve(op) => mem_wal::evolve(harness, op),
        Op::WalScan(op) => mem_wal::scan(harness, op),
        Op::WalLookup(op) => mem_wal::lookup(harness, op),
        Op::WalNearest(op) => mem_wal::nearest(harness, op),
        Op::WalMatch(op) => mem_wal::text_match(harness, op),
        Op::WalSearch(op) => mem_wal::search(harness, op),
    }
}

pub fn strings(names: &[Name]) -> Vec<String> {
    names.iter().map(|name| name.0.clone()).collect()
}

/// A size that the op gives, or else Lance's default.
pub fn size_or(size: Option<u32>, default: usize) -> usize {
    size.map_or(default, |size| size as usize)
}
