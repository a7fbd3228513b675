// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which files make up the fuzzer. The build script uses this file too.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::WalkBuilder;

pub const WORKFLOWS: [&str; 3] = [
    ".github/workflows/fuzz-nightly.yml",
    ".github/workflows/fuzz-replay.yml",
    ".github/workflows/fuzz-tests.yml",
];

/// The workflows, and all in `fuzz` that its own `.gitignore` lets in. Each file is given by its
/// name from the root of a repository, and by its path.
pub fn files(fuzz: &Path) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let mut files = Vec::new();
    let mut walk = WalkBuilder::new(fuzz);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    for entry in walk.git_ignore(true).require_git(false).build() {
        let path = entry.map_err(io::Error::other)?.into_path();
        let inside = path.strip_prefix(fuzz).map_err(io::Error::other)?;
        files.push((Path::new("fuzz").join(inside), path));
    }
    files.extend(WORKFLOWS.map(|name| (name.into(), fuzz.join("..").join(name))));
    files.retain(|(_, path)| path.is_file());
    Ok(files)
}

pub fn is_program(path: &Path) -> io::Result<bool> {
    Ok(fs::metadata(path)?.permissions().mode() & 0o100 != 0)
}
