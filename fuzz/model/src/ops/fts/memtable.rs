// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A memtable's text index on its own. In a MemWAL it freezes its tail only after 50,000 rows.

use super::{Phrase, Query, Search, Terms};
use crate::ops::prelude::*;
use crate::ops::simplify::shorter;

/// Puts a column's texts into a new `FtsMemIndex`, and searches it for all hits, then the best few.
#[options]
pub struct MemtableSearch {
    #[field(required)]
    pub column: Name,
    #[field(required, hole)]
    pub terms: String,
    /// Whether a hit needs any of the terms, all of them, or all as a phrase.
    pub needs: Needs,
    /// The query is asked again for this many hits.
    #[field(draw = small_size)]
    pub limit: Option<u32>,
    /// Rows in each batch that is inserted.
    #[field(draw = small_size)]
    pub source_batch_size: Option<u32>,
    /// The tail becomes a partition once it has this many rows.
    #[field(required, draw = among(&[1, 1, 2, 3, 5, 130]))]
    pub freeze_threshold_rows: u32,
}

/// Which of the words a hit has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Needs {
    #[default]
    Any,
    All,
    Phrase,
}

impl Operation for MemtableSearch {
    const PROPERTIES: Properties = Properties::apart(2);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        let is_string = |field: &Field| field.ty.class() == Class::String;
        let Some(field) = binder.column(&paths(&table.schema), is_string) else {
            return binder.plain_scan(None);
        };
        self.terms = match self.needs {
            Needs::Phrase => binder.phrase(&field).terms,
            _ => binder.some_words(&field),
        };
        self.source_batch_size = scaled(self.source_batch_size, table.rows.len() as u32);
        self.column = field.name;
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, column) = (&*model.table, &self.column);
        let ty = &table.field(column)?.ty;
        let is_string = ty.class() == Class::String;
        ensure!(is_string, "{column} {ty} holds no plain text");
        check_sizes(&[self.source_batch_size, Some(self.freeze_threshold_rows)])?;
        self.plain().expect(&Model::of_table(self.memtable(table)))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (column, terms, rows) = (&self.column, &self.terms, self.freeze_threshold_rows);
        let index = format!("an FtsMemIndex that freezes at {rows} rows");
        Ok(format!("with {column} in {index}, SEARCH for {terms:?}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.on(&self.column, [Fact::Searched]);
        facts.note(Fact::AllWords, self.needs == Needs::All);
        facts.note(Fact::Phrase, self.needs == Needs::Phrase);
        facts.note(Fact::TopK, self.limit.is_some());
        facts.note(Fact::SeveralBatches, self.source_batch_size.is_some());
        let freezes = self.freeze_threshold_rows as usize <= table.rows.len();
        facts.note(Fact::FrozenPartition, freezes);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let terms = shorter(&self.terms);
        vary!(self, freeze_threshold_rows = [u32::MAX], terms = terms)
    }
}

impl MemtableSearch {
    /// The name of the column in the memtable.
    pub const TEXT: &str = "text";

    /// The index splits at whitespace, and keeps positions.
    pub fn index() -> Index {
        let mut index = Index::default();
        (index.column, index.kind) = (Self::TEXT.into(), IndexKind::Inverted);
        index.text.with_position = true;
        index
    }

    /// A table of each row's position and text, with an index that was just built.
    pub fn memtable(&self, table: &Table) -> Table {
        let position = Field::new("position", Type::UInt64);
        let mut memtable = Table {
            schema: vec![position, Field::new(Self::TEXT, Type::Utf8)],
            indices: vec![Self::index()],
            release: table.release,
            ..Table::default()
        };
        let cells = (0..).zip(table.cells(&self.column));
        memtable.insert(cells.map(|(at, cell)| vec![Value::Int(at), cell.clone()]));
        memtable
    }

    /// The same search of that table.
    pub fn plain(&self) -> Search {
        let (column, terms, slop) = (Self::TEXT.into(), self.terms.clone(), 0);
        let query = match self.needs {
            Needs::Phrase => Query::Phrase(Phrase {
                column,
                terms,
                slop,
            }),
            needs => Terms::query(&column, &terms, (needs == Needs::All).into()),
        };
        Search {
            query,
            limit: self.limit,
            ..Search::default()
        }
    }
}
