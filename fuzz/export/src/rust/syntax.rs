// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rust's literals and blocks, and options as Lance's API spells them.

use std::ops::Deref;

use crate::layout;
use crate::prelude::*;

/// The options that are an `Option` as a field, and as the argument of a builder's method.
const OPTIONAL_FIELDS: &str = "batch_size compaction_mode data_cache_bytes data_storage_version \
    max_page_bytes max_source_fragments num_partitions streaming_coreset_rate \
    streaming_sample_rate target_partition_size";
const OPTIONAL_ARGUMENTS: &str = "max_rows_per_segment max_rows_per_task";

/// An option's name and value in Rust. Most keep both, and a variant gets the name of its enum.
fn spelling<'a>(name: &'a str, value: &str, optional: &str) -> (&'a str, String) {
    let (name, prefix, value) = match (name, value) {
        ("approx_mode", _) => (name, "ApproxMode::", value),
        ("compaction_mode", _) => (name, "CompactionMode::", value),
        ("data_storage_version", _) => (name, "LanceFileVersion::", value),
        ("document_granularity", _) => (name, "DocumentGranularity::", value),
        ("enable_partition_rebalancing", _) => ("with_partition_rebalancing", "", ""),
        ("external_blob_mode", "Reference") => ("allow_external_blob_outside_bases", "", "true"),
        ("external_blob_mode", _) => (name, "ExternalBlobMode::", value),
        ("fast_search", _) => (name, "", ""),
        ("format_version", _) => (name, "InvertedListFormatVersion::V", value),
        ("frozen_memtable_grace", _) => (name, "", "Duration::from_secs(3600)"),
        ("index_remap_mode", _) => (name, "IndexRemapMode::", value),
        ("materialization_style", _) => (name, "MaterializationStyle::", value),
        ("materialize_deletions", "Always") => ("materialize_deletions_threshold", "", "0.0"),
        ("materialize_deletions", "Never") => (name, "", "false"),
        ("operator", _) => (name, "Operator::", value),
        ("refine_factor", _) => ("refine", "", value),
        ("source_dedupe_behavior", _) => (name, "SourceDedupeBehavior::", value),
        ("write_mode", _) => (name, "MergeInsertWriteMode::", value),
        _ => (name, "", value),
    };
    match optional.split(' ').contains(&name) {
        true => (name, format!("Some({prefix}{value})")),
        false => (name, format!("{prefix}{value}")),
    }
}

impl OptionList {
    pub(super) fn struct_fields(&self) -> Result<Vec<String>> {
        self.spell(|name, value| {
            let (name, value) = spelling(name, value, OPTIONAL_FIELDS);
            format!("{name}: {value}")
        })
    }

    /// Calls of a builder's methods, whose names are those of the options after this prefix.
    pub(super) fn calls(&self, prefix: &str) -> Result<Vec<String>> {
        self.spell(|name, value| {
            let (name, value) = spelling(name, value, OPTIONAL_ARGUMENTS);
            let is_fallible = name == "search_effort";
            format!(".{prefix}{name}({value}){}", only_if(is_fallible, "?"))
        })
    }
}

pub fn escape(text: &str) -> String {
    layout::escape(text, |code| format!("\\u{{{code:x}}}"))
}

pub fn text(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

pub fn texts(items: &[impl Deref<Target = str>]) -> String {
    list(items.iter().map(|item| text(item)))
}

/// A `String`.
pub fn owned(string: &str) -> String {
    format!("{}.into()", text(string))
}

/// A `Vec<String>`.
pub fn strings(items: &[impl Deref<Target = str>]) -> String {
    let string = |item: &str| format!("{}.to_owned()", text(item));
    group("vec![", items.iter().map(|item| string(item)), "]")
}

pub fn optional(code: Option<String>) -> String {
    code.map_or_else(|| "None".to_owned(), |code| format!("Some({code})"))
}

pub fn block(head: &str, body: &str) -> String {
    format!("{}\n{}\n}}", pieces![head, "{"].join(" "), indent(body))
}

/// A struct with these fields set, and the others at their defaults.
pub fn with_defaults(name: &str, fields: Vec<String>) -> String {
    match fields.is_empty() {
        true => format!("{name}::default()"),
        false => block(name, &pieces![fields, "..Default::default()"].join(",\n")),
    }
}

/// The numbers in a column of a batch, as a slice.
pub fn values(batch: &str, column: &str, ty: &str) -> String {
    format!("{batch}[\"{column}\"].as_primitive::<{ty}Type>().values()")
}
