// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A copy of the table in the legacy format, and its reads.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::legacy::Legacy;
use lance_fuzz_model::sql;

use super::request::request;
use super::rows::same_rows;
use super::{arrow, keyword, text};
use crate::layout::{call, indent};
use crate::plan::{Plan, Step};

/// A function, so that its `ds` is not the table's.
pub fn legacy(plan: &Plan, step: &Step, op: &Legacy) -> Result<String, Misfit> {
    let (copy, left) = (Legacy::copy(&step.before), op.left(&step.before));
    let arguments = [
        Some("data, \"memory://\", data_storage_version=\"legacy\"".to_owned()),
        keyword("max_rows_per_file", op.file_rows),
        keyword("max_rows_per_group", op.group_rows),
    ];
    let mut lines = vec![
        format!("data = {}", arrow::table(&copy.schema, &copy.rows)?),
        call("ds = lance.write_dataset", arguments.into_iter().flatten()),
    ];
    if let Some(filter) = &op.delete {
        lines.push(format!(
            "ds.delete({})",
            text(&sql::predicate(filter, &copy.schema, "")?)
        ));
    }
    lines.extend(op.compact.then(|| "ds.optimize.compact_files()".to_owned()));
    lines.extend([
        "actual = ds.to_table()".to_owned(),
        same_rows(&left.schema, &left.rows)?,
    ]);
    for read in step.on_copy(op)? {
        lines.push(request(plan, &read)?);
    }
    Ok(format!(
        "def on_a_copy():\n{}\n\non_a_copy()",
        indent(&lines.join("\n"))
    ))
}
