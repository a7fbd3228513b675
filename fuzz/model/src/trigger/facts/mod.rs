// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of one step. Crash files store these words: add to them, but never change one.

mod alike;
mod blob;
mod column;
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

use self::column::traits;
pub use self::column::{Columns, of_table};
use super::{Facts, Step};
use crate::case::{FileVersion, Storage};
use crate::expect::Model;
use crate::op::Op;
use crate::op::fragment::Via;
use crate::table::Table;
use crate::types::Name;

/// Any write that leaves the table with one more fragment will do for an append.
const ADDS_FRAGMENT: &str = "adds a fragment";
/// The lowest of Lance's fixed thresholds.
const MANY_ROWS: usize = 100;
/// Where a cost that is quadratic in the rows can pass for a hang.
const THOUSANDS_OF_ROWS: usize = 2000;

#[derive(Debug, Clone, Default)]
pub struct Summary {
    /// Everything that a trigger may ask for.
    pub all: Step,
    /// What the op itself does and names.
    own: Step,
    /// Facts that are true of the op, but that its other facts already imply.
    implied: Facts,
    /// The op only puts rows in place, as others could.
    is_setup: bool,
    /// A later step has its facts: it is a prefix, or it is staged.
    is_put_off: bool,
}

impl Summary {
    /// What a trigger keeps of this step.
    pub fn essence(&self, is_failing: bool) -> Option<Step> {
        let mut step = if is_failing {
            self.all.clone()
        } else {
            self.own.clone()
        };
        step.has.retain(|fact| !self.implied.contains(fact));
        if self.is_setup && !is_failing {
            step.has.retain(|fact| !fact.starts_with("write."));
            step.has.extend(self.own.has.get(ADDS_FRAGMENT).cloned());
        }
        (!step.has.is_empty() && (is_failing || !self.is_put_off)).then_some(step)
    }

    pub fn names(&self, column: &str) -> bool {
        self.own.columns.contains_key(column)
    }

    fn note(&mut self, fact: &str, is_true: bool) {
        self.own.has.extend(is_true.then(|| fact.to_owned()));
    }

    fn imply(&mut self, fact: &str, is_true: bool) {
        self.note(fact, is_true);
        self.implied.insert(fact.to_owned());
    }

    fn on(&mut self, column: &Name, facts: impl IntoIterator<Item = impl Into<String>>) {
        let known = self.own.columns.entry(column.0.clone()).or_default();
        known.extend(facts.into_iter().map(Into::into));
    }

