// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of what identifies a row: its id, its address, and the versions that wrote it.
//!
//! A case holds none of those numbers. It names a row by its position, and a version by how many
//! commits back it is. A count stops at the oldest commit that [can be read](Model::past).

pub mod check;
mod filter;

pub use self::check::{RowHistory, Span, changed, row_histories};
pub use self::filter::{NumberTest, SystemColumnFilter};
pub use super::positions;
use super::{Take, query};
use crate::ops::prelude::*;
use crate::ops::schema::{EnableFeature, Feature};

/// Scans rows with their stable ids and the versions that created and last updated them.
#[options]
pub struct Lineage {
    /// The ids are compared with those that the rows had this many commits before.
    #[field(draw = among(&[1, 2, 3, 4, 6, 9, 30]))]
    pub back: u32,
    #[field(operand, draw = predicate::rare_tree)]
    pub filter: Option<Predicate>,
}

impl Operation for Lineage {
    const PROPERTIES: Properties = Properties::query(3, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        if !binder.model.table.has_stable_row_ids {
            return binder.without_lineage();
        }
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        check_stable(&model.table)?;
        query(&model.table, &[], self.filter.as_ref())
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let columns = System::LINEAGE.iter().join(", ");
        let filter = where_clause(&self.filter, table)?;
        Ok(format!("SELECT *, {columns}{filter}"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::EarlierIds, self.back > 0);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, back = fewer(self.back))
    }
}

/// Takes rows by `_rowid`, whether row ids are stable or not.
#[options]
pub struct TakeRows {
    /// The positions in scan order of the rows whose ids are asked for. They wrap around.
    #[field(required, draw = offsets)]
    pub offsets: Vec<u32>,
    /// The ids are read this many commits before, so their rows may be gone.
    #[field(draw = among(&[0, 0, 1, 2, 3, 6]))]
    pub back: u32,
    /// The whole columns to return. With none, every column.
    #[field(operand, draw = projection)]
    pub columns: Vec<Name>,
}

impl Operation for TakeRows {
    const PROPERTIES: Properties = Properties::query(2, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let taken = self.by_position().bound(binder).columns;
        let columns = taken.iter().map(Name::root).dedup().collect();
        Self { columns, ..self }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let is_whole = !self.columns.iter().any(Name::is_nested);
        ensure!(is_whole, "rows are taken by id with whole columns");
        let may_be_gone = self.back > 0 && !table.has_stable_row_ids;
        let is_reworded = may_be_gone && table.release.has_errors_of_15();
        Ok((self.by_position().expect(model)?)
            .may_refuse(may_be_gone, errors::FRAGMENT_GONE)
            .may_refuse(is_reworded, errors::FRAGMENTS_GONE))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let ids = format!("the _rowid of the rows at {:?}", self.offsets);
        Ok(format!("TAKE {} BY {ids}", select_list(&self.columns)))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        // Once the ids are addresses, this is a take by position, and meets its bugs.
        facts.imply(Fact::Op(OpKind::Take), true);
        self.by_position().facts(table, facts);
        facts.note(Fact::EarlierIds, self.back > 0);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let offsets = simpler_offsets(&self.offsets);
        let simpler = vary!(self, back = fewer(self.back), offsets = offsets);
        [vec![self.by_position().into()], simpler].concat()
    }
}

impl TakeRows {
    /// The take of the same offsets and columns, by position.
    fn by_position(&self) -> Take {
        Take {
            offsets: self.offsets.clone(),
            columns: self.columns.clone(),
            fragment: None,
        }
    }
}

/// Reads the rows that changed in a range of commits, through `Dataset::delta`.
#[options]
pub struct Delta {
    /// Which rows are asked for.
    #[field(required)]
    pub rows: Change,
    /// How many commits the range has.
    #[field(required, draw = among(&[0, 1, 1, 2, 3, 5, 9]))]
    pub commits: u32,
    /// The range ends this many commits before the latest.
    #[field(draw = among(&[0, 0, 0, 1, 2, 4]))]
    pub back: u32,
}

#[derive(Arbitrary, Serialize, Deserialize, Display)]
#[strum(serialize_all = "snake_case")]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    #[default]
    Inserted,
    Updated,
    Upserted,
    Deleted,
}

