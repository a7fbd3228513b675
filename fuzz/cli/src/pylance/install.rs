// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Installs pylance releases with pip, into virtual environments in the cache folder.

use lance_fuzz_model::format::pylance::Release;

use super::Python;
use crate::prelude::*;
use crate::process;

/// Every release that pip can install here as a wheel, oldest first.
pub fn published() -> Result<Vec<Release>> {
    let listing = pip(&environment(None)?, &["index", "versions", "pylance"])?;
    let listed = listing.split_once("Available versions:");
    let (_, listed) = listed.context("pip lists no pylance release")?;
    let listed = listed.lines().take(1).flat_map(|line| line.split(','));
    let releases = listed.filter_map(|release| release.trim().parse().ok());
    Ok(releases.sorted().collect())
}

/// The release that `--pylance` names.
pub fn resolve(name: &str) -> Result<Release> {
    if name == "newest" {
        return published()?.pop().context("pip lists no pylance release");
    }
    name.parse()
        .context(format!("{name:?} is not `newest` or a release"))
}

impl Python {
    pub fn install(release: Release) -> Result<Self> {
        let cannot_install = || format!("cannot install pylance {release}");
        let path = environment(Some(release)).with_context(cannot_install)?;
        Ok(Self { release, path })
    }
}

/// The interpreter of the environment that has this release, or else only pip. One process at a
/// time builds an environment, and a half-built one is built again.
fn environment(release: Option<Release>) -> Result<PathBuf> {
    let cache = home::cache()?.join("pylance");
    let name = release.map_or("pip".into(), |release| release.to_string());
    fs_err::create_dir_all(&cache)?;
    let lock = fs_err::File::create(cache.join(format!("{name}.lock")))?.into_file();
    lock.lock()?;
    let folder = cache.join(&name);
    let (python, ready) = (folder.join("bin/python"), folder.join("ready"));
    if ready.exists() && python.exists() {
        return Ok(python);
    }
    let mut venv = Command::new(home::variable("LANCE_FUZZ_PYTHON").unwrap_or("python3".into()));
    process::output(venv.args(["-m", "venv", "--clear"]).arg(&folder))
        .context("this needs Python 3 with venv, as python3 or in LANCE_FUZZ_PYTHON")?;
    if release.is_some() {
        let package = format!("pylance=={name}");
        note(format!("installing {package} into {}", cache.display()));
        let installed = pip(&python, &["install", "--quiet", "--no-compile", &package]);
        installed.inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))?;
    }
    fs_err::write(ready, "")?;
    Ok(python)
}

fn pip(python: &Path, args: &[&str]) -> Result<String> {
    let mut command = Command::new(python);
    command.args(["-I", "-m", "pip", "--disable-pip-version-check"]);
    process::output(command.args(args).arg("--only-binary=:all:"))
}
