// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to reads of the MemWAL, which both the checks and the exporters use.

use super::{WalLookup, WalNearest, WalScan};
use crate::eval::distance::usable;
use crate::ops::fts::hits::Hits;
use crate::ops::fts::{Search, corpus, hits};
use crate::ops::prelude::*;
use crate::ops::read::projection::{or_all, pruned};
use crate::ops::write::rows_of;
use crate::state::wal::{Shard, Wal, key_of};

/// `LsmScanner::project` adds the key's columns.
pub fn projected<'a>(
    table: &Table,
    columns: &[Name],
    rows: impl Iterator<Item = &'a Row>,
) -> Result<Answer, InvalidOp> {
    let names = [or_all(table, columns), table.primary_key()].concat();
    let names = names.into_iter().unique_by(|name| name.0.clone());
    pruned(table, &names.collect_vec(), rows)
}

/// `LsmScanner::filter` parses DataFusion's SQL, which lacks Lance's functions and its coercion of
/// literals (`parse_filter_expr`). This says whether the filter means the same in both.
pub fn is_plain_sql(table: &Table, filter: &Predicate) -> bool {
    let is_plain = |name: &Name| {
        let class = locate(&table.schema, name).map(|(_, field)| field.ty.class());
        matches!(class, Ok(Class::Integer | Class::String | Class::Boolean))
    };
    let calls_lance = |node: &&_| matches!(node, Predicate::HasTokens(..) | Predicate::Of(..));
    filter.columns().into_iter().all(is_plain) && !filter.nodes().iter().any(calls_lance)
}

impl Wal {
    /// Every row that passes the filter, and how many of them the scan returns.
    pub fn scan(&self, table: &Table, op: &WalScan) -> Result<(Answer, usize), InvalidOp> {
        let view = self.view(table);
        let all = projected(table, &op.columns, passing(&view, op.filter.as_ref()))?;
        let rest = (all.rows.len()).saturating_sub(op.offset.unwrap_or(0) as usize);
        Ok((all, op.limit.map_or(rest, |limit| rest.min(limit as usize))))
    }

    /// The rows with the op's keys, with every column.
    pub fn keyed(&self, table: &Table, op: &WalLookup) -> Result<Vec<Row>, InvalidOp> {
        let fields = pick(&table.schema, &table.positions(&op.on)?);
        let keys = BTreeSet::from_iter(rows_of(&fields, &op.rows, None)?);
        let (mut rows, key_of) = (self.view(table).rows, key_of(table));
        rows.retain(|row| keys.contains(&key_of(row)));
        Ok(rows.into())
    }

    /// The rows that a vector search must consider.
    ///
    /// It reads the base table and SSTables only through their indices (`LsmVectorSearchPlanner`),
    /// and a graph finds every row only while none of its edges has been pruned.
    pub fn searched_vectors(&self, table: &Table, op: &WalNearest) -> Result<Table, InvalidOp> {
        let (position, _) = locate(&table.schema, &op.column)?;
        let is_whole_graph = |shard: &Shard| {
            let rows = shard.log.iter().flat_map(|write| &write.rows);
            let mut cells = rows.map(|row| &row[position]);
            cells.clone().count() <= WalNearest::SURPLUS as usize
                && cells.all(|cell| cell.is_null() || usable(cell, op.metric).is_some())
        };
        let (searched, _) = self.split(table, false, |shard: &Shard, at| {
            let suits = |index: &Index| index.metric == op.metric && is_whole_graph(shard);
            is_searched(shard, at, &op.column, IndexKind::is_vector, suits)
        });
        Ok(searched)
    }

    /// A generation that was frozen without the table's index may answer or not ("Known gaps" in
    /// `lance/src/dataset/mem_wal/api.rs`). A memtable without one is indexed for the query.
    pub fn hits(&self, table: &Table, op: &Search) -> Hits {
        let has_column = |shard: &Shard, at, column: &Name| {
            let analysis = corpus::analysis(table, column);
            let suits = |index: &Index| Some(index.text.analysis()) == analysis;
            is_searched(shard, at, column, |kind| kind == IndexKind::Inverted, suits)
        };
        let columns = op.columns();
        let has_all = |shard: &Shard, at| columns.iter().all(|name| has_column(shard, at, name));
        let (searched, mut others) = self.split(table, true, has_all);
        let mut hits = hits::hits(&searched, op);
        others.retain(|row| (op.filter.iter()).all(|filter| filter.keeps(table.context(), row)));
        hits.possible.extend(others);
        hits
    }
}

/// Whether a search must find the cells of a write: all their indices of the kind suit it, or they
/// have none and are in a memtable.
fn is_searched(
    shard: &Shard,
    write: usize,
    column: &Name,
    is_kind: fn(IndexKind) -> bool,
    suits: impl Fn(&Index) -> bool,
) -> bool {
    let Some(indices) = &shard.log[write].indices else {
        return false;
    };
    let mut indices =
        (indices.iter()).filter(|index| index.column == *column && is_kind(index.kind));
    let is_in_memtable = write >= shard.flushed && !shard.may_have_flushed;
    (is_in_memtable || indices.clone().next().is_some()) && indices.all(suits)
}
