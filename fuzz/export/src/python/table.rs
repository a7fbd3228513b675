// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Assertions on the whole table.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::Type;

use super::{arrow, blob, metadata, rows, texts};
use crate::layout::group;
use crate::plan::{Step, TableCheck};

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[("declared", DECLARED)];

const DECLARED: &str = r#"def declared(ds):
    """The schema, with one form for the storage of a blob, where Lance may choose among two."""
    blob = lance.blob.BlobType()
    fields = [it.with_type(blob) if isinstance(it.type, type(blob)) else it for it in ds.schema]
    return pa.schema(fields, ds.schema.metadata)"#;

const HAVE_COLUMNS: &str = "
for index in ds.describe_indices():
    assert \"<unknown>\" not in index.field_names, index";

/// Binds `actual` to all of the table.
pub fn scan_of(table: &Table) -> String {
    let option = if table.has_blobs() {
        blob::AS_BYTES
    } else {
        ""
    };
    format!("actual = ds.to_table({option})")
}

pub fn table_check(step: &Step, check: TableCheck) -> Result<String, Misfit> {
    let table = &*step.after;
    Ok(match check {
        TableCheck::Rows => {
            let assertion = rows::same_rows(&table.schema, &table.rows)?;
            format!("{}\n{assertion}", scan_of(table))
        }
        TableCheck::Schema => {
            let schema = arrow::schema(&table.schema)?;
            let has_metadata = !table.meta.is_empty()
                || table
                    .schema
                    .iter()
                    .flat_map(|it| it.tree())
                    .any(|it| !it.meta.is_empty());
            let has_new_blobs = table.schema.iter().any(|field| field.ty == Type::Blob);
            let declared = if has_new_blobs {
                "declared(ds)"
            } else {
                "ds.schema"
            };
            let test = match has_metadata {
                true => format!("{declared}.equals(expected, check_metadata=True)"),
                false => format!("{declared} == expected"),
            };
            format!(
                "expected = {schema}{}\nassert {test}, ds.schema",
                arrow::metadata(&table.meta)
            )
        }
        TableCheck::ResultTypes => {
            let types: Vec<_> = step
                .result_types()?
                .iter()
                .map(arrow::data_type)
                .try_collect()?;
            format!(
                "assert actual.schema.types == {}, actual.schema",
                group("[", types, "]")
            )
        }
        TableCheck::Metadata => metadata::assertions(step),
        TableCheck::Indices => format!(
            "names = {{index.name for index in ds.describe_indices()}}\n\
             assert sorted(names - {{\"__lance_frag_reuse\", \"__lance_mem_wal\"}}) == {}, names{}",
            texts(step.index_names().iter().map(|it| &**it)),
            if step.may_orphan_index() {
                HAVE_COLUMNS
            } else {
                ""
            }
        ),
    })
}
