// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What each op may do: a new state, a named refusal that changes nothing, or either.
//!
//! [`Model::expect`] is also the one judge of whether an op fits the table at its step. The parser
//! refuses a [`Misfit`], bind repairs it, and the shrinker drops it.

mod alike;
mod blob;
mod commit;
mod compact;
mod fragment;
mod history;
mod index;
mod legacy;
mod lineage;
pub(crate) mod mem_wal;
mod merge;
mod metadata;
mod read;
pub mod refusal;
mod remap;
mod schema;
pub mod storage;
mod text;
mod vector;
mod write;

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::Settings;
use crate::case::FileVersion;
use crate::history::History;
use crate::limits::MAX_CASE_BYTES;
use crate::mark::{self, Tick};
use crate::op::Op;
use crate::op::fragment::Via;
use crate::rivals::Rivals;
use crate::table::Table;
use crate::types::Name;
use crate::value::row_bytes;
use crate::wal::Wal;
pub use fragment::has_nullable_struct;
use refusal::Refusal;
pub use remap::can_recluster;
pub use write::rows_of;

/// Why an op makes no sense at its step, such as a filter on a column that is not there.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Misfit(pub String);

/// Returns a [`Misfit`] with the message unless the condition holds.
macro_rules! fits {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::expect::Misfit(format!($($message)+)));
        }
    };
}
pub(crate) use fits;

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub settings: Settings,
    pub table: Arc<Table>,
    pub history: History,
    pub wal: Wal,
    pub rivals: Rivals,
    /// The tick of the last commit.
    pub clock: Tick,
    /// What the ops that were [assumed](Self::assume) count towards [`MAX_CASE_BYTES`].
    pub bytes: usize,
}

#[derive(Debug, Clone)]
pub struct Expectation {
    /// `None` when Lance must refuse.
    pub success: Option<Effect>,
    /// What a stale write may do instead.
    pub others: Vec<Effect>,
    /// The refusals that are allowed. When Lance must refuse, the first says why.
    pub refusals: Vec<Refusal>,
}

/// What a successful op does.
#[derive(Debug, Clone, Default)]
pub struct Effect {
    /// The new table, if the op commits.
    pub table: Option<Arc<Table>>,
    /// An existing version that later ops see instead.
    pub view: Option<Arc<Table>>,
    pub history: Option<History>,
    pub wal: Option<Wal>,
    pub rivals: Option<Rivals>,
    /// The numbers of rows that Lance may report, by name.
    pub counts: Vec<(&'static str, RangeInclusive<u64>)>,
    /// A computed column, whose declared nullability is Lance's choice and is read back.
    pub computed: Option<Name>,
}

impl Expectation {
    fn of(effect: Effect) -> Self {
        Self {
            success: Some(effect),
            others: Vec::new(),
            refusals: Vec::new(),
        }
    }

    fn unchanged() -> Self {
        Self::of(Effect::default())
    }

    fn becomes(table: Table) -> Self {
        Self::of(Effect {
            table: Some(Arc::new(table)),
            ..Effect::default()
        })
    }

    fn counting(mut self, name: &'static str, rows: RangeInclusive<usize>) -> Self {
        if let Some(effect) = &mut self.success {
            let (least, most) = rows.into_inner();
            effect.counts.push((name, least as u64..=most as u64));
        }
        self
    }

    fn may_refuse(mut self, condition: bool, refusal: Refusal) -> Self {
        self.refusals.extend(condition.then_some(refusal));
        self
    }

    fn must_refuse(mut self, condition: bool, refusal: Refusal) -> Self {
        if condition {
            self.success = None;
            self.refusals.insert(0, refusal);
        }
        self
    }

    /// For an op that writes rows of `written` into data files.
    fn storing(mut self, written: &Table) -> Self {
        self.refusals
            .extend(storage::limits(written, written.version));
        self
    }

