// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that write rows.

use itertools::Itertools;
use lance_fuzz_model::case::FileVersion;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::Staging;
use lance_fuzz_model::op::data::{External, Files};
use lance_fuzz_model::op::history::Migrate;
use lance_fuzz_model::op::write::{Append, BySource, Fill, Matched, MergeInsert, Update};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::{Settings, sql};

use super::{arrow, text, with_defaults};
use crate::layout::group;
use crate::plan::Step;

const READER: &str = "let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), schema);";
const OVERWRITE: &str =
    "dataset = Dataset::write(reader, Arc::new(dataset.clone()), Some(params)).await?;";

/// Binds the op's rows to `batches`.
fn batches(source: Source) -> Result<String, Misfit> {
    let batches: Vec<_> = source
        .batches
        .iter()
        .map(|batch| arrow::batch_of(&source, batch))
        .try_collect()?;
    Ok(match &batches[..] {
        [batch] => format!("let batches = vec![{batch}];"),
        _ => group("let batches = vec![", batches, "];"),
    })
}

pub fn reader(step: &Step) -> Result<String, Misfit> {
    Ok(format!(
        "{}\nlet schema = batches[0].schema();\n{READER}",
        batches(step.source()?)?
    ))
}

pub fn params(fields: impl IntoIterator<Item = Option<String>>) -> String {
    format!("let params = {};", with_defaults("WriteParams", fields))
}

pub fn version(version: FileVersion) -> Option<String> {
    Some(format!(
        "data_storage_version: Some(LanceFileVersion::{version:?})"
    ))
}

pub fn options(file_rows: Option<u32>, files: &Files) -> Vec<Option<String>> {
    let pages = [
        files
            .cache_bytes
            .map(|it| format!("data_cache_bytes: Some({it})")),
        files
            .page_bytes
            .map(|it| format!("max_page_bytes: Some({it})")),
    ];
    vec![
        file_rows.map(|rows| format!("max_rows_per_file: {rows}")),
        files
            .file_bytes
            .map(|bytes| format!("max_bytes_per_file: {bytes}")),
        files.cache_bytes.or(files.page_bytes).map(|_| {
            format!(
                "file_writer_options: Some({})",
                with_defaults("FileWriterOptions", pages).replace('\n', "\n    ")
            )
        }),
        files.external.map(|mode| match mode {
            External::Reference => "allow_external_blob_outside_bases: true".to_owned(),
            External::Ingest => "external_blob_mode: ExternalBlobMode::Ingest".to_owned(),
        }),
    ]
}

fn own_version(version: Option<FileVersion>) -> Option<String> {
    version.map(|it| format!(".data_storage_version(LanceFileVersion::{it:?})"))
}

fn overwriting() -> Option<String> {
    Some("mode: WriteMode::Overwrite".to_owned())
}

/// The assertions of the reported counts, each of which is the expression that `field` gives.
fn counts(step: &Step, field: fn(&str) -> String) -> String {
    let lines = step
        .counts
        .iter()
        .map(|(name, rows)| match rows.start() == rows.end() {
            true => format!("\nassert_eq!({}, {});", field(name), rows.start()),
            false => format!("\nassert!(({rows:?}).contains(&{}));", field(name)),
        });
    lines.collect()
}

/// Binds `reader` and `params`.
pub fn create(step: &Step, op: &Fill, settings: &Settings) -> Result<String, Misfit> {
    let stable = settings
        .stable_row_ids
        .then(|| "enable_stable_row_ids: true".to_owned());
    let params = params(
        [
            vec![version(settings.version), stable],
            options(op.file_rows, &op.files),
        ]
        .concat(),
    );
    Ok(format!("{}\n{params}", reader(step)?))
}

pub fn overwrite(step: &Step, op: &Fill) -> Result<String, Misfit> {
    let params = params([vec![overwriting()], options(op.file_rows, &op.files)].concat());
    Ok(format!("{}\n{params}\n{OVERWRITE}", reader(step)?))
}

pub fn migrate(op: &Migrate) -> String {
    format!(
        "let batches: Vec<_> = dataset.scan().try_into_stream().await?.try_collect().await?;\n\
         let schema = Arc::new(Schema::from(dataset.schema()));\n{READER}\n{}\n{OVERWRITE}",
        params([overwriting(), version(op.version)])
    )
}

pub fn append(step: &Step, op: &Append) -> Result<String, Misfit> {
    let mut options = options(op.file_rows, &op.files);
    options.push(op.version.and_then(version));
    let request = match options.iter().all(Option::is_none) {
        true => "dataset.append(reader, None).await?;".to_owned(),
        false => format!(
            "{}\ndataset.append(reader, Some(params)).await?;",
            params(options)
        ),
    };
    Ok(format!("{}\n{request}", reader(step)?))
}

pub fn delete(step: &Step) -> Result<String, Misfit> {
    let filter = text(&step.filter()?.unwrap_or_default());
    let counts = counts(step, |name| format!("result.num_{name}_rows"));
    let binding = if counts.is_empty() {
        ""
    } else {
        "let result = "
    };
    Ok(format!("{binding}dataset.delete({filter}).await?;{counts}"))
}

