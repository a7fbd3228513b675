// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The sources that an installed command carries, and their copy in the cache folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use sha1_smol::Sha1;

use super::{Source, Sources};

/// The name, whether it is a program, and the contents. `build.rs` writes it.
const FILES: &[(&str, bool, &[u8])] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));
/// cargo-fuzz finds `fuzz/` by a manifest beside it.
const STAND_IN_ROOT: &str = "[workspace]\nresolver = \"3\"\nexclude = [\"fuzz\"]\n";

pub fn has_any() -> bool {
    cfg!(feature = "carried")
}

pub fn sources() -> Sources {
    let source = |&(name, is_program, bytes): &(&str, bool, &[u8])| {
        let bytes = bytes.to_vec();
        (name.into(), Source { bytes, is_program })
    };
    FILES.iter().map(source).collect()
}

/// Writes whatever the cache lacks, and returns the `fuzz/` folder there. It is named for its
/// contents, so two versions of the command never share one.
pub fn unpack(cache: &Path) -> Result<PathBuf> {
    let mut sources = sources();
    sources.insert("Cargo.toml".into(), Source::text(STAND_IN_ROOT));
    let mut hash = Sha1::new();
    for (name, source) in &sources {
        hash.update(name.as_os_str().as_encoded_bytes());
        hash.update(&source.bytes);
    }
    let root = cache.join("sources").join(&hash.hexdigest()[..12]);
    for (name, source) in &sources {
        let path = root.join(name);
        if !path.exists() {
            source.write(&path)?;
        }
    }
    Ok(root.join("fuzz"))
}
