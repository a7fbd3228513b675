// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Differences between two sets of rows, told as the first cell or row that differs.

use std::cmp::Ordering;
use std::iter::zip;

use itertools::Either;

use crate::base::mismatch::{Check, Mismatch};
use crate::base::prelude::*;

/// Rows as Lance returned them, in the model's terms.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    pub schema: Vec<Field>,
    pub rows: Vec<Row>,
}

pub fn show(schema: &[Field], row: &[Value]) -> String {
    let cell = |(field, cell): (&Field, _)| format!("{}: {cell}", field.name);
    format!("({})", schema.iter().zip(row).map(cell).join(", "))
}

pub fn same_schema(check: Check, expected: &[Field], actual: &[Field]) -> Result<(), Mismatch> {
    if expected == actual {
        return Ok(());
    }
    let differing = expected.iter().find(|field| !actual.contains(field));
    let [expected, actual] = [expected, actual].map(|fields| fields.iter().join(", "));
    Err(Mismatch::new(check, Symptom::WrongSchema, expected, actual).in_column(differing))
}

pub fn same_metadata(expected: &Metadata, actual: &Metadata) -> Result<(), Mismatch> {
    let [expected, actual] = [expected, actual].map(|metadata| format!("{metadata:?}"));
    Mismatch::unless_equal(Check::Schema, Symptom::WrongSchema, expected, actual)
        .map_err(|mismatch| mismatch.at("the schema's metadata"))
}

/// A query may declare its columns nullable or not as it likes.
fn same_columns(check: Check, expected: &[Field], actual: &[Field]) -> Result<(), Mismatch> {
    let loosen = |field: &Field| Field::new(&field.name, field.ty.returned());
    let loosen = |fields: &[Field]| fields.iter().map(loosen).collect_vec();
    same_schema(check, &loosen(expected), &loosen(actual))
}

/// The rows only in `expected`, and those only in `actual`, as multisets.
pub fn difference<'a>(expected: &'a [Row], actual: &'a [Row]) -> (Vec<&'a Row>, Vec<&'a Row>) {
    // Most ops leave most rows where they were.
    let same = zip(expected, actual).take_while(|(a, b)| a == b).count();
    let (expected, actual) = (&expected[same..], &actual[same..]);
    let sorted = |rows: &'a [Row]| rows.iter().sorted();
    let merged = sorted(expected).merge_join_by(sorted(actual), |a, b| a.cmp(b));
    let unpaired = merged.filter_map(Option::<Either<_, _>>::from);
    unpaired.partition_map(|side| side)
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
    if missing.len() > extra.len() {
        let expected = format!("{expected}, with {}", show(schema, missing[0]));
        let actual = format!("{actual}, without it");
        Err(Mismatch::new(check, Symptom::MissingRow, expected, actual))
    } else if missing.len() < extra.len() {
        let actual = format!("{actual}, with an extra {}", show(schema, extra[0]));
        Err(Mismatch::new(check, Symptom::ExtraRow, expected, actual))
    } else {
        (missing.first()).map_or(Ok(()), |row| Err(wrong_cell(check, schema, row, &extra)))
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
    let (right, wrong) = (show(schema, right), show(schema, wrong));
    Err(Mismatch::new(check, Symptom::WrongOrder, right, wrong).at(format!("position {position}")))
}

/// Every returned row is among the candidates, and no more often than it is there.
pub fn all_among(
    check: Check,
    schema: &[Field],
    candidates: &[Row],
    actual: &Answer,
) -> Result<(), Mismatch> {
    same_columns(check, schema, &actual.schema)?;
    let (_, extra) = difference(candidates, &actual.rows);
    let expected = "only live rows that pass the filter, each once";
    let mismatch = |row| Mismatch::new(check, Symptom::ExtraRow, expected, show(schema, row));
    extra.first().map_or(Ok(()), |row| Err(mismatch(row)))
}

pub fn as_many(check: Check, expected: usize, actual: &Answer) -> Result<(), Mismatch> {
    let symptom = match actual.rows.len().cmp(&expected) {
        Ordering::Equal => return Ok(()),
        Ordering::Less => Symptom::MissingRow,
        Ordering::Greater => Symptom::ExtraRow,
    };
    let [expected, actual] = [expected, actual.rows.len()].map(count);
    Err(Mismatch::new(check, symptom, expected, actual))
}

/// Pairs a missing row with the extra row most like it.
fn wrong_cell(check: Check, schema: &[Field], right: &Row, extra: &[&Row]) -> Mismatch {
    let differing = |row: &Row| Vec::from_iter(zip(right, row).positions(|(a, b)| a != b));
    let nearest = extra.iter().min_by_key(|row| differing(row).len());
    let wrong = nearest.unwrap_or(&right);
    let at = differing(wrong).first().copied().unwrap_or(0);
    let place = format!("column {} of row {}", schema[at].name, show(schema, right));
    let mismatch = Mismatch::new(check, Symptom::WrongCell, &right[at], &wrong[at]);
    mismatch.at(place).in_column(schema.get(at))
}

pub fn count(rows: usize) -> String {
    format!("{rows} row{}", if rows == 1 { "" } else { "s" })
}

/// Row ids, or other numbers that stand for rows, as an answer.
pub fn ids(ids: &[u64]) -> Answer {
    Answer {
        schema: vec![Field::new("id", Type::UInt64)],
        rows: ids
            .iter()
            .map(|id| vec![Value::Int((*id).into())])
            .collect(),
    }
}

pub fn same_ids(check: Check, expected: &[u64], actual: &Answer) -> Result<(), Mismatch> {
    let expected = ids(expected);
    same_multiset(check, &expected.schema, &expected.rows, actual)
}
