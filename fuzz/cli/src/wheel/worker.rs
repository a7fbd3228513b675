// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The worker mode: runs fresh cases until it is killed, and saves what they find.
//!
//! An op that Python cannot express is left out as its turn comes, so a saved case has only the ops
//! that ran. There is no journal: Lance dies in the Python process, which is a finding like any
//! other, and a death of this process is never Lance's doing.

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Context, Result};
use lance_fuzz_model::bug::KnownBugs;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::protocol::{self, FINDINGS_DIR, KNOWN_DIR, STATS_FILE, Stats};
use lance_fuzz_model::trigger::Trace;
use lance_fuzz_model::{Case, detour, knobs};

use super::interpreter::Interpreter;
use super::trial::{Aftermath, Stop, Trial};
use super::{Wheel, draw};
use crate::files;
use crate::suite::Entry;
use crate::triage::Artifact;

/// A case that needs more has a table on which most writes meet the bug.
const MOST_RESTARTS: u64 = 3;
/// One in this many still runs, of the cases that an open bug would likely stall or kill Python on.
const FATAL_SAMPLE_ONE_IN: u64 = 50;

struct Worker<'a> {
    orders: &'a protocol::Worker,
    known: &'a KnownBugs,
    totals: Stats,
    /// The protocol has a worker end after it saves a hang or a memory finding.
    must_leave: bool,
}

pub fn work(wheel: &Wheel, orders: &protocol::Worker) -> Result<()> {
    // Of the flags that are meant for libFuzzer, only this one matters here.
    let seed =
        std::env::args_os().find_map(|flag| flag.to_str()?.strip_prefix("-seed=")?.parse().ok());
    let seed: u64 = seed.context("a worker needs -seed=NUMBER")?;
    let known = &known_bugs(orders.crashes.as_deref())?;
    let (knobs, mut kept) = (knobs::draw(seed), None);
    let mut worker = Worker {
        orders,
        known,
        totals: Stats::default(),
        must_leave: false,
    };
    for number in 0.. {
        let mut case = draw::case(seed << 32 | number, orders.focus);
        case.settings.knobs.clone_from(&knobs);
        if !(number + 1).is_multiple_of(FATAL_SAMPLE_ONE_IN) && known.fatal_to(&case).is_some() {
            worker.totals.skipped_for_known += 1;
            continue;
        }
        let mut next = Some(case);
        for restarts in 0..=MOST_RESTARTS {
            let Some(case) = next else { break };
            let python = wheel.interpreter(&mut kept, &knobs)?;
            let cpu_seconds = python.cpu_seconds;
            let spoilt = worker.run(python, &case)?;
            next = spoilt.and_then(|(case, step)| detour::around(&case, step, restarts > 0));
            worker.totals.add(&Stats {
                cases: u64::from(restarts == 0),
                restarts: u64::from(restarts > 0),
                cpu_seconds: python.cpu_seconds - cpu_seconds,
                peak_resident_mib: python.peak_mib,
                ..Stats::default()
            });
        }
        files::write(
            &orders.folder.join(STATS_FILE),
            serde_json::to_vec(&worker.totals)?,
        )?;
        if worker.must_leave {
            break;
        }
    }
    Ok(())
}

fn known_bugs(crashes: Option<&Path>) -> Result<KnownBugs> {
    let paths = crashes.map(files::entries).transpose()?.unwrap_or_default();
    let bugs = paths
        .into_iter()
        .map(|path| Entry::read(path).map(|entry| (entry.name, entry.bug)));
    Ok(KnownBugs::new(bugs.collect::<Result<Vec<_>>>()?))
}

impl Worker<'_> {
    /// If a step has spoilt the table, returns the case as it then stands, and that step.
    fn run(&mut self, python: &mut Interpreter, case: &Case) -> Result<Option<(Case, usize)>> {
        let mut trial = Trial::start(python, case)?;
        let spoilt = self.run_steps(&mut trial, case);
        self.totals.add(&trial.stats);
        spoilt
    }

    fn run_steps(&mut self, trial: &mut Trial<'_>, case: &Case) -> Result<Option<(Case, usize)>> {
        let mut ran = Case {
            ops: Vec::new(),
            ..case.clone()
        };
        // A case file holds only ops that fit when each has its likely outcome.
        let mut likely = Model::new(&case.settings);
        let mut pending = VecDeque::from(case.ops.clone());
        while let Some(op) = pending.pop_front() {
            let mut assumed = likely.clone();
            if assumed.assume(&op).is_err() {
                continue;
            }
            let (step, result) = (ran.ops.len(), trial.step(&op));
            ran.ops.push(op);
            match result {
                Ok(()) => {
                    likely = assumed;
                    continue;
                }
                Err(Stop::Found(mismatch)) => {
                    if !self.save(&ran, mismatch.in_step(&ran, step))? {
                        return Ok(None);
                    }
                }
                Err(Stop::Misfit | Stop::CannotSay(_)) => {}
            }
            match trial.aftermath {
                Aftermath::Untouched => {}
                Aftermath::Unchanged => pending.push_front(Op::Reopen),
                Aftermath::Unknown => {
                    ran.ops.extend(pending);
                    return Ok(Some((ran, step)));
                }
            }
            ran.ops.pop();
        }
        // With no table, every op was left out.
        if !ran.ops.is_empty()
            && let Err(Stop::Found(mismatch)) = trial.step(&Op::Reopen)
        {
            self.save(&ran, mismatch.in_step(&ran, ran.ops.len()))?;
        }
        Ok(None)
    }

    /// Returns whether a known bug explains the finding, so that the case may go on.
    fn save(&mut self, case: &Case, finding: Finding) -> Result<bool> {
        let bug = self.known.explaining(&Trace::of(case), &finding);
        let folder = match bug {
            Some(bug) => {
                *self.totals.known_hits.entry(bug.to_owned()).or_default() += 1;
                self.orders.folder.join(KNOWN_DIR).join(bug)
            }
            None => {
                self.totals.harness_faults += u64::from(finding.kind == Kind::HarnessFault);
                self.must_leave = matches!(finding.kind, Kind::Hang | Kind::Memory);
                self.orders.folder.join(FINDINGS_DIR)
            }
        };
        Artifact::new(case.clone(), Some(finding)).store(&folder)?;
        Ok(bug.is_some())
    }
}
