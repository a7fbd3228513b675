// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A vector search and a text search, one of which filters the other.

use crate::ops::prelude::*;

const MOST_ROWS: u32 = 300;

/// Searches a table of its own with `filter_query`. The nth row is the nth nearest, and has the
/// word that is searched for unless n + 1 is a multiple of 3.
#[options]
pub struct HybridSearch {
    #[field(required, draw = among(&[2, 9, 9, 40, 300]))]
    pub rows: u32,
    #[field(required, draw = among(&[1, 2, 3, 5, 20]))]
    pub k: u32,
    /// The text is searched, and the vectors filter. Otherwise it is the other way round.
    pub searches_text: bool,
    pub prefilter: bool,
    /// So many rows are written before the inverted index and an IVF_FLAT one are built.
    #[field(draw = among(&[None, Some(1), Some(6), Some(300)]))]
    pub indexed_rows: Option<u32>,
    /// The plan's reads and index searches go through protobuf.
    #[field(draw = seldom)]
    pub shipped: bool,
}

impl Operation for HybridSearch {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        check_sizes(&[Some(self.rows), Some(self.k), self.indexed_rows])?;
        ensure!(
            self.rows <= MOST_ROWS && self.k <= MOST_ROWS,
            "`rows` and `k` are at most {MOST_ROWS}"
        );
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let Self { rows, k, .. } = self;
        Ok(format!(
            "in a new table of {rows} rows, SEARCH for a word and for the nearest {k}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, rows = [3, self.rows / 2], k = [1, self.k / 2])
    }
}

impl HybridSearch {
    /// The numbers of the rows that are found.
    pub fn hits(&self) -> Vec<u64> {
        let (rows, k, has_word) = (0..u64::from(self.rows), self.k as usize, |n: &u64| {
            n % 3 != 2
        });
        match self.searches_text == self.prefilter {
            true => rows.take(k).filter(has_word).collect(),
            false => rows.filter(has_word).take(k).collect(),
        }
    }

    /// The rows, those of them that are indexed, and `k`.
    pub fn sizes(&self) -> [u32; 3] {
        [
            self.rows,
            self.indexed_rows.unwrap_or(0).min(self.rows),
            self.k,
        ]
    }
}
