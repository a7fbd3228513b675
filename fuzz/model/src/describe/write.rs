// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes in words.

use itertools::Itertools;

use super::{filter, flag, names, number, options};
use crate::expect::Misfit;
use crate::op::write::{Append, BySource, Fill, Matched, MergeInsert, Update};
use crate::sql;
use crate::table::Table;

pub fn fill(verb: &str, op: &Fill) -> String {
    format!(
        "{verb} ({}){}",
        op.schema.iter().format(", "),
        sizes(op.batch_rows, op.file_rows)
    )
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
    let options = options([
        flag("first seen wins", op.first_seen),
        flag("use_index = false", op.ignore_index),
        number("rows per batch", op.batch_rows),
    ]);
    let (columns, on) = (names(&op.columns), names(&op.on));
    Ok(format!(
        "MERGE ({columns}) ON {on}{matched}{insert}{by_source}{options}"
    ))
}
fn sizes(batch_rows: Option<u32>, file_rows: Option<u32>) -> String {
    options([
        number("rows per batch", batch_rows),
        number("max_rows_per_file", file_rows),
    ])
}

pub fn append(op: &Append, _: &Table) -> Result<String, Misfit> {
    Ok(format!(
        "APPEND ({}){}",
        names(&op.columns),
        sizes(op.batch_rows, op.file_rows)
    ))
}

pub fn update(op: &Update, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    Ok(format!("UPDATE SET {}{only}", assignments(op, table)?))
}
