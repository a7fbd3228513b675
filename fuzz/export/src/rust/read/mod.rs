// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Scans and counts, each with the assertion of its answer.

mod lineage;
mod query;
mod route;
mod take;

use lance_fuzz_model::state::table::passing;

use super::prelude::*;
use super::{commit, declaration, op_code, refs, write};
use crate::answer::Page;

const INTO_BATCH: &str = ".try_into_batch()";

pub fn project(columns: &[Name]) -> String {
    let call = format!(".project(&{})?", texts(columns));
    only_if(!columns.is_empty(), call)
}

pub fn page(limit: Option<u32>, offset: Option<u32>) -> Option<String> {
    (limit.or(offset)).map(|_| format!(".limit({limit:?}, {offset:?})?"))
}

pub fn prefilter(step: &Step) -> Option<&str> {
    step.op.filter().map(|_| ".prefilter(true)")
}

pub fn index_switch(step: &Step) -> String {
    only_if(step.is_asked_twice, ".use_scalar_index(use_index)")
}

/// Leaves out the columns that a search adds around these, which start at `first`.
pub fn own_columns(first: usize, fields: &[Field]) -> String {
    let columns = (first..first + fields.len()).collect_vec();
    format!("let actual = actual.project(&{columns:?})?;")
}

/// The code once, or without indices and then with them.
pub fn either_way(step: &Step, code: String) -> String {
    match step.is_asked_twice {
        true => block("for use_index in [false, true]", &code),
        false => code,
    }
}

/// Binds `variable` to what the last of these calls on a scanner gives.
fn scanning(step: &Step, variable: &str, calls: Vec<String>) -> String {
    let blobs = only_if(step.before.has_blobs(), BLOBS_AS_BYTES);
    let start = format!("let {variable} = dataset");
    chained!(start, ".scan()", blobs, calls, ".await?;")
}

/// The same, with the step's filter.
fn filtering(step: &Step, variable: &str, calls: Vec<String>) -> Code {
    let mut filter = (step.filter()?).map(|sql| format!(".filter({})?", text(&sql)));
    if let Op::Scan(op) = &step.op
        && let Some(encoded) = op.substrait_filter(&step.before)?
    {
        let sql = escape(&step.filter()?.unwrap_or_default());
        filter = Some(format!(
            "// {sql}\n.filter_substrait({})?",
            crate::layout::bytes(&encoded)
        ));
    }
    Ok(scanning(step, variable, pieces![filter, calls]))
}

/// Binds `variable` to the batch that a scan with the step's filter and these calls returns.
pub fn filtered(step: &Step, variable: &str, calls: Vec<String>) -> Code {
    filtering(step, variable, pieces![calls, INTO_BATCH])
}

/// Binds `actual` in that way, then runs `then`, with and without indices if need be.
pub fn ask(step: &Step, calls: Vec<String>, then: &str) -> Code {
    ask_for(step, calls, INTO_BATCH, then)
}

fn ask_for(step: &Step, calls: Vec<String>, last: &str, then: &str) -> Code {
    let scan = filtering(step, "actual", pieces![calls, index_switch(step), last])?;
    let explain = filtering(step, "_plan", pieces![".explain_plan(true)"])?;
    let explain = only_if(step.is_explained, explain);
    Ok(either_way(step, lines![scan, then, explain]))
}

/// The new session shares the stores of the old, or a table in memory would not be found.
fn with_caches(step: &Step, tuning: &Tuning, code: String) -> String {
    let Some(size) = tuning.cache_size_bytes else {
        return code;
    };
    let builder = refs::same_version(step);
    let body = lines![
        format!("let session = Session::new({size}, {size}, dataset.session().store_registry());"),
        format!("let dataset = {builder}.with_session(Arc::new(session)).load().await?;"),
        "// With cold caches, then with warm ones.",
        block("for _ in 0..2", &code),
    ];
    block("", &body)
}

impl ToRust for Scan {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let (columns, page) = (project(&self.columns), page(self.limit, self.offset));
        let tuning = step
            .options
            .handled("cache_size_bytes substrait")
            .calls("")?;
        let calls = pieces![&*columns, page, tuning];
        if step.phase == Phase::Stage {
            let stream = filtering(step, "mut stream", pieces![calls, ".try_into_stream()"])?;
            return Ok(lines![stream, "let first = stream.try_next().await?;"]);
        }
        let assertion = match answer::scan(step, self)? {
            (all, _) if step.phase == Phase::Commit => {
                return drained(step, &all.schema, &all.rows);
            }
            (all, Page::Whole) => same_rows(&all.schema, &all.rows)?,
            (all, Page::Any(count)) => some_rows(&all, count)?,
            (all, Page::Slice(start, end)) => {
                let unindexed = only_if(self.filter.is_some(), ".use_scalar_index(false)");
                lines![
                    filtered(step, "whole", pieces![columns, unindexed])?,
                    format!("assert_eq!(whole.num_rows(), {});", all.rows.len()),
                    format!("assert_eq!(rows(&actual), rows(&whole)[{start}..{end}]);"),
                ]
            }
        };
        let code = ask(step, calls, &assertion)?;
        Ok(with_caches(step, &self.tuning, code))
    }
}

