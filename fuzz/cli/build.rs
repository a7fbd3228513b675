// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Puts the sources of `fuzz/` into the command, since `cargo install` keeps nothing but a binary.
//!
//! Without the `carried` feature it reads no file, so no change elsewhere rebuilds the command.

#[path = "src/sources/listing.rs"]
mod listing;

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    // `include_dir!` does not notice a new template.
    println!("cargo::rerun-if-changed=templates");
    let files = match env::var_os("CARGO_FEATURE_CARRIED") {
        Some(_) => listing::files(Path::new(".."))?,
        None => Vec::new(),
    };
    let mut table = String::new();
    for (name, path) in &files {
        let is_program = listing::is_program(path)?;
        let path = fs::canonicalize(path)?;
        writeln!(table, "({name:?}, {is_program}, include_bytes!({path:?})),")?;
    }
    // Folders too, for new files. Not `fuzz/` itself, which holds the build.
    let watched = files.iter().map(|(_, path)| match path.parent() {
        Some(folder) if folder != Path::new("..") => folder,
        _ => path,
    });
    for path in watched.collect::<BTreeSet<_>>() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    Ok(fs::write(folder.join("carried.rs"), format!("&[{table}]"))?)
}
