// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that write rows.

use itertools::Itertools;
use lance_fuzz_model::case::FileVersion;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::commit::Staging;
use lance_fuzz_model::op::data::{External, Files};
use lance_fuzz_model::op::history::Migrate;
use lance_fuzz_model::op::write::{Append, BySource, Fill, Matched, MergeInsert, Update};
use lance_fuzz_model::{Settings, sql};

use super::{arrow, keyword, text, texts};
use crate::layout::{call, group, indent};
use crate::plan::Step;

const EMPTY_BATCH: &str = "\
# An empty table has no batch, and Lance would then take the dataset's schema for it.
batch = pa.RecordBatch.from_pylist([], data.schema)
data = pa.RecordBatchReader.from_batches(data.schema, [batch])
";

/// Binds the op's rows to `data`, then makes the request.
pub fn with_data(step: &Step, request: &str) -> Result<String, Misfit> {
    let source = step.source()?;
    let tables: Vec<_> = source
        .batches
        .iter()
        .map(|batch| arrow::table_of(&source, batch))
        .try_collect()?;
    let data = match &tables[..] {
        [table] => table.clone(),
        _ => group("pa.concat_tables([", tables, "])"),
    };
    Ok(format!("data = {data}\n{request}"))
}

/// Makes the request, and asserts the numbers of rows that it reports under `key`.
fn counted(step: &Step, request: &str, key: fn(&str) -> String) -> String {
    // pylance does not report skipped duplicates.
    let counts = step.counts.iter().filter(|(name, _)| *name != "skipped");
    let lines = counts.map(|(name, rows)| {
        let reported = format!("stats[\"{}\"]", key(name));
        match (rows.start(), rows.end()) {
            (least, most) if least == most => format!("\nassert {reported} == {most}, stats"),
            (least, most) => format!("\nassert {least} <= {reported} <= {most}, stats"),
        }
    });
    match lines.collect::<String>() {
        assertions if assertions.is_empty() => request.to_owned(),
        assertions => format!("stats = {request}{assertions}"),
    }
}

pub fn options(file_rows: Option<u32>, files: &Files) -> impl Iterator<Item = String> {
    let options = [
        keyword("max_rows_per_file", file_rows),
        keyword("max_bytes_per_file", files.file_bytes),
        keyword("data_cache_bytes", files.cache_bytes),
        keyword("max_page_bytes", files.page_bytes),
        files.external.map(|mode| match mode {
            External::Reference => "allow_external_blob_outside_bases=True".to_owned(),
            External::Ingest => "external_blob_mode=\"ingest\"".to_owned(),
        }),
    ];
    options.into_iter().flatten()
}

pub fn version(version: Option<FileVersion>) -> Option<String> {
    version.map(|it| format!("data_storage_version=\"{it}\""))
}

pub fn create(step: &Step, op: &Fill, settings: &Settings) -> Result<String, Misfit> {
    let arguments = [
        Some("data".to_owned()),
        Some("uri".to_owned()),
        Some(format!("data_storage_version=\"{}\"", settings.version)),
        keyword(
            "enable_stable_row_ids",
            settings.stable_row_ids.then_some("True"),
        ),
    ];
    with_data(
        step,
        &call(
            "ds = lance.write_dataset",
            arguments
                .into_iter()
                .flatten()
                .chain(options(op.file_rows, &op.files)),
        ),
    )
}

pub fn overwrite(step: &Step, op: &Fill) -> Result<String, Misfit> {
    let arguments = ["data, ds, mode=\"overwrite\"".to_owned()].into_iter();
    let arguments = arguments.chain(options(op.file_rows, &op.files));
    with_data(step, &call("ds = lance.write_dataset", arguments))
}

pub fn migrate(op: &Migrate) -> String {
    let version = format!("data_storage_version=\"{}\"", op.version);
    let arguments = ["ds.to_table(), ds, mode=\"overwrite\"".to_owned(), version];
    call("ds = lance.write_dataset", arguments)
}

pub fn append(step: &Step, op: &Append) -> Result<String, Misfit> {
    let arguments = ["data".to_owned()].into_iter();
    with_data(
        step,
        &call(
            "ds.insert",
            arguments
                .chain(options(op.file_rows, &op.files))
                .chain(version(op.version)),
        ),
    )
}

/// A staged op is never run again.
fn retries(step: &Step) -> Option<u32> {
    let (_, staging) = step.staging()?;
    (staging != Staging::Retrying).then_some(0)
}

pub fn delete(step: &Step) -> Result<String, Misfit> {
    let filter = step.filter()?.as_deref().map(text);
    let request = call(
        "ds.delete",
        filter
            .into_iter()
            .chain(keyword("conflict_retries", retries(step))),
    );
    Ok(counted(step, &request, |name| format!("num_{name}_rows")))
}

pub fn update(step: &Step, op: &Update) -> Result<String, Misfit> {
    let table = &*step.before;
    let mut assignments = Vec::new();
    for (name, value) in &op.set {
        let value = sql::expr(value, &table.field(name)?.ty, &table.schema)?;
        assignments.push(format!("{}: {}", text(name), text(&value)));
    }
    let filter = keyword("where", step.filter()?.as_deref().map(text));
    let request = call(
        "ds.update",
        [group("{", assignments, "}")]
            .into_iter()
            .chain(filter)
            .chain(keyword("conflict_retries", retries(step)))
            .chain(version(op.version)),
    );
    Ok(counted(step, &request, |name| format!("num_rows_{name}")))
}

pub fn merge_insert(step: &Step, op: &MergeInsert) -> Result<String, Misfit> {
    if op.first_seen {
        return Err(Misfit(
            "pylance has no SourceDedupeBehavior::FirstSeen".to_owned(),
        ));
    }
    let schema = &step.before.schema;
    let matched = match &op.matched {
        Matched::Keep => None,
        Matched::Update => Some(".when_matched_update_all()".to_owned()),
        Matched::UpdateIf(it) => Some(format!(
            ".when_matched_update_all({})",
            text(&sql::condition(it, schema)?)
        )),
        Matched::Delete => Some(".when_matched_delete()".to_owned()),
        Matched::Fail => Some(".when_matched_fail()".to_owned()),
    };
    let by_source = match &op.by_source {
        BySource::Keep => None,
        BySource::Delete => Some(String::new()),
        BySource::DeleteIf(filter) => Some(text(&sql::predicate(filter, schema, "")?)),
    };
    let chain = [
        Some(call(
            "ds.merge_insert",
            (!op.by_primary_key).then(|| texts(op.on.iter().map(|it| &**it))),
        )),
        op.version
            .map(|it| format!(".data_storage_version(\"{it}\")")),
        matched,
        op.insert
            .then(|| ".when_not_matched_insert_all()".to_owned()),
        by_source.map(|filter| format!(".when_not_matched_by_source_delete({filter})")),
        op.ignore_index.then(|| ".use_index(False)".to_owned()),
        retries(step).map(|it| format!(".conflict_retries({it})")),
        Some(".execute(data)".to_owned()),
    ];
    let chain = chain.into_iter().flatten().collect_vec();
    let request = match chain.concat() {
        flat if flat.len() <= 76 => flat,
        _ => format!("(\n{}\n)", indent(&chain.join("\n"))),
    };
    let request = counted(step, &request, |name| format!("num_{name}_rows"));
    let reader = if op.rows.is_empty() { EMPTY_BATCH } else { "" };
    with_data(step, &format!("{reader}{request}"))
}
