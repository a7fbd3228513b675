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

pub const AS_BYTES: &str = "blob_handling=\"all_binary\"";

pub fn take_blobs(step: &Step, op: &TakeBlobs) -> Result<String, Misfit> {
    let (table, column) = (&*step.before, text(&op.column));
    let (by, system, selected) = match op.by {
        Selector::Index => ("indices", "", "positions"),
        Selector::RowId => (
            "ids",
            ", with_row_id=True",
            "[scanned[\"_rowid\"][i].as_py() for i in positions]",
        ),
        Selector::Address => (
            "addresses",
            ", with_row_address=True",
            "[scanned[\"_rowaddr\"][i].as_py() for i in positions]",
        ),
    };
    let files = format!("files = ds.take_blobs({column}, {by}=selected)");
    let (start, end) = op.range.unwrap_or_default();
    let cut = format!(
        "expected = [blob and blob[{start}:{end}] for blob in whole]\nparts = [(min(len(blob or b\"\"), {start}), len(part or b\"\")) for blob, part in zip(whole, expected)]"
    );
    let read = match (op.call, op.range) {
        (BlobCall::Files, None) => format!(
            "expected = whole\n{files}\nactual = [None if file is None else file.readall() for file in files]"
        ),
        (BlobCall::Planned, None) => format!(
            "expected = whole\nactual = [data for _, data in ds.read_blobs({column}, {by}=selected, preserve_order=True)]"
        ),
        (BlobCall::Files, Some(_)) => format!(
            "{cut}\n{files}\nactual = [None if file is None else file.read_range(*part) for file, part in zip(files, parts)]"
        ),
        (BlobCall::Planned, Some(_)) => format!(
            "{cut}\nrequests = [(row, *part) for row, part in zip(selected, parts)]\nfound = ds.read_blob_ranges({column}, requests, selector=\"{by}\", preserve_order=True)\nactual = [data for _, _, data in found]"
        ),
    };
    let positions = op.positions(table.rows.len());
    let cells = table
        .cells(&op.column)
        .map(|cell| vec![cell.clone()])
        .collect_vec();
    Ok(format!(
        "scanned = ds.to_table([{column}], {AS_BYTES}{system})\nactual = scanned.select([0])\n{}\npositions = {}\nselected = {selected}\n\
         whole = [scanned[0][i].as_py() for i in positions]\n{read}\nassert actual == expected, actual",
        same_rows(&[table.field(&op.column)?.clone()], &cells)?,
        group("[", positions.iter().map(usize::to_string), "]"),
    ))
}
