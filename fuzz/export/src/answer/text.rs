// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right hits of text searches.

use lance_fuzz_model::check::text;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::text::Match;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::value::Row;

pub fn text_match(table: &Table, op: &Match) -> Result<Vec<Row>, Misfit> {
    text::matching_rows(table, op).map_err(|mismatch| Misfit(mismatch.actual.into()))
}
