// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The worker mode: runs fresh cases until it is killed, and saves what they find.
//!
//! An op that Python cannot express is left out as its turn comes, so a saved case has only the ops
//! that ran. There is no journal: Lance dies in the Python process, which is a finding like any
//! other, and a death of this process is never Lance's doing.

use std::collections::VecDeque;

use lance_fuzz_model::generate::avoid;
use lance_fuzz_model::ops::model::Model;
use lance_fuzz_model::triage::known::KnownBugs;
use lance_fuzz_model::triage::trigger::Trace;
use lance_fuzz_protocol as protocol;
use lance_fuzz_protocol::{FINDINGS_DIR, KNOWN_DIR, STATS_FILE, Stats};

use super::harness::{Harness, Stop, TableState};
use super::{Wheel, generate};
use crate::prelude::*;

/// A case that needs more has a table on which most writes meet the bug.
const MAX_RESTARTS: u64 = 3;
/// One in this many still runs, of the cases that an open bug would likely stall or kill Python on.
const FATAL_SAMPLE_ONE_IN: u64 = 50;

struct Worker {
    settings: protocol::Worker,
    known: KnownBugs,
    /// The protocol has a worker exit after it saves a hang or a memory finding.
    must_exit: bool,
}

pub fn work(mut wheel: Wheel, settings: protocol::Worker) -> Result<()> {
    // Of the flags that are meant for libFuzzer, only this one matters here.
    let mut flags = std::env::args_os();
    let seed = flags.find_map(|flag| flag.to_str()?.strip_prefix("-seed=")?.parse().ok());
    let seed: u64 = seed.context("a worker needs -seed=NUMBER")?;
    let bugs = Suite::load(settings.crashes.as_deref())?
        .entries
        .into_iter();
    let mut worker = Worker {
        known: KnownBugs::new(bugs.map(|entry| (entry.name, entry.bug))),
        settings,
        must_exit: false,
    };
    let variables = worker.known.env_of_worker(seed, worker.settings.focus);
    let mut stats = Stats::default();
    for number in 0.. {
        let mut case = generate::case(seed << 32 | number, worker.settings.focus);
        case.settings.env.clone_from(&variables);
        let is_sample = (number + 1).is_multiple_of(FATAL_SAMPLE_ONE_IN);
        if !is_sample && worker.known.fatal_to(&case).is_some() {
            stats.skipped_for_known += 1;
            continue;
        }
        stats.cases += 1;
        let mut next = Some(case);
        for restarts in 0..=MAX_RESTARTS {
            let Some(case) = next else { break };
            let python = wheel.interpreter(&variables)?;
            stats.cpu_seconds -= python.cpu_seconds;
            let spoilt = worker.run(Harness::start(python, &case, &mut stats)?, &case)?;
            next = spoilt.and_then(|(case, step)| avoid::around(&case, step, restarts > 0));
            stats.restarts += u64::from(restarts > 0);
            stats.cpu_seconds += python.cpu_seconds;
            stats.peak_resident_mib = stats.peak_resident_mib.max(python.peak_mib);
        }
        let path = worker.settings.folder.join(STATS_FILE);
        files::write(&path, serde_json::to_vec(&stats)?)?;
        if worker.must_exit {
            break;
        }
    }
    Ok(())
}

impl Worker {
    /// If a step has left the table in an unknown state, returns the case as it then stands, and
    /// that step.
    fn run(&mut self, mut harness: Harness<'_>, case: &Case) -> Result<Option<(Case, usize)>> {
        let mut ran = case.clone();
        let mut pending = VecDeque::from(std::mem::take(&mut ran.ops));
        // A case file holds only ops that are valid when each has its likely outcome.
        let mut likely = Model::new(&case.settings);
        while let Some(op) = pending.pop_front() {
            let mut assumed = likely.clone();
            if assumed.assume(&op).is_err() {
                continue;
            }
            let (step, result) = (ran.ops.len(), harness.step(&op));
            ran.ops.push(op);
            let Err(stop) = result else {
                likely = assumed;
                continue;
            };
            if let Stop::Found(mismatch) = stop
                && !self.save(&ran, mismatch.in_step(&ran, step), harness.stats)?
            {
                return Ok(None);
            }
            match harness.table_state {
                TableState::Untouched => {}
                TableState::Unchanged => pending.push_front(Op::REOPEN),
                TableState::Unknown => {
                    ran.ops.extend(pending);
                    return Ok(Some((ran, step)));
                }
            }
            ran.ops.pop();
        }
        // With no table, every op was left out.
        if !ran.ops.is_empty()
            && let Err(Stop::Found(mismatch)) = harness.step(&Op::REOPEN)
        {
            self.save(&ran, mismatch.in_step(&ran, ran.ops.len()), harness.stats)?;
        }
        Ok(None)
    }

    /// Returns whether a known bug explains the finding, so that the case may go on.
    fn save(&mut self, case: &Case, finding: Finding, stats: &mut Stats) -> Result<bool> {
        let bug = self
            .known
            .explaining(&Trace::of_finding(case, &finding), &finding);
        let folder = if let Some(bug) = bug {
            *stats.known_hits.entry(bug.to_owned()).or_default() += 1;
            self.settings.folder.join(KNOWN_DIR).join(bug)
        } else {
            stats.harness_faults += u64::from(finding.kind == Kind::HarnessFault);
            self.must_exit = matches!(finding.kind, Kind::Hang | Kind::Memory);
            self.settings.folder.join(FINDINGS_DIR)
        };
        Artifact::new(case.clone(), Some(finding)).store(&folder)?;
        Ok(bug.is_some())
    }
}
