// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A corpus folder. As in libFuzzer, an entry's name is the SHA-1 of its bytes.

pub mod inputs;
pub mod measure;
pub mod reach;

use std::path::{Path, PathBuf};

use anyhow::Result;
use lance_fuzz_model::Case;

use crate::console::note;
use crate::files;

pub fn entry_name(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}

/// Whether a program named the file.
fn has_entry_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.len() == 40 && name.iter().all(u8::is_ascii_hexdigit)
}

/// The case in a file. A generated entry that no longer parses is left out with a warning, as a
/// campaign leaves it out.
pub fn read_unless_stale(path: &Path) -> Result<Option<Case>> {
    match files::read_case(path) {
        Err(error) if has_entry_name(path) && path.is_file() => {
            note(format!("warning: left out: {error:#}"));
            Ok(None)
        }
        read => read.map(Some),
    }
}

/// Stores an entry. Returns whether it is new.
pub fn store(folder: &Path, bytes: &[u8]) -> Result<bool> {
    let path = folder.join(entry_name(bytes));
    let is_new = !path.exists();
    if is_new {
        files::write(&path, bytes)?;
    }
    Ok(is_new)
}

/// The entries of several folders, as absolute paths.
pub fn list<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for folder in folders {
        for path in files::cases_under(folder)? {
            paths.push(std::path::absolute(path)?);
        }
    }
    Ok(paths)
}
