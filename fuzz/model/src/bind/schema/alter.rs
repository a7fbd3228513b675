// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds renames, casts and changes of nullability.

use strum::IntoEnumIterator;

use crate::bind::Binder;
use crate::op::Op;
use crate::op::schema::{AlterColumn, Owner, cast};
use crate::swarm::one_of;
use crate::table::Table;
use crate::types::{Class, Field, Name, Type, Unit};

/// Lance drops a field's metadata in every cast, which ends the case.
const CAST_WITH_METADATA_RATE: f64 = 0.05;

impl Binder<'_> {
    pub(in crate::bind) fn alter_column(&mut self, like: AlterColumn) -> Op {
        let (table, is_bad) = (self.table(), self.wants_bad_request());
        let takes_metadata = self.chance(CAST_WITH_METADATA_RATE);
        let castable = like.cast.as_ref().and_then(|_| {
            self.any_field(|name, _, field| {
                cast::is_promised(&field.ty, &field.ty).is_ok()
                    && (takes_metadata || field.meta.is_empty())
                    && (is_bad || table.indices_on(name).count() == 0)
            })
        });
        let casts = castable.is_some();
        let name = castable.or_else(|| self.any_field(|_, _, _| true));
        let mut op = AlterColumn {
            name: name.unwrap_or_default(),
            ..AlterColumn::default()
        };
        if let Ok(owner) = Owner::of(&table.schema, &op.name)
            && let Some((_, field)) = owner.find()
        {
            op.cast = casts.then(|| self.cast_of(&table, &op.name, field));
            op.required = like.required.map(|_| !field.required);
            if !is_bad && self.is_refused(&op) {
                op.required = None;
            }
            if like.rename.is_some() || (op.cast.is_none() && op.required.is_none()) {
                op.rename = Some(self.new_name(&op.name, &owner));
            }
        }
        self.carry_values(&op);
        Op::AlterColumn(op)
    }

    fn is_refused(&self, op: &AlterColumn) -> bool {
        let expectation = self.model.expect(&Op::AlterColumn(op.clone()));
        expectation.is_ok_and(|it| it.success.is_none())
    }

    fn new_name(&mut self, name: &Name, owner: &Owner<'_>) -> Name {
        match self.wants_bad_request() {
            true if !name.is_nested() && self.chance(0.2) => {
                one_of(self.rng, &AlterColumn::RESERVED).into()
            }
            true => one_of(self.rng, owner.fields).name,
            false => self.name_beside(owner.fields),
        }
    }

    /// Queries go on asking for the values that a renamed column has lost.
    fn carry_values(&mut self, op: &AlterColumn) {
        if let Some(seen) = self.seen.get(&op.name).cloned() {
            self.seen.insert(op.renamed(&op.name), seen);
        }
    }

    /// Boundary values overflow most narrower types, so a first such draw is not kept.
    fn cast_of(&mut self, table: &Table, name: &Name, field: &Field) -> Type {
        let first = self.relative(&field.ty);
        let overflows = (table.cells(name)).any(|it| cast::value(it, &field.ty, &first).is_err());
        match overflows {
            true => self.relative(&field.ty),
            false => first,
        }
    }

    /// A type of the same family.
    fn relative(&mut self, ty: &Type) -> Type {
        use Type::*;
        if let Some(item) = ty.item() {
            let item = match self.chance(0.6) {
                true => Box::new(self.flat_relative(item)),
                false => Box::new(item.clone()),
            };
            let size = match ty {
                FixedSizeList(_, size) if self.chance(0.9) => *size,
                _ => one_of(self.rng, &[1, 2, 3]),
            };
            let is_fixed = self.chance(if ty.class() == Class::List { 0.15 } else { 0.5 });
            let is_number = item.range().is_some() || item.class() == Class::Float;
            return match is_fixed && is_number {
                true => FixedSizeList(item, size),
                false => one_of(self.rng, &[List(item.clone()), LargeList(item)]),
            };
        }
        let values = self.flat_relative(ty.plain());
        match matches!(values.class(), Class::Integer | Class::String) && self.chance(0.25) {
            true => Dictionary(
                one_of(self.rng, &[Int8, UInt16, Int32]).into(),
                values.into(),
            ),
            false => values,
        }
    }

    fn flat_relative(&mut self, ty: &Type) -> Type {
        use Type::*;
        let unit = one_of(self.rng, &Unit::iter().collect::<Vec<_>>());
        let family = match (ty, ty.class()) {
            (_, Class::Integer) if self.wants_bad_request() => vec![Utf8],
            (_, Class::Integer) => vec![Int8, Int16, Int32, Int64, Int64, UInt8, UInt32, UInt64],
            (_, Class::Float) => vec![Float16, Float32, Float64],
            (_, Class::Decimal) => vec![
                Decimal128(5, 1),
                Decimal128(20, 4),
                Decimal128(38, 0),
                Decimal128(38, 10),
                Decimal256(50, 4),
            ],
            (Utf8, _) => vec![LargeUtf8, LargeUtf8, Utf8],
            (LargeUtf8, _) => vec![Utf8],
            (Binary, _) => vec![LargeBinary],
            (LargeBinary, _) => vec![Binary],
            (Date32, _) => vec![Date64],
            (Date64, _) => vec![Date32],
            (Time(_), _) => vec![Time(unit)],
            (Duration(_), _) => vec![Duration(unit)],
            (Timestamp(_), _) => vec![Timestamp(unit)],
            (TimestampUtc(_), _) => vec![Timestamp(unit), TimestampUtc(unit)],
            _ => vec![ty.clone()],
        };
        one_of(self.rng, &family)
    }
}
