// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that assigns to columns.

use super::writing_in;
use crate::ops::prelude::*;

/// Sets columns of the rows that pass the filter.
#[options]
pub struct Update {
    /// Each column with its new value, which is computed from the row as it was before the update.
    #[field(required, draw = assignments)]
    pub set: Vec<(Name, Expr)>,
    #[field(operand, draw = predicate::usual_tree)]
    pub filter: Option<Predicate>,
    /// The version of the files that this op writes, if not the table's.
    #[field(draw = rare_version)]
    pub data_storage_version: Option<FileVersion>,
}

impl Operation for Update {
    const PROPERTIES: Properties = Properties::write(8, Some(Staging::Handle)).retried();

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let mut free = binder.table().schema.clone();
        free.retain(|field| !has_blob(field));
        self.set.retain_mut(|(name, value)| {
            let own = free.iter().find(|field| field.name == *name).cloned();
            let Some(field) = own.or_else(|| binder.column(&free, |_| true)) else {
                return false;
            };
            free.retain(|column| *column != field);
            binder.expr(value, &field);
            *name = field.name;
            true
        });
        binder.optional_filter(&mut self.filter);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, schema) = (&*model.table, &model.table.schema);
        let (targets, values): (Vec<_>, Vec<_>) = self.set.iter().cloned().unzip();
        let positions = table.positions(&targets)?;
        ensure!(!positions.is_empty(), "the update sets no column");
        let assignments = || positions.iter().copied().zip(&values);
        for (at, value) in assignments() {
            ensure!(!has_blob(&schema[at]), "SQL assigns no blob");
            value.check(&schema[at].ty, schema)?;
        }
        let filter = self.filter.as_ref();
        filter.map_or(Ok(()), |filter| filter.check(schema))?;

        let evaluate =
            |(at, value): (usize, &Expr), row| value.evaluate(&schema[at].ty, table.context(), row);
        let cells =
            passing(table, filter).flat_map(|row| assignments().map(|set| evaluate(set, row)));
        total_bytes(cells.map(|cell| cell.map_or(0, |cell| cell.bytes())))?;

        let (mut next, mut updated) = (table.clone(), 0);
        for ((old, new), lineage) in table.rows.iter().zip(&mut next.rows).zip(&mut next.lineage) {
            if passes(table, filter, old) {
                updated += 1;
                lineage.write();
                for (at, value) in assignments() {
                    new[at] = evaluate((at, value), old)?;
                }
            }
        }
        Ok(writing_in(next, self.data_storage_version).counting("updated", updated..=updated))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let mut set = Vec::new();
        for (name, value) in &self.set {
            let value = sql::expr(value, &table.field(name)?.ty, &table.schema)?;
            set.push(format!("{} = {value}", sql::name(name)));
        }
        let filter = where_clause(&self.filter, table)?;
        Ok(format!("UPDATE SET {}{filter}", set.join(", ")))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::AddsFragment, true);
        facts.own_version(self.data_storage_version);
        facts.note(Fact::SeveralAssignments, self.set.len() > 1);
        for (column, value) in &self.set {
            facts.on(column, [Fact::Assigned]);
            facts.expr(value);
        }
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        let simpler = |(name, value): &(Name, Expr)| {
            let plain = table.field(name).map(|field| pool::plain(&field.ty, 0));
            let constant = (!matches!(value, Expr::Literal(_))).then(|| plain.unwrap_or_default());
            let copy = value.columns().into_iter().next().cloned();
            let values = itertools::chain(constant.map(Expr::Literal), copy.map(Expr::Column));
            values.map(|value| (name.clone(), value)).collect()
        };
        vary!(self, set = simpler_lists(&self.set, simpler))
    }
}

fn assignments(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<(Name, Expr)>> {
    let count = *u.choose(&[1, 1, 1, 2, 2, 3])?;
    (0..count).map(|_| u.arbitrary()).collect()
}
