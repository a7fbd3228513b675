// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What ops on the base table do to its MemWAL, and what Lance refuses them for it.
//!
//! Rows in the MemWAL follow a rename, a drop and a new column, by field id
//! (`lance/src/dataset/mem_wal/reconcile.rs`). Lance promises nothing for them once the table is
//! replaced, restored, left for another or given another key, so the case then abandons its shards.

use crate::ops::prelude::*;
use crate::ops::schema::{AddColumn, AlterColumn, FragmentAddColumn, Source};
use crate::state::wal::{self, Wal};

/// Adds what an op on the base table does to the MemWAL, and the errors that it then meets.
pub fn follow(model: &Model, op: &Op, expectation: Expectation) -> Expectation {
    let table = &*model.table;
    if !table.has_mem_wal {
        return expectation;
    }
    let expectation = guarded(table, op, expectation);
    // A staged op reaches the MemWAL at its commit.
    if model.wal.shards.is_empty() || model.concurrency.staging(op).is_some() {
        return expectation;
    }
    use OpKind::{AddColumn, AddData, AlterColumn, DropColumn, Restore};
    let after = (expectation.success.as_ref()).and_then(|effect| effect.table.as_ref());
    let carried = match (op.kind(), after) {
        (Restore, _) => None,
        (AddColumn | AddData | DropColumn | AlterColumn, Some(after)) => carried(model, op, after),
        // If any other op changes the schema, `is_left_behind` sees that.
        _ => return expectation,
    };
    expectation.with_wal(carried.unwrap_or_else(|| model.wal.abandoned()))
}

/// Whether an effect that says nothing of the MemWAL takes the case away from it.
pub fn is_left_behind(model: &Model, effect: &Effect) -> bool {
    let is_another = |after: &Table| !after.has_mem_wal || after.schema != model.table.schema;
    effect.view.is_some()
        || effect.table.as_deref().is_some_and(is_another)
        || (effect.history.iter()).any(|history| history.branch() != model.history.branch())
}

fn guarded(table: &Table, op: &Op, expectation: Expectation) -> Expectation {
    match op {
        Op::AddColumn(AddColumn { sql, ty, .. })
        | Op::FragmentAddColumn(FragmentAddColumn { sql, ty, .. }) => match sql {
            Some(sql) => computing(table, sql, ty, expectation),
            None => expectation,
        },
        Op::AddData(op) => expectation.must_refuse(op.from != Source::Join, errors::WAL_ATTACHED),
        Op::AlterColumn(op) => expectation.must_refuse(is_guarded(table, op), errors::WAL_ATTACHED),
        // Any other op must succeed, so a new one that Lance refuses shows as a finding.
        _ => expectation,
    }
}

/// Lance takes only what DataFusion can simplify to NULL.
fn computing(table: &Table, sql: &Expr, ty: &Type, expectation: Expectation) -> Expectation {
    let value = |row| sql.evaluate(ty, table.context(), row);
    let is_value = |row| value(row).is_ok_and(|value| !value.is_null());
    match sql {
        Expr::Literal(value) => expectation.must_refuse(!value.is_null(), errors::WAL_ATTACHED),
        Expr::Test(_) if !table.rows.iter().any(is_value) => {
            expectation.may_refuse(true, errors::WAL_ATTACHED)
        }
        _ => expectation.must_refuse(true, errors::WAL_ATTACHED),
    }
}

fn is_guarded(table: &Table, op: &AlterColumn) -> bool {
    let owner = Owner::of(&table.schema, &op.path).ok();
    let field = owner.and_then(|owner| owner.find()).map(|(_, field)| field);
    op.data_type.is_some()
        || (op.nullable == Some(false) && field.is_none_or(|field| field.nullable))
        || (op.rename.is_some() && field.is_some_and(|field| field.is_marked(PRIMARY_KEY)))
}

/// The MemWAL after a schema change, unless it cannot follow.
fn carried(model: &Model, op: &Op, after: &Table) -> Option<Wal> {
    let table = &*model.table;
    wal::check_table(after).ok()?;
    // A new required column is among the "Known gaps" of `lance/src/dataset/mem_wal/api.rs`.
    let is_gap = matches!(op, Op::AddData(op) if !op.nullable);
    (!is_gap && table.primary_key() == after.primary_key()).then_some(())?;
    let mut wal = model.wal.clone();
    for shard in wal.shards_mut().values_mut() {
        for write in &mut shard.log {
            let mut unknown = Vec::new();
            let indices = write.indices.as_mut().unwrap_or(&mut unknown);
            reshape(table, op, &mut write.rows, indices)?;
        }
        for writer in shard.writer.iter_mut().chain(&mut shard.fenced) {
            reshape(table, op, &mut Vec::new(), &mut writer.indices)?;
            writer.is_stale = true;
        }
    }
    Some(wal)
}

/// Changes some rows and their indices as the op does the table's. A new field is NULL in them.
fn reshape(table: &Table, op: &Op, rows: &mut Vec<Row>, indices: &mut Vec<Index>) -> Option<()> {
    let mut part = Table {
        schema: table.schema.clone(),
        indices: std::mem::take(indices),
        version: table.version,
        release: table.release,
        ..Table::default()
    };
    part.insert(std::mem::take(rows));
    let part = Model::of_table(part);
    let expectation = match op {
        Op::AddColumn(op) => AddColumn::nulls(&op.name, &op.ty).expect(&part),
        Op::AddData(op) => AddColumn::nulls(&op.name, &op.ty).expect(&part),
        Op::DropColumn(op) => op.expect(&part),
        Op::AlterColumn(op) => op.expect(&part),
        _ => return None,
    };
    let changed = Arc::unwrap_or_clone(expectation.ok()?.success?.table?);
    (*rows, *indices) = (changed.rows.into(), changed.indices);
    Some(())
}
