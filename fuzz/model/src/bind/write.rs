// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the ops that change rows.

use rand::Rng as _;
use rand::seq::SliceRandom;

use super::Binder;
use super::bulk::scaled;
use crate::expect::rows_of;
use crate::op::Op;
use crate::op::data::Bulk;
use crate::op::write::{Append, BySource, Condition, Delete, Fill, Matched, MergeInsert, Update};
use crate::predicate::Predicate;
use crate::table::{locate, pick};
use crate::types::{Class, Field, Name, check_fields};
use crate::value::{Row, Value};

impl Binder<'_> {
    pub(super) fn fill(&mut self, mut op: Fill) -> Fill {
        if check_fields(&op.schema).is_err() {
            let table = self.table();
            op.schema = match table.exists() && self.chance(0.5) {
                true => table.schema.clone(),
                false => self.draw_schema(),
            };
            op.rows = vec![Row::new(); self.row_count()];
            op.meta = self.notes();
            op.files.external = self.external(&op.schema);
        }
        let is_new = op.rows.iter().all(Row::is_empty);
        self.repair_rows(&op.schema, &mut op.rows);
        let sizes = [&mut op.batch_rows, &mut op.file_rows];
        self.multiply(is_new, &op.schema, &op.rows, &mut op.bulk, sizes);
        op
    }

    pub(super) fn append(&mut self, mut op: Append) -> Append {
        let fields = self.source(&mut op.columns, &mut op.rows, &[], 0.15);
        let is_new = op.rows.iter().all(Row::is_empty);
        self.repair_rows(&fields, &mut op.rows);
        op.files.external = self.external(&fields);
        let sizes = [&mut op.batch_rows, &mut op.file_rows];
        self.multiply(is_new, &fields, &op.rows, &mut op.bulk, sizes);
        op
    }

    /// Makes some new writes bulk ones, and keeps an old one's patterns to the columns that it has.
    fn multiply(
        &mut self,
        is_new: bool,
        fields: &[Field],
        rows: &[Row],
        bulk: &mut Option<Bulk>,
        sizes: [&mut Option<u32>; 2],
    ) {
        if let Some(old) = bulk {
            old.patterns.retain(|name, _| locate(fields, name).is_ok());
            bulk.take_if(|it| rows_of(fields, rows, Some(it)).is_err());
        } else if is_new && let Some(new) = self.bulk(fields, rows.len()) {
            sizes
                .into_iter()
                .for_each(|size| *size = scaled(*size, new.rows));
            *bulk = Some(new);
        }
    }

    /// The columns of an op's rows: those of its own that still exist, or else a new choice that
    /// has the `needed` ones. Rows are cut to match, and are left for the caller to fill.
    fn source(
        &mut self,
        columns: &mut Vec<Name>,
        rows: &mut Vec<Row>,
        needed: &[Name],
        partial_rate: f64,
    ) -> Vec<Field> {
        let table = self.table();
        let live: Vec<_> = (0..columns.len())
            .filter(|at| table.field(&columns[*at]).is_ok())
            .collect();
        *columns = pick(columns, &live);
        for row in rows.iter_mut() {
            *row = live.iter().map_while(|at| row.get(*at).cloned()).collect();
        }
        if columns.is_empty() || needed.iter().any(|name| !columns.contains(name)) {
            let (is_partial, is_bad) = (self.chance(partial_rate), self.wants_bad_request());
            let mut fields = table.schema.clone();
            fields.retain(|it| {
                !is_partial
                    || needed.contains(&it.name)
                    || (it.required && !is_bad)
                    || self.chance(0.5)
            });
            if fields.is_empty() {
                fields.clone_from(&table.schema);
            }
            if self.chance(0.4) {
                fields.shuffle(self.rng);
            }
            *columns = fields.into_iter().map(|it| it.name).collect();
            *rows = vec![Row::new(); self.row_count()];
        }
        columns
            .iter()
            .filter_map(|name| table.field(name).ok().cloned())
            .collect()
    }

    /// Most deletes are narrowed to a few rows, or tables would seldom grow.
    pub(super) fn delete(&mut self, mut op: Delete) -> Delete {
        let table = self.table();
        self.predicate(&mut op.filter, &table.schema);
        let deleted = table
            .rows
            .iter()
            .filter(|row| op.filter.keeps(&table.schema, row));
        if deleted.count() * 2 > table.rows.len() && self.chance(0.7) {
            op.filter = Predicate::In(Name::default(), vec![Value::Null; 2]);
            self.predicate(&mut op.filter, &table.schema);
        }
        op
    }

    pub(super) fn update(&mut self, mut op: Update) -> Update {
        let table = self.table();
        let mut free = table.schema.clone();
        op.set.retain_mut(|(name, value)| {
            let own = locate(&free, name)
                .ok()
                .map(|(_, field)| field.clone())
                .filter(|it| it.ty.class() != Class::Blob);
            let Some(field) = own.or_else(|| self.column(&free, |it| it.ty.class() != Class::Blob))
            else {
                return false;
            };
            free.retain(|it| *it != field);
            self.expr(value, &field);
            *name = field.name;
            true
        });
        self.optional_filter(&mut op.filter);
        op
    }

    pub(super) fn merge_insert(&mut self, mut op: MergeInsert) -> Op {
        let table = self.table();
        op.on
            .retain(|name| locate(&table.schema, name).is_ok_and(|it| it.1.ty.can_be_key()));
        if op.on.is_empty() {
            op.on = self.key();
            op.columns.clear();
        }
        if op.on.is_empty() {
            return Op::Append(self.append(Append::default()));
        }
        op.by_primary_key = op.on == table.primary_key() && self.chance(0.7);
        let fields = self.source(&mut op.columns, &mut op.rows, &op.on, 0.4);
        let is_new = op.rows.iter().all(Row::is_empty);
        self.repair_rows(&fields, &mut op.rows);
        if is_new {
            self.make_keys_match(&mut op);
        }
        let is_idle = op.matched == Matched::Keep && op.by_source == BySource::Keep;
        op.insert |= is_idle && !self.wants_bad_request();
        match &mut op.matched {
            Matched::UpdateIf(Condition::Source(test)) => self.predicate(test, &fields),
            Matched::UpdateIf(Condition::Target(test)) => self.predicate(test, &table.schema),
            Matched::UpdateIf(Condition::Greater(name) | Condition::Differs(name)) => {
                let other = self.column(&fields, |it| {
                    it.ty.is_comparable() && !op.on.contains(&it.name)
                });
                *name = other.map_or_else(|| op.on[0].clone(), |field| field.name);
            }
            _ => {}
        }
        if let BySource::DeleteIf(test) = &mut op.by_source {
            self.predicate(test, &table.schema);
        }
        Op::MergeInsert(op)
    }

    fn key(&mut self) -> Vec<Name> {
        let table = self.table();
        let mut key = Vec::new();
        for _ in 0..=usize::from(self.chance(0.2)) {
            let field = self.column(&table.schema, |it| {
                it.ty.can_be_key() && !key.contains(&it.name)
            });
            key.extend(field.map(|it| it.name));
        }
        key
    }

    /// Gives about half of the source's rows the key of a table row, and makes repeats rare.
    fn make_keys_match(&mut self, op: &mut MergeInsert) {
        let table = self.table();
        let in_source = |name| op.columns.iter().position(|it| it == name);
        let own: Vec<_> = op.on.iter().filter_map(in_source).collect();
        let theirs = table.positions(&op.on).unwrap_or_default();
        let match_rate = if op.matched == Matched::Fail {
            0.05
        } else {
            0.55
        };
        for row in &mut op.rows {
            if !table.rows.is_empty() && self.chance(match_rate) {
                let target = &table.rows[self.rng.random_range(0..table.rows.len())];
                own.iter()
                    .zip(&theirs)
                    .for_each(|(to, from)| row[*to] = target[*from].clone());
            }
        }
        if !self.chance(if op.first_seen { 0.7 } else { 0.15 }) {
            let mut keys = std::collections::BTreeSet::new();
            op.rows.retain(|row| keys.insert(pick(row, &own)));
        }
    }
}
