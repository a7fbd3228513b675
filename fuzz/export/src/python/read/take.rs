// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes of rows and of blobs, which are compared with a scan of the same version.

use lance_fuzz_model::ops::read::blob::{BlobCall, Selector};

use super::columns;
use crate::python::prelude::*;

impl ToPython for Take {
    fn code(&self, step: &Context) -> Code {
        let (table, offsets) = (&*step.before, list(&self.offsets));
        let source = self.fragment.map_or("ds", |_| "fragment");
        let positions = match self.fragment {
            Some(at) => lines![
                "fragments = ds.get_fragments()",
                format!("fragment = fragments[{at} % len(fragments)]"),
                format!("positions = [min(i, fragment.count_rows() - 1) for i in {offsets}]"),
            ],
            None => group("positions = [", self.positions(table.rows.len()), "]"),
        };
        let columns = || columns(&self.columns);
        let take = |positions: &str| call!(format!("actual = {source}.take"), positions, columns());
        let scan = call!(format!("{source}.to_table"), columns());
        let whole = match answer::nested_take(table, self)? {
            Some(all) => lines![
                take(&format!("list(range({source}.count_rows()))")),
                among_rows(&all.schema, &all.rows)?,
                "whole = rows(actual)",
            ],
            None => format!("whole = rows({scan})"),
        };
        let assertion = "assert rows(actual) == [whole[i] for i in positions], rows(actual)";
        Ok(lines![positions, whole, take("positions"), assertion])
    }
}

impl ToPython for TakeBlobs {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("by call range");
        let (table, column) = (&*step.before, text(&self.column));
        let picked = |column| format!("[scanned[\"{column}\"][i].as_py() for i in positions]");
        let (by, system, selected) = match self.by {
            Selector::Index => ("indices", "", "positions".to_owned()),
            Selector::RowId => ("ids", ", with_row_id=True", picked("_rowid")),
            Selector::Address => ("addresses", ", with_row_address=True", picked("_rowaddr")),
        };
        let range = or_none(self.range.map(|range| format!("{range:?}")));
        let reader = match self.call {
            BlobCall::Files => "read_blob_files",
            BlobCall::SharedFiles => "read_shared_blob_files",
            BlobCall::Planned => "read_blobs_planned",
        };
        let all = answer::column(table, &self.column)?;
        Ok(lines![
            format!("scanned = ds.to_table([{column}], {BLOBS_AS_BYTES}{system})"),
            "actual = scanned.select([0])",
            same_rows(&all.schema, &all.rows)?,
            format!("positions = {}", list(self.positions(table.rows.len()))),
            format!("selected = {selected}"),
            "whole = [scanned[0][i].as_py() for i in positions]",
            format!("expected, parts = cut_blobs(whole, {range})"),
            format!("actual = {reader}(ds, {column}, \"{by}\", selected, parts)"),
            "assert actual == expected, actual",
        ])
    }
}
