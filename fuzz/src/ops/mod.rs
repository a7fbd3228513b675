// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each op as calls to Lance's public API. Queries check their own answers.

#[cfg(feature = "alike")]
mod alike;
#[cfg(feature = "blob")]
mod blob;
#[cfg(feature = "commit")]
pub mod commit;
#[cfg(feature = "compact")]
mod compact;
#[cfg(feature = "fragment")]
mod fragment;
#[cfg(feature = "history")]
pub mod history;
#[cfg(feature = "index")]
mod index;
#[cfg(feature = "inspect")]
mod inspect;
#[cfg(feature = "legacy")]
mod legacy;
#[cfg(feature = "lineage")]
mod lineage;
#[cfg(feature = "mem_wal")]
pub mod mem_wal;
#[cfg(feature = "memtable")]
mod memtable;
#[cfg(feature = "merge_insert")]
mod merge_insert;
#[cfg(feature = "metadata")]
pub mod metadata;
#[cfg(feature = "optimize")]
mod optimize;
mod plans;
pub mod read;
#[cfg(feature = "remap")]
mod remap;
#[cfg(feature = "schema")]
mod schema;
#[cfg(feature = "text")]
mod text;
#[cfg(feature = "vector")]
mod vector;
#[cfg(lacks_areas)]
mod without;
mod write;

use lance::Dataset;
use lance_fuzz_model::op::Op;

#[cfg(not(feature = "commit"))]
pub use self::without::commit;
#[cfg(not(feature = "history"))]
pub use self::without::history;
#[cfg(not(feature = "mem_wal"))]
pub use self::without::mem_wal;
#[cfg(not(feature = "metadata"))]
pub use self::without::metadata;
use crate::trial::{Failure, Trial};

