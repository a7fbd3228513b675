// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The operations of a case. Each family has a file of the same name here, in `expect`, in `bind`
//! and in the driver. Searches have two: `text` and `vector`.
//!
//! `Arbitrary` gives an op's shape and options. Names, types and values are holes until
//! [`bind`](crate::bind) fills them against the table of that step.

pub mod alike;
pub mod blob;
pub mod commit;
pub mod compact;
pub mod data;
pub mod fragment;
pub mod history;
pub mod index;
pub mod inspect;
pub mod legacy;
pub mod lineage;
pub mod mem_wal;
pub mod memtable;
pub mod metadata;
mod parts;
pub mod read;
pub mod remap;
pub mod schema;
pub mod text;
pub mod vector;
pub mod write;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, EnumDiscriminants, EnumIter, EnumString, VariantNames};

#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize, EnumDiscriminants)]
#[strum_discriminants(name(OpKind), derive(Display, EnumCount, EnumIter, EnumString))]
pub enum Op {
    #[strum_discriminants(strum(serialize = "write.create"))]
    Create(write::Fill),
    #[strum_discriminants(strum(serialize = "write.overwrite"))]
    Overwrite(write::Fill),
    #[strum_discriminants(strum(serialize = "write.append"))]
    Append(write::Append),
    #[strum_discriminants(strum(serialize = "write.delete"))]
    Delete(write::Delete),
    #[strum_discriminants(strum(serialize = "write.update"))]
    Update(write::Update),
    #[strum_discriminants(strum(serialize = "write.merge_insert"))]
    MergeInsert(write::MergeInsert),
    #[strum_discriminants(strum(serialize = "schema.add_column"))]
    AddColumn(schema::AddColumn),
    #[strum_discriminants(strum(serialize = "schema.drop_column"))]
    DropColumn(schema::DropColumn),
    #[strum_discriminants(strum(serialize = "schema.alter_column"))]
    AlterColumn(schema::AlterColumn),
    #[strum_discriminants(strum(serialize = "schema.add_data"))]
    AddData(schema::AddData),
    #[strum_discriminants(strum(serialize = "read.scan"))]
    Scan(read::Scan),
    #[strum_discriminants(strum(serialize = "read.count"))]
    Count(read::Count),
    #[strum_discriminants(strum(serialize = "read.take"))]
    Take(read::Take),
    #[strum_discriminants(strum(serialize = "read.blobs"))]
    TakeBlobs(blob::TakeBlobs),
    #[strum_discriminants(strum(serialize = "read.paging"))]
    Paging(read::Paging),
    #[strum_discriminants(strum(serialize = "read.partition"))]
    Partition(read::Partition),
    #[strum_discriminants(strum(serialize = "read.sql"))]
    Sql(read::Sql),
    /// Goes on with a new handle and empty caches, after `validate()`.
    #[strum_discriminants(strum(serialize = "read.reopen"))]
    Reopen,
    #[strum_discriminants(strum(serialize = "index.create"))]
    CreateIndex(index::CreateIndex),
    #[strum_discriminants(strum(serialize = "index.optimize"))]
    OptimizeIndices(index::OptimizeIndices),
    #[strum_discriminants(strum(serialize = "index.drop"))]
    DropIndex(index::DropIndex),
    #[strum_discriminants(strum(serialize = "index.prewarm"))]
    Prewarm(index::Prewarm),
    #[strum_discriminants(strum(serialize = "search.nearest"))]
    Nearest(vector::Nearest),
    #[strum_discriminants(strum(serialize = "search.match"))]
    Match(text::Match),
    #[strum_discriminants(strum(serialize = "search.text"))]
    Search(text::Search),
    #[strum_discriminants(strum(serialize = "compact.compact"))]
    Compact(compact::Compact),
    #[strum_discriminants(strum(serialize = "history.tag"))]
    Tag(history::Tag),
    #[strum_discriminants(strum(serialize = "history.restore"))]
    Restore(history::Restore),
    #[strum_discriminants(strum(serialize = "history.migrate"))]
    Migrate(history::Migrate),
    #[strum_discriminants(strum(serialize = "history.drop_tag"))]
    DropTag(history::DropTag),
    #[strum_discriminants(strum(serialize = "history.visit"))]
    Visit(history::Visit),
    #[strum_discriminants(strum(serialize = "history.branch"))]
    Branch(history::Branch),
    #[strum_discriminants(strum(serialize = "history.drop_branch"))]
    DropBranch(history::DropBranch),
    #[strum_discriminants(strum(serialize = "history.clone"))]
    Clone(history::CloneTable),
    #[strum_discriminants(strum(serialize = "history.switch"))]
    Switch(history::Switch),
    #[strum_discriminants(strum(serialize = "history.age"))]
    Age(history::Age),
    #[strum_discriminants(strum(serialize = "history.cleanup"))]
    Cleanup(history::Cleanup),
    #[strum_discriminants(strum(serialize = "history.auto_cleanup"))]
    AutoCleanup(history::AutoCleanup),
    #[strum_discriminants(strum(serialize = "read.lineage"))]
    Lineage(lineage::Lineage),
    #[strum_discriminants(strum(serialize = "read.take_rows"))]
    TakeRows(lineage::TakeRows),
    #[strum_discriminants(strum(serialize = "read.delta"))]
    Delta(lineage::Delta),
    #[strum_discriminants(strum(serialize = "read.address"))]
    Address(lineage::Address),
    #[strum_discriminants(strum(serialize = "history.set_metadata"))]
    SetMetadata(metadata::SetMetadata),
    #[strum_discriminants(strum(serialize = "history.upgrade"))]
    Upgrade(metadata::Upgrade),
    #[strum_discriminants(strum(serialize = "write.write_columns"))]
    WriteColumns(fragment::Patch),
    #[strum_discriminants(strum(serialize = "write.update_columns"))]
    UpdateColumns(fragment::Patch),
    #[strum_discriminants(strum(serialize = "write.overlay"))]
    Overlay(fragment::Patch),
    #[strum_discriminants(strum(serialize = "write.fragment_append"))]
    FragmentAppend(write::Append),
    #[strum_discriminants(strum(serialize = "write.fragment_delete"))]
    FragmentDelete(fragment::FragmentDelete),
    #[strum_discriminants(strum(serialize = "schema.fragment_add_column"))]
    FragmentAddColumn(fragment::FragmentAddColumn),
    #[strum_discriminants(strum(serialize = "commit.stage"))]
    Stage(commit::Stage),
    #[strum_discriminants(strum(serialize = "commit.commit"))]
    Commit(commit::Commit),
    #[strum_discriminants(strum(serialize = "commit.fault"))]
    Fault(commit::Fault),
    #[strum_discriminants(strum(serialize = "read.crowd"))]
    Crowd(commit::Crowd),
    #[strum_discriminants(strum(serialize = "mem_wal.init"))]
    WalInit(mem_wal::WalInit),
    #[strum_discriminants(strum(serialize = "mem_wal.open"))]
    WalOpen(mem_wal::WalOpen),
    #[strum_discriminants(strum(serialize = "mem_wal.put"))]
    WalPut(mem_wal::WalWrite),
    #[strum_discriminants(strum(serialize = "mem_wal.delete"))]
    WalDelete(mem_wal::WalWrite),
    #[strum_discriminants(strum(serialize = "mem_wal.flush"))]
    WalFlush(mem_wal::WalFlush),
    #[strum_discriminants(strum(serialize = "mem_wal.close"))]
    WalClose(mem_wal::WalClose),
    #[strum_discriminants(strum(serialize = "mem_wal.fold"))]
    WalFold(mem_wal::WalFold),
    #[strum_discriminants(strum(serialize = "mem_wal.maintain"))]
    WalMaintain(mem_wal::WalMaintain),
    #[strum_discriminants(strum(serialize = "mem_wal.evolve"))]
    WalEvolve(mem_wal::WalEvolve),
    #[strum_discriminants(strum(serialize = "mem_wal.scan"))]
    WalScan(mem_wal::WalScan),
    #[strum_discriminants(strum(serialize = "mem_wal.lookup"))]
    WalLookup(mem_wal::WalLookup),
    #[strum_discriminants(strum(serialize = "mem_wal.nearest"))]
    WalNearest(mem_wal::WalNearest),
    #[strum_discriminants(strum(serialize = "mem_wal.match"))]
    WalMatch(text::Match),
    #[strum_discriminants(strum(serialize = "mem_wal.search"))]
    WalSearch(text::Search),

