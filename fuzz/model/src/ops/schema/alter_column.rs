// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Renames, casts and changes of nullability. Indices follow a rename.

use strum::IntoEnumIterator;

use super::rewriting;
use crate::eval::cast;
use crate::eval::cast::CastError;
use crate::ops::prelude::*;

/// Renames or casts a column or a nested field, or changes whether it is nullable.
#[options]
pub struct AlterColumn {
    #[field(required)]
    pub path: Name,
    /// The new name. For a nested field, it is the last part of the path.
    #[field(operand, draw = sometimes)]
    pub rename: Option<Name>,
    #[field(operand, draw = sometimes)]
    pub nullable: Option<bool>,
    #[field(operand, draw = sometimes)]
    pub data_type: Option<Type>,
}

impl Operation for AlterColumn {
    const PROPERTIES: Properties = Properties::write(5, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let (table, is_bad) = (binder.table(), binder.wants_bad_request());

        let castable = self.data_type.as_ref().and_then(|_| {
            binder.any_field(|name, _, field| {
                cast::is_promised(&field.ty, &field.ty).is_ok()
                    && (is_bad || table.indices_on(name).count() == 0)
            })
        });
        let casts = castable.is_some();
        let name = castable.or_else(|| binder.any_field(|_, _, _| true));
        let mut op = Self {
            path: name.unwrap_or_default(),
            ..Self::default()
        };
        if let Ok(owner) = Owner::of(&table.schema, &op.path)
            && let Some((_, field)) = owner.find()
        {
            op.data_type = casts.then(|| binder.cast_of(&table, &op.path, field));
            op.nullable = self.nullable.map(|_| !field.nullable);
            let is_refused = |expectation: Expectation| expectation.success.is_none();
            if !is_bad && (binder.model.expect(&op.clone().into())).is_ok_and(is_refused) {
                op.nullable = None;
            }
            if self.rename.is_some() || (op.data_type.is_none() && op.nullable.is_none()) {
                op.rename = Some(binder.new_name(&op.path, &owner));
            }
        }
        // Queries go on asking for the values that a renamed column has lost.
        if let Some(seen) = binder.seen.get(&op.path).cloned() {
            binder.seen.insert(op.renamed(&op.path), seen);
        }
        op.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let owner = Owner::of(&table.schema, &self.path)?;
        let is_reserved = self.has_reserved_name() && !self.path.is_nested();
        if let Some(name) = self.rename.as_ref().filter(|_| !is_reserved) {
            name.check()?;
        }
        self.data_type.iter().try_for_each(Type::check)?;
        let Some((position, old)) = owner.find() else {
            return Ok(Expectation::refused(errors::NO_SUCH_COLUMN));
        };
        let new = Field {
            name: self.rename.clone().unwrap_or_else(|| old.name.clone()),
            nullable: self.nullable.unwrap_or(old.nullable),
            ty: self.data_type.clone().unwrap_or_else(|| old.ty.clone()),
            metadata: old.metadata.clone(),
        };
        let mut next = table.clone();
        owner.fields_in(&mut next.schema)[position] = new.clone();
        for index in &mut next.indices {
            index.column = self.renamed(&index.column);
        }
        let rows = next.rows.iter_mut();
        let cells = rows.flat_map(|row| owner.values_in(row));
        let cells: Vec<_> = cells.map(|row| &mut row[position]).collect();
        let holds_null = cells.iter().any(|cell| cell.is_null());
        let is_under_null = cells.len() < table.rows.len();

        let tightens = new.is_required() && old.nullable;
        let expectation = if self.data_type.is_some() {
            let (allowed, certain) = cast_cells(cells, &old.ty, &new.ty)?;
            next.schema.iter().try_for_each(|field| field.ty.check())?;
            let mut expectation = rewriting(next);
            expectation.errors.extend(allowed);
            let is_indexed = table.indices_on(&self.path).count() > 0;
            let demand = |so_far: Expectation, error| so_far.must_refuse(true, error);
            (certain.into_iter().fold(expectation, demand))
                .may_refuse(owner.is_packed(), errors::CAST_PACKED)
                .must_refuse(tightens, errors::CAST_REQUIRED)
                .must_refuse(is_indexed, errors::CAST_INDEXED)
        } else {
            Expectation::becomes(next)
        };
        let is_in_list = !owner.lists.is_empty();
        let has_key = old.tree().iter().any(|field| field.is_marked(PRIMARY_KEY));
        let is_taken = new.name != old.name && locate(owner.fields, &new.name).is_ok();
        let may_store_null =
            tightens && table.earlier.is_some() && table.release.has_errors_of_15();
        Ok(expectation
            .may_refuse(tightens && is_under_null, errors::HOLDS_NULL)
            .may_refuse(may_store_null, errors::DELETED_NULL)
            .may_refuse(may_store_null, errors::OVERLAID_NULL)
            .may_refuse(tightens && is_in_list, errors::REQUIRED_IN_LIST)
            .must_refuse(tightens && holds_null, errors::HOLDS_NULL)
            .must_refuse(has_key && new.nullable, errors::NULLABLE_KEY)
            .must_refuse(is_reserved, errors::NAME_RESERVED)
            .must_refuse(is_taken, errors::NAME_TAKEN))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let verb = |nullable| if nullable { "DROP" } else { "SET" };
        let changes = [
            (self.rename.as_ref()).map(|name| format!(" RENAME TO {name}")),
            (self.data_type.as_ref()).map(|ty| format!(" TYPE {ty}")),
            (self.nullable).map(|nullable| format!(" {} NOT NULL", verb(nullable))),
        ];
        let changes = changes.iter().flatten().join(",");
        Ok(format!("ALTER COLUMN {}{changes}", self.path))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        let changes = [
            (Alteration::Renamed, self.rename.is_some()),
            (Alteration::Cast, self.data_type.is_some()),
            (Alteration::MadeNullable, self.nullable == Some(true)),
            (Alteration::MadeRequired, self.nullable == Some(false)),
        ];
        for (change, _) in changes.into_iter().filter(|(_, is_made)| *is_made) {
            facts.field(&self.path, change, table);
        }
        facts.note(Fact::SystemName, self.has_reserved_name());
        if let Some(ty) = &self.data_type {
            facts.imply(Fact::CastsTo(ty.class()), true);
            let owner = Owner::of(&table.schema, &self.path).ok();
            let old = owner.and_then(|owner| owner.find());
            let has_metadata = old.is_some_and(|(_, field)| !field.metadata.is_empty());
            facts.note(Fact::CastsWithMetadata, has_metadata);
            let is_date = |ty: &Type| *ty.plain() == Type::Date32;
            facts.note(Fact::CastsToDate32, ty.any(&is_date));
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

impl AlterColumn {
    /// What a field is called after the op.
    pub fn renamed(&self, name: &Name) -> Name {
        let Some(Name(new)) = self.rename.as_ref().filter(|_| name.is_within(&self.path)) else {
            return name.clone();
        };
        let parent = &self.path[..self.path.rfind('.').map_or(0, |dot| dot + 1)];
        Name(format!("{parent}{new}{}", &name[self.path.len()..]))
    }

    fn has_reserved_name(&self) -> bool {
        self.rename.as_ref().is_some_and(Name::is_system)
    }
}

/// A hole two times in five.
fn sometimes<T: Default>(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<T>> {
    Ok(u.ratio(2, 5)?.then(T::default))
}

/// Casts the cells. Returns the errors that are allowed, and those that some cell demands.
fn cast_cells(
    cells: Vec<&mut Value>,
    from: &Type,
    to: &Type,
) -> Result<(Vec<ExpectedError>, Vec<ExpectedError>), InvalidOp> {
    let is_promised = cast::is_promised(from, to)?;
    let (mut certain, mut entries) = (Vec::new(), BTreeSet::new());
    let keys = key_count(to);
    let (has_way_back, mut is_lossy) = (cast::is_promised(to, from).is_ok(), false);
    for cell in cells {
        match cast::value(cell, from, to) {
            Ok(value) => {
                let comes_back = || cast::value(&value, to, from).is_ok_and(|back| back == *cell);
                is_lossy |= has_way_back && !comes_back();
                *cell = value;
            }
            Err(CastError::Refused(error)) if certain.contains(&error) => {}
            Err(CastError::Refused(error)) => certain.push(error),
            Err(CastError::InvalidOp(invalid)) => return Err(invalid),
        }
        if keys.is_some() {
            gather_leaves(cell, &mut entries);
        }
    }
    // Arrow casts all that these store, and so also values that no row shows.
    let has_hidden = from.any(&|ty| matches!(ty.class(), Class::Dictionary | Class::FixedSizeList));
    let lacks_keys = keys.is_some_and(|keys| has_hidden || entries.len() as i128 > keys);
    let allowed = [
        (!is_promised).then_some(errors::CAST_TYPES),
        has_hidden.then(|| cast::overflow(to)),
        lacks_keys.then_some(errors::CAST_KEYS),
        (is_lossy || has_hidden).then_some(errors::CAST_LOSSY),
    ];
    Ok((allowed.into_iter().flatten().collect(), certain))
}

/// How many values the dictionary in the type can number, if it has one.
fn key_count(ty: &Type) -> Option<i128> {
    match ty {
        Type::Dictionary(keys, _) => Some(keys.range()?.end() + 1),
        _ => key_count(ty.item()?),
    }
}

fn gather_leaves(value: &Value, leaves: &mut BTreeSet<Value>) {
    match value {
        Value::Null => {}
        Value::List(items) => items.iter().for_each(|item| gather_leaves(item, leaves)),
        _ => leaves.extend([value.clone()]),
    }
}

impl Binder<'_> {
    fn new_name(&mut self, name: &Name, owner: &Owner<'_>) -> Name {
        match self.wants_bad_request() {
            true if !name.is_nested() && self.chance(0.2) => {
                one_of(self.rng, &Name::OF_SYSTEM).into()
            }
            true => one_of(self.rng, owner.fields).name,
            false => self.name_beside(owner.fields),
        }
    }

    /// Boundary values overflow most narrower types, so a type that overflows is drawn once more.
    fn cast_of(&mut self, table: &Table, name: &Name, field: &Field) -> Type {
        let first = self.relative(&field.ty);
        let fits = (table.cells(name)).all(|cell| cast::value(cell, &field.ty, &first).is_ok());
        if fits {
            first
        } else {
            self.relative(&field.ty)
        }
    }

    /// A type of the same family.
    fn relative(&mut self, ty: &Type) -> Type {
        use Type::*;
        if let Some(item) = ty.item() {
            let other = self.chance(0.6).then(|| self.flat_relative(item));
            let item = Box::new(other.unwrap_or_else(|| item.clone()));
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
        if matches!(values.class(), Class::Integer | Class::String) && self.chance(0.25) {
            let keys = one_of(self.rng, &[Int8, UInt16, Int32]);
            return Dictionary(keys.into(), values.into());
        }
        values
    }

    fn flat_relative(&mut self, ty: &Type) -> Type {
        use Type::*;
        let unit = one_of(self.rng, &Unit::iter().collect::<Vec<_>>());
        let family = match (ty, ty.class()) {
            (_, Class::Integer) if self.wants_bad_request() => vec![Utf8],
            (_, Class::Integer) => vec![Int8, Int16, Int32, Int64, Int64, UInt8, UInt32, UInt64],
            (_, Class::Float) => vec![Float16, Float32, Float64],
            (_, Class::Decimal) => {
                let narrow = [(5, 1), (20, 4), (38, 0), (38, 10)].map(|(p, s)| Decimal128(p, s));
                [&narrow[..], &[Decimal256(50, 4)]].concat()
            }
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
