// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Points the `[workspace.dependencies]` of `fuzz/Cargo.toml` at a checkout.
//!
//! Versions are not written down, since they would go stale. Lance's own crates are taken by path.
//! For a crate such as Arrow, whose types cross into Lance, only the very same version will do, and
//! `fuzz/` cannot inherit from the root manifest, being a workspace itself. A path dependency
//! outside that workspace can. So each such crate is reached through one that just re-exports it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::checkout::{Checkout, lookup};
use super::text_of;
use crate::sources::{Source, Sources};

const MANIFEST: &str = "fuzz/Cargo.toml";
/// The folder of the re-exporting crates, inside `fuzz/`.
const SHARED: &str = "shared";

/// Where a dependency comes from after adoption.
#[derive(Serialize)]
pub struct Followed {
    pub name: String,
    pub follows: String,
}

pub fn follow(sources: &mut Sources, lance: &Checkout) -> Result<Vec<Followed>> {
    let mut manifest = parse(sources, MANIFEST)?;
    let without_lance = used_without_lance(sources, &manifest)?;
    let table = manifest["workspace"]["dependencies"].as_table_like_mut();
    let table = table.with_context(|| format!("{MANIFEST} has no [workspace.dependencies]"))?;
    let mut followed = Vec::new();
    for (name, item) in table.iter_mut() {
        let name = name.get();
        let Some(mut entry) = as_entry(item).filter(|_| !without_lance.contains(name)) else {
            continue;
        };
        if let Some(follows) = redirect(name, &mut entry, sources, lance)? {
            entry.fmt();
            *item = entry.into();
            let name = name.to_owned();
            followed.push(Followed { name, follows });
        }
    }
    exclude_shared(&mut manifest)?;
    sources.insert(MANIFEST.into(), Source::text(manifest.to_string()));
    Ok(followed)
}

/// Changes one entry, and says what it now follows. A crate that Lance lacks is left as it is.
fn redirect(
    name: &str,
    entry: &mut InlineTable,
    sources: &mut Sources,
    lance: &Checkout,
) -> Result<Option<String>> {
    if let Some(folder) = lance.crates.get(name) {
        let folder = folder.to_string_lossy().into_owned();
        replace_source(entry, "path", format!("../{folder}"));
        return Ok(Some(folder));
    }
    if lance.declares(name) {
        // An entry with a path is from an earlier adoption, whose crate is among the sources.
        if !entry.contains_key("path") {
            *entry = share(name, entry.get("features"), sources);
        }
        return Ok(Some("the version in the root Cargo.toml".to_owned()));
    }
    ensure!(
        !name.starts_with("lance-") || name.starts_with("lance-fuzz"),
        "the fuzzer needs the crate {name}, and this checkout has none under rust/"
    );
    Ok(lance.requirement(name).map(|version| {
        replace_source(entry, "version", version.to_owned());
        format!("version {version}, as in rust/lance")
    }))
}

fn replace_source(entry: &mut InlineTable, key: &str, value: String) {
    let mut new = InlineTable::from_iter([(key, value)]);
    let rest = entry
        .iter()
        .filter(|(key, _)| !["version", "path"].contains(key));
    new.extend(rest.map(|(key, value)| (key, value.clone())));
    *entry = new;
}

/// Adds the crate that re-exports `name`, and returns the entry that stands in for it.
fn share(name: &str, features: Option<&Value>, sources: &mut Sources) -> InlineTable {
    let (folder, package) = (
        format!("{SHARED}/{name}"),
        format!("lance-fuzz-shared-{name}"),
    );
    let features = features.map(|it| format!(", features = {}", it.clone().decorated("", "")));
    let manifest = format!(
        "[package]\n\
         name = \"{package}\"\n\
         edition = \"2024\"\n\
         publish = false\n\
         # Inherits from Lance's root manifest without being one of its members.\n\
         workspace = \"../../..\"\n\n\
         [lib]\npath = \"lib.rs\"\n\n\
         [dependencies]\n{name} = {{ workspace = true{} }}\n",
        features.unwrap_or_default()
    );
    let code = format!(
        "// SPDX-License-Identifier: Apache-2.0\n\
         // SPDX-FileCopyrightText: Copyright The Lance Authors\n\n\
         //! `{name}`, at whichever version Lance's root manifest names.\n\n\
         pub use {}::*;\n",
        name.replace('-', "_")
    );
    for (file, text) in [("Cargo.toml", manifest), ("lib.rs", code)] {
        sources.insert(format!("fuzz/{folder}/{file}").into(), Source::text(text));
    }
    InlineTable::from_iter([("package", package), ("path", folder)])
}

/// Cargo would take a path dependency inside `fuzz/` for a member of that workspace.
fn exclude_shared(manifest: &mut DocumentMut) -> Result<()> {
    let exclude = manifest["workspace"]["exclude"].or_insert(Array::new().into());
    let exclude = exclude.as_array_mut();
    let exclude = exclude.with_context(|| format!("{MANIFEST}: `exclude` is not a list"))?;
    if !exclude.iter().any(|it| it.as_str() == Some(SHARED)) {
        exclude.push(SHARED);
    }
    Ok(())
}

/// What the crates that share no types with Lance depend on. Lance's upgrades must not break those.
fn used_without_lance(sources: &Sources, manifest: &DocumentMut) -> Result<BTreeSet<String>> {
    let members = lookup(manifest.as_item(), &["workspace", "members"]).and_then(Item::as_array);
    let mut names = BTreeSet::new();
    for member in members.into_iter().flatten().filter_map(Value::as_str) {
        let member = parse(sources, Path::new("fuzz").join(member).join("Cargo.toml"))?;
        let member = member.as_item();
        let has = |key| lookup(member, &["package", "metadata", key]).is_some();
        if !has("cargo-fuzz") && !has("follows-lance") {
            let tables = ["dependencies", "dev-dependencies", "build-dependencies"];
            let tables = tables
                .iter()
                .filter_map(|it| member.get(it)?.as_table_like());
            let inherited = tables.flat_map(|it| it.iter());
            let inherited = inherited.filter(|(_, entry)| entry.get("workspace").is_some());
            names.extend(inherited.map(|(name, _)| name.to_owned()));
        }
    }
    Ok(names)
}

/// `"1"` is short for `{ version = "1" }`.
fn as_entry(item: &Item) -> Option<InlineTable> {
    match item.clone().into_value().ok()? {
        Value::InlineTable(entry) => Some(entry),
        version => Some(InlineTable::from_iter([("version", version)])),
    }
}

fn parse(sources: &Sources, name: impl AsRef<Path>) -> Result<DocumentMut> {
    let name = name.as_ref();
    let manifest = text_of(sources, name)?.parse();
    manifest.with_context(|| format!("cannot read {}", name.display()))
}
