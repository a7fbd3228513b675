// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The hits of text searches against brute force.

use super::read::passing;
use super::{Answer, rows};
use crate::finding::{Check, Mismatch};
use crate::op::text::Match;
use crate::table::{Table, locate};
use crate::value::{Row, Value};

pub fn matching_rows(table: &Table, op: &Match) -> Result<Vec<Row>, Mismatch> {
    let (position, _) = locate(&table.schema, &op.column).map_err(Mismatch::harness)?;
    let is_hit = |row: &&Row| {
        let Value::Text(text) = &row[position] else {
            return false;
        };
        let has = |word| text.split_ascii_whitespace().any(|token| token == word);
        let mut words = op.words.split_ascii_whitespace();
        if op.all {
            words.all(has)
        } else {
            words.any(has)
        }
    };
    Ok(passing(table, op.filter.as_ref())
        .filter(is_hit)
        .cloned()
        .collect())
}

pub fn text_match(table: &Table, op: &Match, actual: &Answer) -> Result<(), Mismatch> {
    rows::same_multiset(
        Check::TextMatch,
        &table.schema,
        &matching_rows(table, op)?,
        actual,
    )
}
