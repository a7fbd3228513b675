// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the writes that are made fragment by fragment.

use itertools::Itertools;
use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};

use super::Binder;
use crate::expect::has_nullable_struct;
use crate::op::Op;
use crate::op::fragment::{Flaw, FragmentAddColumn, FragmentDelete, Patch, Via, wider_types};
use crate::op::write::{Append, Delete};
use crate::swarm::one_of;
use crate::types::{Class, Field, PACKED};
use crate::value::Value;

/// The share of column writes with a flaw, in the cases that have any.
const FLAW_RATE: f64 = 0.35;

impl Binder<'_> {
    pub(super) fn patch(&mut self, mut op: Patch, via: Via) -> Op {
        let Some((key, mut columns)) = self.patched_columns(via) else {
            return Op::Append(self.append(Append::default()));
        };
        op.sparse &= via == Via::Overlay;
        op.everywhere &= via != Via::Overlay;
        op.version = op.version.filter(|_| via == Via::Replacement);
        let is_flawed = self.swarm.has("flaws", 0.5) && self.chance(FLAW_RATE);
        op.flaw = is_flawed.then(|| self.flaw(&columns[0], via)).flatten();
        op.flaw.iter().for_each(|it| it.loosen(&mut columns[0]));
        op.rows.clear();
        for key in self.patched_keys(&key) {
            let cells = columns.iter().map(|column| self.cell(column));
            op.rows.push([key].into_iter().chain(cells).collect());
        }
        op.on = key.name;
        op.columns = columns.into_iter().map(|it| it.name).collect();
        via.op(op)
    }

    /// A key, and the columns to write. Those are drawn first, so that indexed ones are written.
    fn patched_columns(&mut self, via: Via) -> Option<(Field, Vec<Field>)> {
        let table = self.table();
        let mut keys = table.schema.clone();
        keys.retain(|it| {
            it.ty.can_be_key()
                && it.ty.class() != Class::Dictionary
                && table.cells(&it.name).any(|cell| !cell.is_null())
        });
        let takes_any = via != Via::Overlay || self.wants_bad_request();
        let mut columns = Vec::new();
        for _ in 0..one_of(self.rng, &[1, 1, 1, 2, 2, 3]) {
            let column = self.column(&table.schema, |it| {
                let is_refused = it.ty.class() == Class::Blob || has_nullable_struct(it);
                let leaves_key = keys.iter().any(|key| key != it);
                leaves_key && !columns.contains(it) && (takes_any || !is_refused)
            });
            keys.retain(|it| Some(it) != column.as_ref());
            columns.extend(column);
        }
        let key = keys.choose(self.rng).filter(|_| !columns.is_empty())?;
        Some((key.clone(), columns))
    }

    /// Often so few of the column's values that some fragments have none, and one that it may lack.
    fn patched_keys(&mut self, key: &Field) -> Vec<Value> {
        let table = self.table();
        let held = table.cells(&key.name).filter(|cell| !cell.is_null());
        let mut keys = held.sorted().dedup().cloned().collect_vec();
        keys.shuffle(self.rng);
        keys.truncate(self.rng.random_range(1..=self.swarm.most_rows));
        let other = self.chance(0.2).then(|| self.literal(key));
        let other = other.filter(|it| !keys.contains(it));
        keys.into_iter().chain(other).collect()
    }

    fn flaw(&mut self, column: &Field, via: Via) -> Option<Flaw> {
        use Flaw::*;
        let mut flaws = vec![Short, Long, Falling, Metadata(self.other_layout(column))];
        flaws.extend(wider_types(&column.ty).choose(self.rng).cloned().map(Type));
        match column.tree().iter().any(|it| it.required) {
            true => flaws.extend([Nullable, Nullable, NullableSchema]),
            false => flaws.push(Required),
        }
        if column.ty.class() == Class::Struct {
            flaws.extend([Reversed, Reversed, Metadata(self.other_layout(column))]);
        }
        flaws.extend(vec![WideBlob; 4]);
        flaws.retain(|it| it.suits(via) && it.redeclare(&mut column.clone()).is_ok());
        flaws.choose(self.rng).cloned()
    }

    /// A struct's marker the other way round, or else an option that changes how pages are laid out.
    fn other_layout(&mut self, column: &Field) -> crate::types::Metadata {
        let options = [
            ("lance-encoding:structural-encoding", "fullzip"),
            ("lance-encoding:compression", "zstd"),
        ];
        let (key, value) = match column.ty.class() {
            Class::Struct => (PACKED, "true"),
            _ => one_of(self.rng, &options),
        };
        let mut meta = column.meta.clone();
        if meta.remove(key).is_none() {
            meta.insert(key.to_owned(), value.to_owned());
        }
        meta
    }

    pub(super) fn fragment_append(&mut self, op: Append) -> Op {
        let mut op = self.append(op);
        op.files.external = None;
        Op::FragmentAppend(op)
    }

    pub(super) fn fragment_delete(&mut self, op: FragmentDelete) -> Op {
        let Delete { filter } = self.delete(Delete { filter: op.filter });
        Op::FragmentDelete(FragmentDelete { filter, ..op })
    }

    pub(super) fn fragment_add_column(&mut self, op: FragmentAddColumn) -> Op {
        let whole = self.add_column(op.whole());
        if self.table().rows.is_empty() {
            return Op::AddColumn(whole);
        }
        Op::FragmentAddColumn(FragmentAddColumn {
            name: whole.name,
            ty: whole.ty,
            sql: whole.sql,
            batch_rows: whole.batch_rows,
            renumbered: op.renumbered,
        })
    }
}
