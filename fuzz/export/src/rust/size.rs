// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A large column, which helpers make and compare.

use super::prelude::*;

const UPSERT: &str =
    "let mut builder = MergeInsertBuilder::try_new(Arc::new(dataset), vec![\"id\".into()])?;
let job = builder.when_matched(WhenMatched::UpdateAll).try_build()?;";

impl ToRust for LargeColumn {
    const USAGE: Usage = Usage::SHARED;

    fn code(&self, step: &Context) -> Code {
        step.options
            .handled("upsert index compact")
            .set("max_rows_per_file", self.max_rows_per_file());
        step.add_settings();
        let Self {
            rows,
            cell_bytes,
            cells,
            ..
        } = self;
        let source = |rows| format!("large_source(cells, {rows}, {})", self.batch_rows());
        let first = source(if self.upsert {
            *rows.min(&Self::FIRST_ROWS)
        } else {
            *rows
        });
        let mutable = |is_changed| only_if(is_changed, "mut ");
        let body = lines![
            format!("let cells = (\"{cells:?}\", {cell_bytes});"),
            "let large = TempStrDir::default();",
            super::write::params(step, "")?,
            format!(
                "let {}dataset = Dataset::write({first}, large.as_str(), Some(params)).await?;",
                mutable(self.index || (self.compact && !self.upsert))
            ),
            only_if(
                self.index,
                "dataset.create_index_builder(&[\"id\"], IndexType::BTree, &ScalarIndexParams::default()).await?;"
            ),
            only_if(
                self.upsert,
                lines![
                    UPSERT,
                    format!(
                        "let {}dataset = Arc::unwrap_or_clone(job.execute_reader({}).await?.0);",
                        mutable(self.compact),
                        source(*rows)
                    )
                ]
            ),
            only_if(
                self.compact,
                "compact_files(&mut dataset, Default::default(), None).await?;"
            ),
            format!("assert_large_column(&dataset, cells, {rows}).await?;"),
        ];
        Ok(apart(&body))
    }
}
