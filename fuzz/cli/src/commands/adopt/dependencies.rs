// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Points the `[workspace.dependencies]` of `fuzz/Cargo.toml` at a checkout.
//!
//! Versions are not written down, since they would go stale. Lance's own crates are taken by path.
//! For a crate such as Arrow, whose types cross into Lance, only the very same version will do, and
//! `fuzz/` cannot inherit from the root manifest, being a workspace itself. A path dependency
//! outside that workspace can. So each such crate is reached through one that just re-exports it.

use std::collections::BTreeSet;

use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::checkout::{Checkout, lookup};
use super::text_of;
use crate::prelude::*;
use crate::sources::{Source, Sources};

const MANIFEST: &str = "fuzz/Cargo.toml";
/// The folder of the re-exporting crates, inside `fuzz/`.
const SHARED: &str = "shared";

/// Returns the name of each dependency that was changed, and what it now follows.
pub fn point_at(lance: &Checkout, sources: &mut Sources) -> Result<Vec<minijinja::Value>> {
    let mut manifest = parse(sources, MANIFEST)?;
    let independent = used_without_lance(sources, &manifest)?;
    let table = manifest["workspace"]["dependencies"].as_table_like_mut();
    let table = table.with_context(|| format!("{MANIFEST} has no [workspace.dependencies]"))?;
    let mut changed = Vec::new();
    for (name, item) in table.iter_mut() {
        let name = name.get();
        let mut entry = match item.clone().into_value() {
            _ if independent.contains(name) => continue,
            Ok(Value::InlineTable(entry)) => entry,
            // `"1"` is short for `{ version = "1" }`.
            version => InlineTable::from_iter(version.map(|version| ("version", version))),
        };
        let follows = if let Some(folder) = lance.crates.get(name) {
            entry = with_source(&entry, "path", &format!("../{folder}"));
            folder.clone()
        } else if lance.declares(name) {
            // An entry with a path is from an earlier adoption, whose crate is among the sources.
            if !entry.contains_key("path") {
                entry = add_reexport(name, entry.get("features"), sources)?;
            }
            "the version in the root Cargo.toml".to_owned()
        } else {
            let is_lances = name.starts_with("lance-") && !name.starts_with("lance-fuzz");
            ensure!(!is_lances, "the fuzzer needs the crate {name} under rust/");
            let Some(version) = lance.requirement(name) else {
                continue;
            };
            entry = with_source(&entry, "version", version);
            format!("version {version}, as in rust/lance")
        };
        entry.fmt();
        *item = entry.into();
        changed.push(context! { name, follows });
    }
    // Cargo would take a path dependency inside `fuzz/` for a member of that workspace.
    let exclude = manifest["workspace"]["exclude"].or_insert(Array::new().into());
    let exclude = exclude.as_array_mut().context("`exclude` is not a list")?;
    if !exclude.iter().any(|path| path.as_str() == Some(SHARED)) {
        exclude.push(SHARED);
    }
    sources.insert(MANIFEST.into(), Source::new(manifest.to_string(), false));
    Ok(changed)
}

fn with_source(entry: &InlineTable, key: &str, value: &str) -> InlineTable {
    let is_no_source = |(key, _): &(String, Value)| key != "version" && key != "path";
    let mut new = InlineTable::from_iter([(key, value)]);
    new.extend(entry.clone().into_iter().filter(is_no_source));
    new
}

/// Adds the crate that re-exports `name`, and returns the entry that depends on it.
fn add_reexport(name: &str, features: Option<&Value>, to: &mut Sources) -> Result<InlineTable> {
    let folder = format!("{SHARED}/{name}");
    let package = format!("lance-fuzz-shared-{name}");
    let features = features.map(|features| features.clone().decorated("", "").to_string());
    let fields = context! { name, package, features };
    for file in ["Cargo.toml", "lib.rs"] {
        let text = render(&format!("shared/{file}.txt"), &fields)?;
        let path = format!("fuzz/{folder}/{file}");
        to.insert(path.into(), Source::new(text, false));
    }
    let entry = [("package", package), ("path", folder)];
    Ok(InlineTable::from_iter(entry))
}

/// What the crates that share no types with Lance depend on. Lance's upgrades must not break those.
fn used_without_lance(sources: &Sources, manifest: &DocumentMut) -> Result<BTreeSet<String>> {
    let members = lookup(manifest, &["workspace", "members"]).and_then(Item::as_array);
    let mut names = BTreeSet::new();
    for member in members.into_iter().flatten().filter_map(Value::as_str) {
        let member = parse(sources, &format!("fuzz/{member}/Cargo.toml"))?;
        let has = |key| lookup(&member, &["package", "metadata", key]).is_some();
        if !has("cargo-fuzz") && !has("follows-lance") {
            let kinds = ["dependencies", "dev-dependencies", "build-dependencies"].iter();
            let tables = kinds.filter_map(|kind| member.get(kind)?.as_table_like());
            let entries = tables.flat_map(|table| table.iter());
            let inherited = entries.filter(|(_, entry)| entry.get("workspace").is_some());
            names.extend(inherited.map(|(name, _)| name.to_owned()));
        }
    }
    Ok(names)
}

fn parse(sources: &Sources, name: &str) -> Result<DocumentMut> {
    (text_of(sources, name)?.parse()).with_context(|| format!("cannot read {name}"))
}
