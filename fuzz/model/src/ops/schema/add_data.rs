// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that adds a column whose values the case gives.

use super::{AddColumn, adding, read_size, rewriting};
use crate::ops::prelude::*;
use crate::ops::write::{admit_rows, check_lookup_key, is_lookup_key};

/// The most rows in a lookup.
const MOST_KEYS: usize = 24;

/// Adds a column whose values come from a UDF, a stream or a join.
///
/// They are looked up in `rows`, or are NULL, so the order in which Lance keeps rows has no effect.
#[options]
pub struct AddData {
    /// A column, or a field of a column that is a struct.
    #[field(required)]
    pub name: Name,
    #[field(required, hole)]
    #[serde(rename = "type")]
    pub ty: Type,
    #[field(on, draw = unless_one_in(4))]
    pub nullable: bool,
    /// How Lance is given the new values.
    #[field(required, hole)]
    pub from: Source,
    /// The column by which each row's value is looked up.
    #[field(required)]
    pub on: Name,
    /// Each has a value of `on`, then the new value.
    #[field(required, hole)]
    pub rows: Vec<Row>,
    /// The rows that Lance reads at a time. A join has no such option.
    #[field(draw = read_size)]
    pub batch_size: Option<u32>,
    /// The rows in each batch of the stream, or of the join's right side.
    #[field(draw = small_size)]
    pub source_batch_size: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    #[default]
    Udf,
    Stream,
    /// A stream that lacks the first row's value.
    ShortStream,
    /// A stream that ends with a value too many.
    LongStream,
    Join,
}

impl Operation for AddData {
    const PROPERTIES: Properties = Properties::write(3, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        let Some(key) = binder.column(&table.schema, is_lookup_key) else {
            return AddColumn::default().bind(binder);
        };
        self.from = match binder.wants_bad_request() {
            true => one_of(binder.rng, &[Source::ShortStream, Source::LongStream]),
            false => one_of(binder.rng, &[Source::Udf, Source::Stream, Source::Join]),
        };
        let wants_field = self.from != Source::Join && binder.chance(0.6);
        let nested = wants_field.then(|| binder.new_field(|name| name.parts().count() == 2));
        self.name = nested.flatten().unwrap_or_else(|| binder.new_column());
        self.ty = binder.draw_type();
        self.batch_size = self.batch_size.filter(|_| self.from != Source::Join);
        self.source_batch_size = self.source_batch_size.filter(|_| self.from != Source::Udf);

        // The key's values, or most of them, and one that it may lack.
        let mut keys = binder.shuffled_keys(&key);
        keys.truncate(MOST_KEYS);
        let wants_all = !self.nullable || binder.chance(0.5);
        keys.retain(|_| wants_all || binder.chance(0.7));
        let other = binder.literal(&key);
        keys.extend((!keys.contains(&other)).then_some(other));
        let is_complete = table.cells(&key.name).all(|cell| keys.contains(cell));
        self.nullable |= !is_complete || self.name.is_nested() || self.ty == Type::Null;
        let field = self.column("");
        let row = |key| vec![key, binder.cell(&field)];
        self.rows = keys.into_iter().map(row).collect();
        self.on = key.name;
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let owner = Owner::of(&table.schema, &self.name)?;
        check_sizes(&[self.source_batch_size])?;
        let is_miscounted = matches!(self.from, Source::ShortStream | Source::LongStream);
        ensure!(
            !self.name.is_nested() || (self.name.parts().count() == 2 && self.from != Source::Join),
            "a stream or a UDF fills a column or a field of one, and a join only a column"
        );
        let lacks_row = is_miscounted && table.rows.is_empty();
        ensure!(!lacks_row, "a stream of the wrong length needs a row");
        let (lookup, (key, _)) = (self.values(table)?, locate(&table.schema, &self.on)?);
        let (name, field) = (&self.name, self.column(&owner.leaf));
        let value = |row: &Row| {
            let key = &row[key];
            let value = lookup.get(key).cloned().unwrap_or_default();
            // Arrow lets no batch contradict its schema.
            let fits = self.nullable || !value.is_null();
            ensure!(
                fits,
                "the lookup has no value of the required {name} for {key}"
            );
            Ok(value)
        };
        // The source is built even for a name that Lance must refuse.
        table.rows.iter().try_for_each(|row| value(row).map(drop))?;
        Ok(adding(table, &owner, field, value, rewriting)?
            .may_refuse(self.batch_size == Some(0), errors::EMPTY_READ_BATCH)
            .must_refuse(is_miscounted, errors::STREAM_LENGTH))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let Self { name, ty, on, .. } = self;
        let column = format!("ADD COLUMN {name} {ty} FROM {:?}", self.from);
        Ok(format!("{column}, looked up by {on}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.field(&self.name, Alteration::Filled, table);
        facts.on(&self.on, [Fact::LookedUp]);
        facts.note(Fact::SeveralBatches, self.batch_size.is_some());
        facts.note(Fact::SeveralSourceBatches, self.source_batch_size.is_some());
        // A UDF is the simplest source.
        facts.imply(Fact::FromUdf, self.from == Source::Udf);
        facts.note(Fact::FromJoin, self.from == Source::Join);
        let is_miscounted = matches!(self.from, Source::ShortStream | Source::LongStream);
        let is_stream = is_miscounted || self.from == Source::Stream;
        facts.note(Fact::FromStream, is_stream);
        facts.note(Fact::MiscountedStream, is_miscounted);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let nulls = AddColumn::nulls(&self.name, &self.ty);
        [vec![nulls.into()], vary!(self, from = [Source::Udf])].concat()
    }
}

impl AddData {
    fn column(&self, name: &str) -> Field {
        let mut field = Field::new(name, self.ty.clone());
        field.nullable = self.nullable;
        field
    }

    /// The columns of `rows`.
    pub fn lookup(&self, schema: &[Field]) -> Result<[Field; 2], InvalidOp> {
        let (_, key) = locate(schema, &self.on)?;
        let value = self.column(&Owner::of(schema, &self.name)?.leaf);
        Ok([Field::new(&self.on, key.ty.clone()), value])
    }

    /// The column that a stream or a UDF gives. A struct in it is NULL where the table's is.
    pub fn declared(&self, schema: &[Field]) -> Result<Field, InvalidOp> {
        let [_, value] = self.lookup(schema)?;
        Ok(Owner::of(schema, &self.name)?.around(value))
    }

    /// The columns that a UDF reads.
    pub fn inputs(&self) -> Vec<Name> {
        let parent = self.name.is_nested().then(|| self.name.root());
        [self.on.clone()].into_iter().chain(parent).collect()
    }

    /// The new values by their keys. Lance does not say how a join treats a NULL or repeated key.
    fn values(&self, table: &Table) -> Result<BTreeMap<Value, Value>, InvalidOp> {
        let fields = self.lookup(&table.schema)?;
        check_fields(&fields)?;
        check_lookup_key(&fields[0])?;
        let rows = admit_rows(&fields, &self.rows)?;
        let values: BTreeMap<_, _> = rows.into_iter().flatten().tuples().collect();
        let are_distinct = values.len() == self.rows.len() && !values.contains_key(&Value::Null);
        let is_sound = are_distinct && !values.is_empty();
        ensure!(is_sound, "a lookup has keys, all distinct and not NULL");
        let fits = self.nullable || !values.values().any(Value::is_null);
        ensure!(fits, "the required {} has a NULL in its lookup", self.name);
        Ok(values)
    }
}
