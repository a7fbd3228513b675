// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the reads.

use itertools::Itertools;
use rand::seq::SliceRandom;

use super::Binder;
use crate::op::Op;
use crate::op::read::{Aggregate, Count, Paging, Partition, Scan, Sql, Take, Term};
use crate::predicate::{Predicate, type_after};
use crate::table::paths;
use crate::types::{Class, Field, Name, Type};

/// Of a partition's leaves, the share that call functions which the model does not evaluate.
const OPAQUE_RATE: f64 = 0.75;

impl Binder<'_> {
    /// Keeps the names if they are all among the places, and else draws as many others.
    pub(super) fn projection(&mut self, columns: &mut Vec<Name>, places: &[Field]) {
        let mut names = places.iter().map(|it| it.name.clone()).collect_vec();
        if !columns.iter().all(|it| names.contains(it)) {
            names.shuffle(self.rng);
            names.truncate(columns.len());
            *columns = names;
        }
    }

    /// The columns and nested fields that every API returns as they were written.
    fn plain_places(&self) -> Vec<Field> {
        let mut places = paths(&self.model.table.schema);
        places.retain(|it| it.ty.class() != Class::Blob);
        places
    }

    pub(super) fn scan(&mut self, mut op: Scan) -> Scan {
        self.projection(&mut op.columns, &paths(&self.model.table.schema));
        op.tuning = op.tuning.affordable(self.model.table.rows.len());
        self.optional_filter(&mut op.filter);
        op
    }

    /// What a query becomes when the table has nothing for it to search.
    pub(super) fn plain_scan(&mut self, filter: Option<Predicate>) -> Scan {
        let hole = || Predicate::Eq(Name::default(), crate::value::Value::Null);
        self.scan(Scan {
            filter: Some(filter.unwrap_or_else(hole)),
            ..Scan::default()
        })
    }

    pub(super) fn count(&mut self, mut op: Count) -> Count {
        self.optional_filter(&mut op.filter);
        op
    }

    pub(super) fn take(&mut self, mut op: Take) -> Take {
        let table = self.table();
        if op.columns.is_empty() && table.has_blobs() {
            op.columns = vec![Name::default(); 3];
        }
        self.projection(&mut op.columns, &self.plain_places());
        let all = op.columns.clone();
        (op.columns).retain(|name| !all.iter().any(|it| it != name && it.is_within(name)));
        op.fragment = op.fragment.filter(|_| !table.rows.is_empty());
        op
    }

    pub(super) fn sql(&mut self, mut op: Sql) -> Op {
        let is_grouped = !op.aggregates.is_empty();
        let mut places = self.plain_places();
        let is_bare = is_grouped && op.scanner;
        places.retain(|it| !is_bare || !it.name.is_nested());
        // Nearly every aggregate of a name with capitals meets a known bug.
        if is_bare && self.chance(0.9) {
            places.retain(|it| it.name.0 == it.name.to_lowercase());
        }
        if is_grouped {
            (op.order, op.limit, op.offset) = (Vec::new(), None, None);
        } else if op.select.is_empty() && self.table().has_blobs() {
            op.select = vec![Term::default(); 2];
        }
        let is_key = |ty: &Type| !is_grouped || ty.can_be_key();
        (op.select).retain_mut(|term| self.term(term, &places, is_bare, &is_key));
        if is_grouped {
            op.select = op
                .select
                .into_iter()
                .unique_by(|it| it.column.0.clone())
                .collect();
        }
        for aggregate in &mut op.aggregates {
            let shape = aggregate.clone();
            let suits = |ty: &Type| shape.of_type(ty).is_some();
            if (aggregate.term_mut()).is_some_and(|it| !self.term(it, &places, is_bare, &suits)) {
                *aggregate = Aggregate::Rows;
            }
        }
        let input = |it: &Aggregate| (it.name(), it.term().map(|it| it.column.0.clone()));
        op.aggregates = op.aggregates.into_iter().unique_by(input).collect();
        self.sort_keys(&mut op, places);
        op.tuning = op.tuning.affordable(self.model.table.rows.len());
        if !op.scanner {
            op.tuning = op.tuning.for_statement();
        }
        self.optional_filter(&mut op.filter);
        Op::Sql(op)
    }

    fn sort_keys(&mut self, op: &mut Sql, mut places: Vec<Field>) {
        places.retain(|it| it.ty.is_comparable());
        op.order.retain_mut(|key| {
            let own = places.iter().find(|it| it.name == key.column).cloned();
            let found = own.or_else(|| self.column(&places, |_| true));
            places.retain(|it| Some(it) != found.as_ref());
            found.map(|it| key.column = it.name).is_some()
        });
        // The scanner meets a known bug wherever it sorts by what it does not return.
        if op.scanner && !op.select.is_empty() && self.chance(0.85) {
            let keys = op.order.iter().map(|it| Term::of(it.column.clone()));
            let missing = keys.filter(|it| !op.select.contains(it)).collect_vec();
            op.select.extend(missing);
        }
    }

    /// Makes the term one whose type suits. Returns whether there is any.
    fn term(
        &mut self,
        term: &mut Term,
        places: &[Field],
        is_bare: bool,
        suits: &dyn Fn(&Type) -> bool,
    ) -> bool {
        if term
            .result(&self.model.table.schema)
            .is_ok_and(|it| suits(&it))
        {
            return true;
        }
        if !is_bare
            && self.chance(0.4)
            && let Some(field) = self.column(places, |_| true)
        {
            let calls = match field.ty == Type::Json && self.chance(0.7) {
                true => self.json_calls(),
                false => self.calls(&field),
            };
            if type_after(&field.ty, &calls).is_ok_and(|it| suits(&it)) {
                *term = Term {
                    column: field.name,
                    calls,
                };
                return true;
            }
        }
        let found = self.column(places, |it| suits(&it.ty));
        found.map(|it| *term = Term::of(it.name)).is_some()
    }

    pub(super) fn partition(&mut self, mut op: Partition) -> Op {
        if let Some(filter) = &mut op.filter {
            self.opaque_predicate(filter, &self.table().schema, OPAQUE_RATE);
        }
        Op::Partition(op)
    }

    pub(super) fn paging(&mut self, mut op: Paging) -> Op {
        self.optional_filter(&mut op.filter);
        Op::Paging(op)
    }
}