    #[strum_discriminants(strum(serialize = "compact.recluster"))]
    Recluster(remap::Recluster),
    #[strum_discriminants(strum(serialize = "compact.remap_index"))]
    RemapIndex(remap::RemapIndex),
    #[strum_discriminants(strum(serialize = "compact.trim_remaps"))]
    TrimRemaps(remap::TrimRemaps),
    #[strum_discriminants(strum(serialize = "search.similar"))]
    Similar(alike::Similar),
    #[strum_discriminants(strum(serialize = "search.duplicates"))]
    Duplicates(alike::Duplicates),
    #[strum_discriminants(strum(serialize = "index.describe"))]
    DescribeIndex(inspect::DescribeIndex),
    #[strum_discriminants(strum(serialize = "index.serialize_cache"))]
    SerializeCache(inspect::SerializeCache),
    #[strum_discriminants(strum(serialize = "read.legacy"))]
    Legacy(legacy::Legacy),
    #[strum_discriminants(strum(serialize = "search.memtable"))]
    MemtableSearch(memtable::MemtableSearch),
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
}

impl OpKind {
    pub fn family(self) -> Family {
        use OpKind::*;
        match self {
            Create | Overwrite | Append | Delete | Update | MergeInsert => Family::Write,
            WriteColumns | UpdateColumns | Overlay => Family::Write,
            FragmentAppend | FragmentDelete => Family::Write,
            AddColumn | AddData | AlterColumn | DropColumn | FragmentAddColumn => Family::Schema,
            Scan | Count | Take | TakeBlobs | Paging | Partition | Sql | Reopen => Family::Read,
            Lineage | TakeRows | Delta | Address | Crowd | Legacy => Family::Read,
            CreateIndex | OptimizeIndices | DropIndex | Prewarm => Family::Index,
            DescribeIndex | SerializeCache => Family::Index,
            Nearest | Match | Search | Similar | Duplicates | MemtableSearch => Family::Search,
            Compact | Recluster | RemapIndex | TrimRemaps => Family::Compact,
            Tag | DropTag | Restore | Migrate | Visit | SetMetadata | Upgrade => Family::History,
            Branch | DropBranch | Clone | Switch | Age | Cleanup | AutoCleanup => Family::History,
            Stage | Commit | Fault => Family::Commit,
            WalInit | WalOpen | WalPut | WalDelete | WalFlush | WalClose => Family::MemWal,
            WalFold | WalMaintain | WalEvolve => Family::MemWal,
            WalScan | WalLookup | WalNearest | WalMatch | WalSearch => Family::MemWal,
        }
    }

    /// Whether ops of this kind leave the dataset as it is.
    pub fn is_query(self) -> bool {
        use OpKind::*;
        matches!(self, Prewarm | DescribeIndex)
            || matches!(
                self,
                WalScan | WalLookup | WalNearest | WalMatch | WalSearch
            )
            || matches!(self.family(), Family::Read | Family::Search)
    }
}

/// Half the time, a size that splits tens of rows into several parts.
fn small_size(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let size = *u.choose(&[1, 2, 2, 3, 4, 5, 8, 16])?;
    Ok(u.arbitrary::<bool>()?.then_some(size))
}

/// A small size one time in four.
fn rare_size(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let size = small_size(u)?;
    let is_kept: bool = u.arbitrary()?;
    Ok(size.filter(|_| is_kept))
}

/// True one time in four.
fn seldom(u: &mut Unstructured<'_>) -> arbitrary::Result<bool> {
    u.ratio(1, 4)
}

/// No names, which means every column, or a few holes.
fn projection(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<crate::types::Name>> {
    let count = *u.choose(&[0, 0, 0, 1, 2, 3])?;
    Ok(vec![crate::types::Name::default(); count])
}