    /// For an op that writes its files in a version of its own, while the table keeps its.
    fn in_version(mut self, version: Option<FileVersion>) -> Self {
        let written = self.success.as_mut().and_then(|it| it.table.as_mut());
        if let Some((table, version)) = written.zip(version) {
            Arc::make_mut(table).has_mixed_versions = true;
            self.refusals.extend(storage::limits(table, version));
        }
        self
    }
}

impl Model {
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            table: Arc::new(Table {
                version: settings.version,
                has_stable_row_ids: settings.stable_row_ids,
                ..Table::default()
            }),
            ..Self::default()
        }
    }

    /// The state in which the op runs: what lasts only until such an op has ended.
    pub fn settled(&self, op: &Op) -> Self {
        let mut model = self.clone();
        model.rivals.settle(op);
        crate::history::settle(&mut model, op);
        model
    }

    /// The model is [settled](Self::settled) for the op.
    pub fn expect(&self, op: &Op) -> Result<Expectation, Misfit> {
        Ok(commit::among_rivals(self, op, self.expect_unstaged(op)?))
    }

    fn expect_unstaged(&self, op: &Op) -> Result<Expectation, Misfit> {
        let expectation = read::converting(self.dispatch(op)?, &self.table, op);
        let expectation = remap::after_recluster(expectation, &self.table, op);
        let expectation = mem_wal::follow(self, op, expectation);
        Ok(crate::full_text::history::track(
            &self.table,
            op,
            expectation,
        ))
    }

    fn dispatch(&self, op: &Op) -> Result<Expectation, Misfit> {
        let table = &*self.table;
        fits!(
            table.exists() != matches!(op, Op::Create(_)),
            "a case has one Create, as its first op"
        );
        match op {
            Op::Create(op) | Op::Overwrite(op) => write::fill(table, op),
            Op::Append(op) => write::append(table, op),
            Op::Delete(op) => write::delete(table, op),
            Op::Update(op) => write::update(table, op),
            Op::MergeInsert(op) => write::merge_insert(table, op),
            Op::AddColumn(op) => schema::add_column(table, op),
            Op::DropColumn(op) => schema::drop_column(table, op),
            Op::Scan(op) => read::scan(table, op),
            Op::Count(op) => read::count(table, op),
            Op::Take(op) => read::take(table, op),
            Op::TakeBlobs(op) => blob::take_blobs(table, op),
            Op::Reopen => Ok(Expectation::unchanged()),
            Op::CreateIndex(op) => index::create(self, op),
            Op::OptimizeIndices(op) => index::optimize(self, op),
            Op::DropIndex(op) => index::drop(table, op),
            Op::Nearest(op) => vector::nearest(table, op),
            Op::Match(op) => text::text_match(table, op),
            Op::AddData(op) => schema::add_data(table, op),
            Op::AlterColumn(op) => schema::alter_column(table, op),
            Op::Sql(op) => read::sql(table, op),
            Op::Partition(op) => read::partition(table, op),
            Op::Paging(op) => read::paging(table, op),
            Op::Prewarm(op) => index::prewarm(table, op),
            Op::Search(op) => text::search(table, op),
            Op::Compact(op) => compact::compact(self, op),

            Op::Tag(op) => history::tag(self, op),
            Op::Restore(op) => history::restore(self, op),
            Op::Migrate(op) => history::migrate(self, op),
            Op::DropTag(op) => history::drop_tag(self, op),
            Op::Visit(op) => history::visit(self, op),
            Op::Branch(op) => history::branch(self, op),
            Op::DropBranch(op) => history::drop_branch(self, op),
            Op::Clone(op) => history::clone_table(self, op),
            Op::Switch(op) => history::switch(self, op),
            Op::Age(op) => history::age(self, op),
            Op::Cleanup(op) => history::cleanup(self, op),
            Op::AutoCleanup(op) => history::auto_cleanup(self, op),

            Op::Lineage(op) => lineage::lineage(self, op),
            Op::TakeRows(op) => lineage::take_rows(self, op),
            Op::Delta(op) => lineage::delta(self, op),
            Op::Address(op) => lineage::address(self, op),

            Op::SetMetadata(op) => metadata::set_metadata(table, op),
            Op::Upgrade(op) => metadata::upgrade(table, op),

            Op::WriteColumns(op) => fragment::patch(table, op, Via::Replacement),
            Op::UpdateColumns(op) => fragment::patch(table, op, Via::Join),
            Op::Overlay(op) => fragment::patch(table, op, Via::Overlay),
            Op::FragmentAppend(op) => fragment::append(table, op),
            Op::FragmentDelete(op) => fragment::delete(table, op),
            Op::FragmentAddColumn(op) => fragment::add_column(table, op),

            Op::Stage(op) => commit::stage(self, op),
            Op::Commit(op) => commit::commit(self, op),
            Op::Fault(op) => commit::fault(self, op),
            Op::Crowd(op) => commit::crowd(self, op),

            Op::WalInit(op) => mem_wal::init(self, op),
            Op::WalOpen(op) => mem_wal::open(self, op),
            Op::WalPut(op) => mem_wal::put(self, op),
            Op::WalDelete(op) => mem_wal::delete(self, op),
            Op::WalFlush(op) => mem_wal::flush(self, op),
            Op::WalClose(op) => mem_wal::close(self, op),
            Op::WalFold(op) => mem_wal::fold(self, op),
            Op::WalMaintain(op) => mem_wal::maintain(self, op),
            Op::WalEvolve(op) => mem_wal::evolve(self, op),
            Op::WalScan(op) => mem_wal::scan(self, op),
            Op::WalLookup(op) => mem_wal::lookup(self, op),
            Op::WalNearest(op) => mem_wal::nearest(self, op),
            Op::WalMatch(op) => mem_wal::text_match(self, op),
            Op::WalSearch(op) => mem_wal::search(self, op),

            Op::Recluster(op) => remap::recluster(table, op),
            Op::RemapIndex(op) => remap::remap_index(table, op),
            Op::TrimRemaps(_) => Ok(Expectation::becomes(table.clone())),
            Op::Similar(op) => alike::similar(table, op),
            Op::Duplicates(op) => alike::duplicates(table, op),
            Op::DescribeIndex(op) => {
                index::existing(table, &op.name).map(|_| Expectation::unchanged())
            }
            Op::SerializeCache(_) => Ok(Expectation::unchanged()),
            Op::Legacy(op) => legacy::legacy(table, op),
            Op::MemtableSearch(op) => text::memtable_search(table, op),
        }
    }

    pub fn apply(&mut self, effect: Effect) {
        if mem_wal::is_left_behind(self, &effect) {
            self.wal = self.wal.abandoned();
        }
        if let Some(history) = effect.history {
            self.history = history;
        }
        if let Some(wal) = effect.wal {
            self.wal = wal;
        }
        if let Some(rivals) = effect.rivals {
            self.rivals = rivals;
        }
        if let Some(view) = effect.view {
            self.table = view;
        }
        if let Some(table) = effect.table {
            self.clock += 1;
            let mut table = Arc::unwrap_or_clone(table);
            mark::stamp(&mut table.marks, self.clock);
            table.tick = self.clock;
            table.was_reclustered |= self.table.was_reclustered;
            table.earlier = self.table.exists().then(|| self.table.clone());
            self.table = Arc::new(table);
            self.history.committed(&self.table);
        }
    }

    /// Takes the op's likely outcome without asking Lance: success, wherever that is allowed.
    pub fn assume(&mut self, op: &Op) -> Result<(), Misfit> {
        let mut next = self.settled(op);
        let expectation = next.expect_unstaged(op)?;
        if let Some(table) = expectation
            .success
            .as_ref()
            .and_then(|effect| effect.table.as_ref())
        {
            let added = table.rows.added_since(&next.table.rows);
            next.bytes = total_bytes(added.map(|row| row_bytes(row)).chain([next.bytes]))?;
        }
        if let Some(effect) = commit::among_rivals(&next, op, expectation).success {
            next.apply(effect);
        }
        *self = next;
        Ok(())
    }

    /// The likely table before each step of the case, and after the last.
    pub fn tables(case: &crate::Case) -> Vec<Arc<Table>> {
        Self::states(case).into_iter().map(|it| it.table).collect()
    }

    /// The likely state in which each step runs, the closing one too.
    pub fn states(case: &crate::Case) -> Vec<Self> {
        let mut model = Self::new(&case.settings);
        let mut states = Vec::new();
        for op in case.ops.iter().chain([&Op::Reopen]) {
            states.push(model.settled(op));
            // An op that does not fit is skipped when the case runs, too.
            let _ = model.assume(op);
        }
        states
    }
}

/// Adds up sizes, and stops as soon as they pass the limit. An op that copies a value into many
/// rows calls this first, so that it is refused before it fills the memory.
fn total_bytes(sizes: impl IntoIterator<Item = usize>) -> Result<usize, Misfit> {
    sizes.into_iter().try_fold(0, |total, size| {
        fits!(
            total + size <= MAX_CASE_BYTES,
            "the rows of a case, in all versions of its table, hold at most {MAX_CASE_BYTES} bytes"
        );
        Ok(total + size)
    })
}

/// Checks options that count rows.
fn check_sizes(sizes: &[Option<u32>]) -> Result<(), Misfit> {
    fits!(!sizes.contains(&Some(0)), "a size is at least 1");
    Ok(())
}
