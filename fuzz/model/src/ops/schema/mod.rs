// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that add, change and remove columns and nested fields.
//!
//! A dotted name leads through structs, and through a list by the word `item`, as in Lance.

mod add_column;
mod add_data;
mod alter_column;
pub mod check;
mod drop_column;
pub mod errors;
mod metadata;

use std::iter::successors;

pub use self::add_column::*;
pub use self::add_data::*;
pub use self::alter_column::*;
pub use self::drop_column::*;
pub use self::metadata::*;
use crate::base::owner::field_names;
use crate::ops::prelude::*;
use crate::ops::write::writing;

/// Draws a `batch_size`, mostly so small that a delete empties whole batches, the first one too.
fn read_size(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let size = match u.ratio(1, 16)? {
        true => *u.choose(&[0, u32::MAX])?,
        false => *u.choose(&[1, 1, 1, 2, 2, 3, 8])?,
    };
    Ok(u.ratio(2, 3)?.then_some(size))
}

/// The outcome of writing a column for every row, each of which then counts as updated (the `Merge`
/// arm in `lance-table/src/transaction/manifest_build.rs`).
fn rewriting(mut next: Table) -> Expectation {
    next.lineage.iter_mut().for_each(RowLineage::write);
    writing(next)
}

/// Adds the field as the last of its owner. `outcome` says what the op may do with the new table.
fn adding(
    table: &Table,
    owner: &Owner<'_>,
    field: Field,
    value: impl Fn(&Row) -> Result<Value, InvalidOp>,
    outcome: impl FnOnce(Table) -> Expectation,
) -> Result<Expectation, InvalidOp> {
    if let Some((_, existing)) = owner.find() {
        let (name, ty) = (&existing.name, &existing.ty);
        let has_struct = ty.any(&|ty| ty.class() == Class::Struct);
        ensure!(!has_struct, "the struct {name} grows by a dotted name");
        return Ok(Expectation::refused(errors::COLUMN_EXISTS));
    }
    let is_nested = owner.parent.is_some();
    let is_allowed = !is_nested || (field.nullable && !has_blob(&field));
    ensure!(is_allowed, "a struct gains no required field and no blob");
    let values = table.rows.iter().map(&value);
    total_bytes(values.map(|value| value.map_or(0, |value| value.bytes())))?;
    let mut next = table.clone();
    owner.fields_in(&mut next.schema).push(field);
    check_fields(owner.fields_in(&mut next.schema))?;
    next.schema.iter().try_for_each(|field| field.ty.check())?;
    for (old, new) in table.rows.iter().zip(&mut next.rows) {
        let value = value(old)?;
        for cells in owner.values_in(new) {
            cells.push(value.clone());
        }
    }
    let is_early = table.version < FileVersion::V2_2;
    Ok(outcome(next)
        .may_refuse(is_nested && is_early, errors::EARLY_SUBFIELD)
        .may_refuse(owner.is_packed(), errors::PACKED_SUBFIELD))
}

impl Binder<'_> {
    /// A name that none of the fields has. It may be that of a dropped one, as happens to users.
    fn name_beside(&mut self, fields: &[Field]) -> Name {
        let plain = unused_name("c", |name| fields.iter().any(|field| field.name == *name));
        self.name_among(&plain, fields)
    }

    /// A name for a new column, or as a bad request an old one's.
    fn new_column(&mut self) -> Name {
        let table = self.table();
        match self.wants_bad_request() {
            true => one_of(self.rng, &table.names()),
            false => self.name_beside(&table.schema),
        }
    }

    /// A dotted name for a new field of a struct that suits, and that can gain one.
    fn new_field(&mut self, suits: impl Fn(&Name) -> bool) -> Option<Name> {
        let (table, is_bad) = (self.table(), self.wants_bad_request());
        let mut siblings = field_names(&table.schema);
        siblings.retain(|name| name.is_nested() && suits(name));
        let sibling = siblings.choose(self.rng)?;
        let owner = Owner::of(&table.schema, sibling).ok()?;
        let is_refused = table.version < FileVersion::V2_2 || owner.is_packed();
        let (parent, _) = sibling.rsplit_once('.')?;
        (is_bad || !is_refused).then(|| Name::from(parent).child(&self.name_beside(owner.fields)))
    }

    /// Any column or field that suits, with nested and indexed ones the likelier.
    fn any_field(&mut self, suits: impl Fn(&Name, &Owner<'_>, &Field) -> bool) -> Option<Name> {
        let table = self.table();
        let mut choices = Vec::new();
        for name in field_names(&table.schema) {
            let owner = Owner::of(&table.schema, &name).ok()?;
            let is_indexed = (table.indices.iter()).any(|index| index.column.is_within(&name));
            let weight = 1 + usize::from(name.is_nested()) + usize::from(is_indexed);
            let (_, field) = owner.find()?;
            if suits(&name, &owner, field) {
                choices.extend(vec![name; weight]);
            }
        }
        choices.choose(self.rng).cloned()
    }
}

impl StepFacts {
    /// What happens to a column, or to a field and so to the column that it is in.
    fn field(&mut self, name: &Name, change: Alteration, table: &Table) {
        self.on(name, [Fact::Changed(change)]);
        let owner = Owner::of(&table.schema, name).ok();
        let Some(owner) = owner.filter(|_| name.is_nested()) else {
            return;
        };
        self.on(&name.root(), [Fact::FieldChanged(change)]);
        self.note(Fact::InList, !owner.lists.is_empty());
        let is_fixed = owner.lists.contains(&Class::FixedSizeList);
        self.note(Fact::InFixedSizeList, is_fixed);
        self.note(Fact::InPackedStruct, owner.is_packed());
        let outer = owner.ancestors.iter();
        let mut types = outer.flat_map(|field| successors(Some(&field.ty), |ty| ty.item()));
        let is_large = types.any(|ty| matches!(ty, Type::LargeList(_)));
        self.note(Fact::InLargeList, is_large);
    }
}
