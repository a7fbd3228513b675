// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Python's literals and blocks, and options as pylance spells them.

use std::fmt::Display;
use std::ops::Deref;

use crate::layout;
use crate::prelude::*;

/// The options that pylance has no way to set.
const NOT_IN_PYLANCE: &str = "abort clean_referenced_branches conflict_at_put detached \
    enable_partition_rebalancing force frozen_memtable_grace in_parts index_remap_mode \
    max_rows_per_segment max_rows_per_task memtable_filter_indexes rotation_type \
    shipped source_dedupe_behavior sparse stages target_parallelism";

/// An option's name and value in Python. Most keep their name, and a variant becomes a string.
fn spelling<'a>(name: &'a str, value: &str) -> (&'a str, String) {
    let (name, value) = match (name, value) {
        ("block_size_256", _) => ("block_size", "256"),
        ("data_storage_version", _) => return (name, text(&value[1..].replace('_', "."))),
        ("document_granularity", "ListElement") => (name, "DocumentGranularity.LIST_ELEMENT"),
        ("external_blob_mode", "Reference") => ("allow_external_blob_outside_bases", "True"),
        ("materialization_style", "AllEarly") => ("late_materialization", "False"),
        ("materialization_style", "AllLate") => ("late_materialization", "True"),
        ("materialize_deletions", "Always") => ("materialize_deletions_threshold", "0.0"),
        ("materialize_deletions", "Never") => (name, "False"),
        ("ngram_max_length", _) => ("max_ngram_length", value),
        ("ngram_min_length", _) => ("min_ngram_length", value),
        ("ngram_prefix_only", _) => ("prefix_only", "True"),
        ("operator", "And") => (name, "FullTextOperator.AND"),
        ("version", "Legacy") => ("index_file_version", "\"Legacy\""),
        (_, "true" | "false") => (name, boolean(value == "true")),
        _ if value.starts_with(char::is_uppercase) => return (name, text(&snake_case(value))),
        _ => (name, value),
    };
    (name, value.to_owned())
}

pub fn snake_case(variant: &str) -> String {
    let letter = |letter: char| format!("{}{letter}", only_if(letter.is_uppercase(), "_"));
    variant.chars().map(letter).join("")[1..].to_lowercase()
}

impl OptionList {
    pub(super) fn ensure_pylance_has_all(&self) -> Result<()> {
        match self.split_off(NOT_IN_PYLANCE).names().first() {
            Some(name) => refuse(&format!("pylance has no option {name}")),
            None => Ok(()),
        }
    }

    fn in_python(&self, form: fn(&str, String) -> String) -> Result<Vec<String>> {
        self.spell(|name, value| {
            let (name, value) = spelling(name, value);
            form(name, value)
        })
    }

    pub(super) fn keywords(&self) -> Result<Vec<String>> {
        self.in_python(|name, value| format!("{name}={value}"))
    }

    pub(super) fn dict_entries(&self) -> Result<Vec<String>> {
        self.in_python(entry)
    }

    pub(super) fn builder_calls(&self) -> Result<Vec<String>> {
        self.in_python(|name, value| format!(".{name}({value})"))
    }
}

pub fn escape(text: &str) -> String {
    layout::escape(text, |code| format!("\\U{code:08x}"))
}

pub fn text(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

pub fn texts(items: &[impl Deref<Target = str>]) -> String {
    list(items.iter().map(|item| text(item)))
}

pub fn boolean(flag: bool) -> &'static str {
    if flag { "True" } else { "False" }
}

pub fn or_none(value: Option<impl Display>) -> String {
    value.map_or_else(|| "None".to_owned(), |value| value.to_string())
}

/// A keyword argument, if there is a value for it.
pub fn keyword(name: &str, value: Option<impl Display>) -> Option<String> {
    value.map(|value| format!("{name}={value}"))
}

/// An entry of a dict.
pub fn entry(key: &str, value: impl Display) -> String {
    format!("{}: {value}", text(key))
}

pub fn optional_entry(key: &str, value: &Option<String>) -> String {
    entry(key, or_none(value.as_deref().map(text)))
}

pub fn dict(entries: impl IntoIterator<Item: Display>) -> String {
    group("{", entries, "}")
}

/// A test that the number is between the two bounds.
pub fn within<T: Display + PartialEq>(number: &str, least: T, most: T) -> String {
    match least == most {
        true => format!("{number} == {most}"),
        false => format!("{least} <= {number} <= {most}"),
    }
}

pub fn block(head: &str, body: &str) -> String {
    format!("{head}:\n{}", indent(body))
}

/// Runs the code on another handle, in a function so that its `ds` is its own.
pub fn on_handle(handle: &str, code: &str) -> String {
    format!("{}\n\nread({handle})", block("def read(ds)", code))
}
