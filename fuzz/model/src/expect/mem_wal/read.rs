// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which reads of the MemWAL have an answer. That is judged in [`crate::check::mem_wal`].

use itertools::Itertools;

use crate::check::read::passing;
use crate::expect::read::query;
use crate::expect::{Expectation, Misfit, Model, fits, refusal, text, vector};
use crate::full_text::corpus;
use crate::limits::MAX_FAN_OUT;
use crate::op::mem_wal::{WalLookup, WalNearest, WalScan};
use crate::op::text::{Match, Query, Search};
use crate::predicate::Predicate;
use crate::table::{Table, locate};
use crate::types::{Class, Name, Type};
use crate::value::Row;
use crate::wal::key_of;

fn check_readable(model: &Model) -> Result<(), Misfit> {
    fits!(
        !model.wal.shards.is_empty(),
        "no shard of a MemWAL has been opened"
    );
    match model.wal.stranded() {
        Some(shard) => Err(Misfit(format!("shard {shard} needs a writer to replay it"))),
        None => Ok(()),
    }
}

fn check_projection(columns: &[Name]) -> Result<(), Misfit> {
    let mut pairs = columns.iter().tuple_combinations();
    fits!(
        !pairs.any(|(a, b)| a.is_within(b) || b.is_within(a)),
        "a field is read by itself or as part of its struct"
    );
    Ok(())
}

/// The key is not enforced on the base table, and a lookup returns one row (`plan_lookup`).
fn check_one_each<'a>(table: &Table, rows: impl Iterator<Item = &'a Row>) -> Result<(), Misfit> {
    fits!(
        rows.map(key_of(table))
            .sorted()
            .tuple_windows()
            .all(|(a, b)| a != b),
        "the base table has several rows with a key that is looked up"
    );
    Ok(())
}

pub fn scan(model: &Model, op: &WalScan) -> Result<Expectation, Misfit> {
    check_readable(model)?;
    let table = &*model.table;
    let expectation = query(table, &op.columns, op.filter.as_ref())?;
    check_projection(&op.columns)?;
    // `LsmScanner` makes lookups of these.
    if let Some(Predicate::Eq(column, _) | Predicate::In(column, _)) = &op.filter
        && table.primary_key() == std::slice::from_ref(column)
    {
        check_one_each(table, passing(&model.wal.view(table), op.filter.as_ref()))?;
    }
    Ok(expectation)
}

pub fn lookup(model: &Model, op: &WalLookup) -> Result<Expectation, Misfit> {
    check_readable(model)?;
    let table = &*model.table;
    fits!(op.on == table.primary_key(), "`on` is not the primary key");
    check_one_each(table, model.wal.keyed(table, op)?.iter())?;
    fits!(
        !op.rows.is_empty()
            && op.rows.iter().tuple_combinations().all(|(a, b)| a != b)
            && !op.rows.iter().flatten().any(|it| it.is_null()),
        "a lookup has keys, which are distinct and not NULL"
    );
    fits!(
        !op.together || op.on.len() == 1,
        "only keys of one column are looked up together"
    );
    check_projection(&op.columns)?;
    query(table, &op.columns, None)
}

/// `LsmScanner::nearest` takes one vector of floats, for a column of their width.
pub fn is_searchable(ty: &Type) -> bool {
    matches!(ty, Type::FixedSizeList(item, _) if item.class() == Class::Float)
}

pub fn nearest(model: &Model, op: &WalNearest) -> Result<Expectation, Misfit> {
    check_readable(model)?;
    let ty = &locate(&model.table.schema, &op.column)?.1.ty;
    fits!(
        is_searchable(ty) && op.metric != crate::op::vector::Metric::Hamming,
        "the MemWAL is searched by a column of float vectors"
    );
    fits!(op.k <= MAX_FAN_OUT, "k is at most {MAX_FAN_OUT}");
    vector::nearest(&model.table, &op.plain())
}

fn check_searchable(model: &Model, column: &Name) -> Result<(), Misfit> {
    check_readable(model)?;
    // Lance refuses sources that disagree (`validate_source_document_granularities`).
    let shards = model.wal.shards.values();
    let mut indices = shards.flat_map(|shard| {
        let written = shard.log.iter().flat_map(|it| it.indices.iter().flatten());
        written.chain(shard.writer.iter().flat_map(|it| &it.indices))
    });
    fits!(
        !indices.any(|it| it.column == *column && it.text.elements),
        "the MemWAL has indexed the items of {column}"
    );
    Ok(())
}

pub fn text_match(model: &Model, op: &Match) -> Result<Expectation, Misfit> {
    check_searchable(model, &op.column)?;
    text::text_match(&model.table, op)
}

pub fn search(model: &Model, op: &Search) -> Result<Expectation, Misfit> {
    let (table, nodes) = (&*model.table, op.query.nodes());
    for column in op.columns() {
        check_searchable(model, column)?;
        fits!(
            corpus::options(table, column).is_some_and(|it| !it.elements),
            "{column} has no inverted index of rows at this step"
        );
    }
    // Each source spends a cap on its own words ("Scoring" in `scanner/fts_search.rs`).
    let is_capped = |it: &&Query| matches!(it, Query::Words(it) if it.fuzzy.is_some_and(|it| it.max_terms.is_some()));
    fits!(
        !op.columns().is_empty()
            && !op.postfilter
            && op.offset.is_none()
            && !nodes.iter().any(is_capped),
        "a search of the MemWAL names its columns, and has no postfilter, offset or cap on terms"
    );
    let is_multi = matches!(op.query, Query::Multi(_));
    let is_keyless = table.primary_key().is_empty();
    if is_multi && !is_keyless {
        check_one_each(table, model.wal.view(table).rows.iter())?;
    }
    let is_combined = nodes.iter().any(|it| matches!(it, Query::Combined(_)));
    Ok(text::search(table, op)?
        .may_refuse(is_combined, refusal::WAL_COMBINED)
        .may_refuse(is_multi && is_keyless, refusal::WAL_MULTI_KEY))
}
