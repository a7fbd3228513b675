// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a write of columns does to the table.

use crate::ops::commit::Staged;
use crate::ops::prelude::*;
use crate::ops::write::{Lookup, Malformed, Patch, Via, check_lookup_key, writing_in};
use crate::state::storage;

pub fn patch(table: &Table, op: &Patch, via: Via) -> Result<Expectation, InvalidOp> {
    check_options(op, via)?;
    let lookup = op.lookup(table)?;
    check_lookup_key(&lookup.fields[0])?;
    // Lance does not say how a join treats a NULL key or a repeated one.
    let is_sound =
        lookup.by_key.len() == op.rows.len() && !lookup.by_key.contains_key(&Value::Null);
    ensure!(is_sound, "the keys of a lookup are distinct and not NULL");
    let next = patched(table, op, &lookup, via)?;
    let first = lookup.positions[1];
    if op.malformed == Some(Malformed::Required) && via == Via::Replacement {
        let has_null = next.rows.iter().any(|row| row[first].is_null());
        ensure!(!has_null, "Arrow lets no batch contradict its schema");
    }
    let declared = &table.schema[first].ty;
    let has_inner_null = (next.rows.iter()).any(|row| declared.admit(&row[first]).is_err());
    let columns = pick(&table.schema, &lookup.positions[1..]);
    let overlays = |test: fn(&Field) -> bool| via == Via::Overlay && columns.iter().any(test);
    // A nullable primary key makes no valid schema (`Schema::verify_primary_key`).
    let is_key = (columns[0].tree().iter()).any(|field| field.is_marked(PRIMARY_KEY));
    let may_be_split = via == Via::Replacement && columns.iter().flat_map(Field::tree).count() > 1;
    let is_all_null = |row: &Row| row[1..].iter().all(Value::is_null);
    let expectation = writing_in(next, op.data_storage_version)
        .may_refuse(may_be_split, errors::PARTLY_STORED)
        .may_refuse(may_be_promoted(table, &columns), errors::STAGED_SCHEMA)
        .may_refuse(op.in_parts, errors::NOT_CONCATENATED)
        .may_refuse(
            op.in_parts && columns.iter().any(has_blob),
            errors::LEGACY_BLOB_PARTS,
        )
        .may_refuse(overlays(has_blob), errors::OVERLAY_BLOB)
        .may_refuse(overlays(has_nullable_struct), errors::OVERLAY_STRUCT)
        .must_refuse(has_inner_null, errors::REQUIRED_NULL);
    Ok(match &op.malformed {
        // Writers take both shapes of a blob (`blob_field`).
        None | Some(Malformed::WideBlob) => expectation,
        // The extra row is a copy of another, and a sparse overlay hands over none of its NULLs.
        Some(Malformed::Long) if op.sparse && op.rows.iter().any(is_all_null) => {
            expectation.may_refuse(true, errors::STAGED_LENGTH)
        }
        Some(Malformed::Short | Malformed::Long) => {
            expectation.must_refuse(true, errors::STAGED_LENGTH)
        }
        Some(Malformed::Falling) => expectation.may_refuse(true, errors::OVERLAY_ORDER),
        // Both writers promise to match fields by name, and to judge NULLs by the data alone.
        Some(Malformed::Reversed | Malformed::Nullable | Malformed::Required)
            if via != Via::Join && !is_key =>
        {
            expectation
        }
        Some(_) => expectation.may_refuse(true, errors::STAGED_SCHEMA),
    })
}

fn check_options(op: &Patch, via: Via) -> Result<(), InvalidOp> {
    check_sizes(&[op.source_batch_size])?;
    ensure!(!op.columns.is_empty(), "the op writes no column");
    let is_overlay = via == Via::Overlay;
    ensure!(is_overlay || !op.sparse, "only an overlay is sparse");
    let covers_all = is_overlay && op.all_fragments;
    ensure!(!covers_all, "an overlay covers only the rows that change");
    let may_have_version = op.data_storage_version.is_none() || via == Via::Replacement;
    ensure!(may_have_version, "only a replacement has a file version");
    ensure!(
        !op.in_parts || op.can_be_in_parts(via),
        "only a plain replacement is written in parts"
    );
    let suits = op.malformed.iter().all(|malformed| malformed.suits(via));
    ensure!(suits, "this op cannot be malformed in that way");
    Ok(())
}

