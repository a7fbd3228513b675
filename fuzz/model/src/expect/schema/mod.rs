// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Adding, changing and dropping columns and nested fields.

mod add;
mod alter;

pub use self::add::{add_column, add_data};
pub use self::alter::alter_column;
use super::write::writing;
use super::{Expectation, Misfit, fits, refusal};
use crate::mark::Mark;
use crate::op::schema::{DropColumn, Owner};
use crate::table::Table;

/// The outcome of writing a column for every row, each of which then counts as updated (the `Merge`
/// arm in `lance-table/src/transaction/manifest_build.rs`).
fn rewriting(mut next: Table) -> Expectation {
    next.marks.iter_mut().for_each(Mark::write);
    writing(next)
}

pub fn drop_column(table: &Table, op: &DropColumn) -> Result<Expectation, Misfit> {
    let owner = Owner::of(&table.schema, &op.name)?;
    let Some((position, _)) = owner.find() else {
        return Ok(Expectation::unchanged().must_refuse(true, refusal::NO_SUCH_COLUMN));
    };
    fits!(
        owner.can_drop(table),
        "a file older than version 2.2 would make Lance drop the whole list for {}",
        op.name
    );
    // A struct goes with its last field (`plan_drop_columns`).
    Ok(match (owner.fields, owner.parent.clone()) {
        ([_], Some(name)) => drop_column(table, &DropColumn { name })?,
        (fields, _) => {
            let mut next = table.clone();
            owner.fields_in(&mut next.schema).remove(position);
            for cells in next.rows.iter_mut().flat_map(|row| owner.values_in(row)) {
                cells.remove(position);
            }
            next.indices.retain(|it| !it.column.is_within(&op.name));
            Expectation::becomes(next).must_refuse(fields.len() == 1, refusal::LAST_COLUMN)
        }
    })
}
