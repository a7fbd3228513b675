// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Assertions on a result's rows, on the whole table, and on the errors that Lance may raise.

use lance_fuzz_model::base::compare::Answer;
use lance_fuzz_model::base::errors::{ErrorKind, ExpectedError};

use super::prelude::*;

pub const BLOBS_AS_BYTES: &str = "blob_handling=\"all_binary\"";

pub fn literal(fields: &[Field], rows: &[Row]) -> Code {
    arrow::table(&answer::plain_fields(fields), rows)
}

/// Asserts that `actual` holds these rows, in any order.
pub fn same_rows(fields: &[Field], rows: &[Row]) -> Code {
    if rows.is_empty() {
        return Ok("assert actual.num_rows == 0, rows(actual)".to_owned());
    }
    let same = "assert sorted(rows(actual)) == sorted(rows(expected)), rows(actual)";
    Ok(format!("expected = {}\n{same}", literal(fields, rows)?))
}

/// Asserts that `actual` holds no other rows than these.
pub fn among_rows(fields: &[Field], rows: &[Row]) -> Code {
    let among = "assert not Counter(rows(actual)) - Counter(rows(allowed)), rows(actual)";
    Ok(format!("allowed = {}\n{among}", literal(fields, rows)?))
}

/// Asserts that `actual` holds so many of these rows.
pub fn some_rows(all: &Answer, count: usize) -> Code {
    let size = format!("assert actual.num_rows == {count}, rows(actual)");
    Ok(lines![size, among_rows(&all.schema, &all.rows)?])
}

/// Binds `actual` to all of the table.
pub fn scan_of(table: &Table) -> String {
    let blobs = only_if(table.has_blobs(), BLOBS_AS_BYTES);
    format!("actual = ds.to_table({blobs})")
}

pub fn same_table(table: &Table) -> Code {
    let assertion = same_rows(&table.schema, &table.rows)?;
    Ok(lines![scan_of(table), assertion])
}

pub fn table_check(step: &Step, check: TableCheck) -> Code {
    let table = &*step.after;
    let same_map = |actual: &str, expected| {
        let expected = dict(arrow::entries(expected));
        format!("assert {actual} == {expected}, {actual}")
    };
    Ok(match check {
        TableCheck::Rows => same_table(table)?,
        TableCheck::Schema => same_schema(table)?,
        TableCheck::ResultTypes => {
            let types = list(try_map(&step.result_types()?, arrow::data_type)?);
            format!("assert actual.schema.types == {types}, actual.schema")
        }
        TableCheck::Metadata => lines![
            same_map("ds.config()", &table.config),
            same_map("ds.metadata", &table.table_metadata),
            same_map("ds.schema_metadata", &table.metadata),
        ],
        TableCheck::Indices => {
            let system = r#"{"__lance_frag_reuse", "__lance_mem_wal"}"#;
            let names = texts(&step.index_names());
            lines![
                "names = {index.name for index in ds.describe_indices()}",
                format!("assert sorted(names - {system}) == {names}, names"),
                only_if(step.may_orphan_index(), "assert_indices_have_columns(ds)"),
            ]
        }
    })
}

fn same_schema(table: &Table) -> Code {
    let mut fields = table.schema.iter().flat_map(|field| field.tree());
    let has_metadata = !table.metadata.is_empty() || fields.any(|field| !field.metadata.is_empty());
    let actual = match table
        .schema
        .iter()
        .any(|field| field.ty.any(&|ty| *ty == Type::Blob))
    {
        true => "declared(ds)",
        false => "ds.schema",
    };
    let test = match has_metadata {
        true => format!("{actual}.equals(expected, check_metadata=True)"),
        false => format!("{actual} == expected"),
    };
    let expected = arrow::schema(&table.schema, &table.metadata)?;
    Ok(format!("expected = {expected}\nassert {test}, ds.schema"))
}

/// The code of a request that Lance may or must refuse.
pub fn guarded(code: String, plan: &Plan, outcome: &Outcome) -> String {
    let allowed = |errors: &[ExpectedError], then| {
        let comment = format!("# Lance may refuse this: {}.", errors[0].reason);
        lines![comment, catching(&code, plan, errors, then)]
    };
    match outcome {
        Outcome::Succeeds => code,
        Outcome::MayBeRefused(errors) => allowed(errors, None),
        Outcome::MayEndHere(errors) => allowed(errors, Some("return")),
        Outcome::MustBeRefused(errors) => {
            let message = text(&format!("accepted, though {}", errors[0].reason));
            let otherwise = format!("else:\n    raise AssertionError({message})");
            lines![catching(&code, plan, errors, None), otherwise]
        }
    }
}

/// pylance has no exception for each kind of error, so an expected one is known by its words alone.
fn catching(code: &str, plan: &Plan, errors: &[ExpectedError], then: Option<&str>) -> String {
    let lacks_index = |error: &ExpectedError| error.kinds.contains(&ErrorKind::IndexNotFound);
    let more = only_if(errors.iter().any(lacks_index), "KeyError, ");
    let except = format!("except ({more}OSError, RuntimeError, ValueError)");
    let is_unexpected = if errors.iter().all(|error| !error.word.is_empty()) {
        let words = errors.iter().map(|error| text(error.word)).unique();
        let mut absent = words.map(|word| format!("{word} not in str(error).lower()"));
        Some(absent.join(" and "))
    } else {
        // Any error would pass for the expected one, even the bug's own.
        let words = plan.error_words.as_deref().map(text);
        words.map(|words| format!("{words} in str(error).lower()"))
    };
    let handler = match is_unexpected {
        Some(test) => {
            let body = lines![block(&format!("if {test}"), "raise"), then];
            block(&format!("{except} as error"), &body)
        }
        None => block(&except, then.unwrap_or("pass")),
    };
    lines![block("try", code), handler]
}
