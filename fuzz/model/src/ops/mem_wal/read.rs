// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Scans and lookups through the MemWAL.

use crate::ops::prelude::*;
use crate::ops::read::query;
use crate::state::wal::key_of;

/// Scans the base table under the MemWAL's writes.
#[options]
pub struct WalScan {
    /// The columns to return, besides those of the key. Nested fields come back in their structs.
    #[field(operand, draw = projection)]
    pub columns: Vec<Name>,
    #[field(operand, draw = predicate::usual_tree)]
    pub filter: Option<Predicate>,
    #[field(draw = rare_size)]
    pub limit: Option<u32>,
    #[field(draw = rare_size)]
    pub offset: Option<u32>,
    /// Memtables answer the filter from their indices.
    pub memtable_filter_indexes: bool,
}

impl Operation for WalScan {
    const PROPERTIES: Properties = Properties::query(0, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.over_view(|binder| binder.view_scan(self))
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        check_readable(model)?;
        let table = &*model.table;
        let expectation = query(table, &self.columns, self.filter.as_ref())?;
        check_projection(&self.columns)?;
        // `LsmScanner` makes lookups of these.
        if let Some(Predicate::Eq(column, _) | Predicate::In(column, _)) = &self.filter
            && table.primary_key() == std::slice::from_ref(column)
        {
            check_one_each(table, passing(&model.wal.view(table), self.filter.as_ref()))?;
        }
        Ok(expectation)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let filter = where_clause(&self.filter, table)?;
        let columns = select_list(&self.columns);
        Ok(format!("with the MemWAL, SELECT {columns}{filter}"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Limit, self.limit.is_some());
        facts.note(Fact::Offset, self.offset.is_some());
        facts.note(Fact::MemtableIndices, self.memtable_filter_indexes);
        facts.projection(&self.columns);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let fewer = vary!(self, columns = thinned(&self.columns));
        [vec![wal_scan_of(&self.filter)], fewer].concat()
    }
}

/// Looks rows up by their primary keys, through the MemWAL.
#[options]
pub struct WalLookup {
    /// The columns of the primary key.
    #[field(operand, hole)]
    pub on: Vec<Name>,
    /// The keys, which are distinct.
    #[field(operand, hole)]
    pub rows: Vec<Row>,
    /// The columns to return, besides those of the key.
    #[field(operand, draw = projection)]
    pub columns: Vec<Name>,
    /// All keys are looked up in one call. The key must be one column.
    pub batched: bool,
    /// The keys are given as `Int64`, `LargeUtf8` or `LargeBinary`, which Lance must coerce.
    #[field(draw = seldom)]
    pub wide_keys: bool,
}

impl Operation for WalLookup {
    const PROPERTIES: Properties = Properties::query(0, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.over_view(|binder| {
            self.on = binder.table().primary_key();
            if self.on.is_empty() {
                return binder.scan_instead(None);
            }
            self.rows = binder.some_keys();
            self.batched &= self.on.len() == 1;
            binder.wal_projection(&mut self.columns);
            self.into()
        })
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        check_readable(model)?;
        let table = &*model.table;
        let is_key = self.on == table.primary_key();
        ensure!(is_key, "`on` is not the primary key");
        check_one_each(table, model.wal.keyed(table, self)?.iter())?;
        let has_null = self.rows.iter().flatten().any(Value::is_null);
        let are_distinct = self.rows.iter().tuple_combinations().all(|(a, b)| a != b);
        ensure!(
            !self.rows.is_empty() && are_distinct && !has_null,
            "a lookup has keys, which are distinct and not NULL"
        );
        let may_batch = !self.batched || self.on.len() == 1;
        ensure!(may_batch, "only keys of one column can be batched");
        check_projection(&self.columns)?;
        query(table, &self.columns, None)
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (columns, on) = (select_list(&self.columns), select_list(&self.on));
        Ok(format!("with the MemWAL, LOOK UP {columns} by ({on})"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::BatchedLookup, self.batched);
        facts.note(Fact::Sets("wide_keys".to_owned()), self.wide_keys);
        facts.projection(&self.columns);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![wal_scan_of(&None)]
    }
}

impl WalLookup {
    /// The key's columns, as Lance is given them.
    pub fn key_fields(&self, table: &Table) -> Result<Vec<Field>, InvalidOp> {
        let mut fields = pick(&table.schema, &table.positions(&self.on)?);
        for field in fields.iter_mut().filter(|_| self.wide_keys) {
            field.ty = match &field.ty {
                Type::Utf8 => Type::LargeUtf8,
                Type::Binary => Type::LargeBinary,
                ty if ty.class() == Class::Integer && *ty != Type::UInt64 => Type::Int64,
                ty => ty.clone(),
            };
        }
        Ok(fields)
    }
}

pub(super) fn wal_scan_of(filter: &Option<Predicate>) -> Op {
    let (filter, default) = (filter.clone(), WalScan::default());
    WalScan { filter, ..default }.into()
}

pub(super) fn check_readable(model: &Model) -> Result<(), InvalidOp> {
    let is_open = !model.wal.shards.is_empty();
    ensure!(is_open, "no shard of a MemWAL has been opened");
    let stranded = |shard| InvalidOp(format!("shard {shard} needs a writer to replay it"));
    model.wal.stranded().map(stranded).map_or(Ok(()), Err)
}

fn check_projection(columns: &[Name]) -> Result<(), InvalidOp> {
    let mut pairs = columns.iter().tuple_combinations();
    ensure!(
        !pairs.any(|(a, b)| a.is_within(b) || b.is_within(a)),
        "a field is read by itself or as part of its struct"
    );
    Ok(())
}

/// The key is not enforced on the base table, and a lookup returns one row (`plan_lookup`).
pub(super) fn check_one_each<'a>(
    table: &Table,
    rows: impl Iterator<Item = &'a Row>,
) -> Result<(), InvalidOp> {
    let keys = rows.map(key_of(table)).sorted();
    ensure!(
        keys.tuple_windows().all(|(a, b)| a != b),
        "the base table has several rows with a key that is looked up"
    );
    Ok(())
}

impl Binder<'_> {
    /// Calls `make` while the table is what a read through the MemWAL sees. If that cannot be read
    /// yet, the result opens a writer.
    pub(super) fn over_view(&mut self, make: impl FnOnce(&mut Self) -> Op) -> Op {
        let (table, wal) = (self.table(), self.model.wal.clone());
        if let Some(shard) = wal.stranded().or(wal.shards.is_empty().then_some(0)) {
            return self.open_writer(shard);
        }
        self.model.table = Arc::new(wal.view(&table));
        self.remember_values();
        let op = make(self);
        self.model.table = table;
        op
    }

