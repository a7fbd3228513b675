// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's modules import one way only, and it has no mutable global.

pub mod common;

use common::*;
use regex::Regex;

const LAYERS: &str = "base eval state ops format generate triage";

/// The layer of what is named directly under the crate's root.
fn rank(name: &str) -> Option<usize> {
    let layer = match name {
        "match_op" => "ops",
        "Case" => "format",
        "*" => "triage",
        _ => name,
    };
    LAYERS.split(' ').position(|own| own == layer)
}

/// What breaks the rules in a file, whose path starts with `src/LAYER`.
fn violations(file: &str, source: &str) -> Vec<String> {
    let [skipped, paths, globals] = [
        r"(?ms)^ *//.*?$|^#\[cfg\(test\)\]\nmod \w+ \{.*?^\}",
        r"\b(crate|super(?:::super)*)::(\{[^;]*|\w+|\*)",
        r"thread_local!|(?m:^|\s)static (?:mut \w+|\w+:[^=]*\b(?:Once(?:Lock|Cell)|Mutex|RwLock|Atomic))",
    ]
    .map(|pattern| Regex::new(pattern).unwrap());
    let modules = file.trim_end_matches("/mod.rs").split('/').skip(1);
    let modules = modules.collect_vec();
    let own = rank(modules[0]).unwrap_or_else(|| panic!("{file} is in no layer"));
    let mut found = Vec::new();
    for path in paths.captures_iter(&skipped.replace_all(source, "")) {
        let is_root = &path[1] == "crate" || path[1].split("::").count() == modules.len();
        let mut names = path[2].split(['{', ',', '}']).map(str::trim);
        if is_root && names.any(|name| name.split("::").next().and_then(rank) > Some(own)) {
            found.push(format!("{file} names a later layer: {}", &path[0]));
        }
    }
    let globals = globals.find_iter(source).map(|found| found.as_str().trim());
    found.extend(globals.map(|global| format!("{file} has a mutable global: {global}")));
    found
}

#[test]
fn the_model_keeps_the_rules() {
    let mut sources = files("src/**/*.rs");
    sources.retain(|(path, _)| !path.ends_with("src/lib.rs"));
    let found = (sources.iter()).flat_map(|(path, text)| violations(path.to_str().unwrap(), text));
    assert_eq!(found.collect_vec(), [""; 0]);
}

#[test]
fn a_wrong_file_is_caught() {
    let sample = include_str!("fixtures/wrong-layer.txt");
    insta::assert_snapshot!(violations("src/state/wal/mod.rs", sample).join("\n"));
}
