// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each op as calls to Lance's public API. Queries check their own answers.

mod alike;
mod blob;
pub mod commit;
mod compact;
pub mod fragment;
pub mod history;
mod index;
mod inspect;
mod legacy;
pub mod lineage;
pub mod mem_wal;
mod memtable;
pub mod metadata;
mod plans;
pub mod read;
mod remap;
mod schema;
mod text;
mod vector;
mod write;

use lance::Dataset;
use lance_fuzz_model::op::Op;

use crate::trial::{Failure, Trial};

/// The numbers of rows that Lance reported, by name.
pub type Reported = Vec<(&'static str, u64)>;

pub fn perform(trial: &mut Trial, op: &Op) -> Result<Reported, Failure> {
    let batches = match op {
        Op::Create(_) | Op::Overwrite(_) | Op::Append(_) | Op::MergeInsert(_) => {
            write::contents(trial, op)?
        }
        _ => Vec::new(),
    };
    match op {
        Op::Delete(op) => return write::delete(trial, op),
        Op::Update(op) => return write::update(trial, op),
        Op::MergeInsert(op) => return write::merge_insert(trial, op, batches, Vec::new()),
        Op::Create(op) => write::create(trial, op, batches),
        Op::Overwrite(op) => write::overwrite(trial, op, batches),
        Op::Append(op) => write::append(trial, op, batches),
        Op::AddColumn(op) => schema::add_column(trial, op),
        Op::DropColumn(op) => schema::drop_column(trial, op),
        Op::Scan(op) => read::scan(trial, op),
        Op::Count(op) => read::count(trial, op),
        Op::Take(op) => read::take(trial, op),
        Op::TakeBlobs(op) => blob::take_blobs(trial, op),
        Op::Reopen => history::reopen(trial).map_err(Failure::from),
        Op::CreateIndex(op) => index::create(trial, op),
        Op::OptimizeIndices(op) => index::optimize(trial, op),
        Op::DropIndex(op) => index::drop(trial, op),
        Op::Nearest(op) => vector::nearest(trial, op),
        Op::Match(op) => text::text_match(trial, op),
        Op::AddData(op) => schema::add_data(trial, op),
        Op::AlterColumn(op) => schema::alter_column(trial, op),
        Op::Sql(op) => read::sql(trial, op),
        Op::Partition(op) => read::partition(trial, op),
        Op::Paging(op) => read::paging(trial, op),
        Op::Prewarm(op) => index::prewarm(trial, op),
        Op::Search(op) => text::search(trial, op),
        Op::Compact(op) => compact::compact(trial, op),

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

        Op::Lineage(op) => lineage::lineage(trial, op),
        Op::TakeRows(op) => lineage::take_rows(trial, op),
        Op::Delta(op) => lineage::delta(trial, op),
        Op::Address(op) => lineage::address(trial, op),

        Op::SetMetadata(op) => metadata::set_metadata(trial, op),
        Op::Upgrade(op) => metadata::upgrade(trial, op),

        Op::WriteColumns(_) | Op::UpdateColumns(_) | Op::Overlay(_) => commit::at_once(trial, op),
        Op::FragmentAppend(_) | Op::FragmentDelete(_) | Op::FragmentAddColumn(_) => {
            commit::at_once(trial, op)
        }

        Op::Stage(_) | Op::Fault(_) => Ok(()),
        Op::Commit(op) => return commit::commit(trial, op),
        Op::Crowd(op) => read::crowd(trial, op),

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

        Op::Recluster(op) => remap::recluster(trial, op),
        Op::RemapIndex(op) => remap::remap_index(trial, op),
        Op::TrimRemaps(_) => remap::trim(trial),
        Op::Similar(op) => alike::similar(trial, op),
        Op::Duplicates(op) => alike::duplicates(trial, op),
        Op::DescribeIndex(op) => inspect::describe(trial, op),
        Op::SerializeCache(_) => inspect::serialize_cache(trial),
        Op::Legacy(op) => legacy::legacy(trial, op),
        Op::MemtableSearch(op) => memtable::search(trial, op),
    }
    .map(|()| Reported::new())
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
