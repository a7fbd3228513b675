// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Differences between two sets of rows, told as the first cell or row that differs.

use itertools::{EitherOrBoth, Itertools};

use super::Answer;
use crate::finding::{Check, Mismatch};
use crate::symptom::Symptom;
use crate::types::{Field, Metadata};
use crate::value::{Row, Value};

pub fn show(schema: &[Field], row: &[Value]) -> String {
    let cells = schema.iter().zip(row);
    let cells = cells.format_with(", ", |(field, cell), f| {
        f(&format_args!("{}: {cell}", field.name))
    });
    format!("({cells})")
}

pub fn same_schema(check: Check, expected: &[Field], actual: &[Field]) -> Result<(), Mismatch> {
    if expected == actual {
        return Ok(());
    }
    let [expected, actual] = [expected, actual].map(|it| it.iter().join(", "));
    Err(Mismatch::new(check, Symptom::WrongSchema, expected, actual))
}

pub fn same_metadata(expected: &Metadata, actual: &Metadata) -> Result<(), Mismatch> {
    if expected == actual {
        return Ok(());
    }
    let [expected, actual] = [expected, actual].map(|it| format!("{it:?}"));
    Err(
        Mismatch::new(Check::Schema, Symptom::WrongSchema, expected, actual)
            .at("the schema's metadata"),
    )
}

/// A query may declare its columns nullable or not as it likes.
fn same_columns(check: Check, expected: &[Field], actual: &[Field]) -> Result<(), Mismatch> {
    let loosen = |fields: &[Field]| -> Vec<Field> {
        fields
            .iter()
            .map(|it| Field::new(&it.name, it.ty.returned()))
            .collect()
    };
    same_schema(check, &loosen(expected), &loosen(actual))
}

/// The rows only in `expected`, and those only in `actual`, as multisets.
pub(super) fn difference<'a>(
    expected: &'a [Row],
    actual: &'a [Row],
) -> (Vec<&'a Row>, Vec<&'a Row>) {
    // Most ops leave most rows where they were.
    let same = expected
        .iter()
        .zip(actual)
        .take_while(|(a, b)| a == b)
        .count();
    let (expected, actual) = (&expected[same..], &actual[same..]);
    let (mut missing, mut extra) = (Vec::new(), Vec::new());
    for pair in (expected.iter().sorted()).merge_join_by(actual.iter().sorted(), |a, b| a.cmp(b)) {
        match pair {
            EitherOrBoth::Left(row) => missing.push(row),
            EitherOrBoth::Right(row) => extra.push(row),
            EitherOrBoth::Both(..) => {}
        }
    }
    (missing, extra)
}

/// The same rows, in any order.
pub fn same_multiset(
    check: Check,
    schema: &[Field],
    expected: &[Row],
    actual: &Answer,
) -> Result<(), Mismatch> {
    same_columns(check, schema, &actual.schema)?;
    let (missing, extra) = difference(expected, &actual.rows);
    let [expected, actual] = [expected.len(), actual.rows.len()].map(count);
    match (missing.first(), extra.first()) {
        (None, None) => Ok(()),
        (Some(row), _) if missing.len() > extra.len() => Err(Mismatch::new(
            check,
            Symptom::MissingRow,
            format!("{expected}, with {}", show(schema, row)),
            format!("{actual}, without it"),
        )),
        (Some(row), _) if missing.len() == extra.len() => {
            Err(wrong_cell(check, schema, row, &extra))
        }
        _ => Err(Mismatch::new(
            check,
            Symptom::ExtraRow,
            expected,
            format!("{actual}, with an extra {}", show(schema, extra[0])),
        )),
    }
}

/// The same rows, in the same order.
pub fn same_sequence(
    check: Check,
    schema: &[Field],
    expected: &[Row],
    actual: &Answer,
) -> Result<(), Mismatch> {
    same_multiset(check, schema, expected, actual)?;
    let mut pairs = expected.iter().zip(&actual.rows).enumerate();
    let Some((position, (right, wrong))) = pairs.find(|(_, (a, b))| a != b) else {
        return Ok(());
    };
    let mismatch = Mismatch::new(
        check,
        Symptom::WrongOrder,
        show(schema, right),
        show(schema, wrong),
    );
    Err(mismatch.at(format!("position {position}")))
}

/// Every returned row is among the candidates, and no more often than it is there.
pub fn all_among(
    check: Check,
    schema: &[Field],
    candidates: &[Row],
    actual: &Answer,
) -> Result<(), Mismatch> {
    same_columns(check, schema, &actual.schema)?;
    match difference(candidates, &actual.rows).1.first() {
        None => Ok(()),
        Some(row) => Err(Mismatch::new(
            check,
            Symptom::ExtraRow,
            "only live rows that pass the filter, each once",
            show(schema, row),
        )),
    }
}

pub fn as_many(check: Check, expected: usize, actual: &Answer) -> Result<(), Mismatch> {
    let symptom = match actual.rows.len().cmp(&expected) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Less => Symptom::MissingRow,
        std::cmp::Ordering::Greater => Symptom::ExtraRow,
    };
    let [expected, actual] = [expected, actual.rows.len()].map(count);
    Err(Mismatch::new(check, symptom, expected, actual))
}

/// Pairs a missing row with the extra row most like it.
fn wrong_cell(check: Check, schema: &[Field], right: &Row, extra: &[&Row]) -> Mismatch {
    let differing = |row: &Row| {
        right
            .iter()
            .zip(row)
            .positions(|(a, b)| a != b)
            .collect_vec()
    };
    let wrong = extra
        .iter()
        .min_by_key(|row| differing(row).len())
        .unwrap_or(&right);
    let column = differing(wrong).first().copied().unwrap_or(0);
    Mismatch::new(check, Symptom::WrongCell, &right[column], &wrong[column]).at(format!(
        "column {} of row {}",
        schema[column].name,
        show(schema, right)
    ))
}

pub fn count(rows: usize) -> String {
    format!("{rows} row{}", if rows == 1 { "" } else { "s" })
}
