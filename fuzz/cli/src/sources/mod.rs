// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The fuzzer's own files, held in memory: from a checkout, or from inside this binary.

pub mod carried;
pub mod listing;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;

/// Files by their name from the root of a repository, such as `fuzz/Cargo.toml`.
pub type Sources = BTreeMap<PathBuf, Source>;

#[derive(PartialEq, Eq)]
pub struct Source {
    pub bytes: Vec<u8>,
    pub is_program: bool,
}

impl Source {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            bytes: text.into().into_bytes(),
            is_program: false,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let cannot_read = || format!("cannot read {}", path.display());
        Ok(Self {
            bytes: fs::read(path).with_context(cannot_read)?,
            is_program: listing::is_program(path).with_context(cannot_read)?,
        })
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
