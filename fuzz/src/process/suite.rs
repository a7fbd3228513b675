// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads the curated suite at start, so that filing a bug needs no rebuild.

use std::path::Path;

use lance_fuzz_model::bug::{Bug, KnownBugs};
use lance_fuzz_model::text;

/// A folder that is not there is an empty suite.
pub fn load(folder: &Path) -> Result<KnownBugs, String> {
    let describe = |error: std::io::Error| format!("{}: {error}", folder.display());
    if !folder.exists() {
        return Ok(KnownBugs::default());
    }
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(describe)? {
        files.push(entry.map_err(describe)?.path());
    }
    files.retain(|file| file.extension().is_some_and(|it| it == "ron"));
    files.sort();
    let bugs = files
        .iter()
        .map(|file| read(file).map_err(|cause| format!("{}: {cause}", file.display())));
    Ok(KnownBugs::new(bugs.collect::<Result<Vec<_>, _>>()?))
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
