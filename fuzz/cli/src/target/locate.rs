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
/// The path of a built target that counts lines.
const COUNTING_TARGET_VAR: &str = "LANCE_FUZZ_COVERAGE_TARGET";
/// The folder of `llvm-cov` and `llvm-profdata`.
const LLVM_VAR: &str = "LANCE_FUZZ_LLVM";
const BUILD_FOLDER_VAR: &str = "CARGO_TARGET_DIR";

pub fn locate() -> Result<PathBuf> {
    if let Some(path) = variable(TARGET_VAR) {
        return Ok(path);
    }
    if let Some(builder) = variable(BUILDER_VAR) {
        return Ok(build(Command::new(builder))?.into());
    }
    let beside = home::own_folder()?.join("dataset_ops");
    if beside.is_file() {
        return Ok(beside);
    }
    let missing =
        || format!("no dataset_ops target: use the fuzz/lance-fuzz launcher, or set {TARGET_VAR}");
    let home = Home::find().with_context(missing)?;
    let builder = script(&home, home::BUILDER)?.with_context(missing)?;
    Ok(build(builder)?.into())
}

/// A target that links the Lance of a git ref. It is built once, and kept.
pub fn of_git_ref(name: &str) -> Result<PathBuf> {
    let missing = "there is no such file or build, and a git ref needs a checkout";
    let home = Home::find()?;
    ensure!(matches!(home, Home::Checkout(_)), missing);
    let mut builder = script(&home, home::BASELINE_BUILDER)?.context(missing)?;
    builder.arg(name);
    Ok(build(builder)?.into())
}

/// The target that counts lines, and the folder of the LLVM tools that read its counters.
pub fn with_counters() -> Result<(PathBuf, PathBuf)> {
    if let Some(both) = variable(COUNTING_TARGET_VAR).zip(variable(LLVM_VAR)) {
        return Ok(both);
    }
    let missing = || {
        format!(
            "coverage needs a build of its own, and the archive has no sources to make one: \
             use a checkout or `cargo install`, or set {COUNTING_TARGET_VAR} and {LLVM_VAR}"
        )
    };
    let builder = script(&Home::find()?, home::COVERAGE_BUILDER)?.with_context(missing)?;
    let paths = build(builder)?;
    let paths = paths.split_once('\n').map(|(a, b)| (a.into(), b.into()));
    paths.with_context(|| format!("{} did not print two paths", home::COVERAGE_BUILDER))
}

fn script(home: &Home, name: &str) -> Result<Option<Command>> {
    let script = home.root()?.join(name);
    let mut builder = Command::new(&script);
    // One build for every version of the command, so that an upgrade seldom compiles Lance.
    if matches!(home, Home::Carried) && variable(BUILD_FOLDER_VAR).is_none() {
        builder.env(BUILD_FOLDER_VAR, home::cache()?.join("target"));
    }
    Ok(script.is_file().then_some(builder))
}

fn build(mut builder: Command) -> Result<String> {
    let output = builder.stderr(Stdio::inherit()).output();
    let output =
        output.with_context(|| format!("cannot run {}", builder.get_program().display()))?;
    ensure!(output.status.success(), "the target could not be built");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}
