// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A thread that turns a step which never ends, or eats the memory, into a finding.

use std::os::unix::process::parent_id;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lance_fuzz_model::Case;
use lance_fuzz_model::deadline::{TICK, charged};
use lance_fuzz_model::finding::{Check, Finding, Mismatch};
use lance_fuzz_model::protocol::{
    DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS, DEFAULT_MEMORY_MIB, MEMORY_VAR,
};
use lance_fuzz_model::shrink::fitted;
use lance_fuzz_model::symptom::Symptom;

use super::{give_up, leave, panics, usage, variable};

struct Running {
    case: Case,
    step: usize,
    elapsed: Duration,
}

impl Running {
    fn finding(&self, mismatch: Mismatch) -> (Case, Finding) {
        let (case, step) = fitted(self.case.clone(), self.step);
        let finding = mismatch.in_step(&case, step);
        (case, finding)
    }
}

static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

fn running() -> MutexGuard<'static, Option<Running>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The case is watched for as long as this lives.
pub struct Watch(());

pub fn watch(case: &Case) -> Watch {
    *running() = Some(Running {
        case: case.clone(),
        step: 0,
        elapsed: Duration::ZERO,
    });
    Watch(())
}

/// The steps to come are counted in this case, and a finding is reported in it.
pub fn go_on_with(case: &Case) {
    if let Some(running) = running().as_mut() {
        running.case.clone_from(case);
    }
}

pub fn is_watching() -> bool {
    RUNNING.try_lock().map_or(true, |running| running.is_some())
}

impl Watch {
    pub fn step(&self, step: usize) {
        if let Some(running) = running().as_mut() {
            (running.step, running.elapsed) = (step, Duration::ZERO);
        }
    }

    /// The mismatch as a finding in the current step, with the case that it is in.
    pub fn finding(&self, mismatch: Mismatch) -> (Case, Finding) {
        let running = running();
        let running = running.as_ref().expect("a case runs while it is watched");
        running.finding(mismatch)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        *running() = None;
    }
}

fn limit<T: FromStr + PartialOrd + Default>(name: &str, default: T) -> T {
    variable(name).map_or(default, |text| {
        let limit = text.parse().ok().filter(|limit| *limit > T::default());
        limit.unwrap_or_else(|| give_up(format_args!("{name} is {text:?}, not a positive number")))
    })
}

/// The step cannot be stopped, so the process ends after `report`. One that `has_supervisor` also
/// ends when its parent does.
pub fn start(has_supervisor: bool, report: fn(&Case, Finding)) {
    let (seconds, mib) = (
        limit(DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS),
        limit(MEMORY_VAR, DEFAULT_MEMORY_MIB),
    );
    let parent = parent_id();
    let overrun = move |running: &Running| match usage::peak_resident_mib() {
        used if used > mib => Some(Mismatch::new(
            Check::Survival,
            Symptom::Memory,
            format!("at most {mib} MiB"),
            format!("{used} MiB"),
        )),
        _ if running.elapsed.as_secs_f64() > seconds => panics::take().or_else(|| {
            Some(Mismatch::new(
                Check::Deadline,
                Symptom::Hang,
                format!("an end within {seconds} s"),
                "none",
            ))
        }),
        _ => None,
    };
    std::thread::spawn(move || {
        while !has_supervisor || parent_id() == parent {
            let cpu = usage::cpu_seconds();
            std::thread::sleep(TICK);
            let cpu = Duration::from_secs_f64(usage::cpu_seconds() - cpu);
            if let Some(running) = running().as_mut() {
                running.elapsed += charged(cpu);
                if let Some(mismatch) = overrun(running) {
                    let (case, finding) = running.finding(mismatch);
                    report(&case, finding);
                    leave(1);
                }
            }
        }
        leave(1)
    });
}
