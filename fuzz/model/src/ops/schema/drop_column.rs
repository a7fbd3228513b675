// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that removes a column.

use super::AddColumn;
use crate::ops::prelude::*;

/// Removes a column or a nested field, and its indices.
#[options]
pub struct DropColumn {
    /// A dotted name means a nested field.
    #[field(required)]
    pub name: Name,
}

impl Operation for DropColumn {
    const PROPERTIES: Properties = Properties::write(2, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let (table, is_bad) = (binder.table(), binder.wants_bad_request());
        let name = match is_bad && table.schema.len() > 1 {
            true => Some(binder.name_beside(&table.schema)),
            false => binder.any_field(|_, owner, _| {
                let is_last = table.schema.len() == 1 && owner.fields.len() == 1;
                owner.can_drop(table.oldest_version()) && (is_bad || !is_last)
            }),
        };
        let op = name.map(|name| Self { name }.into());
        op.unwrap_or_else(|| AddColumn::default().bind(binder))
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let owner = Owner::of(&table.schema, &self.name)?;
        let Some((position, _)) = owner.find() else {
            return Ok(Expectation::refused(errors::NO_SUCH_COLUMN));
        };
        ensure!(
            owner.can_drop(table.oldest_version()),
            "a file older than version 2.2 would make Lance drop the whole list for {}",
            self.name
        );
        // A struct goes with its last field (`plan_drop_columns`).
        let is_last = owner.fields.len() == 1;
        if is_last && let Some(name) = owner.parent.clone() {
            return Self { name }.expect(model);
        }
        let mut next = table.clone();
        owner.fields_in(&mut next.schema).remove(position);
        for cells in next.rows.iter_mut().flat_map(|row| owner.values_in(row)) {
            cells.remove(position);
        }
        (next.indices).retain(|index| !index.column.is_within(&self.name));
        Ok(Expectation::becomes(next).must_refuse(is_last, errors::LAST_COLUMN))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("DROP COLUMN {}", self.name))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.field(&self.name, Alteration::Dropped, table);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}
