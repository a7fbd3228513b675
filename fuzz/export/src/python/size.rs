// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A large column, which helpers make and compare.

use super::prelude::*;

impl ToPython for LargeColumn {
    fn code(&self, step: &Context) -> Code {
        step.options
            .handled("upsert index compact")
            .set("max_rows_per_file", self.max_rows_per_file());
        step.add_settings();
        let cells = format!("\"{:?}\", {}", self.cells, self.cell_bytes);
        let source = |rows| format!("large_source({cells}, {rows}, {})", self.batch_rows());
        let first = source(if self.upsert {
            self.rows.min(Self::FIRST_ROWS)
        } else {
            self.rows
        });
        let merge =
            "large.merge_insert(\"id\").when_matched_update_all().when_not_matched_insert_all()";
        let body = lines![
            call!(
                "large = lance.write_dataset",
                first,
                "other",
                step.options.keywords()?
            ),
            only_if(self.index, "large.create_scalar_index(\"id\", \"BTREE\")"),
            only_if(
                self.upsert,
                format!("upsert = {merge}\nupsert.execute({})", source(self.rows))
            ),
            only_if(self.compact, "large.optimize.compact_files()"),
            format!("assert_large_column(large, {cells}, {})", self.rows),
        ];
        Ok(block("with tempfile.TemporaryDirectory() as other", &body))
    }
}
