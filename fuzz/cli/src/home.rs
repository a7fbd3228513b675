// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where the default folders are. Found at run time, so that a binary works anywhere.
//!
//! In a checkout, all is read and written inside `fuzz/`. Elsewhere the seeds and known bugs that
//! came with the command are only read, and all that it writes goes to a folder of the user's.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use lance_fuzz_model::protocol::SABOTAGE_VAR;
use rustix::fs::{Access, access};

use crate::console::shell_word;
use crate::sources::carried;

/// The `fuzz/` folder. The launcher sets it.
const HOME_VAR: &str = "LANCE_FUZZ_HOME";
/// How the user called the launcher.
const COMMAND_VAR: &str = "LANCE_FUZZ_COMMAND";
const CACHE_VAR: &str = "LANCE_FUZZ_CACHE";
/// Under the current folder, it stands in for `fuzz/` where there is no checkout.
const WORK: &str = "lance-fuzz-work";

pub const BUILDER: &str = "scripts/build-target";
pub const BASELINE_BUILDER: &str = "scripts/build-baseline";
pub const COVERAGE_BUILDER: &str = "scripts/build-coverage";
pub const CRASHES: &str = "crashes/dataset_ops";
pub const SEEDS: &str = "corpus/dataset_ops";
pub const CORPUS: &str = "corpus/grown";
pub const RUN_OUT: &str = "artifacts/run";
pub const COVERAGE_OUT: &str = "artifacts/coverage";
pub const BENCH_OUT: &str = "artifacts/bench";
pub const MERGE_OUT: &str = "artifacts/merge";
pub const TRIAGE_OUT: &str = "artifacts/triage";

pub enum Home {
    /// A `fuzz/` folder: the launcher's, or one in the current folder or above.
    Checkout(PathBuf),
    /// The folder of this binary, as `scripts/pack` lays it out.
    Archive(PathBuf),
    /// Inside this binary, as `cargo install` builds it.
    Carried,
}

impl Home {
    pub fn find() -> Result<Self> {
        let here = here()?;
        let mut above = here.ancestors().map(|folder| folder.join("fuzz"));
        let is_ours = |it: &PathBuf| it.join("lance-fuzz").is_file() && it.join(BUILDER).is_file();
        match above.find(is_ours) {
            Some(fuzz) if variable(HOME_VAR).is_none() => Ok(Self::Checkout(fuzz)),
            _ => Self::of_command(),
        }
    }

    /// The files that came with this command, whichever folder it is run from.
    pub fn of_command() -> Result<Self> {
        if let Some(fuzz) = variable(HOME_VAR) {
            return Ok(Self::Checkout(fuzz));
        }
        match own_folder()? {
            folder if folder.join(CRASHES).is_dir() => Ok(Self::Archive(folder)),
            _ if carried::has_any() => Ok(Self::Carried),
            _ => bail!("this command has no fuzz/ folder, and no archive's files beside it"),
        }
    }

    /// The folder that holds the seeds and the known bugs.
    pub fn root(&self) -> Result<PathBuf> {
        match self {
            Self::Checkout(folder) | Self::Archive(folder) => Ok(folder.clone()),
            Self::Carried => carried::unpack(&cache()?),
        }
    }

    fn writable(&self) -> Result<PathBuf> {
        let here = here()?;
        match self {
            Self::Checkout(fuzz) => Ok(fuzz.clone()),
            _ if here.join(WORK).is_dir() || access(&here, Access::WRITE_OK).is_ok() => {
                Ok(here.join(WORK))
            }
            _ => user_folder("XDG_STATE_HOME", ".local/state")
                .context("the current folder is read-only, and there is no home folder"),
        }
    }
}

/// The folder that the user named with `option`, or else `default` where the command may write.
pub fn folder(named: Option<&Path>, default: &str, option: &str) -> Result<PathBuf> {
    if let Some(named) = named {
        return Ok(named.to_owned());
    }
    let home = Home::find().and_then(|home| home.writable());
    let home = home.with_context(|| format!("pass {option}, or set {HOME_VAR}"))?;
    shortened(home.join(default))
}

/// Outside a checkout, the folder of this name that came with the command.
pub fn shipped(name: &str) -> Result<Option<PathBuf>> {
    match Home::find()? {
        Home::Checkout(_) => Ok(None),
        home => shortened(home.root()?.join(name)).map(Some),
    }
}

/// For what can be made again: unpacked sources, their build, and pylance releases.
pub fn cache() -> Result<PathBuf> {
    let folder = variable(CACHE_VAR).or_else(|| user_folder("XDG_CACHE_HOME", ".cache"));
    let folder = folder.with_context(|| format!("there is no home folder: set {CACHE_VAR}"))?;
    Ok(std::path::absolute(folder)?)
}

/// The folder that really holds this binary, however many links led to it.
pub fn own_folder() -> Result<PathBuf> {
    let path = env::current_exe().and_then(|path| path.canonicalize());
    let mut path = path.context("cannot find the command's own file")?;
    path.pop();
    Ok(path)
}

/// A variable that is empty counts as not set.
pub fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

fn user_folder(name: &str, under_home: &str) -> Option<PathBuf> {
    let shared = variable(name).or_else(|| Some(variable("HOME")?.join(under_home)));
    Some(shared?.join("lance-fuzz"))
}

fn here() -> Result<PathBuf> {
    env::current_dir().context("cannot read the current folder")
}

fn shortened(path: PathBuf) -> Result<PathBuf> {
    Ok(path
        .strip_prefix(here()?)
        .map_or(path.clone(), Path::to_owned))
}

/// The pylance release under test, if it is a wheel.
pub static WHEEL: OnceLock<String> = OnceLock::new();

/// A line that the user can paste to run `subcommand` on a file.
pub fn command_line(subcommand: &str, path: &Path) -> String {
    let program = env::var_os(COMMAND_VAR).or_else(|| env::args_os().next());
    let program = program.unwrap_or_else(|| "lance-fuzz".into());
    let sabotage = env::var(SABOTAGE_VAR).ok().filter(|it| !it.is_empty());
    let prefix = sabotage.map(|it| format!("{SABOTAGE_VAR}={} ", shell_word(&it)));
    let path = path.to_string_lossy();
    let dashes = if path.starts_with('-') { "-- " } else { "" };
    let wheel = WHEEL.get().map(|release| format!("--pylance {release} "));
    let wheel = wheel.unwrap_or_default();
    format!(
        "{}{} {subcommand} {wheel}{dashes}{}",
        prefix.unwrap_or_default(),
        shell_word(&program.to_string_lossy()),
        shell_word(&path)
    )
}
