// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads the curated suite at start, so that filing a bug needs no rebuild.

use std::path::{Path, PathBuf};

use lance_fuzz_model::bug::{Bug, KnownBugs};
use lance_fuzz_model::text;

/// A folder that is not there is an empty suite.
pub fn load(folder: &Path) -> Result<KnownBugs, String> {
    if !folder.exists() {
        return Ok(KnownBugs::default());
    }
    let mut files = Vec::new();
    list(folder, &mut files)?;
    files.sort();
    let bugs = files
        .iter()
        .map(|file| read(file).map_err(|cause| format!("{}: {cause}", file.display())));
    Ok(KnownBugs::new(bugs.collect::<Result<Vec<_>, _>>()?))
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), String> {
    let describe = |error: std::io::Error| format!("{}: {error}", folder.display());
    for entry in folder.read_dir().map_err(describe)? {
        let path = entry.map_err(describe)?.path();
        if path.is_dir() {
            list(&path, files)?;
        } else if path.extension().is_some_and(|kind| kind == "ron") {
            files.push(path);
        }
    }
    Ok(())
}

fn read(file: &Path) -> Result<(String, Bug), String> {
    let bytes = std::fs::read(file).map_err(|error| error.to_string())?;
    let case = text::parse(&bytes).map_err(|error| error.to_string())?;
    let name = file
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    Ok((name, case.bug.ok_or("the file has no `bug` section")?))
}