/// A replacement stamps every row of its fragments as updated (`manifest_build.rs` in
/// `lance-table`). The other two stamp only the rows that they change.
fn patched(table: &Table, op: &Patch, lookup: &Lookup, via: Via) -> Result<Table, InvalidOp> {
    let sources = table.rows.iter().filter_map(|row| lookup.find(row));
    total_bytes(sources.map(|source| row_bytes(source)))?;
    let mut next = table.clone();
    let mut is_idle = true;
    for (row, lineage) in next.rows.iter_mut().zip(&mut next.lineage) {
        for (nth, cell) in written(op, lookup, row) {
            row[lookup.positions[nth + 1]] = cell;
            lineage.write();
            is_idle = false;
        }
        if via == Via::Replacement {
            lineage.perhaps_write();
        }
    }
    ensure!(!is_idle, "the lookup changes no row");
    let may_overflow = storage::has_dictionary_over(&next, false);
    ensure!(!may_overflow, "a column may outgrow its dictionary's keys");
    Ok(next)
}

/// The cells that the op writes into a row, each with its column's position in `op.columns`.
fn written(op: &Patch, lookup: &Lookup, row: &Row) -> Vec<(usize, Value)> {
    let new = lookup.find(row).into_iter().flat_map(|new| &new[1..]);
    let cells = new.cloned().enumerate();
    cells.filter(|(_, cell)| op.writes(cell)).collect()
}

/// Cells, by the identity of their row and the name of their column.
pub type Cells = BTreeSet<((CommitNumber, u32), Name)>;

/// The cells that a staged replacement leaves alone: an overlay that is newer than its snapshot
/// stays on top of it (`Operation::DataReplacement` in `manifest_build.rs`).
pub fn shadowed(staged: &Staged) -> Cells {
    let mut cells = Cells::new();
    if let Op::WriteColumns(_) = *staged.op {
        for (landed, after) in &staged.landed {
            match &**landed {
                Op::Overlay(op) => cells.extend(covered(after, op).unwrap_or_default()),
                other => cells = renamed(cells, other),
            }
        }
    }
    cells
}

/// The cells that a staged overlay wins, even those to which it gives the value that it read
/// (`check_data_overlay_txn` in `conflict_resolver.rs`).
pub fn overlaid(staged: &Staged) -> Cells {
    let Op::Overlay(op) = &*staged.op else {
        return Cells::new();
    };
    let cells = covered(&staged.base, op).unwrap_or_default();
    (staged.landed.iter()).fold(cells, |cells, (landed, _)| renamed(cells, landed))
}

fn renamed(cells: Cells, landed: &Op) -> Cells {
    let Op::AlterColumn(op) = landed else {
        return cells;
    };
    let cells = cells.iter().map(|(row, name)| (*row, op.renamed(name)));
    cells.collect()
}

fn covered(table: &Table, op: &Patch) -> Result<Cells, InvalidOp> {
    let (lookup, mut cells) = (op.lookup(table)?, Cells::new());
    for (row, lineage) in table.rows.iter().zip(&table.lineage) {
        let written = written(op, &lookup, row).into_iter();
        cells.extend(written.map(|(nth, _)| (lineage.identity(), op.columns[nth].clone())));
    }
    Ok(cells)
}

/// A later file version makes a legacy blob column a new one (`promote_blob_v2` in `lance-table`),
/// and the fragment writers take a column only as the manifest declares it.
pub fn may_be_promoted(table: &Table, columns: &[Field]) -> bool {
    table.has_mixed_versions && columns.iter().any(|column| column.ty == Type::LegacyBlob)
}

/// The items of lists and the values of maps are always nullable.
pub fn has_nullable_struct(column: &Field) -> bool {
    let is_struct = |ty: &Type| ty.class() == Class::Struct;
    let has_struct_items = |ty: &Type| !is_struct(ty) && ty.children().into_iter().any(is_struct);
    let is_nullable_struct = |field: &Field| is_struct(&field.ty) && field.nullable;
    column.ty.any(&has_struct_items) || column.tree().into_iter().any(is_nullable_struct)
}
