// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds reads of the MemWAL as those of a table that has its rows.

use std::sync::Arc;

use itertools::Itertools;
use rand::Rng as _;

use crate::bind::Binder;
use crate::expect::mem_wal::is_searchable;
use crate::op::Op;
use crate::op::mem_wal::{WalLookup, WalNearest, WalOpen, WalScan};
use crate::op::text::{Match, Search};
use crate::op::vector::Shape;
use crate::predicate::Predicate;
use crate::table::{paths, pick};
use crate::types::Name;
use crate::value::Row;

impl Binder<'_> {
    /// The op that `make` gives while the table is the view, once that can be read.
    fn over_view(&mut self, make: impl FnOnce(&mut Self) -> Op) -> Op {
        let (table, wal) = (self.table(), self.model.wal.clone());
        if let Some(shard) = wal.stranded().or(wal.shards.is_empty().then_some(0)) {
            return self.wal_open(WalOpen {
                shard,
                ..WalOpen::default()
            });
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
        columns.retain(|name| !all.iter().any(|it| it != name && it.is_within(name)));
    }

    pub(in crate::bind) fn wal_scan(&mut self, op: WalScan) -> Op {
        self.over_view(|binder| binder.view_scan(op))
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

    fn scan_instead(&mut self, filter: Option<Predicate>) -> Op {
        self.view_scan(WalScan {
            filter,
            ..WalScan::default()
        })
    }

    /// Live, deleted and unknown ones.
    fn some_keys(&mut self) -> Vec<Row> {
        let table = self.table();
        let positions = table.positions(&table.primary_key()).unwrap_or_default();
        let fields = pick(&table.schema, &positions);
        let count = self.rng.random_range(1..=4);
        let key = |_| fields.iter().map(|it| self.literal(it)).collect();
        let mut keys = (0..count).map(key).collect_vec();
        self.reuse_keys(&mut keys, &(0..fields.len()).collect_vec(), 0.7);
        keys.into_iter().sorted().dedup().collect()
    }

    pub(in crate::bind) fn wal_lookup(&mut self, mut op: WalLookup) -> Op {
        self.over_view(|binder| {
            op.on = binder.table().primary_key();
            if op.on.is_empty() {
                return binder.scan_instead(None);
            }
            op.rows = binder.some_keys();
            op.together &= op.on.len() == 1;
            binder.wal_projection(&mut op.columns);
            Op::WalLookup(op)
        })
    }

    pub(in crate::bind) fn wal_nearest(&mut self, mut op: WalNearest) -> Op {
        self.over_view(|binder| {
            let table = binder.table();
            let field = binder.column(&table.schema, |it| is_searchable(&it.ty));
            let shape = field.as_ref().and_then(|it| Shape::of(&it.ty));
            let Some((field, shape)) = field.as_ref().zip(shape) else {
                return binder.scan_instead(op.filter);
            };
            let index = table.indices_on(&field.name).find(|it| it.kind.is_vector());
            let metric = index.filter(|_| binder.chance(0.9)).map(|it| it.metric);
            op.metric = binder.metric_for(shape, metric.unwrap_or(op.metric));
            op.query = binder.query_vector(field, shape, op.metric);
            op.column = field.name.clone();
            binder.optional_filter(&mut op.filter);
            Op::WalNearest(op)
        })
    }

    pub(in crate::bind) fn wal_search(&mut self, op: Search) -> Op {
        let op = Search {
            postfilter: false,
            offset: None,
            ..op
        };
        self.over_view(|binder| match binder.search(op) {
            Op::Search(op) => Op::WalSearch(op),
            Op::Scan(op) => binder.scan_instead(op.filter),
            index => index,
        })
    }

    pub(in crate::bind) fn wal_match(&mut self, op: Match) -> Op {
        self.over_view(|binder| match binder.text_match(op) {
            Op::Match(op) => Op::WalMatch(op),
            Op::Scan(op) => binder.scan_instead(op.filter),
            index => index,
        })
    }
}
