// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that reads rows by their positions.

use super::{projections, query};
use crate::ops::bind::readable_places;
use crate::ops::prelude::*;
use crate::ops::read::projection::or_all;

/// Reads rows by position, from the dataset or from one fragment.
#[options]
pub struct Take {
    /// The positions of the rows in scan order. They wrap around at the table's end.
    #[field(required, draw = offsets)]
    pub offsets: Vec<u32>,
    /// The columns to return, or with none, all. A nested field comes back inside its struct.
    #[field(operand, draw = projection)]
    pub columns: Vec<Name>,
    /// Takes from the nth fragment, wrapping around. An offset past its end means its last row.
    #[field(operand, draw = fragment)]
    pub fragment: Option<u32>,
}

impl Operation for Take {
    const PROPERTIES: Properties = Properties::query(3, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        self.bound(binder).into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let is_missing = self.fragment.is_some() && table.rows.is_empty();
        ensure!(!is_missing, "the table has no fragment at this step");
        let names = or_all(table, &self.columns);
        for name in &names {
            ensure!(
                !has_blob(table.field(name)?),
                "a take cannot return the bytes of the blob column {name}"
            );
            let is_twice = (names.iter()).any(|outer| outer != name && name.is_within(outer));
            ensure!(!is_twice, "{name} is taken alone and in its struct");
        }
        query(table, &self.columns, None)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let (columns, offsets) = (select_list(&self.columns), &self.offsets);
        Ok(match self.fragment {
            Some(at) => format!("TAKE {columns} AT {offsets:?} OF FRAGMENT {at}, or its last row"),
            None => format!("TAKE {columns} AT {:?}", self.positions(table.rows.len())),
        })
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.projection(&self.columns);
        facts.note(Fact::FromFragment, self.fragment.is_some());
        let positions = self.positions(table.rows.len());
        facts.note(Fact::FallingOffsets, !positions.is_sorted());
        facts.note(Fact::RepeatedOffsets, !positions.iter().all_unique());
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        let positions = self.positions(table.rows.len());
        let placed = positions.iter().map(|at| *at as u32).collect();
        vary!(
            self,
            offsets = thinned(&self.offsets).chain([placed]),
            fragment = self.fragment.map(|_| Some(0)),
            columns = projections(&self.columns)
        )
    }
}

impl Take {
    /// The positions to ask for, in a table or fragment of this many rows.
    pub fn positions(&self, rows: usize) -> Vec<usize> {
        let clamped = |offset: &u32| Some(rows.checked_sub(1)?.min(*offset as usize));
        match self.fragment {
            Some(_) => self.offsets.iter().filter_map(clamped).collect(),
            None => positions(&self.offsets, rows),
        }
    }

    pub(in crate::ops) fn bound(mut self, binder: &mut Binder<'_>) -> Self {
        let table = binder.table();
        if self.columns.is_empty() && table.has_blobs() {
            self.columns = vec![Name::default(); 3];
        }
        binder.projection(&mut self.columns, &readable_places(&table.schema));
        let all = self.columns.clone();
        let is_in = |inner: &Name, outer: &Name| inner != outer && inner.is_within(outer);
        (self.columns).retain(|name| !all.iter().any(|inner| is_in(inner, name)));
        self.fragment = self.fragment.filter(|_| !table.rows.is_empty());
        self
    }
}

/// The offsets as positions in a table of this many rows, at whose end they wrap around.
pub fn positions(offsets: &[u32], rows: usize) -> Vec<usize> {
    let wrapped = |offset: &u32| (*offset as usize).checked_rem(rows);
    offsets.iter().filter_map(wrapped).collect()
}

fn fragment(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    u.ratio(1, 3)?.then(|| u.int_in_range(0..=5)).transpose()
}

fn offsets(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<u32>> {
    let count = u.int_in_range(0..=8)?;
    let most = *u.choose(&[3, 7, 99, 9_999])?;
    let mut offsets: Vec<_> = (0..count).map(|_| u.int_in_range(0..=most)).try_collect()?;
    // Lance has a path of its own for rising offsets.
    if u.arbitrary()? {
        offsets.sort_unstable();
    }
    Ok(offsets)
}
