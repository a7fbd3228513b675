// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Generated cases that pass while no planted bug is on, each with the bugs that it reaches.

use lance_fuzz_model::generate::{Generator, avoid};
use lance_fuzz_model::ops::bind::NoSource;
use lance_fuzz_model::triage::known::KnownBugs;
use parking_lot::Mutex;

use super::switches::Switches;
use crate::commands::HARNESS_FAILED;
use crate::prelude::*;
use crate::target::Runner;

/// As a worker does, a case starts again this often without a step that met one of Lance's bugs.
const MAX_RESTARTS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Passing {
    pub text: String,
    pub reached: Vec<usize>,
    pub cpu_seconds: f64,
}

/// In the order of their seeds, which stands for that of a campaign.
pub fn generate(target: &Target, suite: &Suite, seeds: u64) -> Result<Vec<Passing>> {
    let known = KnownBugs::new(
        suite
            .muting()
            .map(|entry| (entry.name.clone(), entry.bug.clone())),
    );
    let seeds = Mutex::new(0..seeds);
    let parts = rayon::broadcast(|_| -> Result<Vec<(u64, Passing)>> {
        let (switches, target) = Switches::of(target)?;
        let mut runner = target.reused(Deadline::NEVER);
        let mut passing = Vec::new();
        while let Some(seed) = { seeds.lock().next() } {
            let case = Generator::new(seed, None, &NoSource, files::release()).case();
            if known.fatal_to(&case).is_none() {
                passing.extend(make_pass(case, &mut runner, &switches)?.map(|case| (seed, case)));
            }
        }
        Ok(passing)
    });
    let passing: Vec<_> = parts.into_iter().flatten_ok().try_collect()?;
    Ok(passing
        .into_iter()
        .sorted_by_key(|(seed, _)| *seed)
        .map(|(_, case)| case)
        .collect())
}

fn make_pass(mut case: Case, runner: &mut Runner, switches: &Switches) -> Result<Option<Passing>> {
    let mut cpu_seconds = 0.0;
    for restarts in 0..=MAX_RESTARTS {
        switches.set(&[])?;
        let finding = runner.run(&case)?;
        cpu_seconds += runner.cpu_seconds;
        let Some(finding) = finding else {
            let reached = switches.reached()?;
            return Ok(Some(Passing {
                text: case.to_text(),
                reached,
                cpu_seconds,
            }));
        };
        ensure!(
            finding.kind != Kind::HarnessFault || finding.is_unsupported(),
            "{HARNESS_FAILED}: {finding}"
        );
        match avoid::around(&case, finding.step, true).filter(|_| restarts < MAX_RESTARTS) {
            Some(rest) => case = rest,
            None => break,
        }
    }
    Ok(None)
}
