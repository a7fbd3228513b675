// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! This executable as a target that runs cases on a published pylance wheel.
//!
//! It speaks the [protocol](lance_fuzz_model::protocol) of `dataset_ops`, so the command triages,
//! shrinks and reports in the same way. The model runs here. A long-lived Python process runs the
//! code that the Python exporter writes for each op and each check.

mod exception;
mod generate;
mod harness;
mod interpreter;
mod serve;
mod worker;

use std::num::NonZeroU64;
use std::os::unix::process::parent_id;
use std::{env, process, thread};

use lance_fuzz_model::base::env::Env;
use lance_fuzz_protocol as protocol;
use lance_fuzz_protocol::deadline::TICK;
use lance_fuzz_protocol::{MEMORY_VAR, MUTE_VAR, SABOTAGE_VAR, SERVE_VAR, WORKER_VAR};

use self::interpreter::Interpreter;
use crate::home::variable;
use crate::prelude::*;
use crate::pylance::{self, Python};
use crate::target;

/// The release. If it is set, this executable is a target and not the command.
const RELEASE_VAR: &str = "LANCE_FUZZ_WHEEL";
/// The interpreter that has the release.
const PYTHON_VAR: &str = "LANCE_FUZZ_WHEEL_PYTHON";
const OLDEST_MODELLED: u32 = 14;

/// Installs a release, or the `newest`, and returns this executable as a target for it.
pub fn target(name: &str) -> Result<Target> {
    let Python { release, path } = Python::install(pylance::resolve(name)?)?;
    if release.0[0] < OLDEST_MODELLED {
        note(format!(
            "warning: the model knows Lance {OLDEST_MODELLED} and later, so what pylance {release} \
             does on purpose may count as a finding"
        ));
    }
    let target = Target::at(&env::current_exe()?)?.with_env(PYTHON_VAR, path);
    Ok(target.with_env(RELEASE_VAR, release.to_string()))
}

pub fn is_target() -> bool {
    variable(RELEASE_VAR).is_some()
}

pub fn act_as_target() -> Result<()> {
    for name in [SABOTAGE_VAR, MUTE_VAR] {
        ensure!(
            variable(name).is_none(),
            "{name} does not work with a wheel"
        );
    }
    let release = env::var(RELEASE_VAR)?.parse().context(RELEASE_VAR)?;
    let path = variable(PYTHON_VAR).with_context(|| format!("{PYTHON_VAR} is not set"))?;
    let max_mib = variable(MEMORY_VAR).map(|mib| files::shown(&mib).parse::<NonZeroU64>());
    let max_mib = max_mib.transpose().context(MEMORY_VAR)?;
    let wheel = Wheel {
        python: Python { release, path },
        deadline: target::op_deadline(protocol::DEFAULT_DEADLINE_SECONDS)?,
        max_mib: max_mib.map_or(protocol::DEFAULT_MEMORY_MIB, NonZeroU64::get),
        interpreter: None,
    };
    files::declare_release(&release.to_string());
    let parent = parent_id();
    thread::spawn(move || {
        while parent_id() == parent {
            thread::sleep(TICK);
        }
        process::exit(1)
    });
    match env::var(WORKER_VAR) {
        _ if variable(SERVE_VAR).is_some() => serve::serve(wheel),
        Ok(settings) => worker::work(wheel, serde_json::from_str(&settings).context(WORKER_VAR)?),
        Err(_) => bail!("{RELEASE_VAR} is the command's own variable: unset it, and use --pylance"),
    }
}

/// The release under test, and the limits of its steps.
struct Wheel {
    python: Python,
    deadline: Duration,
    max_mib: u64,
    interpreter: Option<Interpreter>,
}

impl Wheel {
    /// The running Python process, or a new one if that cannot run a case with these variables.
    fn interpreter(&mut self, variables: &Env) -> Result<&mut Interpreter> {
        let python = match self
            .interpreter
            .take()
            .filter(|python| python.suits(variables))
        {
            Some(python) => python,
            None => Interpreter::start(self, variables)?,
        };
        Ok(self.interpreter.insert(python))
    }
}