pub fn update(step: &Step, op: &Update) -> Result<String, Misfit> {
    let table = &*step.before;
    let mut chain = vec!["let result = UpdateBuilder::new(Arc::new(dataset.clone()))".to_owned()];
    chain.extend(
        step.filter()?
            .map(|filter| format!(".update_where({})?", text(&filter))),
    );
    for (name, value) in &op.set {
        let value = sql::expr(value, &table.field(name)?.ty, &table.schema)?;
        chain.push(format!(".set({}, {})?", text(name), text(&value)));
    }
    chain.extend(own_version(op.version));
    let is_run_once = step
        .staging()
        .is_some_and(|(_, it)| it != Staging::Retrying);
    chain.extend(is_run_once.then(|| ".conflict_retries(0)".to_owned()));
    chain.extend([".build()?", ".execute()", ".await?;"].map(str::to_owned));
    Ok(format!(
        "{}{}\ndataset = Arc::unwrap_or_clone(result.new_dataset);",
        chain.join("\n    "),
        counts(step, |name| format!("result.rows_{name}"))
    ))
}

/// Binds `batches` and `job`.
fn merge_job(step: &Step, op: &MergeInsert, more: Option<String>) -> Result<String, Misfit> {
    let schema = &step.before.schema;
    let matched = match &op.matched {
        Matched::Keep => "DoNothing".to_owned(),
        Matched::Update => "UpdateAll".to_owned(),
        Matched::UpdateIf(it) => format!("UpdateIf({}.into())", text(&sql::condition(it, schema)?)),
        Matched::Delete => "Delete".to_owned(),
        Matched::Fail => "Fail".to_owned(),
    };
    let by_source = match &op.by_source {
        BySource::Keep => None,
        BySource::Delete => Some("Delete".to_owned()),
        BySource::DeleteIf(it) => Some(format!(
            "delete_if(&dataset, {})?",
            text(&sql::predicate(it, schema, "")?)
        )),
    };
    let unmatched = if op.insert { "InsertAll" } else { "DoNothing" };
    let on = group(
        "vec![",
        op.on
            .iter()
            .filter(|_| !op.by_primary_key)
            .map(|it| format!("{}.into()", text(it))),
        "]",
    );
    let chain = [
        Some(format!(
            "let job = MergeInsertBuilder::try_new(Arc::new(dataset.clone()), {on})?"
        )),
        Some(format!(".when_matched(WhenMatched::{matched})")),
        Some(format!(".when_not_matched(WhenNotMatched::{unmatched})")),
        by_source.map(|it| format!(".when_not_matched_by_source(WhenNotMatchedBySource::{it})")),
        op.first_seen
            .then(|| ".source_dedupe_behavior(SourceDedupeBehavior::FirstSeen)".to_owned()),
        op.ignore_index.then(|| ".use_index(false)".to_owned()),
        own_version(op.version),
        more,
        Some(".try_build()?;".to_owned()),
    ];
    Ok(format!(
        "{}\n{}",
        batches(Source::of(&Op::MergeInsert(op.clone()), &step.before)?)?,
        chain.into_iter().flatten().join("\n    ")
    ))
}

pub fn merge_insert(step: &Step, op: &MergeInsert) -> Result<String, Misfit> {
    merge_with(step, op, None)
}

/// With one more call on the builder.
pub fn merge_with(step: &Step, op: &MergeInsert, more: Option<String>) -> Result<String, Misfit> {
    let counts = counts(step, |name| match name {
        "skipped" => "stats.num_skipped_duplicates".to_owned(),
        _ => format!("stats.num_{name}_rows"),
    });
    Ok(format!(
        "{}\nlet (merged, {}) = job.execute_batches(batches).await?;{counts}\n\
         dataset = Arc::unwrap_or_clone(merged);",
        merge_job(step, op, more)?,
        if counts.is_empty() { "_" } else { "stats" },
    ))
}

/// Writes the op's files. Binds `transaction`, or for a delete or a merge `done`, which holds one.
pub fn uncommitted(step: &Step) -> Result<String, Misfit> {
    let (mode, mut fields) = match &step.op {
        Op::Overwrite(op) => ("Overwrite", options(op.file_rows, &op.files)),
        Op::Append(op) => (
            "Append",
            [
                options(op.file_rows, &op.files),
                vec![op.version.and_then(version)],
            ]
            .concat(),
        ),
        Op::MergeInsert(op) => {
            return Ok(format!(
                "{}\nlet done = job.execute_uncommitted_batches(batches).await?;",
                merge_job(step, op, None)?
            ));
        }
        _ => {
            return Ok(format!(
                "let done = DeleteBuilder::new(Arc::new(dataset.clone()), {})\n    .execute_uncommitted()\n    .await?;",
                text(&step.filter()?.unwrap_or_default())
            ));
        }
    };
    fields.insert(0, Some(format!("mode: WriteMode::{mode}")));
    Ok(format!(
        "{}\n{}\nlet transaction = InsertBuilder::new(Arc::new(dataset.clone()))\n    \
         .with_params(&params)\n    .execute_uncommitted(batches)\n    .await?;",
        batches(step.source()?)?,
        params(fields)
    ))
}
