// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A copy of the table in the legacy format, and its reads.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::legacy::Legacy;
use lance_fuzz_model::sql;

use super::request::request;
use super::rows::same_rows;
use super::{arrow, scan_of, text, with_defaults};
use crate::layout::indent;
use crate::plan::{Plan, Step};

pub fn legacy(plan: &Plan, step: &Step, op: &Legacy) -> Result<String, Misfit> {
    let (copy, left) = (Legacy::copy(&step.before), op.left(&step.before));
    let params = [
        Some("data_storage_version: Some(LanceFileVersion::Legacy)".to_owned()),
        op.file_rows.map(|it| format!("max_rows_per_file: {it}")),
        op.group_rows.map(|it| format!("max_rows_per_group: {it}")),
    ];
    let mut lines = vec![format!(
        "let batch = {};\nlet reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());\n\
         let params = {};\nlet {}dataset = Dataset::write(reader, \"memory://\", Some(params)).await?;",
        arrow::batch(&copy.schema, &copy.rows)?,
        with_defaults("WriteParams", params),
        if op.delete.is_some() || op.compact {
            "mut "
        } else {
            ""
        }
    )];
    if let Some(filter) = &op.delete {
        let filter = text(&sql::predicate(filter, &copy.schema, "")?);
        lines.push(format!("dataset.delete({filter}).await?;"));
    }
    if op.compact {
        lines.push("compact_files(&mut dataset, Default::default(), None).await?;".to_owned());
    }
    lines.extend([scan_of(&left), same_rows(&left.schema, &left.rows)?]);
    for read in step.on_copy(op)? {
        lines.push(request(plan, &read)?);
    }
    // Nothing else may use the table's own handle.
    Ok(format!(
        "let _ = &dataset;\n{{\n{}\n}}",
        indent(&lines.join("\n"))
    ))
}
