// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Column writes, and appends, deletes and new columns that are made fragment by fragment.

use std::collections::BTreeSet;

use super::write::{self, omits_required, writing_in};
use super::{Expectation, Misfit, check_sizes, fits, refusal, schema, storage, total_bytes};
use crate::mark::Tick;
use crate::op::Op;
use crate::op::fragment::{Flaw, FragmentAddColumn, FragmentDelete, Lookup, Patch, Via};
use crate::op::write::{Append, Delete};
use crate::rivals::Staged;
use crate::table::{Table, pick};
use crate::types::{Class, Field, Name, PRIMARY_KEY, Type};
use crate::value::row_bytes;

pub fn patch(table: &Table, op: &Patch, via: Via) -> Result<Expectation, Misfit> {
    check_options(op, via)?;
    let lookup = op.lookup(table)?;
    check_keys(op, &lookup)?;
    let next = patched(table, op, &lookup, via)?;
    let first = lookup.positions[1];
    fits!(
        op.flaw != Some(Flaw::Required)
            || via != Via::Replacement
            || next.rows.iter().all(|row| !row[first].is_null()),
        "Arrow lets no batch contradict its schema"
    );
    let declared = &table.schema[first].ty;
    let has_inner_null = (next.rows.iter()).any(|row| declared.admit(&row[first]).is_err());
    let columns = pick(&table.schema, &lookup.positions[1..]);
    let overlays = |test: fn(&Field) -> bool| via == Via::Overlay && columns.iter().any(test);
    // A nullable primary key makes no valid schema (`Schema::verify_primary_key`).
    let is_key = columns[0].tree().iter().any(|it| it.is_marked(PRIMARY_KEY));
    let has_several_fields = columns.iter().flat_map(Field::tree).count() > 1;
    let expectation = writing_in(next, op.version)
        .may_refuse(
            via == Via::Replacement && has_several_fields,
            refusal::PARTLY_STORED,
        )
        .may_refuse(may_be_promoted(table, &columns), refusal::STAGED_SCHEMA)
        .may_refuse(overlays(is_blob), refusal::OVERLAY_BLOB)
        .may_refuse(overlays(has_nullable_struct), refusal::OVERLAY_STRUCT)
        .must_refuse(has_inner_null, refusal::REQUIRED_NULL);
    Ok(match &op.flaw {
        // Writers take both shapes of a blob (`blob_field`).
        None | Some(Flaw::WideBlob) => expectation,
        // The row too many is a copy of another, and a sparse overlay hands over none of its NULLs.
        Some(Flaw::Long)
            if op.sparse
                && op
                    .rows
                    .iter()
                    .any(|row| row[1..].iter().all(|it| it.is_null())) =>
        {
            expectation.may_refuse(true, refusal::STAGED_LENGTH)
        }
        Some(Flaw::Short | Flaw::Long) => expectation.must_refuse(true, refusal::STAGED_LENGTH),
        Some(Flaw::Falling) => expectation.may_refuse(true, refusal::OVERLAY_ORDER),
        // Both writers promise to match fields by name, and to judge NULLs by the data alone.
        Some(Flaw::Reversed | Flaw::Nullable | Flaw::Required) if via != Via::Join && !is_key => {
            expectation
        }
        Some(_) => expectation.may_refuse(true, refusal::STAGED_SCHEMA),
    })
}

fn check_options(op: &Patch, via: Via) -> Result<(), Misfit> {
    check_sizes(&[op.batch_rows])?;
    fits!(!op.columns.is_empty(), "the op writes no column");
    let is_overlay = via == Via::Overlay;
    fits!(is_overlay || !op.sparse, "only an overlay is sparse");
    fits!(
        !(is_overlay && op.everywhere),
        "an overlay covers only the rows that it changes"
    );
    fits!(
        op.version.is_none() || via == Via::Replacement,
        "only a replacement has a file version of its own"
    );
    fits!(
        op.flaw.as_ref().is_none_or(|it| it.suits(via)),
        "this op cannot have that flaw"
    );
    Ok(())
}

/// Lance does not say how a join treats a NULL key or a repeated one.
fn check_keys(op: &Patch, lookup: &Lookup) -> Result<(), Misfit> {
    let key = &lookup.fields[0].ty;
    fits!(
        key.can_be_key() && key.class() != Class::Dictionary,
        "{} {key} cannot be looked up",
        op.on
    );
    fits!(
        lookup.has_distinct_keys(),
        "the keys of a lookup are distinct and not NULL"
    );
    Ok(())
}

