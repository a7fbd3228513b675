// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the ops that add and drop columns and nested fields.

mod alter;

use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};

use super::{Binder, unused_name};
use crate::case::FileVersion;
use crate::expr::Expr;
use crate::op::Op;
use crate::op::schema::{AddColumn, AddData, DropColumn, Owner, Source, field_names};
use crate::sql;
use crate::swarm::one_of;
use crate::types::{Class, Field, Name, Type};
use crate::value::Value;

/// The most rows in a lookup.
const MOST_KEYS: usize = 24;

impl Binder<'_> {
    pub(super) fn add_column(&mut self, mut op: AddColumn) -> AddColumn {
        let table = self.table();
        op.name = match self.chance(0.5).then(|| self.new_field(|_| true)).flatten() {
            Some(nested) => nested,
            None => self.new_column(),
        };
        op.sql = op.sql.filter(|_| !op.name.is_nested());
        let source = match &op.sql {
            None | Some(Expr::Literal(_)) => None,
            Some(Expr::Test(_)) => Some(Field::new("", Type::Boolean)),
            Some(form) => self.column(&table.schema, |it| form.suits(&it.ty)),
        };
        op.ty = source.map_or_else(|| self.draw_type(), |field| field.ty);
        if let Some(definition) = &mut op.sql {
            self.expr(definition, &Field::new(&op.name, op.ty.clone()));
        }
        op.sql = op
            .sql
            .filter(|it| sql::typed_expr(it, &op.ty, &table.schema).is_ok());
        op.batch_rows = op.batch_rows.filter(|_| op.sql.is_some());
        op
    }

    /// The name of a dropped field comes back, as it does for users.
    fn name_beside(&mut self, fields: &[Field]) -> Name {
        let plain = unused_name("c", |name| fields.iter().any(|it| it.name == *name));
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
        let parent = Name::from(sibling.rsplit_once('.')?.0);
        (is_bad || !is_refused).then(|| parent.child(&self.name_beside(owner.fields)))
    }

    /// Any column or field that suits, with nested and indexed ones the likelier.
    fn any_field(&mut self, suits: impl Fn(&Name, &Owner<'_>, &Field) -> bool) -> Option<Name> {
        let table = self.table();
        let mut urn = Vec::new();
        for name in field_names(&table.schema) {
            let owner = Owner::of(&table.schema, &name).ok()?;
            let is_indexed = table.indices.iter().any(|it| it.column.is_within(&name));
            let weight = 1 + usize::from(name.is_nested()) + usize::from(is_indexed);
            if suits(&name, &owner, owner.find()?.1) {
                urn.extend(vec![name; weight]);
            }
        }
        urn.choose(self.rng).cloned()
    }

    pub(super) fn drop_column(&mut self) -> Op {
        let (table, is_bad) = (self.table(), self.wants_bad_request());
        let name = match is_bad && table.schema.len() > 1 {
            true => Some(self.name_beside(&table.schema)),
            false => self.any_field(|_, owner, _| {
                let is_last = table.schema.len() == 1 && owner.fields.len() == 1;
                owner.can_drop(&table) && (is_bad || !is_last)
            }),
        };
        match name {
            Some(name) => Op::DropColumn(DropColumn { name }),
            None => Op::AddColumn(self.add_column(AddColumn::default())),
        }
    }

    pub(super) fn add_data(&mut self, mut op: AddData) -> Op {
        let table = self.table();
        let is_key = |it: &Field| it.ty.can_be_key() && it.ty.class() != Class::Dictionary;
        let Some(key) = self.column(&table.schema, is_key) else {
            return Op::AddColumn(self.add_column(AddColumn::default()));
        };
        op.from = match self.wants_bad_request() {
            true => one_of(self.rng, &[Source::ShortStream, Source::LongStream]),
            false => one_of(self.rng, &[Source::Udf, Source::Stream, Source::Join]),
        };
        let wants_field = op.from != Source::Join && self.chance(0.6);
        let nested = wants_field.then(|| self.new_field(|name| name.parts().count() == 2));
        op.name = nested.flatten().unwrap_or_else(|| self.new_column());
        op.ty = self.draw_type();
        op.batch_rows = op.batch_rows.filter(|_| op.from != Source::Join);
        op.source_rows = op.source_rows.filter(|_| op.from != Source::Udf);

        let keys = self.lookup_keys(&key, op.required);
        let is_complete = table.cells(&key.name).all(|cell| keys.contains(cell));
        op.required &= is_complete && !op.name.is_nested() && op.ty != Type::Null;
        let field = Field {
            required: op.required,
            ..Field::new("", op.ty.clone())
        };
        op.rows = keys
            .into_iter()
            .map(|it| vec![it, self.cell(&field)])
            .collect();
        op.on = key.name;
        Op::AddData(op)
    }

    /// The column's values, or most of them, and one that it may lack.
    fn lookup_keys(&mut self, key: &Field, wants_all: bool) -> Vec<Value> {
        let table = self.table();
        let held = table.cells(&key.name).filter(|cell| !cell.is_null());
        let mut keys = held.sorted().dedup().collect_vec();
        keys.shuffle(self.rng);
        keys.truncate(MOST_KEYS);
        let wants_all = wants_all || self.chance(0.5);
        keys.retain(|_| wants_all || self.chance(0.7));
        let other = self.literal(key);
        let other = (!keys.contains(&&other)).then_some(&other);
        keys.into_iter().chain(other).cloned().collect()
    }
}
