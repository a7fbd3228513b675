// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a Lance checkout's manifests say. It is only read here.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;
use toml_edit::{DocumentMut, Item};

const MAIN_CRATE: &str = "rust/lance/Cargo.toml";
/// Reaches `rust/compression/fsst/Cargo.toml`.
const CRATE_DEPTH: usize = 3;

pub struct Checkout {
    pub root: PathBuf,
    /// Each crate under `rust/` by name, with its folder from the root.
    pub crates: BTreeMap<String, PathBuf>,
    workspace: DocumentMut,
    main_crate: DocumentMut,
}

impl Checkout {
    pub fn read(root: &Path) -> Result<Self> {
        Self::parse(root)
            .with_context(|| format!("{} is not the root of a Lance checkout", root.display()))
    }

    fn parse(root: &Path) -> Result<Self> {
        ensure!(root.is_dir(), "there is no such folder");
        for name in ["Cargo.toml", MAIN_CRATE] {
            ensure!(root.join(name).is_file(), "it has no {name}");
        }
        let workspace = manifest(&root.join("Cargo.toml"))?;
        ensure!(
            workspace.contains_key("workspace"),
            "its Cargo.toml has no [workspace]"
        );
        let crates = crates(root)?;
        ensure!(crates.contains_key("lance"), "no crate is named lance");
        Ok(Self {
            root: root.to_owned(),
            crates,
            workspace,
            main_crate: manifest(&root.join(MAIN_CRATE))?,
        })
    }

    /// Whether the root manifest chooses this outside crate's version for all of Lance.
    pub fn declares(&self, name: &str) -> bool {
        let entry = lookup(
            self.workspace.as_item(),
            &["workspace", "dependencies", name],
        );
        let is_in_rust = |it: &Item| {
            it.as_str()
                .is_some_and(|path| path.trim_start_matches("./").starts_with("rust/"))
        };
        entry.is_some_and(|entry| !entry.get("path").is_some_and(is_in_rust))
    }

    /// The version that the `lance` crate asks for in its own manifest.
    pub fn requirement(&self, name: &str) -> Option<&str> {
        let entry = lookup(self.main_crate.as_item(), &["dependencies", name])?;
        entry.get("version").unwrap_or(entry).as_str()
    }

    pub fn has_patches(&self) -> bool {
        self.workspace.contains_key("patch")
    }
}

pub fn lookup<'a>(item: &'a Item, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(item, |item, key| item.get(key))
}

fn manifest(path: &Path) -> Result<DocumentMut> {
    let cannot_read = || format!("cannot read {}", path.display());
    let text = fs::read_to_string(path).with_context(cannot_read)?;
    text.parse().with_context(cannot_read)
}

fn crates(root: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut crates = BTreeMap::new();
    let mut walk = WalkBuilder::new(root.join("rust"));
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    for entry in walk.max_depth(Some(CRATE_DEPTH)).build() {
        let mut path = entry?.into_path();
        if !path.ends_with("Cargo.toml") {
            continue;
        }
        let manifest = manifest(&path)?;
        path.pop();
        let name = lookup(manifest.as_item(), &["package", "name"]).and_then(Item::as_str);
        if let Some(name) = name {
            crates.insert(name.to_owned(), path.strip_prefix(root)?.to_owned());
        }
    }
    Ok(crates)
}
