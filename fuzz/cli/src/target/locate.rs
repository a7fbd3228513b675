// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds the target, and has it built if this command has the sources for that.

use std::process::Stdio;

use crate::home::{Home, variable};
use crate::prelude::*;
use crate::process;

/// The path of a built target.
const TARGET_VAR: &str = "LANCE_FUZZ_TARGET";
pub const PROGRAM: &str = "dataset_ops";

pub fn target() -> Result<PathBuf> {
    let beside = Some(home::own_folder()?.join(PROGRAM)).filter(|path| path.is_file());
    if let Some(path) = variable(TARGET_VAR).or(beside) {
        return Ok(path);
    }
    let missing = format!("no {PROGRAM}: use the fuzz/lance-fuzz launcher, or set {TARGET_VAR}");
    Ok(build(&mut script(home::BUILD_SCRIPT).context(missing)?)?.into())
}

/// Whether a target is at hand, or has been built once, so that bringing it up to date is quick.
pub fn is_built() -> bool {
    let own = home::own_folder().unwrap_or_default();
    let builds = match (variable("CARGO_TARGET_DIR"), Home::find()) {
        _ if variable(TARGET_VAR).is_some() || own.join(PROGRAM).is_file() => return true,
        (Some(named), _) => vec![named],
        // The launcher builds this command into the same folder, wherever Cargo's settings put that.
        (None, Ok(Home::Checkout(fuzz))) => vec![fuzz.join("target"), own.join("..")],
        (None, _) => Vec::from_iter(home::cache().map(|cache| cache.join("target"))),
    };
    let mut platforms = builds
        .iter()
        .flat_map(|build| files::entries(build))
        .flatten();
    platforms.any(|platform| platform.join("release").join(PROGRAM).is_file())
}

/// A target that links the Lance of a git ref. It is built once, and kept.
pub fn of_git_ref(name: &str) -> Result<PathBuf> {
    let missing = "there is no such file or build, and a git ref needs a checkout";
    ensure!(matches!(Home::find()?, Home::Checkout(_)), missing);
    Ok(build(script("scripts/build-baseline").context(missing)?.arg(name))?.into())
}

/// The target that counts lines, and the folder of the LLVM tools that read its counters.
pub fn with_counters() -> Result<(PathBuf, PathBuf)> {
    if let Some(both) = variable("LANCE_FUZZ_COVERAGE_TARGET").zip(variable("LANCE_FUZZ_LLVM")) {
        return Ok(both);
    }
    let missing = "coverage needs a build of its own, and the archive has no sources to make one: \
        use a checkout or `cargo install`, or set LANCE_FUZZ_COVERAGE_TARGET and LANCE_FUZZ_LLVM";
    let paths = build(&mut script("scripts/build-coverage").context(missing)?)?;
    let (target, tools) = paths.split_once('\n').context("expected two paths")?;
    Ok((target.into(), tools.into()))
}

/// The target whose Lance has planted bugs.
pub fn with_planted_bugs() -> Result<PathBuf> {
    if let Some(path) = variable("LANCE_FUZZ_PLANTED_TARGET") {
        return Ok(path);
    }
    let missing = "planted bugs need a build of their own, and the archive has no sources to make one: \
        use a checkout or `cargo install`, or set LANCE_FUZZ_PLANTED_TARGET";
    Ok(build(&mut script("scripts/build-planted").context(missing)?)?.into())
}

fn script(name: &str) -> Result<Command> {
    let home = Home::find()?;
    let script = home.root()?.join(name);
    ensure!(script.is_file(), "there is no {}", script.display());
    let mut builder = Command::new(script);
    // One build for every version of the command, so that an upgrade seldom compiles Lance.
    if matches!(home, Home::Embedded) && variable("CARGO_TARGET_DIR").is_none() {
        builder.env("CARGO_TARGET_DIR", home::cache()?.join("target"));
    }
    Ok(builder)
}

fn build(builder: &mut Command) -> Result<String> {
    let paths = process::output(builder.stderr(Stdio::inherit()));
    let paths = paths.context("the target could not be built")?;
    Ok(paths.trim_end().to_owned())
}