/// The numbers of rows that Lance reported, by name.
pub type Reported = Vec<(&'static str, u64)>;

/// Makes [`perform`] and [`area`] from one table, so that they cannot disagree.
macro_rules! ops_by_area {
    (
        |$trial:ident, $op:ident|
        always { $($plain:pat => $plain_call:expr,)* }
        $($area:literal { $($pattern:pat => $call:expr,)* })*
    ) => {
        pub fn perform($trial: &mut Trial, $op: &Op) -> Result<Reported, Failure> {
            match $op {
                $($plain => $plain_call,)*
                $($(
                    #[cfg(feature = $area)]
                    $pattern => $call,
                    #[cfg(not(feature = $area))]
                    $pattern => Err(crate::areas::refusal($op).into()),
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

ops_by_area! {
    |trial, whole|
    always {
        Op::Delete(op) => return write::delete(trial, op),
        Op::Update(op) => return write::update(trial, op),
        Op::Create(op) => write::create(trial, op, write::contents(trial, whole)?),
        Op::Overwrite(op) => write::overwrite(trial, op, write::contents(trial, whole)?),
        Op::Append(op) => write::append(trial, op, write::contents(trial, whole)?),
        Op::Scan(op) => read::scan(trial, op),
        Op::Count(op) => read::count(trial, op),
        Op::Take(op) => read::take(trial, op),
        Op::Reopen => history::reopen(trial).map_err(Failure::from),
        Op::Partition(op) => read::partition(trial, op),
        Op::Paging(op) => read::paging(trial, op),
        Op::Crowd(op) => read::crowd(trial, op),
        Op::Fault(_) => Ok(()),
    }
    "alike" {
        Op::Similar(op) => alike::similar(trial, op),
        Op::Duplicates(op) => alike::duplicates(trial, op),
    }
    "blob" {
        Op::TakeBlobs(op) => blob::take_blobs(trial, op),
    }
    "commit" {
        Op::Stage(_) => Ok(()),
        Op::Commit(op) => return commit::commit(trial, op),
    }
    "compact" {
        Op::Compact(op) => compact::compact(trial, op),
    }
    "fragment" {
        Op::WriteColumns(_) => commit::at_once(trial, whole),
        Op::UpdateColumns(_) => commit::at_once(trial, whole),
        Op::Overlay(_) => commit::at_once(trial, whole),
        Op::FragmentAppend(_) => commit::at_once(trial, whole),
        Op::FragmentDelete(_) => commit::at_once(trial, whole),
        Op::FragmentAddColumn(_) => commit::at_once(trial, whole),
    }
    "history" {
        Op::Tag(op) => history::tag(trial, op),
        Op::Restore(op) => history::restore(trial, op),
        Op::Migrate(op) => history::migrate(trial, op),
        Op::DropTag(op) => history::drop_tag(trial, op),
        Op::Visit(op) => history::visit(trial, op),
        Op::Branch(op) => history::branch(trial, op),
        Op::DropBranch(op) => history::drop_branch(trial, op),
        Op::Clone(op) => history::clone_table(trial, op),
        Op::Switch(op) => history::switch(trial, op),
        Op::Age(_) => history::age(trial),
        Op::Cleanup(op) => history::cleanup(trial, op),
        Op::AutoCleanup(op) => history::auto_cleanup(trial, op),
    }
    "index" {
        Op::CreateIndex(op) => index::create(trial, op),
        Op::DropIndex(op) => index::drop(trial, op),
        Op::Prewarm(op) => index::prewarm(trial, op),
    }
    "inspect" {
        Op::DescribeIndex(op) => inspect::describe(trial, op),
        Op::SerializeCache(_) => inspect::serialize_cache(trial),
    }
    "legacy" {
        Op::Legacy(op) => legacy::legacy(trial, op),
    }
    "lineage" {
        Op::Lineage(op) => lineage::lineage(trial, op),
        Op::TakeRows(op) => lineage::take_rows(trial, op),
        Op::Delta(op) => lineage::delta(trial, op),
        Op::Address(op) => lineage::address(trial, op),
    }
    "mem_wal" {
        Op::WalInit(op) => mem_wal::init(trial, op),
        Op::WalOpen(op) => mem_wal::open(trial, op),
        Op::WalPut(op) => mem_wal::write(trial, op, false),
        Op::WalDelete(op) => mem_wal::write(trial, op, true),
        Op::WalFlush(op) => mem_wal::flush(trial, op),
        Op::WalClose(op) => mem_wal::close(trial, op),
        Op::WalFold(op) => return mem_wal::fold(trial, op),
        Op::WalMaintain(op) => mem_wal::maintain(trial, op),
        Op::WalEvolve(op) => mem_wal::evolve(trial, op),
        Op::WalScan(op) => mem_wal::scan(trial, op),
        Op::WalLookup(op) => mem_wal::lookup(trial, op),
        Op::WalNearest(op) => mem_wal::nearest(trial, op),
        Op::WalMatch(op) => mem_wal::text_match(trial, op),
        Op::WalSearch(op) => mem_wal::search(trial, op),
    }
    "memtable" {
        Op::MemtableSearch(op) => memtable::search(trial, op),
    }
    "merge_insert" {
        Op::MergeInsert(op) => return merge_insert::merge_insert(trial, op),
    }
    "metadata" {
        Op::SetMetadata(op) => metadata::set_metadata(trial, op),
        Op::Upgrade(op) => metadata::upgrade(trial, op),
    }
    "optimize" {
        Op::OptimizeIndices(op) => optimize::optimize(trial, op),
    }
    "remap" {
        Op::Recluster(op) => remap::recluster(trial, op),
        Op::RemapIndex(op) => remap::remap_index(trial, op),
        Op::TrimRemaps(_) => remap::trim(trial),
    }
    "schema" {
        Op::AddColumn(op) => schema::add_column(trial, op),
        Op::DropColumn(op) => schema::drop_column(trial, op),
        Op::AddData(op) => schema::add_data(trial, op),
        Op::AlterColumn(op) => schema::alter_column(trial, op),
    }
    "sql" {
        Op::Sql(op) => read::sql(trial, op),
    }
    "text" {
        Op::Match(op) => text::text_match(trial, op),
        Op::Search(op) => text::search(trial, op),
    }
    "vector" {
        Op::Nearest(op) => vector::nearest(trial, op),
    }
}

/// Runs a request on the handle, and keeps the handle as the request left it.
fn change<T>(
    trial: &mut Trial,
    request: impl AsyncFnOnce(&mut Dataset) -> lance::Result<T>,
) -> Result<T, Failure> {
    let mut dataset = trial.handle()?;
    let result = trial.call(request(&mut dataset));
    trial.dataset = Some(dataset);
    result
}
