// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer writes.

use super::{each, resets, thinned};
use crate::bind::pool;
use crate::expr::Expr;
use crate::op::Op;
use crate::op::write::{Append, BySource, Fill, Matched, MergeInsert, Update};
use crate::table::{Table, pick};
use crate::types::Name;
use crate::value::Row;

/// Copies of a write, each with one option of its data or its files at the default.
macro_rules! plainer_data {
    ($op:expr) => {{
        let mut variants = resets!($op, bulk, batch_rows, file_rows, layout, files);
        for layout in resets!($op.layout, junk, sliced) {
            let mut variant = $op.clone();
            variant.layout = layout;
            variants.push(variant);
        }
        for files in resets!($op.files, cache_bytes, page_bytes, file_bytes, external) {
            let mut variant = $op.clone();
            variant.files = files;
            variants.push(variant);
        }
        variants
    }};
}

pub fn fill(op: &Fill) -> Vec<Fill> {
    [plainer_data!(op), resets!(op, meta)].concat()
}

/// The source in the table's column order, and then with the columns it left out.
fn plainer_sources(table: &Table, columns: &[Name], rows: &[Row]) -> Vec<(Vec<Name>, Vec<Row>)> {
    let own = |name: &Name| columns.iter().position(|it| it == name);
    let order: Vec<_> = table.names().iter().filter_map(own).collect();
    let complete = |row: &Row| -> Row {
        let cell = |field: &crate::types::Field| match own(&field.name) {
            Some(at) => row[at].clone(),
            None => pool::plain(&field.ty, 0),
        };
        table.schema.iter().map(cell).collect()
    };
    vec![
        (table.names(), rows.iter().map(complete).collect()),
        (
            pick(columns, &order),
            rows.iter().map(|row| pick(row, &order)).collect(),
        ),
    ]
}

pub fn append(op: &Append, table: &Table) -> Vec<Op> {
    let mut variants = [plainer_data!(op), resets!(op, version)].concat();
    for (columns, rows) in plainer_sources(table, &op.columns, &op.rows) {
        variants.push(Append {
            columns,
            rows,
            ..op.clone()
        });
    }
    each(Op::Append, variants)
}

pub fn update(op: &Update, table: &Table) -> Vec<Op> {
    let mut variants = resets!(op, filter, version);
    variants.extend(thinned(&op.set).map(|set| Update { set, ..op.clone() }));
    for (at, (name, value)) in op.set.iter().enumerate() {
        let constant = table
            .field(name)
            .map(|it| pool::plain(&it.ty, 0))
            .unwrap_or_default();
        let copy = value
            .columns()
            .first()
            .map(|it| Expr::Column((*it).clone()));
        let is_constant = matches!(value, Expr::Literal(_));
        for plainer in (!is_constant)
            .then_some(Expr::Literal(constant))
            .into_iter()
            .chain(copy)
        {
            let mut variant = op.clone();
            variant.set[at].1 = plainer;
            variants.push(variant);
        }
    }
    each(Op::Update, variants)
}

pub fn merge_insert(op: &MergeInsert, table: &Table) -> Vec<Op> {
    let mut variants = resets!(
        op,
        by_source,
        matched,
        insert,
        first_seen,
        ignore_index,
        batch_rows,
        by_primary_key,
        version
    );
    for layout in resets!(op.layout, junk, sliced) {
        variants.push(MergeInsert {
            layout,
            ..op.clone()
        });
    }
    variants.extend(thinned(&op.on).map(|on| MergeInsert { on, ..op.clone() }));
    if op.matched != Matched::Keep {
        variants.push(MergeInsert {
            matched: Matched::Update,
            ..op.clone()
        });
    }
    if op.by_source != BySource::Keep {
        variants.push(MergeInsert {
            by_source: BySource::Delete,
            ..op.clone()
        });
    }
    // An upsert is the plainest merge that does anything.
    if !op.insert && !matches!(op.matched, Matched::Update) {
        variants.push(MergeInsert {
            matched: Matched::Update,
            by_source: BySource::Keep,
            ..op.clone()
        });
    }
    for (columns, rows) in plainer_sources(table, &op.columns, &op.rows) {
        variants.push(MergeInsert {
            columns,
            rows,
            ..op.clone()
        });
    }
    let append = Op::Append(Append {
        columns: op.columns.clone(),
        rows: op.rows.clone(),
        layout: op.layout,
        version: op.version,
        ..Append::default()
    });
    std::iter::once(append)
        .chain(each(Op::MergeInsert, variants))
        .collect()
}
