// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Puts the imports and helpers that a test needs before it.
//!
//! They come from `fuzz/reproducers/src/helpers`, where they are compiled against Lance, and from
//! those files of the driver that call nothing but Lance.

use std::collections::{BTreeMap, BTreeSet};

use super::prelude::*;
use crate::helpers;

macro_rules! sources {
    ($folder:literal: $($name:literal)+) => {
        concat!($(include_str!(concat!("../../../", $folder, "/", $name, ".rs")), "\n"),+)
    };
}

const IMPORTS: &str = sources!("reproducers/src/helpers": "mod");
const HELPERS: &str = sources! { "reproducers/src/helpers":
    "checks" "write" "refs" "mem_wal" "index" "commit" "race" "external" "damage" "size" "namespace"
};
/// Each has its own imports, in which a name means what it does in [`IMPORTS`].
const OF_DRIVER: &str = sources! { "src/ops":
    "fts/analyze/calls" "fts/sql_search/calls" "vector/hybrid/calls"
    "list_files/calls" "namespace/requests" "read/scan_via/reads" "read/scan_via/files"
    "read/scan_via/copies" "read/scan_via/nodes" "read/scan_via/reopened"
    "vector/hamming/calls" "write/fragment/parts"
    "index/distributed/segments" "index/distributed/precomputed" "write/blobs_via/calls"
};

/// Traits, each with the words in some code for which it is imported.
const TRAITS: &str = "AsArray as_binary as_primitive as_struct,
    DatasetIndexExt commit_existing_index_segments create_index create_index_builder
        describe_indices drop_index index_statistics load_indices load_indices_by_name
        optimize_indices prewarm_index prewarm_index_with_options,
    DatasetMemWalExt initialize_mem_wal mem_wal_index_details, IndexStore new_index_file,
    ObjectStoreExt ObjectMeta put_files, StreamExt boxed, TryStreamExt try_concat try_collect try_next";

pub fn around(plan: &Plan, test: String) -> String {
    let code = pieces![helpers::used(&items(plan), &test), test].join("\n\n");
    format!("{}\n\n{code}", imports(&code))
}

/// The top-level items of the helper files, in the form that the plan needs.
fn items(plan: &Plan) -> Vec<String> {
    let from_15 = plan.settings.release.has_api_of_15();
    let (mut lines, mut kept) = (HELPERS.lines().chain(OF_DRIVER.lines()), Vec::new());
    while let Some(line) = lines.next() {
        match line.trim() {
            "#[cfg(lance_from_15)]" => kept.extend(lines.next().filter(|_| from_15)),
            "#[cfg(not(lance_from_15))]" => kept.extend(lines.next().filter(|_| !from_15)),
            "validate_arrays(batch);" if !plan.validates_arrays => {}
            _ => kept.push(line.trim_start_matches("pub ")),
        }
    }
    let source = kept.join("\n");
    let paragraphs = source.trim_end().split("\n\n").map(str::to_owned);
    let items = paragraphs.coalesce(|item, next| match next.starts_with(' ') {
        true => Ok(format!("{item}\n\n{next}")),
        false => Err((item, next)),
    });
    items.collect()
}

/// Only the `use` lines that the code needs, so that it has no warning.
fn imports(code: &str) -> String {
    let mut used = words(code);
    used.remove("");
    for row in TRAITS.split(',') {
        if !used.is_disjoint(&words(row)) {
            used.extend(row.split_whitespace().next().map(str::to_owned));
        }
    }
    let mut modules = BTreeMap::<_, BTreeSet<_>>::new();
    let statements = [IMPORTS, OF_DRIVER].map(|file| file.split("\nuse ").skip(1));
    for statement in statements.into_iter().flatten() {
        let path = statement.split(';').next().unwrap_or_default();
        let (module, names) = path.rsplit_once("::").unwrap_or_default();
        if !["self", "super", "crate"]
            .iter()
            .any(|own| module.starts_with(own))
        {
            modules
                .entry(module)
                .or_default()
                .extend(&words(names) & &used);
        }
    }
    let arrays = used
        .iter()
        .filter(|word| word.ends_with("Array") && !word.starts_with('_'))
        .cloned();
    modules.entry("arrow::array").or_default().extend(arrays);
    let statements = modules.into_iter().filter_map(|(module, names)| {
        Some(match names.len() {
            0 | 1 => format!("use {module}::{};", names.first()?),
            _ => group(&format!("use {module}::{{"), names, "};"),
        })
    });
    let (standard, others): (Vec<_>, _) = statements.partition(|line| line.starts_with("use std"));
    pieces![lines![standard], lines![others]].join("\n\n")
}

#[cfg(test)]
mod tests {
    use lance_fuzz_model::base::release::Major;
    use lance_fuzz_model::format::text;

    use super::*;

    fn exported(major: u32, fixture: &str) -> String {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../model/tests/fixtures");
        let bytes = std::fs::read(format!("{folder}/format-2/{fixture}.ron")).unwrap();
        let case = text::parse(&bytes, Major(major)).unwrap();
        crate::rust::test(&Plan::of(&case).unwrap()).unwrap()
    }

    #[test]
    fn a_test_has_the_calls_of_its_release() {
        let both = |major| ["fragment", "mem-wal-rust-only"].map(|name| exported(major, name));
        let (old, new) = (both(14).concat(), both(15).concat());
        for text in [
            ", data_change: true",
            "mem_wal_dir_id: None,",
            "dir_id(&dataset).await?, ",
            "&dir_id(dataset).await?, ",
            ".with_mem_wal_dir_id(dir_id(dataset).await?)",
            "async fn dir_id(",
        ] {
            assert!(new.contains(text), "15 lacks {text}");
            assert!(!old.contains(text), "14 has {text}");
        }
        assert!(!old.contains("dir_id") && !old.contains("#[cfg") && !new.contains("#[cfg"));
    }
}
