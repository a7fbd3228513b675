// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes in words.

use itertools::Itertools;

use super::{filter, flag, names, number, options};
use crate::case::FileVersion;
use crate::expect::Misfit;
use crate::op::data::{Bulk, Files, Layout};
use crate::op::write::{Append, BySource, Fill, Matched, MergeInsert, Update};
use crate::sql;
use crate::table::Table;

pub fn fill(verb: &str, op: &Fill) -> String {
    let mut set = data(op.bulk.as_ref(), op.batch_rows, op.layout);
    set.extend(files(op.file_rows, &op.files));
    set.push((!op.meta.is_empty()).then(|| format!("metadata = {:?}", op.meta)));
    format!("{verb} ({}){}", op.schema.iter().format(", "), options(set))
}

fn data(bulk: Option<&Bulk>, batch_rows: Option<u32>, layout: Layout) -> Vec<Option<String>> {
    let bulk = bulk.map(|bulk| {
        let patterns = bulk
            .patterns
            .iter()
            .map(|(name, it)| format!(", {name} {it:?}"));
        format!("{} rows made of these{}", bulk.rows, patterns.format(""))
    });
    vec![
        bulk,
        number("rows per batch", batch_rows),
        flag("junk beneath NULLs", layout.junk),
        flag("sliced arrays", layout.sliced),
    ]
}

fn files(file_rows: Option<u32>, files: &Files) -> [Option<String>; 5] {
    [
        number("max_rows_per_file", file_rows),
        number("data_cache_bytes", files.cache_bytes),
        number("max_page_bytes", files.page_bytes),
        number("max_bytes_per_file", files.file_bytes),
        files
            .external
            .map(|mode| format!("external blobs = {mode:?}")),
    ]
}

pub fn version(version: Option<FileVersion>) -> Option<String> {
    version.map(|it| format!("file version {it}"))
}

fn assignments(op: &Update, table: &Table) -> Result<String, Misfit> {
    let assignments = op.set.iter().map(|(name, value)| {
        let value = sql::expr(value, &table.field(name)?.ty, &table.schema)?;
        Ok(format!("{} = {value}", sql::name(name)))
    });
    assignments.process_results(|mut texts| texts.join(", "))
}

pub fn merge_insert(op: &MergeInsert, table: &Table) -> Result<String, Misfit> {
    let matched = match &op.matched {
        Matched::Keep => String::new(),
        Matched::Update => " WHEN MATCHED UPDATE".to_owned(),
        Matched::UpdateIf(it) => format!(
            " WHEN MATCHED AND {} UPDATE",
            sql::condition(it, &table.schema)?
        ),
        Matched::Delete => " WHEN MATCHED DELETE".to_owned(),
        Matched::Fail => " WHEN MATCHED FAIL".to_owned(),
    };
    let insert = if op.insert {
        " WHEN NOT MATCHED INSERT"
    } else {
        ""
    };
    let by_source = match &op.by_source {
        BySource::Keep => String::new(),
        BySource::Delete => " WHEN NOT MATCHED BY SOURCE DELETE".to_owned(),
        BySource::DeleteIf(it) => format!(
            " WHEN NOT MATCHED BY SOURCE DELETE{}",
            filter(Some(it), table)?
        ),
    };
    let options = options(
        [
            flag("first seen wins", op.first_seen),
            flag("use_index = false", op.ignore_index),
            flag("by the primary key", op.by_primary_key),
            version(op.version),
        ]
        .into_iter()
        .chain(data(None, op.batch_rows, op.layout)),
    );
    let (columns, on) = (names(&op.columns), names(&op.on));
    Ok(format!(
        "MERGE ({columns}) ON {on}{matched}{insert}{by_source}{options}"
    ))
}

pub fn append(op: &Append, _: &Table) -> Result<String, Misfit> {
    let mut set = data(op.bulk.as_ref(), op.batch_rows, op.layout);
    set.extend(files(op.file_rows, &op.files));
    set.push(version(op.version));
    Ok(format!("APPEND ({}){}", names(&op.columns), options(set)))
}

pub fn update(op: &Update, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    Ok(format!(
        "UPDATE SET {}{only}{}",
        assignments(op, table)?,
        options([version(op.version)])
    ))
}
