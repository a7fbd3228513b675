// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector and text searches through the MemWAL. Each has the facts of the same search of a plain
//! table, since it meets the same bugs.

use itertools::chain;

use super::read::{check_one_each, check_readable, wal_scan_of};
use crate::eval::distance::{Metric, Shape};
use crate::ops::fts::{Match, Query, Search, Terms, check_row_index};
use crate::ops::prelude::*;
use crate::ops::vector::Nearest;

/// Searches for the nearest neighbours through the MemWAL.
#[options]
pub struct WalNearest {
    #[field(required)]
    pub column: Name,
    #[field(required, hole)]
    pub query: Vec<f32>,
    #[field(required, draw = among(&[1, 1, 2, 3, 5, 20]))]
    pub k: u32,
    #[field(operand)]
    pub metric: Metric,
    #[field(operand, draw = predicate::rare_tree)]
    pub filter: Option<Predicate>,
}

impl WalNearest {
    /// Each source is asked for this many times `k` rows, which are refined.
    pub const SURPLUS: u32 = 32;

    /// The same search of a plain table.
    pub fn plain(&self) -> Nearest {
        Nearest {
            column: self.column.clone(),
            query: self.query.clone(),
            k: self.k,
            metric: self.metric,
            filter: self.filter.clone(),
            ..Nearest::default()
        }
    }
}

impl Operation for WalNearest {
    const PROPERTIES: Properties = Properties::query(0, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.over_view(|binder| {
            let table = binder.table();
            let field = binder.column(&table.schema, |field| is_searchable(&field.ty));
            let shape = field.as_ref().and_then(|field| Shape::of(&field.ty));
            let Some((field, shape)) = field.as_ref().zip(shape) else {
                return binder.scan_instead(self.filter);
            };
            let index = (table.indices_on(&field.name)).find(|index| index.kind.is_vector());
            let followed = index.filter(|_| binder.chance(0.9));
            let metric = followed.map_or(self.metric, |index| index.metric);
            self.metric = binder.metric_for(shape, metric);
            self.query = binder.query_vector(field, shape, self.metric);
            self.column = field.name.clone();
            binder.optional_filter(&mut self.filter);
            self.into()
        })
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        check_readable(model)?;
        let (_, Field { ty, .. }) = locate(&model.table.schema, &self.column)?;
        ensure!(
            is_searchable(ty) && self.metric != Metric::Hamming,
            "the MemWAL is searched by a column of float vectors"
        );
        ensure!(self.k <= MAX_FAN_OUT, "k is at most {MAX_FAN_OUT}");
        self.plain().expect(model)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let search = self.plain().describe(table)?;
        Ok(format!("with the MemWAL, {search}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Op(OpKind::Nearest), true);
        // `LsmVectorSearchPlanner` always asks the base table with `fast_search`.
        facts.imply(Fact::IndexedVectorsOnly, true);
        self.plain().facts(table, facts);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![wal_scan_of(&self.filter)]
    }
}

/// Runs a `Match` through the MemWAL.
#[options]
pub struct WalMatch(pub Match);

impl Operation for WalMatch {
    const PROPERTIES: Properties = Properties::query(0, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.through_wal(self.0)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        check_searchable(model, &self.column)?;
        self.0.expect(model)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        Ok(format!("with the MemWAL, {}", self.0.describe(table)?))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Op(OpKind::Match), true);
        self.0.facts(table, facts);
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        let simpler = self.0.simplify(table).into_iter().map(in_wal);
        chain!([wal_scan_of(&self.filter)], simpler).collect()
    }
}

/// Runs a `Search` through the MemWAL.
#[options]
pub struct WalSearch(pub Search);

impl Operation for WalSearch {
    const PROPERTIES: Properties = Properties::query(0, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        (self.0.prefilter, self.0.offset) = (true, None);
        binder.through_wal(self.0)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, nodes) = (&*model.table, self.query.nodes());
        for column in self.columns() {
            check_searchable(model, column)?;
            check_row_index(table, column)?;
        }
        // Each source spends a cap on its own words ("Scoring" in `scanner/fts_search.rs`).
        let cap = |leaf: &Terms| leaf.fuzzy?.max_expansions;
        let is_capped = |node: &&_| matches!(node, Query::Match(leaf) if cap(leaf).is_some());
        let is_plain = self.prefilter && self.offset.is_none() && !nodes.iter().any(is_capped);
        ensure!(
            is_plain && !self.columns().is_empty(),
            "a search of the MemWAL names its columns, and has no postfilter, offset or cap on terms"
        );
        let is_multi = matches!(self.query, Query::MultiMatch(_));
        let is_keyless = table.primary_key().is_empty();
        if is_multi && !is_keyless {
            check_one_each(table, model.wal.view(table).rows.iter())?;
        }
        let is_combined = (nodes.iter()).any(|node| matches!(node, Query::CombinedFields(_)));
        Ok((self.0.expect(model)?)
            .may_refuse(is_combined, errors::WAL_COMBINED)
            .may_refuse(is_multi && is_keyless, errors::WAL_MULTI_KEY))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        Ok(format!("with the MemWAL, {}", self.0.describe(table)?))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Op(OpKind::Search), true);
        self.0.facts(table, facts);
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        let simpler = self.0.simplify(table).into_iter().map(in_wal);
        chain!([wal_scan_of(&self.filter), self.0.clone().into()], simpler).collect()
    }
}

/// A text search becomes the same search through the MemWAL.
fn in_wal(op: Op) -> Op {
    match op {
        Op::Match(op) => WalMatch(op).into(),
        Op::Search(op) => WalSearch(op).into(),
        other => other,
    }
}

/// `LsmScanner::nearest` takes one vector of floats, for a column of their width.
fn is_searchable(ty: &Type) -> bool {
    matches!(ty, Type::FixedSizeList(item, _) if item.class() == Class::Float)
}

fn check_searchable(model: &Model, column: &Name) -> Result<(), InvalidOp> {
    check_readable(model)?;
    // Lance refuses sources that disagree (`validate_source_document_granularities`).
    let shards = model.wal.shards.values();
    let writes = shards.clone().flat_map(|shard| &shard.log);
    let written = writes.flat_map(|write| write.indices.iter().flatten());
    let writers = shards.flat_map(|shard| &shard.writer);
    let mut indices = written.chain(writers.flat_map(|writer| &writer.indices));
    let has_items = indices
        .any(|index| index.column == *column && index.text.document_granularity.is_list_element());
    ensure!(!has_items, "the MemWAL has indexed the items of {column}");
    Ok(())
}

impl Binder<'_> {
    fn through_wal(&mut self, plain: impl Operation) -> Op {
        self.over_view(|binder| match plain.bind(binder) {
            Op::Scan(op) => binder.scan_instead(op.filter),
            other => in_wal(other),
        })
    }
}
