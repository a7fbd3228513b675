// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads the curated suite at start, so that filing a bug needs no rebuild.

use std::path::{Path, PathBuf};

use lance_fuzz_model::format::bug::Bug;
use lance_fuzz_model::format::text;
use lance_fuzz_model::triage::known::KnownBugs;

use super::or_give_up;
use crate::build_info::release;

/// A folder that is not there is an empty suite.
pub fn load(folder: &Path) -> KnownBugs {
    let mut files = Vec::new();
    if folder.exists() {
        list(folder, &mut files);
    }
    files.sort();
    KnownBugs::new(Vec::from_iter(files.iter().map(|file| read(file))))
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in or_give_up(folder.display(), folder.read_dir()) {
        let path = or_give_up(folder.display(), entry).path();
        if path.is_dir() {
            list(&path, files);
        } else if path.extension().is_some_and(|kind| kind == "ron") {
            files.push(path);
        }
    }
}

/// The bug, with its name.
fn read(file: &Path) -> (String, Bug) {
    let bytes = or_give_up(file.display(), std::fs::read(file));
    let case = or_give_up(file.display(), text::parse(&bytes, release()));
    let bug = case.bug.ok_or("the file has no `bug` section");
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    (name.into_owned(), or_give_up(file.display(), bug))
}
