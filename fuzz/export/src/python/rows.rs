// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Assertions on the rows of a result.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::types::Field;
use lance_fuzz_model::value::Row;

use super::arrow;
use crate::answer::plain_fields;

/// Asserts that `actual` holds these rows, in any order.
pub fn same_rows(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    if rows.is_empty() {
        return Ok("assert actual.num_rows == 0, rows(actual)".to_owned());
    }
    Ok(format!(
        "expected = {}\nassert sorted(rows(actual)) == sorted(rows(expected)), rows(actual)",
        literal(fields, rows)?
    ))
}

pub fn among_rows(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    Ok(format!(
        "allowed = {}\nassert not Counter(rows(actual)) - Counter(rows(allowed)), rows(actual)",
        literal(fields, rows)?
    ))
}

pub fn literal(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    arrow::table(&plain_fields(fields), rows)
}
