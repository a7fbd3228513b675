// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that add a column of NULLs, or one that SQL computes.

use super::{adding, read_size};
use crate::ops::prelude::*;
use crate::ops::write::writing;
use crate::state::storage::column_limits;

/// Adds a column or a nested field that is all NULL, or a column that SQL computes.
#[options]
pub struct AddColumn {
    /// A dotted name adds a field to a struct, and does not go with `sql`.
    #[field(required)]
    pub name: Name,
    #[field(required, hole)]
    #[serde(rename = "type")]
    pub ty: Type,
    /// Computes the column. With none, the column is all NULL and no data is written.
    #[field(operand)]
    pub sql: Option<Expr>,
    /// The rows that Lance reads at a time to compute the column.
    #[field(draw = read_size)]
    pub batch_size: Option<u32>,
}

impl Operation for AddColumn {
    const PROPERTIES: Properties = Properties::write(3, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        self.bound(binder).into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let owner = Owner::of(&table.schema, &self.name)?;
        self.ty.check()?;
        let mut field = Field::new(&owner.leaf, self.ty.clone());
        let Some(definition) = &self.sql else {
            // No file is written, but the schema must be able to name the type.
            let mut limits = column_limits(&field, table.version);
            limits.retain(|error| {
                [errors::FIXED_LIST_ITEM, errors::DICTIONARY_VALUES].contains(error)
            });
            let null = |_: &Row| Ok(Value::Null);
            let mut expectation = adding(table, &owner, field, null, Expectation::becomes)?;
            expectation.errors.extend(limits);
            return Ok(expectation);
        };
        ensure!(!self.name.is_nested(), "SQL computes only whole columns");
        definition.check(&self.ty, &table.schema)?;
        sql::typed_expr(definition, &self.ty, &table.schema)?;
        let value = |row: &Row| definition.evaluate(&self.ty, table.context(), row);
        // The caller names no nullability (`NewColumnTransform::SqlExpressions`), so Lance may not
        // refuse a NULL. A function can give one for a required column, as for a missing JSON key.
        let gives_null = |row: &Row| value(row).is_ok_and(|value| value.is_null());
        field.nullable =
            !definition.is_never_null(&table.schema) || table.rows.iter().any(gives_null);
        // Lance writes no file where it sees that the SQL is NULL (`SqlToAllNullsOptimizer`).
        let outcome = |mut next: Table| {
            let note: fn(&mut RowLineage) = match next.cells(&self.name).all(Value::is_null) {
                true => RowLineage::perhaps_write,
                false => RowLineage::write,
            };
            next.lineage.iter_mut().for_each(note);
            writing(next)
        };
        let mut expectation = adding(table, &owner, field, value, outcome)?;
        if let Some(effect) = &mut expectation.success {
            effect.computed = Some(self.name.clone());
        }
        Ok(expectation.may_refuse(self.batch_size == Some(0), errors::EMPTY_READ_BATCH))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let mut text = format!("ADD COLUMN {} {}", self.name, self.ty);
        if let Some(expr) = &self.sql {
            text += &format!(" AS {}", sql::typed_expr(expr, &self.ty, &table.schema)?);
        }
        Ok(text)
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        let change = (self.sql.as_ref()).map_or(Alteration::Added, |_| Alteration::Computed);
        facts.field(&self.name, change, table);
        facts.note(Fact::SeveralBatches, self.batch_size.is_some());
        self.sql.iter().for_each(|expr| facts.expr(expr));
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

impl AddColumn {
    /// The column that Lance is given when there is no `sql`.
    pub fn declared(&self, schema: &[Field]) -> Result<Field, InvalidOp> {
        let owner = Owner::of(schema, &self.name)?;
        Ok(owner.around(Field::new(&owner.leaf, self.ty.clone())))
    }

    /// An op that adds only NULLs.
    pub fn nulls(name: &Name, ty: &Type) -> Self {
        Self {
            name: name.clone(),
            ty: ty.clone(),
            ..Self::default()
        }
    }

    pub(in crate::ops) fn bound(mut self, binder: &mut Binder<'_>) -> Self {
        let table = binder.table();
        let nested = binder.chance(0.5).then(|| binder.new_field(|_| true));
        self.name = nested.flatten().unwrap_or_else(|| binder.new_column());
        self.sql = self.sql.filter(|_| !self.name.is_nested());
        let source = match &self.sql {
            None | Some(Expr::Literal(_)) => None,
            Some(Expr::Test(_)) => Some(Field::new("", Type::Boolean)),
            Some(form) => binder.column(&table.schema, |field| form.suits(&field.ty)),
        };
        self.ty = source.map_or_else(|| binder.draw_type(), |field| field.ty);
        if let Some(definition) = &mut self.sql {
            binder.expr(definition, &Field::new(&self.name, self.ty.clone()));
        }
        self.sql = (self.sql).filter(|expr| sql::typed_expr(expr, &self.ty, &table.schema).is_ok());
        self.batch_size = self.batch_size.filter(|_| self.sql.is_some());
        self
    }
}

/// Adds a column to each fragment in turn, and commits a `Merge`. The fields are `AddColumn`'s.
#[options]
pub struct FragmentAddColumn {
    #[field(required)]
    pub name: Name,
    #[field(required, hole)]
    #[serde(rename = "type")]
    pub ty: Type,
    #[field(operand, draw = some_in(3, 4))]
    pub sql: Option<Expr>,
    #[field(draw = rare_size)]
    pub batch_size: Option<u32>,
    /// The schema that is committed has been through Arrow, which numbers its fields anew.
    #[field(draw = seldom)]
    pub renumber_fields: bool,
}

impl Operation for FragmentAddColumn {
    const PROPERTIES: Properties = Properties::write(1, Some(Staging::Transaction));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let whole = self.whole().bound(binder);
        if binder.table().rows.is_empty() {
            return whole.into();
        }
        (self.name, self.ty) = (whole.name, whole.ty);
        (self.sql, self.batch_size) = (whole.sql, whole.batch_size);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let has_rows = !model.table.rows.is_empty();
        ensure!(has_rows, "there is no fragment to add a column to");
        let expectation = self.whole().expect(model)?;
        Ok(expectation.may_refuse(self.renumber_fields, errors::RENUMBERED_FIELDS))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let add = self.whole().describe(table)?;
        Ok(format!("IN EACH FRAGMENT, {add}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        self.whole().facts(table, facts);
        facts.note(Fact::RenumberedFields, self.renumber_fields);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![self.whole().into()]
    }
}

impl FragmentAddColumn {
    /// The same change, made to the dataset in one call.
    pub fn whole(&self) -> AddColumn {
        AddColumn {
            sql: self.sql.clone(),
            batch_size: self.batch_size,
            ..AddColumn::nulls(&self.name, &self.ty)
        }
    }

    /// Whether rows that a concurrent writer appends may lack the column (`Operation::Merge`).
    pub fn preserves_nullability(&self) -> bool {
        self.sql.is_none() && !self.name.is_nested()
    }
}