    fn op(&mut self, op: &Op, table: &Table) {
        let kind = op.kind().to_string();
        match (op, op.filter()) {
            // Whichever op evaluates the filter meets the same bug.
            (Op::Scan(_) | Op::Count(_), Some(_)) => self.imply(&kind, true),
            _ => self.note(&kind, true),
        }
        op.filter()
            .iter()
            .for_each(|filter| self.predicate("filter", filter));
        op.filter().iter().for_each(|it| self.filter_on(it, table));
        match op {
            Op::Create(fill) | Op::Overwrite(fill) => {
                self.is_setup = matches!(op, Op::Create(_));
                self.fill(fill);
            }
            Op::Append(op) => self.append(op, table),
            Op::Update(op) => self.update(op, table),
            Op::MergeInsert(op) => self.merge_insert(op, table),
            Op::AddColumn(op) => self.add_column(op, table),
            Op::DropColumn(op) => self.drop_column(op, table),
            Op::AddData(op) => self.add_data(op, table),
            Op::AlterColumn(op) => self.alter_column(op, table),
            Op::Scan(op) => self.scan(op, table),
            Op::Count(op) => self.count(op, table),
            Op::Take(op) => self.take(op, table),
            Op::Sql(op) => self.sql(op, table),
            Op::Partition(op) => self.partition(op, table),
            Op::Paging(op) => self.paging(op, table),
            Op::CreateIndex(op) => self.create_index(op, table),
            Op::OptimizeIndices(op) => self.optimize_index(op, table),
            Op::DropIndex(op) => self.drop_index(op, table),
            Op::Prewarm(op) => self.prewarm(op, table),
            Op::Nearest(op) => self.nearest(op, table),
            Op::Match(op) => self.text_match(op, table),
            Op::Search(op) => self.search(op, table),
            Op::TakeBlobs(op) => self.take_blobs(op),
            Op::Compact(op) => self.compact(op),
            Op::Delete(_) | Op::Reopen => {}

            Op::Tag(op) => self.tag(op),
            Op::Restore(_) | Op::Migrate(_) | Op::DropTag(_) | Op::Age(_) => {}
            Op::Visit(op) => self.version_at(&op.at),
            Op::Branch(op) => self.branch(op),
            Op::DropBranch(op) => self.drop_branch(op),
            Op::Clone(op) => self.clone_table(op),
            Op::Switch(_) => self.switch(),
            Op::Cleanup(op) => self.cleanup(op),
            Op::AutoCleanup(op) => self.auto_cleanup(op),

            Op::Lineage(op) => self.lineage(op),
            Op::TakeRows(op) => self.take_rows(op, table),
            Op::Delta(op) => self.delta(op),
            Op::Address(op) => self.address(op),

            Op::SetMetadata(op) => self.set_metadata(op),
            Op::Upgrade(op) => self.upgrade(op),

            Op::WriteColumns(op) => self.patch(op, Via::Replacement, table),
            Op::UpdateColumns(op) => self.patch(op, Via::Join, table),
            Op::Overlay(op) => self.patch(op, Via::Overlay, table),
            Op::FragmentAppend(op) => self.fragment_append(op, table),
            Op::FragmentDelete(op) => self.fragment_delete(op),
            Op::FragmentAddColumn(op) => self.fragment_add_column(op, table),

            Op::Commit(op) => self.commit(op),
            Op::Stage(_) | Op::Fault(_) | Op::Crowd(_) => {}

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
            | Op::WalSearch(_) => self.mem_wal(op, table),

            Op::Recluster(op) => self.recluster(op),
            Op::RemapIndex(op) => self.on_index(&op.name, "remapped", table),
            Op::TrimRemaps(_) | Op::SerializeCache(_) => {}
            Op::Similar(op) => self.similar(op),
            Op::Duplicates(op) => self.duplicates(op),
            Op::DescribeIndex(op) => self.on_index(&op.name, "described", table),
            Op::Legacy(op) => self.legacy(op, table),
            Op::MemtableSearch(op) => self.memtable_search(op, table),
        }
    }
}

/// The op's own facts, whichever column they are about.
pub fn forms(op: &Op, table: &Table) -> Facts {
    let mut summary = Summary::default();
    summary.op(op, table);
    let Step { mut has, columns } = summary.own;
    has.extend(columns.into_values().flatten());
    has
}

/// The op's own facts; then, for when it is the failing step, the settings and every column's state.
/// `columns` are those of the table before the op and after it.
pub fn summarize(op: &Op, model: &Model, after: &Table, columns: [&Columns; 2]) -> Summary {
    let (settings, before) = (&model.settings, &*model.table);
    let mut summary = Summary::default();
    summary.op(op, before);
    summary.among_rivals(op, model);
    summary.among_versions(op, &model.history);
    summary.legacies(op, model, after);
    let mut all = summary.own.clone();
    let mut setting = |fact: String, is_true: bool| all.has.extend(is_true.then_some(fact));
    setting("stable row ids".to_owned(), after.has_stable_row_ids);
    setting(
        "local storage".to_owned(),
        settings.storage != Storage::Memory,
    );
    setting("file URI".to_owned(), settings.storage == Storage::FileUri);
    for name in settings.knobs.keys() {
        setting(format!("knob {name}"), true);
    }
    let rows = before.rows.len().max(after.rows.len());
    setting("many rows".to_owned(), rows >= MANY_ROWS);
    setting("thousands of rows".to_owned(), rows >= THOUSANDS_OF_ROWS);
    setting(format!("file {}", after.version), true);
    summary
        .implied
        .insert(format!("file {}", FileVersion::default()));
    for (name, own) in columns.into_iter().flatten() {
        let facts = all.columns.entry(name.0.clone()).or_default();
        facts.extend(own.iter().cloned());
        facts.extend(before.indices_on(name).flat_map(index::index_facts));
    }
    summary.all = all;
    mem_wal::state(op, model, &mut summary);
    summary
}
