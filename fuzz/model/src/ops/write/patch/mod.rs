// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes of whole columns that are made fragment by fragment, and committed by hand.
//!
//! Each op states its effect on rows. The driver works out the fragments and the offsets.

mod expect;

pub use self::expect::{Cells, has_nullable_struct, may_be_promoted, overlaid, shadowed};
use super::rows::*;
use super::{Append, Malformed, Matched, MergeInsert};
use crate::ops::prelude::*;

/// The share of column writes that are malformed, in the cases that have any.
const MALFORMED_RATE: f64 = 0.35;

/// New values for some columns of the rows whose key is in a lookup. Other rows keep theirs.
#[options]
pub struct Patch {
    /// The column whose values say which rows change.
    #[field(required)]
    pub on: Name,
    /// The columns that are written, in any order.
    #[field(required, hole)]
    pub columns: Vec<Name>,
    /// Each has a value of `on`, then one for each of `columns`.
    #[field(required, hole)]
    pub rows: Vec<Row>,
    /// Lance is given the rows in batches of this many.
    #[field(draw = small_size)]
    pub source_batch_size: Option<u32>,
    /// Fragments that have none of the keys are written too. `Overlay` does not take this.
    #[field(draw = seldom)]
    pub all_fragments: bool,
    /// Each column is written apart, and a NULL leaves its cell as it is. Only `Overlay` takes it.
    pub sparse: bool,
    /// The version of the new files, if not the table's. Only `WriteColumns` takes this.
    #[field(draw = rare_version)]
    pub data_storage_version: Option<FileVersion>,
    /// Each batch becomes a part, and `concat_data_file_parts` joins them. Only `WriteColumns` takes
    /// this, with no version of its own and no malformed data.
    #[field(draw = seldom)]
    pub in_parts: bool,
    /// How the data differs from what the table declares. Lance must refuse it or get it right.
    #[field(hole)]
    pub malformed: Option<Malformed>,
}

/// The call that carries a [`Patch`] out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    /// `write_columns`, with every physical row of the fragment.
    Replacement,
    /// `update_columns`, with the lookup itself.
    Join,
    /// `write_overlay`, with the addresses of the rows that change.
    Overlay,
}

/// Implements the op that carries a [`Patch`] out in one way.
macro_rules! patch_op {
    ($name:ident, $via:expr, $weight:expr, $call:expr) => {
        impl Operation for $name {
            const PROPERTIES: Properties = Properties::write($weight, Some(Staging::Transaction));

            fn bind(self, binder: &mut Binder<'_>) -> Op {
                binder.patch(self.0, $via)
            }

            fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
                expect::patch(&model.table, self, $via)
            }

            fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
                let (columns, key) = (select_list(&self.columns), sql::name(&self.on));
                Ok(format!("SET ({columns}) BY {}, looked up by {key}", $call))
            }

            fn facts(&self, table: &Table, facts: &mut StepFacts) {
                self.0.facts($via, table, facts);
            }

            fn simplify(&self, table: &Table) -> Vec<Op> {
                self.0.simplify($via, table)
            }
        }
    };
}

/// Rewrites columns of each fragment with `write_columns`, and commits a `DataReplacement`.
#[options]
pub struct WriteColumns(pub Patch);
patch_op! { WriteColumns, Via::Replacement, 3, "write_columns and a DataReplacement" }

/// Rewrites columns with `update_columns`, which joins the op's rows to each fragment.
#[options]
pub struct UpdateColumns(pub Patch);
patch_op! { UpdateColumns, Via::Join, 2, "update_columns" }

/// Writes the cells that change with `write_overlay`.
#[options]
pub struct Overlay(pub Patch);
patch_op! { Overlay, Via::Overlay, 3, "an overlay" }

impl Via {
    pub fn op(self, patch: Patch) -> Op {
        match self {
            Self::Replacement => WriteColumns(patch).into(),
            Self::Join => UpdateColumns(patch).into(),
            Self::Overlay => Overlay(patch).into(),
        }
    }
}

impl Patch {
    /// The columns of `rows`.
    pub fn names(&self) -> Vec<Name> {
        [std::slice::from_ref(&self.on), &self.columns].concat()
    }

    pub fn lookup(&self, table: &Table) -> Result<Lookup, InvalidOp> {
        let positions = table.positions(&self.names())?;
        let mut fields = pick(&table.schema, &positions);
        if let Some((malformed, first)) = self.malformed.as_ref().zip(fields.get_mut(1)) {
            malformed.loosen(first);
        }
        let rows = admit_rows(&fields, &self.rows)?;
        if let Some((malformed, first)) = self.malformed.as_ref().zip(fields.get_mut(1)) {
            malformed.redeclare(first)?;
        }
        Ok(Lookup {
            by_key: rows.iter().map(|row| row[0].clone()).zip(0..).collect(),
            positions,
            fields: admitting_nulls(fields, &rows),
            rows,
        })
    }

    /// A row in the lookup's columns, as Lance is given it.
    pub fn staged(&self, row: &Row) -> Row {
        let mut row = row.clone();
        if let (Some(Malformed::Reversed), [_, Value::List(fields), ..]) =
            (&self.malformed, &mut *row)
        {
            fields.reverse();
        }
        row
    }

    /// Lance checks neither the length nor the schema of parts.
    fn can_be_in_parts(&self, via: Via) -> bool {
        via == Via::Replacement && self.malformed.is_none() && self.data_storage_version.is_none()
    }

