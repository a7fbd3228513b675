// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs recorded failures again before a campaign, since only a bug that is still there may mute.

use anyhow::{Result, bail};
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Signature;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::pylance::Verdict;
use lance_fuzz_model::symptom::Symptom;

use crate::clock::Deadline;
use crate::console::{counted, note};
use crate::reduce::runs_to_pass;
use crate::suite::{Entry, Suite};
use crate::target::{Outcome, Server, Target};
use crate::{home, parallel};

const MOST_RUNS: u32 = 20;

pub enum Recheck {
    Fails(Box<Finding>),
    Passes,
    /// The target has no means to run the case.
    Unknown,
}

/// Runs case after case in one process, which costs far less than a process for each.
pub struct Rechecker<'a> {
    server: Server<'a>,
    impatient: Server<'a>,
}

impl Rechecker<'_> {
    /// Runs a case until it has a finding that `counts`, as often as its rate calls for.
    pub fn run(
        &mut self,
        case: &Case,
        (symptom, rate): (&Symptom, f64),
        counts: impl Fn(&Finding) -> bool,
    ) -> Result<Recheck> {
        let server = match symptom {
            Symptom::Hang => &mut self.impatient,
            _ => &mut self.server,
        };
        for _ in 0..runs_to_pass(rate) {
            match server.run(case, Deadline::NEVER)? {
                Outcome::Stopped => bail!("interrupted"),
                Outcome::Failed(seen) if seen.kind == Kind::HarnessFault => {
                    return Ok(Recheck::Unknown);
                }
                Outcome::Failed(seen) if counts(&seen) => return Ok(Recheck::Fails(seen)),
                _ => {}
            }
        }
        Ok(Recheck::Passes)
    }
}

/// Maps `items` with a rechecker for each job, keeping their order.
pub fn map<I: Sync, T: Send>(
    target: &Target,
    jobs: usize,
    items: &[I],
    work: impl Fn(&mut Rechecker<'_>, &I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let impatient = target.impatient();
    let start = || Rechecker {
        server: Server::new(target),
        impatient: Server::new(&impatient),
    };
    parallel::map_with(items, jobs, start, work)
}

/// Marks the open bugs that this build does not have, and learns the words that the others have now.
pub fn open_bugs(suite: &mut Suite, target: &Target, jobs: usize) -> Result<()> {
    let open = suite.entries.iter_mut().filter(|entry| entry.mutes());
    let mut open: Vec<&mut Entry> = open.collect();
    // A wheel never changes, so what `bisect` has recorded of it still holds.
    let release = home::WHEEL.get().and_then(|release| release.parse().ok());
    open.retain_mut(|entry| {
        let verdict = release.and_then(|release| entry.bug.pylance.0.get(&release));
        entry.is_gone = verdict == Some(&Verdict::Passes);
        // Passing runs would not show that such a bug is gone, so it mutes on.
        let is_rare = runs_to_pass(entry.bug.rate) > MOST_RUNS;
        matches!(verdict, None | Some(Verdict::NotTestable)) && !is_rare
    });
    if open.is_empty() {
        return Ok(());
    }
    let count = counted(open.len(), "open bug");
    note(format!("Checking which of {count} this build has"));
    let rechecks = map(target, jobs, &open, |rechecker, entry| {
        rechecker.run(&entry.case, (&entry.bug.symptom, entry.bug.rate), |_| true)
    })?;
    for (entry, recheck) in open.into_iter().zip(rechecks) {
        match recheck {
            Recheck::Passes => entry.is_gone = true,
            Recheck::Fails(seen) if is_reworded(entry, &seen) => entry.bug.also.push(Signature {
                symptom: seen.symptom,
                trigger: entry.bug.trigger.clone(),
            }),
            Recheck::Fails(_) | Recheck::Unknown => {}
        }
    }
    Ok(())
}

/// Whether the bug's own case fails at its last step as it did, but in other words or in another file.
fn is_reworded(entry: &Entry, seen: &Finding) -> bool {
    let mut recorded = entry.bug.signatures();
    seen.kind == entry.bug.symptom.kind()
        && seen.symptom.site().is_some()
        && seen.step + 1 >= entry.case.ops.len()
        && !recorded.any(|(symptom, _)| symptom.is_like(&seen.symptom))
}
