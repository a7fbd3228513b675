// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads of row ids and versions succeed and change nothing. [`crate::check::lineage`] judges them.

use std::sync::Arc;

use super::read::{query, take};
use super::{Expectation, Misfit, Model, fits, refusal};
use crate::history::Line;
use crate::op::lineage::{Address, Change, Delta, Lineage, NumberTest, System, TakeRows};
use crate::release;
use crate::table::Table;

impl Model {
    /// The table of this many commits before. The count stops short of a version that cannot be
    /// read, and of one from before row ids were made stable.
    pub fn past(&self, back: u32) -> Arc<Table> {
        let line = self.table.ancestry().skip(1).take(back as usize);
        let line = line.take_while(|it| {
            self.can_read(it) && it.has_stable_row_ids == self.table.has_stable_row_ids
        });
        line.last().unwrap_or(&self.table).clone()
    }

    /// Whether the current handle can check this ancestor out by its number.
    pub fn can_read(&self, ancestor: &Table) -> bool {
        let line = self.history.lines().get(self.history.viewed());
        let mut kept = line.into_iter().flat_map(Line::kept);
        kept.any(|(_, table)| table.tick == ancestor.tick)
    }

    /// The tables at which a delta begins and ends.
    pub fn range(&self, op: &Delta) -> [Arc<Table>; 2] {
        [op.back.saturating_add(op.commits), op.back].map(|back| self.past(back))
    }
}

fn check_stable(table: &Table) -> Result<(), Misfit> {
    fits!(
        table.has_stable_row_ids,
        "only a table with stable row ids keeps the versions of its rows"
    );
    Ok(())
}

pub fn lineage(model: &Model, op: &Lineage) -> Result<Expectation, Misfit> {
    check_stable(&model.table)?;
    query(&model.table, &[], op.filter.as_ref())
}

pub fn take_rows(model: &Model, op: &TakeRows) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    fits!(
        !op.columns.iter().any(|it| it.is_nested()),
        "rows are taken by id with whole columns"
    );
    let has_old_addresses = op.back > 0 && !table.has_stable_row_ids;
    let expectation = take(table, &op.by_position(Vec::new()))?;
    Ok(expectation
        .may_refuse(has_old_addresses, refusal::FRAGMENT_GONE)
        .may_refuse(
            has_old_addresses && release::has_refusals_of_15(),
            refusal::FRAGMENTS_GONE,
        ))
}

pub fn delta(model: &Model, op: &Delta) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    if op.rows == Change::Deleted {
        let is_unstable = !table.has_stable_row_ids;
        return Ok(Expectation::unchanged().must_refuse(is_unstable, refusal::NO_STABLE_IDS));
    }
    check_stable(table)?;
    let end = model.past(op.back);
    fits!(
        !table.has_blobs() && !release::delta_source(table, &*end).has_blobs(),
        "a delta cannot return the bytes of a blob column"
    );
    Ok(Expectation::unchanged())
}

pub fn address(model: &Model, op: &Address) -> Result<Expectation, Misfit> {
    if op.column.needs_stable_ids() || op.source().needs_stable_ids() {
        check_stable(&model.table)?;
    }
    fits!(
        !op.offsets.is_empty() && !model.past(op.back).rows.is_empty(),
        "the test has its numbers from at least one row"
    );
    let is_compared = op.column == System::RowOffset && op.test != NumberTest::In;
    let expectation = query(&model.table, &[], op.filter.as_ref())?;
    Ok(expectation.may_refuse(is_compared, refusal::OFFSET_COMPARED))
}