impl Operation for Delta {
    const PROPERTIES: Properties = Properties::query(2, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        self.rows = Change::Deleted;
        match binder.model.table.has_stable_row_ids {
            true => self.into(),
            false => binder.without_lineage(),
        }
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        if self.rows == Change::Deleted {
            let is_unstable = !table.has_stable_row_ids;
            return Ok(Expectation::unchanged().must_refuse(is_unstable, errors::NO_STABLE_IDS));
        }
        check_stable(table)?;
        let end = model.past(self.back);
        let has_blobs = table.has_blobs() || table.release.delta_source(table, &*end).has_blobs();
        ensure!(!has_blobs, "a delta cannot return the bytes of a blob");
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let plural = if self.commits == 1 { "" } else { "s" };
        let range = format!("the last {} commit{plural}", self.commits);
        Ok(format!("DELTA: the rows {} in {range}", self.rows))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Delta(self.rows), true);
        facts.note(Fact::EndsEarlier, self.back > 0);
        facts.imply(Fact::Has(Role::Filter), self.rows != Change::Deleted);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let halves = [Change::Inserted, Change::Updated].into_iter();
        let halves = halves.filter(|_| self.rows == Change::Upserted);
        let [back, commits] = [self.back, self.commits].map(fewer);
        vary!(self, back = back, commits = commits, rows = halves)
    }
}

/// A column that Lance makes itself. It displays as its name.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, Display,
)]
pub enum System {
    #[default]
    #[strum(serialize = "_rowid")]
    RowId,
    #[strum(serialize = "_rowaddr")]
    RowAddress,
    #[strum(serialize = "_rowoffset")]
    RowOffset,
    #[strum(serialize = "_row_created_at_version")]
    Created,
    #[strum(serialize = "_row_last_updated_at_version")]
    Updated,
}

impl System {
    /// What [`Lineage`] scans beside the table's own columns.
    pub const LINEAGE: [Self; 3] = [Self::RowId, Self::Created, Self::Updated];

    pub fn needs_stable_ids(self) -> bool {
        matches!(self, Self::Created | Self::Updated)
    }
}

/// Lance has one path for a run of rows, one for rising offsets, and one for the rest.
fn offsets(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u32>> {
    let count = u.int_in_range(1..=6)?;
    let most = *u.choose(&[3, 7, 99, 9_999])?;
    let offsets = (0..count).map(|_| u.int_in_range(0..=most));
    let offsets: Vec<u32> = offsets.try_collect()?;
    Ok(match u.int_in_range(0..=3)? {
        0 => (offsets[0]..).take(count).collect(),
        1 => offsets.into_iter().sorted().collect(),
        _ => offsets,
    })
}

impl Model {
    /// The table of this many commits before. The count stops short of a version that cannot be
    /// read, and of one from before row ids were made stable.
    pub fn past(&self, back: u32) -> Arc<Table> {
        let is_stable = self.table.has_stable_row_ids;
        let is_usable = |past: &Table| self.can_read(past) && past.has_stable_row_ids == is_stable;
        let earlier = self.table.ancestry().skip(1).take(back as usize);
        let usable = earlier.take_while(|past| is_usable(past));
        usable.last().unwrap_or(&self.table).clone()
    }

    /// Whether the current handle can check this ancestor out by its number.
    pub fn can_read(&self, ancestor: &Table) -> bool {
        let branch = self.history.all_branches().get(self.history.viewed());
        let mut kept = branch.into_iter().flat_map(|branch| branch.kept());
        kept.any(|(_, table)| table.commit == ancestor.commit)
    }

    /// The tables at which a delta begins and ends.
    pub fn range(&self, op: &Delta) -> [Arc<Table>; 2] {
        [op.back.saturating_add(op.commits), op.back].map(|back| self.past(back))
    }
}

fn check_stable(table: &Table) -> Result<(), InvalidOp> {
    let is_stable = table.has_stable_row_ids;
    ensure!(is_stable, "rows have versions only with stable row ids");
    Ok(())
}

impl Binder<'_> {
    /// What a read becomes on a table that keeps no lineage.
    fn without_lineage(&mut self) -> Op {
        let feature = Feature::StableRowIds;
        match self.model.table.indices.is_empty() && self.chance(0.3) {
            true => EnableFeature { feature }.into(),
            false => self.plain_scan(None),
        }
    }
}

/// The counts of commits that are worth trying in place of this one, the smallest first.
fn fewer(count: u32) -> std::ops::Range<u32> {
    0..count.min(8)
}

/// The list without one of its offsets, or with one of them halved.
fn simpler_offsets(offsets: &[u32]) -> Vec<Vec<u32>> {
    simpler_lists(offsets, |offset| vec![offset / 2])
}
