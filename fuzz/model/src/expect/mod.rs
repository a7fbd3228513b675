// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What each op may do: a new state, a named refusal that changes nothing, or either.
//!
//! [`Model::expect`] is also the one judge of whether an op fits the table at its step. The parser
//! refuses a [`Misfit`], bind repairs it, and the shrinker drops it.

mod blob;
mod compact;
mod history;
mod index;
mod merge;
mod read;
pub mod refusal;
mod schema;
pub mod storage;
mod text;
mod vector;
mod write;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::Settings;
use crate::case::FileVersion;
use crate::op::Op;
use crate::table::Table;
use crate::types::Name;
use refusal::Refusal;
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
    pub tags: BTreeMap<Name, Arc<Table>>,
}

#[derive(Debug, Clone)]
pub struct Expectation {
    /// `None` when Lance must refuse.
    pub success: Option<Effect>,
    /// The refusals that are allowed. When Lance must refuse, the first says why.
    pub refusals: Vec<Refusal>,
}

/// What a successful op does.
#[derive(Debug, Clone, Default)]
pub struct Effect {
    /// The new table, if it changes.
    pub table: Option<Arc<Table>>,
    pub tag: Option<Name>,
    /// The numbers of rows that Lance may report, by name.
    pub counts: Vec<(&'static str, RangeInclusive<u64>)>,
    /// A computed column, whose declared nullability is Lance's choice and is read back.
    pub computed: Option<Name>,
}

impl Expectation {
    fn of(effect: Effect) -> Self {
        Self {
            success: Some(effect),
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
            ..Self::default()
        }
    }

    pub fn expect(&self, op: &Op) -> Result<Expectation, Misfit> {
        let expectation = read::converting(self.dispatch(op)?, &self.table, op);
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
            Op::Create(op) => write::fill(self.settings.version, op),
            Op::Overwrite(op) => write::fill(table.version, op),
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
            Op::Migrate(op) => history::migrate(table, op),
        }
    }

    pub fn apply(&mut self, effect: Effect) {
        if let Some(table) = effect.table {
            self.table = table;
        }
        if let Some(tag) = effect.tag {
            self.tags.insert(tag, self.table.clone());
        }
    }

    /// Takes the op's likely outcome without asking Lance: success, wherever that is allowed.
    pub fn assume(&mut self, op: &Op) -> Result<(), Misfit> {
        if let Some(effect) = self.expect(op)?.success {
            self.apply(effect);
        }
        Ok(())
    }

    /// The likely table before each step of the case, and after the last.
    pub fn tables(case: &crate::Case) -> Vec<Arc<Table>> {
        let mut model = Self::new(&case.settings);
        let mut tables = vec![model.table.clone()];
        for op in &case.ops {
            // An op that does not fit is skipped when the case runs, too.
            let _ = model.assume(op);
            tables.push(model.table.clone());
        }
        tables
    }
}

/// Checks options that count rows.
fn check_sizes(sizes: &[Option<u32>]) -> Result<(), Misfit> {
    fits!(!sizes.contains(&Some(0)), "a size is at least 1");
    Ok(())
}
