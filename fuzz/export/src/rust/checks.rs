// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Assertions on a result's rows, on the whole table, and on the errors that Lance may return.

use lance_fuzz_model::base::compare::Answer;
use lance_fuzz_model::base::errors::ErrorKind;
use lance_fuzz_model::base::errors::ExpectedError;

use super::prelude::*;

pub const BLOBS_AS_BYTES: &str = ".blob_handling(BlobHandling::AllBinary)";

pub fn literal(fields: &[Field], rows: &[Row]) -> Code {
    arrow::batch(&answer::plain_fields(fields), rows)
}

/// Asserts that `actual` holds these rows, in any order.
pub fn same_rows(fields: &[Field], rows: &[Row]) -> Code {
    if rows.is_empty() {
        return Ok("assert_eq!(rows(&actual), Vec::<String>::new());".to_owned());
    }
    let same = "assert_eq!(sorted(rows(&actual)), sorted(rows(&expected)));";
    let expected = literal(fields, rows)?;
    Ok(format!("let expected = {expected};\n{same}"))
}

/// Binds `allowed` to these rows, and asserts that `actual` holds no others.
pub fn among_rows(fields: &[Field], rows: &[Row]) -> Code {
    Ok(lines![
        format!("let allowed = rows(&{});", literal(fields, rows)?),
        "assert_among(&rows(&actual), &allowed, \"unexpected row\");",
    ])
}

/// Asserts that `actual` holds so many of these rows.
pub fn some_rows(all: &Answer, count: usize) -> Code {
    let size = format!("assert_eq!(actual.num_rows(), {count});");
    Ok(lines![size, among_rows(&all.schema, &all.rows)?])
}

pub fn same_types(types: impl IntoIterator<Item = Type>) -> String {
    let types = list(types.into_iter().map(|ty| arrow::data_type(&ty)));
    format!("assert_types(&actual, &{types});")
}

/// Binds `actual` to all of the table.
pub fn scan_of(table: &Table) -> String {
    let blobs = only_if(table.has_blobs(), BLOBS_AS_BYTES);
    format!("let actual = dataset.scan(){blobs}.try_into_batch().await?;")
}

pub fn same_table(table: &Table) -> Code {
    let assertion = same_rows(&table.schema, &table.rows)?;
    Ok(lines![scan_of(table), assertion])
}

pub fn table_check(step: &Step, check: TableCheck) -> Code {
    let table = &*step.after;
    Ok(match check {
        TableCheck::Rows => same_table(table)?,
        TableCheck::Schema => {
            let metadata = table.metadata.iter().map(|(key, value)| {
                let (key, value) = (text(key), text(value));
                format!("assert_eq!(dataset.schema().metadata[{key}], {value});")
            });
            let same = "assert_eq!(Schema::from(dataset.schema()).fields(), &expected);";
            let expected = format!("let expected = {};", arrow::fields(&table.schema));
            lines![expected, same, metadata.collect_vec()]
        }
        TableCheck::ResultTypes => same_types(step.result_types()?),
        TableCheck::Metadata => lines![same_manifest(table), fresh_field_ids(step)],
        TableCheck::Indices => {
            // A reclustered table lists only the indices that it can use.
            let listing = match table.was_reclustered {
                true => "stored_indices(&dataset)",
                false => "dataset.load_indices()",
            };
            let (names, orphans) = (texts(&step.index_names()), step.may_orphan_index());
            lines![
                format!("let indices = {listing}.await?;"),
                format!("assert_eq!(names_of_indices(&indices), BTreeSet::from({names}));"),
                only_if(orphans, "assert_indices_have_columns(&dataset, &indices);"),
            ]
        }
    })
}

fn same_manifest(table: &Table) -> String {
    let same_map = |actual: &str, expected: &Metadata| {
        let entry = |(key, value): (&String, &String)| format!("({}, {})", text(key), text(value));
        let entries = group("text_map(&[", expected.iter().map(entry), "])");
        format!("assert_eq!({actual}, &{entries});")
    };
    let uses = |feature: &str, is_on: bool| {
        let not = only_if(!is_on, "!");
        format!("assert!({not}dataset.manifest().uses_{feature}());")
    };
    lines![
        same_map("dataset.config()", &table.config),
        same_map("dataset.metadata()", &table.table_metadata),
        same_map("&dataset.schema().metadata", &table.metadata),
        uses("stable_row_ids", table.has_stable_row_ids),
        uses("non_reusable_field_ids", table.has_fixed_field_ids),
    ]
}

/// A field that the step adds has an id that no version had since the migration.
fn fresh_field_ids(step: &Step) -> Option<String> {
    let tables = step.before.ancestry();
    let tables = tables.take_while(|table| table.has_fixed_field_ids && step.model.can_read(table));
    let versions = tables.map(|table| version(table.commit)).collect_vec();
    let (previous, older) = versions.split_first()?;
    let may_add = !matches!(step.op, Op::Restore(_) | Op::SetMetadata(_));
    let is_checked = may_add && step.after.commit != step.before.commit && !older.is_empty();
    let older = list(older);
    is_checked.then(|| format!("assert_fresh_field_ids(&dataset, {previous}, &{older}).await?;"))
}

/// Code on another table, which needs the case's own handle for nothing.
pub fn apart(body: &str) -> String {
    lines!["let _ = &dataset;", block("", body)]
}

/// Runs the code, and leaves its error or this value in `result`.
pub fn attempt(code: &str, value: &str) -> String {
    let ty = if value == "()" { "()" } else { "_" };
    let body = block("async", &lines![code, format!("Ok({value})")]);
    format!("let result: lance::Result<{ty}> = {body}\n.await;")
}

/// The code of a request that Lance may or must refuse.
pub fn guarded(code: String, outcome: &Outcome) -> String {
    let check = match outcome {
        Outcome::Succeeds => return code,
        Outcome::MustBeRefused(errors) => {
            let error = format!("let error = result.expect_err({});", text(errors[0].reason));
            lines![error, is_expected(errors)]
        }
        Outcome::MayBeRefused(errors) => if_refused(errors, false),
        Outcome::MayEndHere(errors) => if_refused(errors, true),
    };
    lines![attempt(&code, "()"), check]
}

/// Asserts that an error in `result` is one of these, which may then end the test.
pub fn if_refused(errors: &[ExpectedError], ends: bool) -> String {
    let comment = format!("// Lance may refuse this: {}.", errors[0].reason);
    let body = lines![is_expected(errors), only_if(ends, "return Ok(());")];
    lines![comment, block("if let Err(error) = &result", &body)]
}

fn is_expected(errors: &[ExpectedError]) -> String {
    let test = |error: &ExpectedError| {
        let pattern = |kind| format!("Error::{kind:?} {{ .. }}");
        let kinds = error.kinds.iter().map(pattern).join(" | ");
        let word = text(error.word);
        let has_word = format!("&& error.to_string().to_lowercase().contains({word})");
        let is_kind = format!("matches!(error.find_root(), {kinds})");
        match error.kinds.contains(&ErrorKind::Other) {
            // That stands for every kind without a name of its own, so only the word can tell.
            true => format!("error.to_string().to_lowercase().contains({word})"),
            false => chained!(is_kind, only_if(!error.word.is_empty(), has_word)),
        }
    };
    let tests = errors.iter().map(test).unique().join("\n|| ");
    format!("{};", call!("assert!", tests, "\"{error}\""))
}
