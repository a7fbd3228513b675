// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where the default folders are. They are found at run time, so that a binary works anywhere.
//!
//! In a checkout, everything is read and written inside `fuzz/`. Elsewhere the seeds and known bugs
//! that came with the command are only read, and it writes to a folder of the user's.

use std::env;
use std::sync::OnceLock;

use lance_fuzz_protocol::SABOTAGE_VAR;
use rustix::fs::{Access, access};

use crate::prelude::*;
use crate::sources;

/// The `fuzz/` folder. The launcher sets it.
const HOME_VAR: &str = "LANCE_FUZZ_HOME";
/// Under the current folder, it takes the place of `fuzz/` where there is no checkout.
const WORK: &str = "lance-fuzz-work";

pub const BUILD_SCRIPT: &str = "scripts/build-target";
pub const CRASHES: &str = "crashes/dataset_ops";
pub const SEEDS: &str = "corpus/dataset_ops";

/// The second target, and the name of its folders beside those two.
pub const DAMAGE: &str = "read_from_bytes";

pub enum Home {
    /// A `fuzz/` folder: the launcher's, or one in the current folder or above.
    Checkout(PathBuf),
    /// The folder of this binary, as `scripts/pack` lays it out.
    Archive(PathBuf),
    /// Inside this binary, as `cargo install` builds it.
    Embedded,
}

impl Home {
    pub fn find() -> Result<Self> {
        let here = env::current_dir()?;
        let mut above = here.ancestors().map(|folder| folder.join("fuzz"));
        let has = |fuzz: &Path, name| fuzz.join(name).is_file();
        match above.find(|fuzz| has(fuzz, "lance-fuzz") && has(fuzz, BUILD_SCRIPT)) {
            Some(fuzz) if variable(HOME_VAR).is_none() => Ok(Self::Checkout(fuzz)),
            _ => Self::of_command(),
        }
    }

    /// The files that came with this command, whichever folder it is run from.
    pub fn of_command() -> Result<Self> {
        match (variable(HOME_VAR), own_folder()?) {
            (Some(fuzz), _) => Ok(Self::Checkout(fuzz)),
            (_, folder) if folder.join(CRASHES).is_dir() => Ok(Self::Archive(folder)),
            _ if sources::ARE_EMBEDDED => Ok(Self::Embedded),
            _ => bail!("this command has no fuzz/ folder, and no archive's files beside it"),
        }
    }

    /// The folder that holds the seeds and the known bugs.
    pub fn root(&self) -> Result<PathBuf> {
        match self {
            Self::Checkout(folder) | Self::Archive(folder) => Ok(folder.clone()),
            Self::Embedded => sources::unpack(&cache()?),
        }
    }
}

/// The folder that the user named, or else `default` in the place where the command may write.
pub fn folder(named: Option<&Path>, default: &str) -> Result<PathBuf> {
    if let Some(named) = named {
        return Ok(named.to_owned());
    }
    let hint = || format!("there is no default for {default}: name a folder, or set {HOME_VAR}");
    let root = match Home::find().with_context(hint)? {
        Home::Checkout(fuzz) => fuzz,
        _ if Path::new(WORK).is_dir() || access(".", Access::WRITE_OK).is_ok() => WORK.into(),
        _ => user_folder("XDG_STATE_HOME", ".local/state").with_context(hint)?,
    };
    shortened(&root.join(default))
}

/// Outside a checkout, the folder of this name that came with the command.
pub fn shipped(name: &str) -> Result<Option<PathBuf>> {
    match Home::find()? {
        Home::Checkout(_) => Ok(None),
        home => shortened(&home.root()?.join(name)).map(Some),
    }
}

/// For what can be made again: unpacked sources, their build, and pylance releases.
pub fn cache() -> Result<PathBuf> {
    let folder = variable("LANCE_FUZZ_CACHE").or_else(|| user_folder("XDG_CACHE_HOME", ".cache"));
    let folder = folder.context("there is no home folder: set LANCE_FUZZ_CACHE")?;
    Ok(std::path::absolute(folder)?)
}

/// The folder that really holds this binary, however many links led to it.
pub fn own_folder() -> Result<PathBuf> {
    Ok(fs_err::canonicalize(env::current_exe()?)?.with_file_name(""))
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

fn shortened(path: &Path) -> Result<PathBuf> {
    let relative = path.strip_prefix(env::current_dir()?);
    Ok(relative.unwrap_or(path).to_owned())
}

/// The pylance release under test, if the target is a wheel.
pub static WHEEL: OnceLock<String> = OnceLock::new();

/// A line that the user can paste to run `subcommand` on a file.
pub fn command_line(subcommand: &str, path: &Path) -> String {
    // The launcher says how the user called it.
    let program = variable("LANCE_FUZZ_COMMAND").or_else(|| env::args_os().next().map(Into::into));
    let sabotage = variable(SABOTAGE_VAR).map(|name| format!("{SABOTAGE_VAR}={}", quoted(&name)));
    let takes_a_wheel = !subcommand.starts_with("show") && subcommand != "refresh";
    let wheel = WHEEL.get().filter(|_| takes_a_wheel);
    let words = [
        sabotage,
        program.map(|program| quoted(&program)),
        Some(subcommand.to_owned()),
        wheel.map(|release| format!("--pylance {release}")),
        path.to_string_lossy().starts_with('-').then(|| "--".into()),
        Some(quoted(path)),
    ];
    itertools::join(words.into_iter().flatten(), " ")
}

/// One word of a shell command.
pub fn quoted(word: &Path) -> String {
    let word = word.to_string_lossy();
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}
