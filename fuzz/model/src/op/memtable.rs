// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A memtable's text index on its own. In a MemWAL it freezes its tail only after 50,000 rows.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::index::IndexKind;
use super::small_size;
use super::text::{Phrase, Query, Search, TextOptions, Words};
use crate::is_default;
use crate::table::{Index, Table};
use crate::types::{Field, Name, Type};
use crate::value::Value;

/// Puts a column's texts into a new `FtsMemIndex`, and asks for every hit and then the best few.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemtableSearch {
    pub column: Name,
    #[arbitrary(default)]
    pub words: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Needs,
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    #[arbitrary(with = small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    /// The tail becomes a partition once it has this many rows.
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[1, 1, 2, 3, 5, 130]).copied())]
    pub freeze_rows: u32,
}

/// Which of the words a hit has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Needs {
    #[default]
    Any,
    All,
    Phrase,
}

impl MemtableSearch {
    /// The name of the column in the memtable.
    pub const TEXT: &str = "text";

    /// The index splits at whitespace, and keeps positions.
    pub fn index() -> Index {
        Index {
            column: Self::TEXT.into(),
            kind: IndexKind::Inverted,
            text: TextOptions {
                positions: true,
                ..TextOptions::default()
            },
            ..Index::default()
        }
    }

    /// Each row's position and text, with an index that was just built.
    pub fn memtable(&self, table: &Table) -> Table {
        let mut memtable = Table {
            schema: vec![
                Field::new("position", Type::UInt64),
                Field::new(Self::TEXT, Type::Utf8),
            ],
            indices: vec![Self::index()],
            ..Table::default()
        };
        let cells = (0..).zip(table.cells(&self.column));
        memtable.insert(cells.map(|(at, cell)| vec![Value::Int(at), cell.clone()]));
        memtable
    }

    /// The same search of that table.
    pub fn plain(&self) -> Search {
        let (column, words) = (Self::TEXT.into(), self.words.clone());
        let query = match self.needs {
            Needs::Phrase => Query::Phrase(Phrase {
                column,
                words,
                slop: 0,
            }),
            needs => Query::Words(Words {
                column,
                words,
                all: needs == Needs::All,
                ..Words::default()
            }),
        };
        Search {
            query,
            limit: self.limit,
            ..Search::default()
        }
    }
}
