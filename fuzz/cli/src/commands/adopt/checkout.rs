// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a Lance checkout's manifests say.

use toml_edit::{DocumentMut, Item};

use crate::prelude::*;

const MAIN_CRATE: &str = "rust/lance/Cargo.toml";

pub struct Checkout {
    /// Each crate under `rust/` by name, with its folder from the root.
    pub crates: BTreeMap<String, String>,
    pub workspace: DocumentMut,
    main_crate: DocumentMut,
}

impl Checkout {
    pub fn read(root: &Path) -> Result<Self> {
        ensure!(root.is_dir(), "there is no such folder");
        ensure!(root.join(MAIN_CRATE).is_file(), "it has no {MAIN_CRATE}");
        let workspace = manifest(&root.join("Cargo.toml"))?;
        ensure!(workspace.contains_key("workspace"), "it has no [workspace]");
        let mut crates = BTreeMap::new();
        // The deepest crate is rust/compression/fsst.
        for entry in walkdir::WalkDir::new(root.join("rust")).max_depth(2) {
            let folder = entry?.into_path();
            if folder.join("Cargo.toml").is_file()
                && let Some(name) = package_name(&manifest(&folder.join("Cargo.toml"))?)
            {
                crates.insert(name.to_owned(), files::shown(folder.strip_prefix(root)?));
            }
        }
        ensure!(crates.contains_key("lance"), "no crate is named lance");
        Ok(Self {
            crates,
            workspace,
            main_crate: manifest(&root.join(MAIN_CRATE))?,
        })
    }

    /// Whether the root manifest chooses this third-party crate's version for all of Lance.
    pub fn declares(&self, name: &str) -> bool {
        let entry = lookup(&self.workspace, &["workspace", "dependencies", name]);
        let path = entry.and_then(|entry| entry.get("path")?.as_str());
        let is_in_rust = |path: &str| path.trim_start_matches("./").starts_with("rust/");
        entry.is_some() && !path.is_some_and(is_in_rust)
    }

    /// The version that the `lance` crate asks for in its own manifest.
    pub fn requirement(&self, name: &str) -> Option<&str> {
        let entry = lookup(&self.main_crate, &["dependencies", name])?;
        entry.get("version").unwrap_or(entry).as_str()
    }
}

pub fn lookup<'a>(manifest: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    keys.iter()
        .try_fold(manifest.as_item(), |item, key| item.get(key))
}

pub fn package_name(manifest: &DocumentMut) -> Option<&str> {
    lookup(manifest, &["package", "name"])?.as_str()
}

pub fn manifest(path: &Path) -> Result<DocumentMut> {
    let manifest = fs_err::read_to_string(path)?.parse();
    manifest.with_context(|| format!("cannot read {}", path.display()))
}
