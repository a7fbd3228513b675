// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer reads.

use super::{each, resets, scan_of, thinned};
use crate::op::Op;
use crate::op::read::{Aggregate, Count, Order, Paging, Partition, Scan, Sql, Take, Term, Tuning};
use crate::table::Table;
use crate::types::Name;

/// Copies of a value, each with one of these in the field.
macro_rules! with {
    ($value:expr, $field:ident, $plainer:expr) => {
        $plainer.into_iter().map(|plainer| {
            let mut copy = $value.clone();
            copy.$field = plainer;
            copy
        })
    };
}

/// Copies of the list, each without one item or with a plainer one in its place.
fn plainer_lists<T: Clone>(items: &[T], plainer: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let mut lists: Vec<_> = thinned(items).collect();
    for (at, item) in items.iter().enumerate() {
        let replace = |new| [&items[..at], &[new], &items[at + 1..]].concat();
        lists.extend(plainer(item).into_iter().map(replace));
    }
    lists
}

fn projections(columns: &[Name]) -> Vec<Vec<Name>> {
    plainer_lists(columns, |name| vec![name.root()])
}

fn tunings(tuning: &Tuning) -> Vec<Tuning> {
    let mut plainer = vec![Tuning::default()];
    plainer.extend(resets!(
        tuning,
        cache_bytes,
        unordered,
        ignore_stats,
        materialization
    ));
    plainer.extend(resets!(
        tuning,
        strict_batch_size,
        target_parallelism,
        io_buffer_size
    ));
    plainer.extend(resets!(tuning, fragment_readahead, batch_readahead));
    plainer.extend(resets!(tuning, batch_size_bytes, batch_size));
    plainer
}

pub fn scan(op: &Scan, _: &Table) -> Vec<Op> {
    let mut variants = resets!(op, filter, limit, offset, columns);
    variants.extend(with!(op, tuning, tunings(&op.tuning)));
    variants.extend(with!(op, columns, projections(&op.columns)));
    each(Op::Scan, variants)
}

pub fn count(op: &Count, _: &Table) -> Vec<Op> {
    each(Op::Count, resets!(op, filter))
}

pub fn take(op: &Take, table: &Table) -> Vec<Op> {
    let mut variants = resets!(op, columns, fragment);
    let positions = op.positions(table.rows.len());
    let placed = positions.iter().map(|at| *at as u32).collect();
    variants.extend(with!(op, offsets, thinned(&op.offsets).chain([placed])));
    variants.extend(with!(op, fragment, op.fragment.map(|_| Some(0))));
    variants.extend(with!(op, columns, projections(&op.columns)));
    each(Op::Take, variants)
}

fn terms(term: &Term) -> Vec<Term> {
    let whole = Term::of(term.column.root());
    with!(term, calls, thinned(&term.calls))
        .chain([whole])
        .collect()
}

fn aggregates(aggregate: &Aggregate) -> Vec<Aggregate> {
    let Some(term) = aggregate.term() else {
        return Vec::new();
    };
    let replace = |term: Term| {
        let mut copy = aggregate.clone();
        copy.term_mut()
            .into_iter()
            .for_each(|it| *it = term.clone());
        copy
    };
    let counts = [Aggregate::Rows, Aggregate::Count(term.clone())];
    counts
        .into_iter()
        .chain(terms(term).into_iter().map(replace))
        .collect()
}

pub fn sql(op: &Sql, _: &Table) -> Vec<Op> {
    let orders = |key: &Order| resets!(key, descending, nulls_first);
    let mut variants = resets!(op, filter, order, aggregates, select, limit, offset);
    variants.extend(with!(op, scanner, [true]));
    variants.extend(with!(op, tuning, tunings(&op.tuning)));
    variants.extend(with!(op, select, plainer_lists(&op.select, terms)));
    variants.extend(with!(
        op,
        aggregates,
        plainer_lists(&op.aggregates, aggregates)
    ));
    variants.extend(with!(op, order, plainer_lists(&op.order, orders)));
    let scan = Op::Scan(Scan {
        columns: op.terms().map(|it| it.column.clone()).collect(),
        filter: op.filter.clone(),
        limit: op.limit,
        offset: op.offset,
        tuning: op.tuning.clone(),
    });
    std::iter::once(scan)
        .chain(each(Op::Sql, variants))
        .collect()
}

pub fn partition(op: &Partition, _: &Table) -> Vec<Op> {
    op.parts().iter().map(Some).map(scan_of).collect()
}

pub fn paging(op: &Paging, _: &Table) -> Vec<Op> {
    let mut variants = resets!(op, filter);
    variants.extend(with!(op, rows, [1]));
    each(Op::Paging, variants)
}
