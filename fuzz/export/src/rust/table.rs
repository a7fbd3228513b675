// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Assertions on the whole table.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::table::Table;

use super::{arrow, blob, metadata, rows, text};
use crate::layout::group;
use crate::plan::{Step, TableCheck};

/// A reclustered table lists only the indices that it can use.
const STORED_INDICES: &str = "read_manifest_indexes(&*dataset.object_store(None).await?, dataset.manifest_location(), dataset.manifest())";

const HAVE_COLUMNS: &str = "
for id in indices.iter().flat_map(|index| &index.fields) {
    assert!(dataset.schema().field_by_id(*id).is_some(), \"an index is on no column\");
}";

/// Binds `actual` to all of the table.
pub fn scan_of(table: &Table) -> String {
    let blobs = if table.has_blobs() {
        blob::AS_BYTES
    } else {
        ""
    };
    format!("let actual = dataset.scan(){blobs}.try_into_batch().await?;")
}

pub fn table_check(step: &Step, check: TableCheck) -> Result<String, Misfit> {
    let table = &*step.after;
    Ok(match check {
        TableCheck::Rows => format!(
            "{}\n{}",
            scan_of(table),
            rows::same_rows(&table.schema, &table.rows)?
        ),
        TableCheck::Schema => format!(
            "let expected = {};\nassert_eq!(Schema::from(dataset.schema()).fields(), &expected);{}",
            arrow::fields(&table.schema),
            table
                .meta
                .iter()
                .map(|(key, value)| format!(
                    "\nassert_eq!(dataset.schema().metadata[{}], {});",
                    text(key),
                    text(value)
                ))
                .join("")
        ),
        TableCheck::ResultTypes => format!(
            "let types = {};\nfor (column, expected) in actual.columns().iter().zip(&types) {{\n    assert!(column.data_type().equals_datatype(expected), \"{{}}\", column.data_type());\n}}",
            group("[", step.result_types()?.iter().map(arrow::data_type), "]")
        ),
        TableCheck::Metadata => metadata::assertions(step),
        TableCheck::Indices => {
            let names = step.index_names();
            let listing = match table.was_reclustered {
                true => STORED_INDICES,
                false => "dataset.load_indices()",
            };
            format!(
                "let indices = {listing}.await?;\n\
                 let mut names: BTreeSet<_> = indices.iter().map(|index| &*index.name).collect();\n\
                 names.retain(|name| !name.starts_with(\"__lance_\"));\nassert_eq!(names, {});{}",
                group("BTreeSet::from([", names.iter().map(|it| text(it)), "])"),
                if step.may_orphan_index() {
                    HAVE_COLUMNS
                } else {
                    ""
                }
            )
        }
    })
}