/// A replacement stamps every row of its fragments as updated (`manifest_build.rs` in
/// `lance-table`). The other two stamp only the rows that they change.
fn patched(table: &Table, op: &Patch, lookup: &Lookup, via: Via) -> Result<Table, Misfit> {
    let sources = table.rows.iter().filter_map(|row| lookup.find(row));
    total_bytes(sources.map(|source| row_bytes(source)))?;
    let mut next = table.clone();
    let mut is_idle = true;
    for (row, mark) in next.rows.iter_mut().zip(&mut next.marks) {
        let new = lookup.find(row).map_or(&[][..], |it| &it[1..]);
        let cells = lookup.positions[1..].iter().zip(new);
        for (at, cell) in cells.filter(|(_, cell)| op.writes(cell)) {
            row[*at] = cell.clone();
            mark.write();
            is_idle = false;
        }
        if via == Via::Replacement {
            mark.perhaps_write();
        }
    }
    fits!(!is_idle, "the lookup changes no row");
    fits!(
        !storage::has_dictionary_over(&next, false),
        "a fragment's column might not fit the keys of its dictionary"
    );
    Ok(next)
}

/// Cells, by the identity of their row and the name of their column.
pub type Cells = BTreeSet<((Tick, u32), Name)>;

/// The cells that a staged replacement leaves alone: an overlay that is newer than its snapshot
/// stays on top of it (`Operation::DataReplacement` in `manifest_build.rs`).
pub fn shadowed(staged: &Staged) -> Cells {
    let mut cells = Cells::new();
    if !matches!(*staged.op, Op::WriteColumns(_)) {
        return cells;
    }
    for (rival, after) in &staged.rivals {
        let rival: &Op = rival;
        match rival {
            Op::Overlay(op) => cells.extend(covered(after, op).unwrap_or_default()),
            _ => cells = renamed(cells, rival),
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
    (staged.rivals.iter()).fold(cells, |cells, (rival, _)| renamed(cells, rival))
}

fn renamed(cells: Cells, rival: &Op) -> Cells {
    let Op::AlterColumn(op) = rival else {
        return cells;
    };
    let cells = cells.iter().map(|(row, name)| (*row, op.renamed(name)));
    cells.collect()
}

fn covered(table: &Table, op: &Patch) -> Result<Cells, Misfit> {
    let (lookup, mut cells) = (op.lookup(table)?, Cells::new());
    for (row, mark) in table.rows.iter().zip(&table.marks) {
        let new = lookup.find(row).map_or(&[][..], |it| &it[1..]);
        let written = op.columns.iter().zip(new).filter(|it| op.writes(it.1));
        cells.extend(written.map(|(name, _)| (mark.identity(), name.clone())));
    }
    Ok(cells)
}

/// A later file version makes a legacy blob column a new one (`promote_blob_v2` in `lance-table`),
/// and the fragment writers take a column only as the manifest declares it.
fn may_be_promoted(table: &Table, columns: &[Field]) -> bool {
    table.has_mixed_versions && columns.iter().any(|it| it.ty == Type::LegacyBlob)
}

fn is_blob(column: &Field) -> bool {
    column.ty.class() == Class::Blob
}

/// The items of lists and the values of maps are always nullable.
pub fn has_nullable_struct(column: &Field) -> bool {
    let is_struct = |ty: &Type| ty.class() == Class::Struct;
    let has_struct_items = |ty: &Type| !is_struct(ty) && ty.children().into_iter().any(is_struct);
    let tree = column.tree();
    column.ty.any(&has_struct_items) || tree.iter().any(|it| is_struct(&it.ty) && !it.required)
}

/// A commit does not look into the files that it is handed, so naming every required column is
/// the caller's duty.
pub fn append(table: &Table, op: &Append) -> Result<Expectation, Misfit> {
    let positions = table.positions(&op.columns)?;
    let columns = pick(&table.schema, &positions);
    fits!(
        !omits_required(table, &positions),
        "a fragment has every required column"
    );
    fits!(
        op.files.external.is_none(),
        "a fragment's blobs are given as bytes"
    );
    let expectation = write::append(table, op)?;
    let is_loosened = expectation.success.is_none();
    Ok(expectation
        .may_refuse(may_be_promoted(table, &columns), refusal::STAGED_SCHEMA)
        .may_refuse(is_loosened, refusal::FRAGMENT_NULLABILITY)
        .may_refuse(op.rows.is_empty(), refusal::EMPTY_FRAGMENT))
}

/// No count is reported.
pub fn delete(table: &Table, op: &FragmentDelete) -> Result<Expectation, Misfit> {
    let filter = op.filter.clone();
    let mut expectation = write::delete(table, &Delete { filter })?;
    if let Some(effect) = &mut expectation.success {
        effect.counts.clear();
    }
    Ok(expectation)
}

pub fn add_column(table: &Table, op: &FragmentAddColumn) -> Result<Expectation, Misfit> {
    fits!(
        !table.rows.is_empty(),
        "there is no fragment to add a column to"
    );
    let expectation = schema::add_column(table, &op.whole())?;
    Ok(expectation.may_refuse(op.renumbered, refusal::RENUMBERED_FIELDS))
}
