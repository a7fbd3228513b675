// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a staged op has done, carried over to the latest version with no concurrent write lost.
//!
//! The table before the op and the one after it first follow the concurrent changes of schema. Then
//! the difference between the two is merged into the latest, row by row and cell by cell.

use itertools::izip;

use super::Staged;
use crate::ops::Family;
use crate::ops::prelude::*;
use crate::ops::schema::AddColumn;
use crate::ops::write::{has_required_null, overlaid, shadowed};
use crate::state::lineage::{PENDING, RowLineage};

/// The latest table with the staged op's changes, or `None` if they conflict with another writer's.
pub fn rebased(latest: &Model, staged: &Staged, ours: &Arc<Table>) -> Option<Table> {
    if matches!(*staged.op, Op::Overwrite(_)) {
        return None;
    }
    let follow = |table: &Arc<Table>| {
        let mut table = table.clone();
        for (op, after) in &staged.landed {
            table = followed(latest, table, op, after)?;
        }
        Some(table)
    };
    let (base, ours, theirs) = (follow(&staged.base)?, follow(ours)?, &*latest.table);
    let sides = [&*base, &*ours, theirs];
    let mut merged = Table {
        schema: schema(sides.map(|table| &table.schema))?,
        metadata: ours_if_changed(sides.map(|table| &table.metadata)),
        config: ours_if_changed(sides.map(|table| &table.config)),
        has_mem_wal: ours_if_changed(sides.map(|table| &table.has_mem_wal)),
        wal_spec: ours_if_changed(sides.map(|table| &table.wal_spec)),
        table_metadata: ours_if_changed(sides.map(|table| &table.table_metadata)),
        has_mixed_versions: ours.has_mixed_versions || theirs.has_mixed_versions,
        has_deferred_remap: ours.has_deferred_remap || theirs.has_deferred_remap,
        was_reclustered: ours.was_reclustered || theirs.was_reclustered,
        ..theirs.clone()
    };
    let is_changed = |index: &Index| base.index(&index.name) != ours.index(&index.name);
    merged.indices.retain(|index| !is_changed(index));
    let built = ours.indices.iter().filter(|index| is_changed(index));
    merged.indices.extend(built.cloned());
    merge_rows(staged, &base, &ours, &mut merged)?;
    let is_second_wal = !base.has_mem_wal && ours.has_mem_wal && theirs.has_mem_wal;
    let is_sound = !is_second_wal && !has_required_null(&merged);
    (is_sound && keeps_key_unique(&staged.op, &base, &merged)).then_some(merged)
}

/// The table with a concurrent writer's change of schema, but none of that writer's data.
fn followed(latest: &Model, table: Arc<Table>, op: &Op, after: &Table) -> Option<Arc<Table>> {
    let all_null = |name, ty| Op::from(AddColumn::nulls(name, ty));
    let change = match op {
        Op::Overwrite(_) | Op::ChangeFileVersion(_) | Op::Restore(_) => return None,
        Op::AddColumn(op) => all_null(&op.name, &op.ty),
        Op::AddData(op) => all_null(&op.name, &op.ty),
        Op::FragmentAddColumn(_) => all_null(&after.schema.last()?.name, &after.schema.last()?.ty),
        Op::SetMetadata(_) => op.clone(),
        _ if op.kind().family() == Family::Schema => op.clone(),
        _ => return Some(table),
    };
    let (lineage, mut model) = (table.lineage.clone(), latest.clone());
    // The rows of the MemWAL have followed the change already.
    (model.table, model.wal) = (table, Default::default());
    let mut table = model.expect(&change).ok()?.success?.table?;
    Arc::make_mut(&mut table).lineage = lineage;
    Some(table)
}

fn ours_if_changed<T: PartialEq + Clone>([base, ours, theirs]: [&T; 3]) -> T {
    if base == ours { theirs } else { ours }.clone()
}

/// The op may have changed what a column is declared as, but not which there are or their types.
fn schema(sides @ [base, ours, theirs]: [&Vec<Field>; 3]) -> Option<Vec<Field>> {
    let types = |fields: &Vec<Field>| fields.iter().map(|field| field.ty.returned()).collect_vec();
    let fields = izip!(base, ours, theirs).map(|fields| ours_if_changed(fields.into()));
    (sides.map(types).iter().all_equal()).then(|| fields.collect())
}

fn by_identity(table: &Table) -> BTreeMap<(u32, u32), (&Row, &RowLineage)> {
    let identities = table.lineage.iter().map(|lineage| lineage.identity());
    identities.zip(izip!(&table.rows, &table.lineage)).collect()
}

/// A row that either side deleted is gone. A cell that both changed is a conflict, unless one side
/// is an overlay.
fn merge_rows(staged: &Staged, base: &Table, ours: &Table, merged: &mut Table) -> Option<()> {
    let (overlaid, shadowed) = (overlaid(staged), shadowed(staged));
    let (old, new) = (by_identity(base), by_identity(ours));
    let (mut has_conflict, names) = (false, merged.names());
    merged.retain(|row, lineage| {
        let Some((old, _)) = old.get(&lineage.identity()) else {
            return true;
        };
        let Some((new, our_lineage)) = new.get(&lineage.identity()) else {
            return false;
        };
        for (cell, old, new, name) in izip!(row, *old, *new, &names) {
            let place = (lineage.identity(), name.clone());
            if overlaid.contains(&place) {
                cell.clone_from(new);
            } else if old != new && !shadowed.contains(&place) {
                has_conflict |= cell != old;
                cell.clone_from(new);
            }
        }
        if our_lineage.written == PENDING {
            lineage.write();
        } else if our_lineage.perhaps_written == PENDING {
            lineage.perhaps_write();
        }
        true
    });
    let inserted = izip!(&ours.rows, &ours.lineage).filter(|(_, lineage)| lineage.born == PENDING);
    merged.insert(inserted.map(|(row, _)| row.clone()));
    (!has_conflict).then_some(())
}

/// A merge on the declared key inserts no key that another writer has (`KeyExistenceFilter`).
fn keeps_key_unique(op: &Op, base: &Table, merged: &Table) -> bool {
    let key = merged.primary_key();
    let (Op::MergeInsert(op), Ok(positions)) = (op, merged.positions(&key)) else {
        return true;
    };
    let old = by_identity(base);
    let keys = |is_ours: bool| -> BTreeSet<Vec<Value>> {
        let new = izip!(&merged.rows, &merged.lineage).filter(|(_, lineage)| {
            !old.contains_key(&lineage.identity()) && (lineage.born == PENDING) == is_ours
        });
        new.map(|(row, _)| pick(row, &positions)).collect()
    };
    op.on != key || keys(true).is_disjoint(&keys(false))
}
