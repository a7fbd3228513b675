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
        return Ok("assert_eq!(rows(&actual), Vec::<String>::new());".to_owned());
    }
    Ok(format!(
        "let expected = {};\nassert_eq!(sorted(rows(&actual)), sorted(rows(&expected)));",
        literal(fields, rows)?
    ))
}

pub fn among_rows(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    Ok(format!(
        "let mut allowed = rows(&{});\nfor row in rows(&actual) {{\n    \
         let at = allowed.iter().position(|it| *it == row);\n    \
         allowed.remove(at.unwrap_or_else(|| panic!(\"unexpected row: {{row}}\")));\n}}",
        literal(fields, rows)?
    ))
}

pub fn literal(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    arrow::batch(&plain_fields(fields), rows)
}
