// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What ops on the base table do to its MemWAL, and what Lance refuses them for it.
//!
//! Rows in the MemWAL follow a rename, a drop and a new column, by field id
//! (`lance/src/dataset/mem_wal/reconcile.rs`). Lance promises nothing for them once the table is
//! replaced, restored, left for another or given another key, so the case then leaves those shards behind.

use crate::expect::{Effect, Expectation, Model, refusal, schema};
use crate::expr::Expr;
use crate::op::Op;
use crate::op::fragment::FragmentAddColumn;
use crate::op::schema::{AddColumn, AlterColumn, Owner, Source};
use crate::table::{Index, Table};
use crate::types::{Name, PRIMARY_KEY, Type};
use crate::value::Row;
use crate::wal::{self, Wal};

pub fn follow(model: &Model, op: &Op, expectation: Expectation) -> Expectation {
    let table = &*model.table;
    if !table.has_mem_wal {
        return expectation;
    }
    let expectation = guarded(table, op, expectation);
    // A staged op reaches the MemWAL at its commit.
    if model.wal.shards.is_empty() || model.rivals.staging(op).is_some() {
        return expectation;
    }
    let after = expectation.success.as_ref().and_then(|it| it.table.clone());
    let carried = match (op, after) {
        (Op::Restore(_), _) => None,
        (
            Op::AddColumn(_) | Op::AddData(_) | Op::DropColumn(_) | Op::AlterColumn(_),
            Some(after),
        ) => carried(model, op, &after),
        _ => return expectation,
    };
    expectation.with_wal(carried.unwrap_or_else(|| model.wal.abandoned()))
}

/// Whether an effect that says nothing of the MemWAL takes the case away from it.
pub fn is_left_behind(model: &Model, effect: &Effect) -> bool {
    let is_another = |after: &Table| !after.has_mem_wal || after.schema != model.table.schema;
    effect.view.is_some()
        || effect.table.as_deref().is_some_and(is_another)
        || (effect.history.iter()).any(|it| it.line() != model.history.line())
}

fn guarded(table: &Table, op: &Op, it: Expectation) -> Expectation {
    match op {
        Op::AddColumn(AddColumn {
            sql: Some(sql), ty, ..
        }) => computing(table, sql, ty, it),
        Op::FragmentAddColumn(FragmentAddColumn {
            sql: Some(sql), ty, ..
        }) => computing(table, sql, ty, it),
        Op::AddData(op) => it.must_refuse(op.from != Source::Join, refusal::WAL_ATTACHED),
        Op::AlterColumn(op) => it.must_refuse(is_guarded(table, op), refusal::WAL_ATTACHED),
        _ => it,
    }
}

/// Lance takes only what DataFusion can simplify to NULL.
fn computing(table: &Table, sql: &Expr, ty: &Type, it: Expectation) -> Expectation {
    let is_value = |row| {
        sql.evaluate(ty, &table.schema, row)
            .is_ok_and(|it| !it.is_null())
    };
    match sql {
        Expr::Literal(value) => it.must_refuse(!value.is_null(), refusal::WAL_ATTACHED),
        Expr::Test(_) if !table.rows.iter().any(is_value) => {
            it.may_refuse(true, refusal::WAL_ATTACHED)
        }
        _ => it.must_refuse(true, refusal::WAL_ATTACHED),
    }
}

fn is_guarded(table: &Table, op: &AlterColumn) -> bool {
    let owner = Owner::of(&table.schema, &op.name).ok();
    let field = owner.and_then(|it| it.find()).map(|(_, field)| field);
    op.cast.is_some()
        || (op.required == Some(true) && field.is_none_or(|it| !it.required))
        || (op.rename.is_some() && field.is_some_and(|it| it.is_marked(PRIMARY_KEY)))
}

/// The MemWAL after a schema change, unless it cannot follow.
fn carried(model: &Model, op: &Op, after: &Table) -> Option<Wal> {
    let table = &*model.table;
    wal::check_table(after).ok()?;
    // A new required column is among the "Known gaps" of `lance/src/dataset/mem_wal/api.rs`.
    let is_gap = matches!(op, Op::AddData(op) if op.required);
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
        ..Table::default()
    };
    part.insert(std::mem::take(rows));
    let nulls = |name: &Name, ty: &Type| AddColumn {
        name: name.clone(),
        ty: ty.clone(),
        ..AddColumn::default()
    };
    let expectation = match op {
        Op::AddColumn(op) => schema::add_column(&part, &nulls(&op.name, &op.ty)),
        Op::AddData(op) => schema::add_column(&part, &nulls(&op.name, &op.ty)),
        Op::DropColumn(op) => schema::drop_column(&part, op),
        Op::AlterColumn(op) => schema::alter_column(&part, op),
        _ => return None,
    };
    let changed = std::sync::Arc::unwrap_or_clone(expectation.ok()?.success?.table?);
    (*rows, *indices) = (changed.rows.into(), changed.indices);
    Some(())
}
