// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A thread that turns a step which never ends, or eats the memory, into a finding.

use std::os::unix::process::parent_id;
use std::str::FromStr;
use std::sync::Mutex;
use std::time::Duration;

use lance_fuzz_model::triage::shrink::without_invalid_ops_at;
use lance_fuzz_protocol::deadline::{TICK, charged};
use lance_fuzz_protocol::{DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS, DEFAULT_MEMORY_MIB, MEMORY_VAR};

use super::{give_up, leave, lock, panics, usage, variable};
use crate::prelude::*;

struct Running {
    case: Case,
    step: usize,
    elapsed: Duration,
}

impl Running {
    fn finding(&self, mismatch: Mismatch) -> (Case, Finding) {
        let (case, step) = without_invalid_ops_at(self.case.clone(), self.step);
        let finding = mismatch.in_step(&case, step);
        (case, finding)
    }
}

static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

/// The case is watched for as long as this lives.
pub struct Watch(());

pub fn watch(case: &Case) -> Watch {
    *lock(&RUNNING) = Some(Running {
        case: case.clone(),
        step: 0,
        elapsed: Duration::ZERO,
    });
    Watch(())
}

/// The steps to come are counted in this case, and a finding is reported in it.
pub fn go_on_with(case: &Case) {
    if let Some(running) = lock(&RUNNING).as_mut() {
        running.case.clone_from(case);
    }
}

/// A step that repeats its op has the whole deadline for each time.
pub fn restart_step() {
    if let Some(running) = lock(&RUNNING).as_mut() {
        running.elapsed = Duration::ZERO;
    }
}

pub fn is_watching() -> bool {
    RUNNING.try_lock().map_or(true, |running| running.is_some())
}

impl Watch {
    pub fn step(&self, step: usize) {
        if let Some(running) = lock(&RUNNING).as_mut() {
            (running.step, running.elapsed) = (step, Duration::ZERO);
        }
    }

    /// The mismatch as a finding in the current step, with the case that it is in.
    pub fn finding(&self, mismatch: Mismatch) -> (Case, Finding) {
        let running = lock(&RUNNING);
        let running = running.as_ref().expect("a case runs while it is watched");
        running.finding(mismatch)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        *lock(&RUNNING) = None;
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
    let seconds = limit(DEADLINE_VAR, DEFAULT_DEADLINE_SECONDS);
    let mib = limit(MEMORY_VAR, DEFAULT_MEMORY_MIB);
    let parent = parent_id();
    let overrun = move |running: &Running| match usage::peak_resident_mib() {
        used if used > mib => {
            let (limit, used) = (format!("at most {mib} MiB"), format!("{used} MiB"));
            Some(Mismatch::new(Check::Survival, Symptom::Memory, limit, used))
        }
        _ if running.elapsed.as_secs_f64() > seconds => panics::take().or_else(|| {
            let limit = format!("an end within {seconds} s");
            Some(Mismatch::new(Check::Deadline, Symptom::Hang, limit, "none"))
        }),
        _ => None,
    };
    std::thread::spawn(move || {
        while !has_supervisor || parent_id() == parent {
            let cpu = usage::cpu_seconds();
            std::thread::sleep(TICK);
            let cpu = Duration::from_secs_f64(usage::cpu_seconds() - cpu);
            if let Some(running) = lock(&RUNNING).as_mut() {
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
