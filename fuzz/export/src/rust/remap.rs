// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering, and the upkeep of deferred remaps.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::remap::{Recluster, RemapIndex};

use super::text;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    ("arrow::compute", "filter_record_batch"),
    (
        "lance::dataset::index::frag_reuse",
        "cleanup_frag_reuse_index",
    ),
    ("lance::dataset::optimize::remapping", "remap_column_index"),
    ("lance::dataset::transaction", "RewriteGroup"),
    ("lance::index::frag_reuse", "frag_reuse_entry_appending"),
    ("lance_core::cache", "LanceCache"),
    (
        "lance_index::frag_reuse::row_map",
        "RowMapWriter SourceRows",
    ),
    ("lance_index::frag_reuse::stable_partition", "MAPPING_FILE"),
    ("lance_index::scalar", "new_index_file=IndexStore"),
    ("lance_index::scalar::lance_format", "LanceIndexStore"),
    ("lance_table::io::manifest", "read_manifest_indexes"),
    ("lance_table::format", "FragmentDigest=Fragment"),
    (
        "lance_table::format::pb::fragment_reuse_index_details",
        "FragmentDigest StablePartition Transition",
    ),
    (
        "lance_table::format::pb::fragment_reuse_index_details::transition",
        "Mapping",
    ),
];

pub const HELPERS: &[(&str, &str)] = &[("recluster", include_str!("recluster.rs.txt"))];

pub const TRIM: &str = "cleanup_frag_reuse_index(&mut dataset).await?;";

pub fn recluster(op: &Recluster) -> String {
    let (parts, skip, block) = (op.parts, op.skip, op.block());
    format!("dataset = recluster(&dataset, {parts}, {skip}, {block}).await?;")
}

pub fn remap_index(step: &Step, op: &RemapIndex) -> Result<String, Misfit> {
    let (column, name) = (text(&step.index(&op.name)?.column), text(&op.name));
    Ok(format!(
        "remap_column_index(&mut dataset, &[{column}], Some({name}.into())).await?;"
    ))
}
