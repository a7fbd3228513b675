// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Passes that reset settings and options, and prune predicates.

use super::edited;
use crate::case::Storage;
use crate::expect::Model;
use crate::expr::Expr;
use crate::op::Op;
use crate::op::compact::CompactMode;
use crate::op::index::IndexKind;
use crate::op::read::Scan;
use crate::op::write::{Append, BySource, Matched, MergeInsert, Update};
use crate::predicate::Predicate;
use crate::table::{Table, pick};
use crate::types::Name;
use crate::value::{Row, Value};
use crate::{Case, bind::pool};

/// Copies of a value, each with one of the fields at its default.
macro_rules! resets {
    ($value:expr, $($field:ident),+) => {
        vec![$({
            let mut copy = $value.clone();
            copy.$field = Default::default();
            copy
        }),+]
    };
}

pub fn with_default_settings(case: &Case) -> Vec<Case> {
    let mut plainer = resets!(case.settings, storage, stable_row_ids, version);
    if case.settings.storage == Storage::FileUri {
        plainer.push(crate::Settings {
            storage: Storage::Path,
            ..case.settings.clone()
        });
    }
    plainer
        .into_iter()
        .map(|settings| Case {
            settings,
            ..case.clone()
        })
        .collect()
}

pub fn with_plainer_ops(case: &Case) -> Vec<Case> {
    let tables = Model::tables(case);
    let mut candidates = Vec::new();
    for (step, op) in case.ops.iter().enumerate() {
        let plainer = plainer_op(op, &tables[step])
            .into_iter()
            .chain(with_plainer_predicates(op));
        let plainer = plainer.filter(|it| it != op);
        candidates.extend(plainer.map(|it| edited(case, |case| case.ops[step] = it)));
    }
    candidates
}

fn each<T>(wrap: fn(T) -> Op, variants: Vec<T>) -> Vec<Op> {
    variants.into_iter().map(wrap).collect()
}

/// Copies of the list, each without one item.
fn thinned<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|at| [&items[..at], &items[at + 1..]].concat())
}

fn scan_of(filter: Option<&Predicate>) -> Op {
    Op::Scan(Scan {
        filter: filter.cloned(),
        ..Scan::default()
    })
}

fn plainer_op(op: &Op, table: &Table) -> Vec<Op> {
    let mut plainer = match op {
        Op::Create(op) => each(Op::Create, resets!(op, batch_rows, file_rows)),
        Op::Overwrite(op) => each(Op::Overwrite, resets!(op, batch_rows, file_rows)),
        Op::Append(op) => each(Op::Append, plainer_append(op, table)),
        Op::Update(op) => each(Op::Update, plainer_update(op, table)),
        Op::MergeInsert(op) => plainer_merge(op, table),
        Op::AddColumn(op) => each(Op::AddColumn, resets!(op, sql)),
        Op::Scan(op) => each(Op::Scan, resets!(op, filter, limit, offset, columns)),
        Op::Count(op) => each(Op::Count, resets!(op, filter)),
        Op::Take(op) => {
            let mut variants = resets!(op, columns);
            let wrapped = op
                .positions(table.rows.len())
                .iter()
                .map(|at| *at as u32)
                .collect();
            for offsets in thinned(&op.offsets).chain([wrapped]) {
                variants.push(crate::op::read::Take {
                    offsets,
                    ..op.clone()
                });
            }
            each(Op::Take, variants)
        }
        Op::CreateIndex(op) => {
            let mut variants = resets!(op, size, metric, replace);
            if op.kind != IndexKind::BTree {
                variants.extend(resets!(op, kind));
            }
            each(Op::CreateIndex, variants)
        }
        Op::OptimizeIndices(op) => each(Op::OptimizeIndices, resets!(op, mode)),
        Op::Nearest(op) => each(Op::Nearest, resets!(op, filter, metric)),
        Op::Match(op) => {
            let mut variants = resets!(op, filter, all);
            for word in op.words.split_ascii_whitespace() {
                variants.push(crate::op::search::Match {
                    words: word.to_owned(),
                    ..op.clone()
                });
            }
            each(Op::Match, variants)
        }
        Op::Compact(op) => {
            let mut variants = resets!(
                op,
                target_rows,
                deletions,
                mode,
                defer_remap,
                compact_remap,
                batch_rows,
                max_fragments
            );
            if op.mode == CompactMode::ForceBinaryCopy {
                variants.push(crate::op::compact::Compact {
                    mode: CompactMode::TryBinaryCopy,
                    ..op.clone()
                });
            }
            each(Op::Compact, variants)
        }
        Op::Migrate(op) => each(Op::Migrate, resets!(op, version)),
        Op::Delete(_) | Op::DropColumn(_) | Op::Reopen | Op::DropIndex(_) => vec![],
        Op::Tag(_) | Op::Restore(_) => vec![],
    };
    if op.filter().is_some() {
        plainer.insert(0, scan_of(op.filter()));
    }
    plainer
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

fn plainer_append(op: &Append, table: &Table) -> Vec<Append> {
    let mut variants = resets!(op, batch_rows, file_rows);
    for (columns, rows) in plainer_sources(table, &op.columns, &op.rows) {
        variants.push(Append {
            columns,
            rows,
            ..op.clone()
        });
    }
    variants
}

fn plainer_update(op: &Update, table: &Table) -> Vec<Update> {
    let mut variants = resets!(op, filter);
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
    variants
}

fn plainer_merge(op: &MergeInsert, table: &Table) -> Vec<Op> {
    let mut variants = resets!(
        op,
        by_source,
        matched,
        insert,
        first_seen,
        ignore_index,
        batch_rows
    );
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
        ..Append::default()
    });
    std::iter::once(append)
        .chain(each(Op::MergeInsert, variants))
        .collect()
}

fn with_plainer_predicates(op: &Op) -> Vec<Op> {
    let mut variants = Vec::new();
    for (at, tree) in op.clone().predicates_mut().into_iter().enumerate() {
        for plainer in plainer_predicate(tree) {
            let mut variant = op.clone();
            *variant.predicates_mut()[at] = plainer;
            variants.push(variant);
        }
    }
    variants
}

fn plainer_predicate(tree: &Predicate) -> Vec<Predicate> {
    let mut plainer: Vec<_> = tree.nodes().into_iter().skip(1).cloned().collect();
    for (at, branch) in tree.branches().into_iter().enumerate() {
        for variant in plainer_predicate(branch) {
            let mut copy = tree.clone();
            *copy.branches_mut()[at] = variant;
            plainer.push(copy);
        }
    }
    let Some((column, literals)) = tree.leaf() else {
        return plainer;
    };
    let equal = |value: &&Value| Predicate::Eq(column.clone(), (*value).clone());
    plainer.extend(literals.iter().map(equal));
    match tree.clone() {
        Predicate::In(name, values) => {
            plainer.extend(thinned(&values).map(|it| Predicate::In(name.clone(), it)))
        }
        Predicate::HasAny(name, values) | Predicate::HasAll(name, values) => {
            plainer.extend(
                values
                    .into_iter()
                    .map(|it| Predicate::HasAny(name.clone(), vec![it])),
            );
        }
        Predicate::Between(name, low, high) => {
            plainer.extend([Predicate::Ge(name.clone(), low), Predicate::Le(name, high)]);
        }
        _ => {}
    }
    plainer
}
