// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where the default folders are. Found at run time, so that a binary works in any checkout.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lance_fuzz_model::protocol::SABOTAGE_VAR;

use crate::console::shell_word;

/// The `fuzz/` folder. The launcher sets it.
const HOME_VAR: &str = "LANCE_FUZZ_HOME";
/// How the user called the launcher.
const COMMAND_VAR: &str = "LANCE_FUZZ_COMMAND";

pub const CRASHES: &str = "crashes/dataset_ops";
pub const SEEDS: &str = "corpus/dataset_ops";
pub const CORPUS: &str = "corpus/grown";
pub const RUN_OUT: &str = "artifacts/run";
pub const TRIAGE_OUT: &str = "artifacts/triage";

/// The folder that the user named with `option`, or else `default` inside `fuzz/`.
pub fn folder(named: Option<&Path>, default: &str, option: &str) -> Result<PathBuf> {
    if let Some(named) = named {
        return Ok(named.to_owned());
    }
    let here = env::current_dir().context("cannot read the current folder")?;
    let above = || {
        let mut folders = here.ancestors().map(|folder| folder.join("fuzz"));
        folders.find(|folder| folder.join("lance-fuzz").is_file())
    };
    let home = env::var_os(HOME_VAR).map(PathBuf::from).or_else(above);
    let home = home.with_context(|| {
        format!("no fuzz/ folder here or above: pass {option}, or set {HOME_VAR}")
    })?;
    let path = home.join(default);
    Ok(path.strip_prefix(&here).unwrap_or(&path).to_owned())
}

/// A line that the user can paste to run `subcommand` on a file.
pub fn command_line(subcommand: &str, path: &Path) -> String {
    let program = env::var(COMMAND_VAR).unwrap_or_else(|_| "lance-fuzz".to_owned());
    let sabotage = env::var(SABOTAGE_VAR).ok().filter(|it| !it.is_empty());
    let prefix = sabotage.map(|it| format!("{SABOTAGE_VAR}={} ", shell_word(&it)));
    let path = path.to_string_lossy();
    let dashes = if path.starts_with('-') { "-- " } else { "" };
    format!(
        "{}{} {subcommand} {dashes}{}",
        prefix.unwrap_or_default(),
        shell_word(&program),
        shell_word(&path)
    )
}
