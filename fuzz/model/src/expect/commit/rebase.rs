// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a staged op has done, carried over to the latest version with no rival's write lost.
//!
//! The table before the op and the one after it first follow the rivals' changes of schema. Then
//! the difference between the two is merged into the latest, row by row and cell by cell.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::izip;

use crate::expect::Model;
use crate::expect::fragment::{Cells, overlaid, shadowed};
use crate::expect::write::has_required_null;
use crate::mark::{Mark, PENDING};
use crate::op::Op;
use crate::op::schema::AddColumn;
use crate::rivals::Staged;
use crate::table::{Table, pick};
use crate::types::Field;
use crate::value::{Row, Value};

/// `None` if the two sides cannot both have their way.
pub fn rebased(latest: &Model, staged: &Staged, ours: &Arc<Table>) -> Option<Table> {
    if matches!(*staged.op, Op::Overwrite(_)) {
        return None;
    }
    let follow = |table: &Arc<Table>| {
        let mut rivals = staged.rivals.iter();
        rivals.try_fold(table.clone(), |table, (op, after)| {
            followed(latest, table, op, after)
        })
    };
    let (base, ours, theirs) = (follow(&staged.base)?, follow(ours)?, &*latest.table);
    let mut merged = Table {
        schema: schema(&base.schema, &ours.schema, &theirs.schema)?,
        meta: ours_if_changed(&base.meta, &ours.meta, &theirs.meta).clone(),
        config: ours_if_changed(&base.config, &ours.config, &theirs.config).clone(),
        has_mem_wal: *ours_if_changed(&base.has_mem_wal, &ours.has_mem_wal, &theirs.has_mem_wal),
        wal_spec: ours_if_changed(&base.wal_spec, &ours.wal_spec, &theirs.wal_spec).clone(),
        table_meta: ours_if_changed(&base.table_meta, &ours.table_meta, &theirs.table_meta).clone(),
        has_mixed_versions: ours.has_mixed_versions || theirs.has_mixed_versions,
        has_deferred_remap: ours.has_deferred_remap || theirs.has_deferred_remap,
        was_reclustered: ours.was_reclustered || theirs.was_reclustered,
        ..theirs.clone()
    };
    indices(&base, &ours, &mut merged);
    rows(
        &base,
        &ours,
        &mut merged,
        &overlaid(staged),
        &shadowed(staged),
    )?;
    let is_second_wal = !base.has_mem_wal && ours.has_mem_wal && theirs.has_mem_wal;
    let is_sound = !is_second_wal
        && !has_required_null(&merged)
        && keeps_key_unique(&staged.op, &base, &merged);
    is_sound.then_some(merged)
}

/// The table with a rival's change of schema, but none of the rival's data.
fn followed(latest: &Model, table: Arc<Table>, op: &Op, after: &Table) -> Option<Arc<Table>> {
    let all_null = |name: &crate::types::Name, ty: &crate::types::Type| {
        Op::AddColumn(AddColumn {
            name: name.clone(),
            ty: ty.clone(),
            ..AddColumn::default()
        })
    };
    let change = match op {
        Op::Overwrite(_) | Op::Migrate(_) | Op::Restore(_) => return None,
        Op::AlterColumn(_) | Op::DropColumn(_) | Op::SetMetadata(_) => op.clone(),
        Op::AddColumn(op) => all_null(&op.name, &op.ty),
        Op::AddData(op) => all_null(&op.name, &op.ty),
        Op::FragmentAddColumn(_) => after.schema.last().map(|it| all_null(&it.name, &it.ty))?,
        _ => return Some(table),
    };
    let marks = table.marks.clone();
    let model = Model {
        table,
        ..latest.clone()
    };
    let mut table = model.expect(&change).ok()?.success?.table?;
    Arc::make_mut(&mut table).marks = marks;
    Some(table)
}

fn ours_if_changed<'a, T: PartialEq>(base: &T, ours: &'a T, theirs: &'a T) -> &'a T {
    if base == ours { theirs } else { ours }
}

/// The op may have changed what a column is declared as, but not which there are or their types.
fn schema(base: &[Field], ours: &[Field], theirs: &[Field]) -> Option<Vec<Field>> {
    let types = |fields: &[Field]| fields.iter().map(|it| it.ty.returned()).collect::<Vec<_>>();
    let fields =
        izip!(base, ours, theirs).map(|(base, ours, theirs)| ours_if_changed(base, ours, theirs));
    (types(base) == types(ours) && types(base) == types(theirs)).then(|| fields.cloned().collect())
}

fn indices(base: &Table, ours: &Table, merged: &mut Table) {
    let is_untouched = |name: &_| base.index(name) == ours.index(name);
    merged.indices.retain(|it| is_untouched(&it.name));
    let built = ours.indices.iter().filter(|it| !is_untouched(&it.name));
    merged.indices.extend(built.cloned());
}

fn by_identity(table: &Table) -> BTreeMap<(u32, u32), (&Row, &Mark)> {
    let rows = table.rows.iter().zip(&table.marks);
    rows.map(|(row, mark)| (mark.identity(), (row, mark)))
        .collect()
}

/// A row that either side deleted is gone. A cell that both changed is a clash, but for an overlay.
fn rows(
    base: &Table,
    ours: &Table,
    merged: &mut Table,
    overlaid: &Cells,
    shadowed: &Cells,
) -> Option<()> {
    let (old, new) = (by_identity(base), by_identity(ours));
    let (mut has_clash, names) = (false, merged.names());
    merged.retain(|row, mark| {
        let Some((old, _)) = old.get(&mark.identity()) else {
            return true;
        };
        let Some((new, our_mark)) = new.get(&mark.identity()) else {
            return false;
        };
        for (cell, old, new, name) in izip!(row, *old, *new, &names) {
            let place = (mark.identity(), name.clone());
            if overlaid.contains(&place) {
                cell.clone_from(new);
            } else if old != new && !shadowed.contains(&place) {
                has_clash |= cell != old;
                cell.clone_from(new);
            }
        }
        if our_mark.written == PENDING {
            mark.write();
        } else if our_mark.perhaps_written == PENDING {
            mark.perhaps_write();
        }
        true
    });
    let inserted = ours
        .rows
        .iter()
        .zip(&ours.marks)
        .filter(|(_, mark)| mark.born == PENDING);
    merged.insert(inserted.map(|(row, _)| row.clone()));
    (!has_clash).then_some(())
}

/// A merge on the declared key inserts no key that a rival has inserted (`KeyExistenceFilter`).
fn keeps_key_unique(op: &Op, base: &Table, merged: &Table) -> bool {
    let key = merged.primary_key();
    let (Op::MergeInsert(op), Ok(positions)) = (op, merged.positions(&key)) else {
        return true;
    };
    let old = by_identity(base);
    let keys = |is_ours: bool| -> BTreeSet<Vec<Value>> {
        let rows = merged.rows.iter().zip(&merged.marks);
        let new = rows.filter(|(_, mark)| {
            !old.contains_key(&mark.identity()) && (mark.born == PENDING) == is_ours
        });
        new.map(|(row, _)| pick(row, &positions)).collect()
    };
    op.on != key || keys(true).is_disjoint(&keys(false))
}
