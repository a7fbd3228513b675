// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The fuzzer's own files, held in memory: read from a checkout, or embedded in this binary.

pub mod listing;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::prelude::*;

pub const ARE_EMBEDDED: bool = cfg!(feature = "carried");
/// The name, whether it is a program, and the contents. `build.rs` writes it.
const EMBEDDED: &[(&str, bool, &[u8])] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// Files by their name from the root of a repository, such as `fuzz/Cargo.toml`.
pub type Sources = BTreeMap<PathBuf, Source>;

#[derive(PartialEq, Eq, Hash)]
pub struct Source {
    pub bytes: Vec<u8>,
    is_program: bool,
}

impl Source {
    pub fn new(bytes: impl Into<Vec<u8>>, is_program: bool) -> Self {
        let bytes = bytes.into();
        Self { bytes, is_program }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(fs_err::read(path)?, listing::is_program(path)?))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mode = if self.is_program { 0o777 } else { 0o666 };
        files::write_with_mode(path, &self.bytes, mode)
    }
}

pub fn of_checkout(fuzz: &Path) -> Result<Sources> {
    let files = listing::files(fuzz).with_context(|| format!("cannot list {}", fuzz.display()))?;
    let read = |(name, path): (PathBuf, PathBuf)| Ok((name, Source::read(&path)?));
    files.into_iter().map(read).collect()
}

pub fn embedded() -> Sources {
    let files = EMBEDDED.iter().copied();
    let files =
        files.map(|(name, is_program, bytes)| (name.into(), Source::new(bytes, is_program)));
    files.collect()
}

/// Writes the embedded files that the cache lacks, and returns the `fuzz/` folder there. Its parent
/// is named by its contents, so two versions of the command never share one.
pub fn unpack(cache: &Path) -> Result<PathBuf> {
    let mut sources = embedded();
    // cargo-fuzz finds `fuzz/` by a manifest beside it.
    let manifest = "[workspace]\nresolver = \"3\"\nexclude = [\"fuzz\"]\n";
    sources.insert("Cargo.toml".into(), Source::new(manifest, false));
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&sources);
    let root = cache.join(format!("sources/{hash:016x}"));
    for (name, source) in sources.iter().filter(|(name, _)| !root.join(name).exists()) {
        source.write(&root.join(name))?;
    }
    Ok(root.join("fuzz"))
}
