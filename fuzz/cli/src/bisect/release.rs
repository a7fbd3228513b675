// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Published pylance releases, and a cached virtual environment for each.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
pub use lance_fuzz_model::pylance::Release;

use crate::console::note;
use crate::{files, home};

const PYTHON_VAR: &str = "LANCE_FUZZ_PYTHON";

/// The folder of environments, which is outside any checkout.
pub struct Cache(PathBuf);

impl Cache {
    pub fn locate() -> Result<Self> {
        Ok(Self(home::cache()?.join("pylance")))
    }

    /// Every release that pip can install here as a wheel, oldest first.
    pub fn published(&self) -> Result<Vec<Release>> {
        let python = self.environment("pip", |_| Ok(()))?;
        let listing = pip(
            &python,
            &["index", "versions", "pylance", "--only-binary=:all:"],
        )?;
        let mut lines = listing.lines();
        let listed = lines.find_map(|line| line.strip_prefix("Available versions:"));
        let listed = listed.context("pip lists no pylance release")?.split(',');
        let mut releases: Vec<Release> = listed.filter_map(|it| it.trim().parse().ok()).collect();
        releases.sort();
        Ok(releases)
    }

    /// The interpreter that has this release.
    pub fn python(&self, release: Release) -> Result<PathBuf> {
        self.environment(&release.to_string(), |python| {
            note(format!(
                "installing pylance {release} into {}",
                self.0.display()
            ));
            let wanted = format!("pylance=={release}");
            pip(
                python,
                &[
                    "install",
                    "--quiet",
                    "--no-compile",
                    "--only-binary=:all:",
                    &wanted,
                ],
            )
            .map(drop)
        })
    }

    /// One process at a time builds an environment, and a half-built one is built again.
    fn environment(&self, name: &str, fill: impl Fn(&Path) -> Result<()>) -> Result<PathBuf> {
        files::create_folder(&self.0)?;
        let folder = self.0.join(name);
        let lock = File::create(self.0.join(format!("{name}.lock")));
        let lock = lock.with_context(|| format!("cannot write in {}", self.0.display()))?;
        lock.lock()?;
        let (python, ready) = (folder.join("bin/python"), folder.join("ready"));
        if ready.exists() && python.exists() {
            return Ok(python);
        }
        let base = env::var_os(PYTHON_VAR).unwrap_or_else(|| OsString::from("python3"));
        output(
            Command::new(base)
                .args(["-m", "venv", "--clear"])
                .arg(&folder),
        )
        .with_context(|| format!("this needs Python 3 with venv, as python3 or in {PYTHON_VAR}"))?;
        if let Err(error) = fill(&python) {
            std::fs::remove_dir_all(&folder)?;
            return Err(error);
        }
        files::write(&ready, "")?;
        Ok(python)
    }
}

fn pip(python: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(python);
    command.args(["-I", "-m", "pip", "--disable-pip-version-check"]);
    output(command.args(arguments)).with_context(|| format!("`pip {}` failed", arguments[0]))
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = match command.stdin(Stdio::null()).output() {
        Ok(output) => output,
        Err(error) => bail!("cannot run {program}: {error}"),
    };
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let last_words = stderr
        .lines()
        .rfind(|it| !it.is_empty())
        .or(stdout.lines().next());
    ensure!(
        output.status.success(),
        "{}",
        last_words.unwrap_or("it gave no reason")
    );
    Ok(stdout.into_owned())
}
