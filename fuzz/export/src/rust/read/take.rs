// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes of rows and of blobs, which are compared with a scan of the same version.

use lance_fuzz_model::ops::read::blob::{BlobCall, Selector};
use lance_fuzz_model::ops::read::projection::or_all;

use super::{INTO_BATCH, project};
use crate::rust::prelude::*;

impl ToRust for Take {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let (table, offsets) = (&*step.before, list(&self.offsets));
        let (source, projection, positions) = if let Some(at) = self.fragment {
            let at = format!("{at}{}", only_if(at > 0, " % dataset.count_fragments()"));
            let positions = lines![
                format!("let fragment = dataset.get_fragments().remove({at});"),
                "let count = fragment.count_rows(None).await? as u32;",
                format!("let offsets: &[u32] = &{offsets};"),
                "let positions: Vec<_> = offsets.iter().map(|at| (count - 1).min(*at)).collect();",
            ];
            ("fragment", "&projection", positions)
        } else {
            let count = "let count = dataset.count_rows(None).await? as u64;";
            let positions = list(self.positions(table.rows.len()));
            let positions = format!("{count}\nlet positions: Vec<u64> = vec!{positions};");
            ("dataset", "projection.clone()", positions)
        };
        let take = |at| format!("let actual = {source}.take(&{at}, {projection}).await?;");
        let (names, columns) = (texts(&or_all(table, &self.columns)), project(&self.columns));
        let whole = match answer::nested_take(table, self)? {
            Some(all) => lines![
                take("Vec::from_iter(0..count)"),
                among_rows(&all.schema, &all.rows)?,
                "let whole = rows(&actual);",
            ],
            None => format!("let whole = rows(&{source}.scan(){columns}{INTO_BATCH}.await?);"),
        };
        Ok(lines![
            format!("let projection = dataset.schema().project(&{names})?;\n{positions}\n{whole}"),
            "assert_eq!(whole.len(), count as usize);",
            take("positions"),
            "let expected: Vec<_> = positions.iter().map(|at| &*whole[*at as usize]).collect();",
            "assert_eq!(rows(&actual), expected);",
        ])
    }
}

impl ToRust for TakeBlobs {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("by call range");
        let (table, column) = (&*step.before, text(&self.column));
        let picked = |column| format!("{}[*at]", values("scanned", column, "UInt64"));
        let (system, selected) = match self.by {
            Selector::Index => ("", "*at as u64".to_owned()),
            Selector::RowId => (".with_row_id()", picked("_rowid")),
            Selector::Address => (".with_row_address()", picked("_rowaddr")),
        };
        let scan = format!(".scan()\n.project(&[{column}])?\n{BLOBS_AS_BYTES}");
        let scan = lines![scan, system, INTO_BATCH];
        let all = answer::column(table, &self.column)?;
        let positions = list(self.positions(table.rows.len()));
        let part =
            |(from, to)| format!("let part = |size: usize| size.min({from})..size.min({to});");
        let cut = only_if(self.range.is_some(), "[part(blob.len())]");
        let expected = format!("whole[*at].as_ref().map(|blob| blob{cut}.to_vec())");
        Ok(lines![
            chained!("let scanned = dataset", scan, ".await?;"),
            "let actual = scanned.project(&[0])?;",
            same_rows(&all.schema, &all.rows)?,
            "let whole = LargeBinaryArray::from(scanned.column(0).to_data());",
            "let whole: Vec<_> = whole.iter().map(|blob| blob.map(<[u8]>::to_vec)).collect();",
            format!("let positions: &[usize] = &{positions};"),
            format!("let selected: Vec<u64> = positions.iter().map(|at| {selected}).collect();"),
            "let shared = Arc::new(dataset.clone());",
            self.range.map(part),
            read_blobs(self, &column),
            format!("let expected: Vec<_> = positions.iter().map(|at| {expected}).collect();"),
            "assert_eq!(actual, expected);",
        ])
    }
}

const READ_PART: &str = "{
    let part = part(file.size() as usize);
    Some(file.read_range(part.start as u64..part.end as u64).await?.to_vec())
}";

fn read_halves(part: &str) -> String {
    format!(
        "{{
    let part = {part};
    let (start, end) = (part.start as u64, part.end as u64);
    let halves = [start..(start + end) / 2, (start + end) / 2..end];
    let reads = halves.map(|half| file.read_range(half));
    Some(futures::future::try_join_all(reads).await?.concat())
}}"
    )
}

const PART_REQUESTS: &str = "let requests = positions.iter().zip(selected).map(|(at, row)| {
    let part = part(whole[*at].as_ref().map_or(0, Vec::len));
    BlobRangeRequest::new(row, part.start as u64, part.len() as u64)
});";

/// Binds `actual` to the bytes of the `selected` rows.
fn read_blobs(op: &TakeBlobs, column: &str) -> String {
    let (take, with) = match op.by {
        Selector::Index => ("take_blobs_by_indices", "with_row_indices"),
        Selector::RowId => ("take_blobs", "with_row_ids"),
        Selector::Address => ("take_blobs_by_addresses", "with_row_addresses"),
    };
    let files = |read: &str| {
        let arms = format!("Some(file) => {read},\nNone => None,");
        let each = format!("for file in shared.{take}(&selected, {column}).await?");
        let push = format!("actual.push({});", block("match file", &arms));
        lines!["let mut actual = Vec::new();", block(&each, &push)]
    };
    let planned = |method: &str, rows: &str| {
        let builder = format!("shared.{method}({column})?.{with}({rows})");
        let bytes = "found.iter().map(|blob| blob.data.as_deref().map(<[u8]>::to_vec))";
        let found = format!("let found = {builder}.preserve_order(true).execute().await?;");
        format!("{found}\nlet actual: Vec<_> = {bytes}.collect();")
    };
    match (op.call, op.range) {
        (BlobCall::Files, None) => files("Some(file.read().await?.to_vec())"),
        (BlobCall::Files, Some(_)) => files(READ_PART),
        (BlobCall::SharedFiles, None) => files(&read_halves("0..file.size() as usize")),
        (BlobCall::SharedFiles, Some(_)) => files(&read_halves("part(file.size() as usize)")),
        (BlobCall::Planned, None) => planned("read_blobs", "selected"),
        (BlobCall::Planned, _) => lines![PART_REQUESTS, planned("read_blob_ranges", "requests")],
    }
}
