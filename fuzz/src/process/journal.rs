// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Keeps the running case on disk, so that a stack overflow or a kill still leaves an artifact.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::give_up;

static FILE: OnceLock<PathBuf> = OnceLock::new();

pub fn keep_in(file: PathBuf) {
    FILE.get_or_init(|| file);
}

/// The file is there only while a case runs.
pub fn write(text: &str) {
    if let Some(file) = FILE.get()
        && let Err(error) = std::fs::write(file, text)
    {
        give_up(format_args!("cannot write {}: {error}", file.display()));
    }
}

pub fn remove() {
    if let Some(file) = FILE.get() {
        // It is missing between cases.
        let _ = std::fs::remove_file(file);
    }
}
