// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to reads of the MemWAL, for the checks and the exports alike.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Shard, Wal, key_of};
use crate::check::Answer;
use crate::check::read::{or_all, passing, pruned};
use crate::check::vector::distance::usable;
use crate::expect::{Misfit, rows_of};
use crate::full_text::corpus;
use crate::full_text::search::{self, Hits};
use crate::op::index::IndexKind;
use crate::op::mem_wal::{WalLookup, WalNearest, WalScan};
use crate::op::text::Search;
use crate::predicate::Predicate;
use crate::table::{Index, Table, locate, pick};
use crate::types::{Class, Name};
use crate::value::Row;

/// `LsmScanner::project` adds the key's columns.
pub fn projected<'a>(
    table: &Table,
    columns: &[Name],
    rows: impl Iterator<Item = &'a Row>,
) -> Result<Answer, Misfit> {
    let names = or_all(table, columns)
        .into_iter()
        .chain(table.primary_key());
    pruned(
        table,
        &names.unique_by(|it| it.0.clone()).collect_vec(),
        rows,
    )
}

/// `LsmScanner::filter` parses DataFusion's SQL, which lacks Lance's functions and its coercion of
/// literals (`parse_filter_expr`). This says whether the filter means the same in both.
pub fn is_plain_sql(table: &Table, filter: &Predicate) -> bool {
    let is_plain = |name: &Name| {
        let class = locate(&table.schema, name).map(|(_, field)| field.ty.class());
        matches!(class, Ok(Class::Integer | Class::String | Class::Boolean))
    };
    let calls_lance = |it: &&Predicate| matches!(it, Predicate::HasTokens(..) | Predicate::Of(..));
    filter.columns().into_iter().all(is_plain) && !filter.nodes().iter().any(calls_lance)
}

impl Wal {
    /// Every row that passes the filter, and how many of them the scan returns.
    pub fn scan(&self, table: &Table, op: &WalScan) -> Result<(Answer, usize), Misfit> {
        let view = self.view(table);
        let all = projected(table, &op.columns, passing(&view, op.filter.as_ref()))?;
        let rest = (all.rows.len()).saturating_sub(op.offset.unwrap_or(0) as usize);
        Ok((all, op.limit.map_or(rest, |it| rest.min(it as usize))))
    }

    /// The rows with the op's keys, with every column.
    pub fn keyed(&self, table: &Table, op: &WalLookup) -> Result<Vec<Row>, Misfit> {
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
    pub fn searched_vectors(&self, table: &Table, op: &WalNearest) -> Result<Table, Misfit> {
        let (position, _) = locate(&table.schema, &op.column)?;
        let is_whole_graph = |shard: &Shard| {
            let mut cells = shard
                .log
                .iter()
                .flat_map(|it| &it.rows)
                .map(|it| &it[position]);
            cells.clone().count() <= WalNearest::SURPLUS as usize
                && cells.all(|cell| cell.is_null() || usable(cell, op.metric).is_some())
        };
        let is_searched =
            |shard: &Shard, at| match indices(shard, at, &op.column, IndexKind::is_vector)
                .as_deref()
            {
                None => false,
                Some([]) => is_in_memtable(shard, at),
                Some(all) => all.iter().all(|it| it.metric == op.metric) && is_whole_graph(shard),
            };
        Ok(self.split(table, false, is_searched).0)
    }

    /// A generation that was frozen without the table's index may answer or not ("Known gaps" in
    /// `lance/src/dataset/mem_wal/api.rs`). A memtable without one is indexed for the query.
    pub fn hits(&self, table: &Table, op: &Search) -> Hits {
        let has_column = |shard: &Shard, at, column: &Name| {
            let analysis = corpus::options(table, column).map(|it| it.analysis());
            match indices(shard, at, column, |it| it == IndexKind::Inverted).as_deref() {
                None => false,
                Some([]) => is_in_memtable(shard, at),
                Some(all) => all.iter().all(|it| Some(it.text.analysis()) == analysis),
            }
        };
        let columns = op.columns();
        let is_searched = |shard: &Shard, at| columns.iter().all(|it| has_column(shard, at, it));
        let (searched, mut others) = self.split(table, true, is_searched);
        let mut hits = search::hits(&searched, op);
        others.retain(|row| op.filter.iter().all(|it| it.keeps(&table.schema, row)));
        hits.possible.extend(others);
        hits
    }
}

fn is_in_memtable(shard: &Shard, write: usize) -> bool {
    write >= shard.flushed && !shard.is_vague
}

/// The indices of some kinds that hold the write's cells of the column, if they are known.
fn indices<'a>(
    shard: &'a Shard,
    write: usize,
    column: &Name,
    is_kind: fn(IndexKind) -> bool,
) -> Option<Vec<&'a Index>> {
    let all = shard.log[write].indices.as_ref()?.iter();
    Some(
        all.filter(|it| it.column == *column && is_kind(it.kind))
            .collect(),
    )
}