    /// Whether a cell of the lookup takes the place of the table's.
    pub fn writes(&self, cell: &Value) -> bool {
        !(self.sparse && cell.is_null())
    }

    fn facts(&self, via: Via, table: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::RewritesColumn, via != Via::Overlay);
        facts.on(&self.on, [Fact::LookedUp]);
        for (column, at) in self.columns.iter().zip(1..) {
            let cells = self.rows.iter().filter_map(|row| row.get(at));
            facts.on(column, [Fact::Patched]);
            facts.on(column, traits(Fact::Source, cells));
        }
        let positions = table.positions(&self.columns).unwrap_or_default();
        facts.note(Fact::SeveralColumns, positions.len() > 1);
        facts.note(Fact::ReorderedColumns, !positions.is_sorted());
        facts.note(Fact::SeveralBatches, self.source_batch_size.is_some());
        facts.note(Fact::EveryFragment, self.all_fragments);
        facts.note(Fact::Sparse, self.sparse);
        facts.note(Fact::Sets("in_parts".to_owned()), self.in_parts);
        facts.own_version(self.data_storage_version);
        if let Some(column) = self.columns.first() {
            facts.on(column, self.malformed.as_ref().map(Malformed::fact));
        }
    }

    /// The simplest form is one call on the dataset.
    fn simplify(&self, via: Via, table: &Table) -> Vec<Op> {
        let merge = MergeInsert {
            on: vec![self.on.clone()],
            columns: self.names(),
            rows: self.rows.clone(),
            when_matched: Matched::UpdateAll,
            ..MergeInsert::default()
        };
        let with_columns = |columns| {
            let mut copy = self.clone();
            copy.columns = columns;
            let kept = positions_in(&self.names(), &copy.names());
            copy.rows = self.rows.iter().map(|row| pick(row, &kept)).collect();
            via.op(copy)
        };
        let in_order = pick(&self.columns, &positions_in(&self.columns, &table.names()));
        let mut simpler = vec![merge.into(), Via::Replacement.op(self.clone())];
        simpler.extend(thinned(&self.columns).chain([in_order]).map(with_columns));
        simpler
    }
}

/// A patch's rows, resolved against one table.
pub struct Lookup {
    /// Where the key is in the table's rows, then where each written column is.
    pub positions: Vec<usize>,
    /// Those columns as Lance is given them. A malformed one differs from the table's.
    pub fields: Vec<Field>,
    /// The op's rows, with values as the table has them.
    pub rows: Vec<Row>,
    by_key: BTreeMap<Value, usize>,
}

impl Lookup {
    /// The lookup's row for one of the table.
    pub fn find(&self, row: &Row) -> Option<&Row> {
        self.rows.get(*self.by_key.get(&row[self.positions[0]])?)
    }
}

impl Binder<'_> {
    pub(crate) fn patch(&mut self, mut op: Patch, via: Via) -> Op {
        let Some((key, mut columns)) = self.patched_columns(via) else {
            return Append::default().bind(self);
        };
        op.sparse &= via == Via::Overlay;
        op.all_fragments &= via != Via::Overlay;
        op.data_storage_version = op.data_storage_version.filter(|_| via == Via::Replacement);
        let is_malformed = self.swarm.has("malformed", 0.5) && self.chance(MALFORMED_RATE);
        op.malformed = (is_malformed.then(|| self.malformed(&columns[0], via))).flatten();
        if let Some(malformed) = &op.malformed {
            malformed.loosen(&mut columns[0]);
        }
        op.in_parts &= op.can_be_in_parts(via);
        op.rows.clear();
        for key in self.patched_keys(&key) {
            let cells = columns.iter().map(|column| self.cell(column));
            op.rows.push([key].into_iter().chain(cells).collect());
        }
        op.on = key.name;
        op.columns = columns.into_iter().map(|column| column.name).collect();
        via.op(op)
    }

    /// A key, and the columns to write. Those are drawn first, so that indexed ones are written.
    fn patched_columns(&mut self, via: Via) -> Option<(Field, Vec<Field>)> {
        let table = self.table();
        let mut keys = table.schema.clone();
        let has_values = |key: &Field| !table.cells(&key.name).all(Value::is_null);
        keys.retain(|key| is_lookup_key(key) && has_values(key));
        let takes_any = via != Via::Overlay || self.wants_bad_request();
        let mut columns = Vec::new();
        for _ in 0..one_of(self.rng, &[1, 1, 1, 2, 2, 3]) {
            let column = self.column(&table.schema, |field| {
                let is_refused = has_blob(field) || has_nullable_struct(field);
                let leaves_key = keys.iter().any(|key| key != field);
                leaves_key && !columns.contains(field) && (takes_any || !is_refused)
            });
            keys.retain(|field| Some(field) != column.as_ref());
            columns.extend(column);
        }
        let key = keys.choose(self.rng).filter(|_| !columns.is_empty())?;
        Some((key.clone(), columns))
    }

    /// Some of the column's values, often too few to reach each fragment, and one that it may lack.
    fn patched_keys(&mut self, key: &Field) -> Vec<Value> {
        let mut keys = self.shuffled_keys(key);
        keys.truncate(self.rng.random_range(1..=self.swarm.most_rows));
        let other = self.chance(0.2).then(|| self.literal(key));
        let other = other.filter(|value| !keys.contains(value));
        keys.into_iter().chain(other).collect()
    }
}
