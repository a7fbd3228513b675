// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The `use` lines of a test: only those that its code needs, so that it has no warning.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    alike, commit, fault, fragment, full_text, history, index, inspect, lineage, mem_wal, memtable,
    metadata, read, remap, schema, vector,
};
use crate::layout::{self, group};

/// Each module with its names. `a=B` is a trait `B` that the method `a` needs.
const MODULES: [(&str, &str); 24] = [
    ("std::collections", "BTreeSet HashMap"),
    ("std::sync", "Arc"),
    (
        "arrow::array",
        "ArrayRef RecordBatch RecordBatchIterator new_null_array as_primitive=AsArray",
    ),
    ("arrow::buffer", "OffsetBuffer"),
    ("arrow::compute", "cast nullif"),
    (
        "arrow::datatypes",
        "DataType Field Fields Float32Type UInt64Type Schema TimeUnit i256",
    ),
    ("arrow::util::display", "ArrayFormatter FormatOptions"),
    ("futures", "try_collect=TryStreamExt"),
    ("lance", "BlobArrayBuilder Dataset Error blob_field"),
    (
        "lance::dataset",
        "BlobRangeRequest ExternalBlobMode MergeInsertBuilder NewColumnTransform ProjectionRequest UpdateBuilder WhenMatched \
         WhenNotMatched WhenNotMatchedBySource WriteMode WriteParams",
    ),
    (
        "lance::dataset::optimize",
        "CompactionMode CompactionOptions IndexRemapMode compact_files",
    ),
    (
        "lance::dataset::write::merge_insert",
        "SourceDedupeBehavior",
    ),
    (
        "lance::index",
        "create_index=DatasetIndexExt drop_index=DatasetIndexExt load_indices=DatasetIndexExt \
         optimize_indices=DatasetIndexExt",
    ),
    ("lance::index::vector", "VectorIndexParams"),
    ("lance_core::utils::tempfile", "TempStrDir"),
    ("lance_core::datatypes", "BlobHandling"),
    ("lance_file::writer", "FileWriterOptions"),
    ("lance_file::version", "LanceFileVersion"),
    ("lance_index", "IndexType"),
    ("lance_index::optimize", "OptimizeOptions"),
    (
        "lance_index::scalar",
        "BuiltinIndexType FullTextSearchQuery InvertedIndexParams ScalarIndexParams",
    ),
    (
        "lance_index::scalar::inverted::query",
        "MatchQuery Operator",
    ),
    ("lance_linalg::distance", "DistanceType"),
    ("serde_json", "json"),
];

pub fn of(code: &str) -> String {
    // These are no use of Arrow's `Schema`, nor of Lance's `Error`.
    let code = code.replace("Error::Schema", "Error");
    let words = layout::words(&code.replace("object_store::Error", ""));
    let mut used = BTreeMap::<_, BTreeSet<&str>>::new();
    let areas = [
        history::IMPORTS,
        lineage::IMPORTS,
        metadata::IMPORTS,
        fragment::IMPORTS,
        commit::IMPORTS,
        fault::IMPORTS,
        mem_wal::IMPORTS,
        full_text::IMPORTS,
        index::IMPORTS,
        read::IMPORTS,
        schema::IMPORTS,
        vector::IMPORTS,
        alike::IMPORTS,
        inspect::IMPORTS,
        remap::IMPORTS,
        memtable::IMPORTS,
    ];
    for (module, names) in MODULES.into_iter().chain(areas.concat()) {
        for name in names.split_whitespace() {
            let (word, item) = name.split_once('=').unwrap_or((name, name));
            if words.iter().any(|it| it == word) {
                used.entry(module).or_default().insert(item);
            }
        }
    }
    for array in words.iter().filter(|word| word.ends_with("Array")) {
        used.entry("arrow::array").or_default().insert(array);
    }
    let line = |(module, names): (&&str, &BTreeSet<&str>)| match names.iter().exactly_one() {
        Ok(name) => format!("use {module}::{name};"),
        Err(names) => group(
            &format!("use {module}::{{"),
            names.map(ToString::to_string),
            "};",
        ),
    };
    let blocks = [true, false].map(|is_standard| {
        let modules = used
            .iter()
            .filter(|(module, _)| module.starts_with("std") == is_standard);
        modules.map(line).join("\n")
    });
    blocks.join("\n\n").trim().to_owned()
}