/// Reads the rest of a staged scan, and asserts that all its batches hold these rows.
fn drained(step: &Step, fields: &[Field], rows: &[Row]) -> Code {
    let joined = "let actual = concat_batches(&batches[0].schema(), &batches)?;";
    Ok(lines![
        format!("let (first, stream) = {};", step.staged_work()),
        "let mut batches: Vec<_> = stream.try_collect().await?;\nbatches.splice(..0, first);",
        match rows {
            [] => "assert!(batches.iter().all(|batch| batch.num_rows() == 0));".to_owned(),
            _ => lines![joined, same_rows(fields, rows)?],
        },
    ])
}

impl ToRust for Count {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let count = passing(&step.before, self.filter.as_ref()).count();
        let assertion = |actual| format!("assert_eq!({actual}, {count});");
        let only_ids = pieces![".with_row_id()", ".empty_project()?"];
        match self.filter {
            None => Ok(assertion("dataset.count_rows(None).await?")),
            Some(_) => ask_for(step, only_ids, ".count_rows()", &assertion("actual")),
        }
    }
}

/// A loop whose body adds to `parts`, which together must be these rows.
fn joined(each: &str, body: &str, table: &Table, rows: &[Row]) -> Code {
    Ok(lines![
        block(&format!("let mut parts = Vec::new();\nfor {each}"), body),
        "let actual = concat_batches(&parts[0].schema(), &parts)?;",
        same_rows(&table.schema, rows)?,
    ])
}

impl ToRust for TernaryPartition {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let table = &*step.before;
        let as_sql = |filter| Ok(text(&sql::predicate(&filter, &table.schema, "")?));
        let filters = list(try_map(self.parts(), as_sql)?);
        let part = |variable, use_index| {
            let calls = format!(".filter(filter)?\n.use_scalar_index({use_index})");
            scanning(step, variable, pieces![calls, INTO_BATCH])
        };
        let same = "assert_eq!(rows(&part), rows(&unindexed), \"{filter}\");\nparts.push(part);";
        let body = lines![part("part", true), part("unindexed", false), same];
        let each = joined("filter in filters", &body, table, &table.rows)?;
        Ok(format!("let filters = {filters};\n{each}"))
    }
}

impl ToRust for Paging {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let table = &*step.before;
        let rows = passing(table, self.filter.as_ref()).cloned().collect_vec();
        let (size, offsets) = self.pages(rows.len());
        let page = format!(".limit(Some({size}), Some(offset))?");
        let scan = filtered(step, "page", pieces![page, index_switch(step)])?;
        let body = lines![scan, "parts.push(page);"];
        let code = joined(&format!("offset in {offsets:?}"), &body, table, &rows)?;
        Ok(either_way(step, code))
    }
}

impl ToRust for Reopen {
    const USAGE: Usage = Usage::DECLARED.by_uri();
    fn code(&self, step: &Context) -> Code {
        let open = declaration(step, &refs::reopening(step));
        let wrap = commit::wrapping(step.plan);
        Ok(lines![open, "dataset.validate().await?;", wrap])
    }
}

impl ToRust for LegacyCopy {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let (copy, left) = (Self::copy(&step.before), self.left(&step.before));
        step.options
            .handled("index")
            .set("data_storage_version", "Legacy");
        let mutable = only_if(
            self.delete.is_some() || self.compact || self.index.is_some(),
            "mut ",
        );
        let write = "Dataset::write(reader, \"memory://\", Some(params)).await?";
        let deletes = try_map(&self.delete, |filter| {
            let filter = text(&sql::predicate(filter, &copy.schema, "")?);
            Ok(format!("dataset.delete({filter}).await?;"))
        })?;
        let compact = "compact_files(&mut dataset, Default::default(), None).await?;";
        let read = |read| op_code(step.plan, &read, Phase::Whole);
        let body = lines![
            format!("let batch = {};", arrow::batch(&copy.schema, &copy.rows)?),
            "let reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());",
            write::params(step, "")?,
            format!("let {mutable}dataset = {write};"),
            deletes,
            only_if(self.compact, compact),
            self.index.as_ref().map(|column| format!(
                "let btree = ScalarIndexParams::default();\ndataset.create_index(&[{}], IndexType::BTree, None, &btree, false).await?;",
                text(column)
            )),
            same_table(&left)?,
            try_map(step.on_copy(self)?, read)?,
        ];
        Ok(apart(&body))
    }
}
