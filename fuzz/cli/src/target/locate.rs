// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds the target, and has it built if this command has the sources for that.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::home::{self, Home, variable};

/// The path of a built target.
const TARGET_VAR: &str = "LANCE_FUZZ_TARGET";
/// A program that builds the target and prints its path. The launcher sets it, so that the build
/// starts only once the command line and the input are known to be good.
const BUILDER_VAR: &str = "LANCE_FUZZ_BUILDER";
const BUILD_FOLDER_VAR: &str = "CARGO_TARGET_DIR";

pub fn locate() -> Result<PathBuf> {
    if let Some(path) = variable(TARGET_VAR) {
        return Ok(path);
    }
    if let Some(builder) = variable(BUILDER_VAR) {
        return build(Command::new(builder));
    }
    let beside = home::own_folder()?.join("dataset_ops");
    if beside.is_file() {
        return Ok(beside);
    }
    let missing =
        || format!("no dataset_ops target: use the fuzz/lance-fuzz launcher, or set {TARGET_VAR}");
    let home = Home::find().with_context(missing)?;
    let script = home.root()?.join(home::BUILDER);
    ensure!(script.is_file(), missing());
    let mut builder = Command::new(script);
    // One build for every version of the command, so that an upgrade seldom compiles Lance.
    if matches!(home, Home::Carried) && variable(BUILD_FOLDER_VAR).is_none() {
        builder.env(BUILD_FOLDER_VAR, home::cache()?.join("target"));
    }
    build(builder)
}

fn build(mut builder: Command) -> Result<PathBuf> {
    let output = builder.stderr(Stdio::inherit()).output();
    let output =
        output.with_context(|| format!("cannot run {}", builder.get_program().display()))?;
    ensure!(output.status.success(), "the target could not be built");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}
