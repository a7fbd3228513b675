// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Passes that reset settings and options, and prune predicates.

mod alike;
mod blob;
mod commit;
mod compact;
mod fragment;
mod history;
mod index;
mod legacy;
mod lineage;
mod mem_wal;
mod metadata;
mod predicate;
mod read;
mod remap;
mod schema;
mod text;
mod vector;
mod write;

use super::edited;
use crate::Case;
use crate::case::Storage;
use crate::expect::Model;
use crate::op::Op;
use crate::op::fragment::Via;
use crate::op::read::Scan;
use crate::predicate::Predicate;
use crate::table::Table;

/// Copies of a value, each with one of the fields at its default.
macro_rules! resets {
    ($value:expr, $($field:ident),+) => {
        vec![$({
            let mut copy = $value.clone();
            copy.$field = Default::default();
            copy
        }),+]
    };
}
use resets;

pub fn with_default_settings(case: &Case) -> Vec<Case> {
    let mut plainer = resets!(case.settings, knobs, storage, stable_row_ids, version);
    for name in case.settings.knobs.keys() {
        let mut settings = case.settings.clone();
        settings.knobs.remove(name);
        plainer.push(settings);
    }
    if case.settings.storage == Storage::FileUri {
        plainer.push(crate::Settings {
            storage: Storage::Path,
            ..case.settings.clone()
        });
    }
    plainer
        .into_iter()
        .map(|settings| Case {
            settings,
            ..case.clone()
        })
        .collect()
}

pub fn with_plainer_ops(case: &Case) -> Vec<Case> {
    let tables = Model::tables(case);
    let mut candidates = Vec::new();
    for (step, op) in case.ops.iter().enumerate() {
        let plainer = plainer_op(op, &tables[step])
            .into_iter()
            .chain(predicate::with_plainer_predicates(op));
        let plainer = plainer.filter(|it| it != op);
        candidates.extend(plainer.map(|it| edited(case, |case| case.ops[step] = it)));
    }
    candidates
}

fn each<T>(wrap: fn(T) -> Op, variants: Vec<T>) -> Vec<Op> {
    variants.into_iter().map(wrap).collect()
}

/// Copies of the list, each without one item.
fn thinned<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|at| [&items[..at], &items[at + 1..]].concat())
}

fn scan_of(filter: Option<&Predicate>) -> Op {
    Op::Scan(Scan {
        filter: filter.cloned(),
        ..Scan::default()
    })
}

fn plainer_op(op: &Op, table: &Table) -> Vec<Op> {
    let mut plainer = match op {
        Op::Create(op) => each(Op::Create, write::fill(op)),
        Op::Overwrite(op) => each(Op::Overwrite, write::fill(op)),
        Op::Append(op) => write::append(op, table),
        Op::Update(op) => write::update(op, table),
        Op::MergeInsert(op) => write::merge_insert(op, table),
        Op::AddColumn(op) => schema::add_column(op, table),
        Op::AddData(op) => schema::add_data(op, table),
        Op::AlterColumn(op) => schema::alter_column(op, table),
        Op::Scan(op) => read::scan(op, table),
        Op::Count(op) => read::count(op, table),
        Op::Take(op) => read::take(op, table),
        Op::Sql(op) => read::sql(op, table),
        Op::Partition(op) => read::partition(op, table),
        Op::Paging(op) => read::paging(op, table),
        Op::CreateIndex(op) => index::create(op, table),
        Op::OptimizeIndices(op) => index::optimize(op, table),
        Op::Prewarm(op) => index::prewarm(op, table),
        Op::Nearest(op) => vector::nearest(op, table),
        Op::Match(op) => text::text_match(op, table),
        Op::Search(op) => text::search(op, table),
        Op::TakeBlobs(op) => blob::take_blobs(op),
        Op::Compact(op) => compact::compact(op),
        Op::Migrate(op) => each(Op::Migrate, resets!(op, version)),
        Op::Delete(_) | Op::DropColumn(_) | Op::Reopen | Op::DropIndex(_) => vec![],

        Op::DropTag(_) | Op::Switch(_) | Op::Age(_) => vec![],
        Op::Visit(op) => history::visit(op),
        Op::Branch(op) => history::branch(op),
        Op::DropBranch(op) => history::drop_branch(op),
        Op::Clone(op) => history::clone_table(op),
        Op::Cleanup(op) => history::cleanup(op),
        Op::AutoCleanup(op) => history::auto_cleanup(op),
        Op::Tag(op) => history::tag(op),
        Op::Restore(op) => history::restore(op),

        Op::Lineage(op) => lineage::lineage(op),
        Op::TakeRows(op) => lineage::take_rows(op),
        Op::Delta(op) => lineage::delta(op),
        Op::Address(op) => lineage::address(op),

        Op::SetMetadata(op) => metadata::set_metadata(op),
        Op::Upgrade(_) => vec![],

        Op::WriteColumns(op) => fragment::patch(op, Via::Replacement, table),
        Op::UpdateColumns(op) => fragment::patch(op, Via::Join, table),
        Op::Overlay(op) => fragment::patch(op, Via::Overlay, table),
        Op::FragmentAppend(op) => fragment::append(op, table),
        Op::FragmentDelete(op) => fragment::delete(op),
        Op::FragmentAddColumn(op) => fragment::add_column(op),

        Op::Stage(op) => commit::stage(op),
        Op::Commit(op) => commit::commit(op),
        Op::Fault(op) => commit::fault(op),
        Op::Crowd(op) => commit::crowd(op),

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
        | Op::WalSearch(_) => mem_wal::plainer(op, table),

        Op::Recluster(op) => remap::recluster(op),
        Op::RemapIndex(_) | Op::TrimRemaps(_) | Op::DescribeIndex(_) => vec![],
        Op::SerializeCache(_) => vec![Op::Reopen],
        Op::Similar(op) => alike::similar(op),
        Op::Duplicates(op) => alike::duplicates(op),
        Op::Legacy(op) => legacy::legacy(op, table),
        Op::MemtableSearch(op) => text::memtable_search(op),
    };
    if op.filter().is_some() {
        plainer.insert(0, scan_of(op.filter()));
    }
    plainer
}