    fn wal_projection(&mut self, columns: &mut Vec<Name>) {
        self.projection(columns, &paths(&self.model.table.schema));
        let all = columns.clone();
        columns.retain(|name| !(all.iter()).any(|inner| inner != name && inner.is_within(name)));
    }

    fn view_scan(&mut self, mut op: WalScan) -> Op {
        self.wal_projection(&mut op.columns);
        self.optional_filter(&mut op.filter);
        // This filter has a plan of its own.
        if let [key] = &self.table().primary_key()[..]
            && self.chance(0.15)
        {
            op.filter = Some(Predicate::In(key.clone(), self.some_keys().concat()));
        }
        Op::WalScan(op)
    }

    pub(super) fn scan_instead(&mut self, filter: Option<Predicate>) -> Op {
        let default = WalScan::default();
        self.view_scan(WalScan { filter, ..default })
    }

    /// A few keys: live, deleted and unknown ones.
    fn some_keys(&mut self) -> Vec<Row> {
        let table = self.table();
        let positions = table.positions(&table.primary_key()).unwrap_or_default();
        let fields = pick(&table.schema, &positions);
        let count = self.rng.random_range(1..=4);
        let key = |_| fields.iter().map(|field| self.literal(field)).collect();
        let mut keys = (0..count).map(key).collect_vec();
        self.reuse_keys(&mut keys, &(0..fields.len()).collect_vec(), 0.7);
        keys.into_iter().sorted().dedup().collect()
    }
}
