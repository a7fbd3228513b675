// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which area spells each op.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::Op;

use super::{
    alike, binding, blob, commit, compact, create, full_text, history, index, inspect, legacy,
    lineage, mem_wal, memtable, metadata, read, remap, schema, vector, write,
};
use crate::plan::{Plan, Step};

/// The op's calls, which return any error with `?`.
pub fn request(plan: &Plan, step: &Step) -> Result<String, Misfit> {
    Ok(match &step.op {
        Op::Create(op) => create(plan, step, &write::create(step, op, &plan.settings)?),
        Op::Overwrite(op) => write::overwrite(step, op)?,
        Op::Append(op) => write::append(step, op)?,
        Op::Delete(_) => write::delete(step)?,
        Op::Update(op) => write::update(step, op)?,
        Op::MergeInsert(op) => write::merge_insert(step, op)?,
        Op::Reopen => format!(
            "{} = {};\ndataset.validate().await?;",
            binding(plan, step),
            history::reopening(step)
        ),
        Op::AddColumn(op) => schema::add_column(step, op)?,
        Op::DropColumn(op) => schema::drop_column(step, op)?,
        Op::AddData(op) => schema::add_data(step, op)?,
        Op::AlterColumn(op) => schema::alter_column(step, op)?,
        Op::Scan(op) => read::scan(step, op)?,
        Op::Count(op) => read::count(step, op)?,
        Op::Take(op) => read::take(step, op)?,
        Op::Sql(op) => read::sql(step, op)?,
        Op::Partition(op) => read::partition(step, op)?,
        Op::Paging(op) => read::paging(step, op)?,
        Op::CreateIndex(op) => index::create(step, op)?,
        Op::OptimizeIndices(op) => index::optimize(step, op)?,
        Op::DropIndex(op) => index::drop(step, op)?,
        Op::Prewarm(op) => index::prewarm(step, op)?,
        Op::Nearest(op) => vector::nearest(step, op)?,
        Op::Match(op) => full_text::text_match(step, op)?,
        Op::Search(op) => full_text::search(step, op)?,
        Op::TakeBlobs(op) => blob::take_blobs(step, op)?,
        Op::Compact(op) => compact::compact(op),
        Op::Migrate(op) => write::migrate(op),

        Op::Tag(op) => history::tag(step, op)?,
        Op::Restore(op) => history::restore(step, op)?,
        Op::DropTag(op) => history::drop_tag(op),
        Op::Visit(op) => history::visit(step, op)?,
        Op::Branch(op) => history::branch(step, op)?,
        Op::DropBranch(op) => history::drop_branch(op),
        Op::Clone(op) => history::clone_table(step, op)?,
        Op::Switch(op) => history::switch(step, op),
        Op::Age(_) => history::age(plan).to_owned(),
        Op::Cleanup(op) => history::cleanup(step, op)?,
        Op::AutoCleanup(op) => history::auto_cleanup(op),

        Op::Lineage(op) => lineage::lineage(step, op)?,
        Op::TakeRows(op) => lineage::take_rows(step, op)?,
        Op::Delta(op) => lineage::delta(step, op)?,
        Op::Address(op) => lineage::address(step, op)?,

        Op::SetMetadata(op) => metadata::set_metadata(step, op)?,
        Op::Upgrade(op) => metadata::upgrade(step, op)?,

        Op::WriteColumns(_) | Op::UpdateColumns(_) | Op::Overlay(_) => commit::at_once(step)?,
        Op::FragmentAppend(_) | Op::FragmentDelete(_) | Op::FragmentAddColumn(_) => {
            commit::at_once(step)?
        }

        Op::Stage(_) | Op::Fault(_) => String::new(),
        Op::Commit(op) => commit::commit(plan, step, op)?,
        Op::Crowd(op) => commit::crowd(step, op)?,

        Op::WalInit(_)
        | Op::WalOpen(_)
        | Op::WalPut(_)
        | Op::WalDelete(_)
        | Op::WalFlush(_)
        | Op::WalClose(_)
        | Op::WalFold(_)
        | Op::WalMaintain(_)
        | Op::WalEvolve(_)
        | Op::WalScan(_)
        | Op::WalLookup(_)
        | Op::WalNearest(_)
        | Op::WalMatch(_)
        | Op::WalSearch(_) => mem_wal::request(step)?,

        Op::Recluster(op) => remap::recluster(op),
        Op::RemapIndex(op) => remap::remap_index(step, op)?,
        Op::TrimRemaps(_) => remap::TRIM.to_owned(),
        Op::Similar(op) => alike::similar(step, op)?,
        Op::Duplicates(op) => alike::duplicates(step, op)?,
        Op::DescribeIndex(op) => inspect::describe(step, op)?,
        Op::SerializeCache(_) => inspect::serialize_cache(plan, step),
        Op::Legacy(op) => legacy::legacy(plan, step, op)?,
        Op::MemtableSearch(op) => memtable::search(step, op)?,
    })
}
