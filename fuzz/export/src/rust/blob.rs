// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Blob reads, which are compared with a scan of the same version.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::blob::{BlobCall, Selector, TakeBlobs};

use super::rows::same_rows;
use super::text;
use crate::layout::group;
use crate::plan::Step;

pub const AS_BYTES: &str = ".blob_handling(BlobHandling::AllBinary)";

pub fn take_blobs(step: &Step, op: &TakeBlobs) -> Result<String, Misfit> {
    let (table, column) = (&*step.before, text(&op.column));
    let (system, selected) = match op.by {
        Selector::Index => ("", "*at as u64"),
        Selector::RowId => (
            "\n    .with_row_id()",
            "scanned[\"_rowid\"].as_primitive::<UInt64Type>().value(*at)",
        ),
        Selector::Address => (
            "\n    .with_row_address()",
            "scanned[\"_rowaddr\"].as_primitive::<UInt64Type>().value(*at)",
        ),
    };
    let positions = op.positions(table.rows.len());
    let cells = table
        .cells(&op.column)
        .map(|cell| vec![cell.clone()])
        .collect_vec();
    let (start, end) = op.range.unwrap_or_default();
    let (part, cut) = match op.range {
        Some(_) => (
            format!("let part = |size: usize| size.min({start})..size.min({end});\n"),
            "[part(it.len())]",
        ),
        None => (String::new(), ""),
    };
    Ok(format!(
        "let scanned = dataset\n    .scan()\n    .project(&[{column}])?\n    {AS_BYTES}{system}\n    .try_into_batch()\n    .await?;\n\
         let actual = scanned.project(&[0])?;\n{}\n\
         let whole: Vec<_> = LargeBinaryArray::from(scanned.column(0).to_data()).iter().map(|it| it.map(<[u8]>::to_vec)).collect();\n\
         let positions: &[usize] = {};\n\
         let selected: Vec<u64> = positions.iter().map(|at| {selected}).collect();\n\
         let shared = Arc::new(dataset.clone());\n{part}{}\n\
         let expected: Vec<_> = positions.iter().map(|at| whole[*at].as_ref().map(|it| it{cut}.to_vec())).collect();\n\
         assert_eq!(actual, expected);",
        same_rows(&[table.field(&op.column)?.clone()], &cells)?,
        group("&[", positions.iter().map(usize::to_string), "]"),
        read(op, &column),
    ))
}

/// Binds `actual` to the bytes of the `selected` rows.
fn read(op: &TakeBlobs, column: &str) -> String {
    let (take, with) = match op.by {
        Selector::Index => ("take_blobs_by_indices", "with_row_indices"),
        Selector::RowId => ("take_blobs", "with_row_ids"),
        Selector::Address => ("take_blobs_by_addresses", "with_row_addresses"),
    };
    let files = |read: &str| {
        format!(
            "let mut actual = Vec::new();\nfor file in shared.{take}(&selected, {column}).await? {{\n    actual.push(match file {{\n        Some(file) => {read},\n        None => None,\n    }});\n}}"
        )
    };
    let planned = |method: &str, argument: &str| {
        format!(
            "let found = shared.{method}({column})?.{with}({argument}).preserve_order(true).execute().await?;\nlet actual: Vec<_> = found.iter().map(|it| it.data.as_deref().map(<[u8]>::to_vec)).collect();"
        )
    };
    match (op.call, op.range) {
        (BlobCall::Files, None) => files("Some(file.read().await?.to_vec())"),
        (BlobCall::Files, Some(_)) => files(
            "{\n            let part = part(file.size() as usize);\n            Some(file.read_range(part.start as u64..part.end as u64).await?.to_vec())\n        }",
        ),
        (BlobCall::Planned, None) => planned("read_blobs", "selected"),
        (BlobCall::Planned, Some(_)) => format!(
            "let requests = positions.iter().zip(selected).map(|(at, row)| {{\n    let part = part(whole[*at].as_ref().map_or(0, Vec::len));\n    BlobRangeRequest::new(row, part.start as u64, part.len() as u64)\n}});\n{}",
            planned("read_blob_ranges", "requests")
        ),
    }
}
