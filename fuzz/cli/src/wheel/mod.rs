// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! This executable as a target that runs cases on a published pylance wheel.
//!
//! It speaks the [protocol](lance_fuzz_model::protocol) of `dataset_ops`, so the command triages,
//! shrinks and reports in the same way. The model runs here. A long-lived Python process runs the
//! code that the Python exporter writes for each op and each check.

mod draw;
mod exception;
mod interpreter;
mod serve;
mod trial;
mod worker;

use std::ffi::OsString;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;
use std::{env, process, thread};

use anyhow::{Context, Result, bail, ensure};
use lance_fuzz_model::deadline::TICK;
use lance_fuzz_model::knobs::Knobs;
use lance_fuzz_model::protocol::{
    Build, DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS, DEFAULT_MEMORY_MIB, MEMORY_VAR, MUTE_VAR,
    SABOTAGE_VAR, SERVE_VAR, WORKER_VAR,
};

use self::interpreter::Interpreter;
use crate::bisect::release::{Cache, Release};
use crate::console::note;

/// The release. If it is set, this executable is a target and not the command.
const RELEASE_VAR: &str = "LANCE_FUZZ_WHEEL";
/// The interpreter that has the release.
const PYTHON_VAR: &str = "LANCE_FUZZ_WHEEL_PYTHON";

const OLDEST_MODELLED: u32 = 14;

/// The release that `--pylance` names.
pub fn resolve(name: &str) -> Result<Release> {
    match name {
        "newest" => Cache::locate()?
            .published()?
            .pop()
            .context("pip lists no pylance release"),
        _ => name
            .parse()
            .with_context(|| format!("{name:?} is not `newest` or a release")),
    }
}

/// Installs a release, or the `newest`, and returns the variables under which this executable is
/// a target for it.
pub fn environment(release: &str) -> Result<(Release, Vec<(&'static str, OsString)>)> {
    let release = resolve(release)?;
    if release.0[0] < OLDEST_MODELLED {
        note(format!(
            "warning: the model knows Lance {OLDEST_MODELLED} and later, so what pylance {release} does on purpose may count as a finding"
        ));
    }
    let python = Cache::locate()?.python(release);
    let python = python.with_context(|| format!("cannot install pylance {release}"))?;
    let variables = vec![
        (RELEASE_VAR, release.to_string().into()),
        // The target runs in another folder.
        (PYTHON_VAR, std::path::absolute(python)?.into()),
    ];
    Ok((release, variables))
}

pub fn is_target() -> bool {
    variable(RELEASE_VAR).is_some()
}

pub fn act_as_target() -> Result<()> {
    let wheel = Wheel::from_environment()?;
    lance_fuzz_model::release::declare(&wheel.release.to_string());
    let parent = parent_id();
    thread::spawn(move || {
        while parent_id() == parent {
            thread::sleep(TICK);
        }
        process::exit(1)
    });
    match variable(WORKER_VAR) {
        _ if variable(SERVE_VAR).is_some() => serve::serve(&wheel),
        Some(orders) => worker::work(&wheel, &serde_json::from_str(&orders).context(WORKER_VAR)?),
        None => bail!("{RELEASE_VAR} is the command's own variable: unset it, and use --pylance"),
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn limit<T: FromStr + PartialOrd + Default>(name: &str, default: T) -> Result<T> {
    let Some(text) = variable(name) else {
        return Ok(default);
    };
    let limit = text.parse().ok().filter(|limit| *limit > T::default());
    limit.with_context(|| format!("{name} is {text:?}, not a positive number"))
}

/// The release under test, and the limits of its steps.
struct Wheel {
    release: Release,
    python: PathBuf,
    deadline: Duration,
    most_mib: u64,
}

impl Wheel {
    fn from_environment() -> Result<Self> {
        for name in [SABOTAGE_VAR, MUTE_VAR] {
            ensure!(
                variable(name).is_none(),
                "{name} does not work with a pylance wheel"
            );
        }
        let release = variable(RELEASE_VAR).unwrap_or_default();
        let python =
            env::var_os(PYTHON_VAR).with_context(|| format!("{RELEASE_VAR} needs {PYTHON_VAR}"))?;
        let seconds = limit(DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS)?;
        Ok(Self {
            release: release.parse().context(RELEASE_VAR)?,
            python: python.into(),
            deadline: Duration::try_from_secs_f64(seconds).context(DEADLINE_VAR)?,
            most_mib: limit(MEMORY_VAR, DEFAULT_MEMORY_MIB)?,
        })
    }

    fn build(&self) -> Build {
        Build {
            lance_version: self.release.to_string(),
            lance_source: "pylance wheel".to_owned(),
            // Both sides of a comparison between wheels are this one executable.
            fuzzer: Some("python exporter".to_owned()),
            ..Build::default()
        }
    }

    /// The process that is kept, or a new one if that cannot run a case with these knobs.
    fn interpreter<'a>(
        &self,
        kept: &'a mut Option<Interpreter>,
        knobs: &Knobs,
    ) -> Result<&'a mut Interpreter> {
        let python = match kept
            .take()
            .filter(|python| python.is_fit() && python.knobs == *knobs)
        {
            Some(python) => python,
            None => Interpreter::start(self, knobs)?,
        };
        Ok(kept.insert(python))
    }
}
