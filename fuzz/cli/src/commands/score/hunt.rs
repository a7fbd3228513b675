// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One campaign of one worker against planted bugs, timed to the first report of each.
//!
//! All the bugs are on at once, since a campaign for each would take days. When a case fails, the
//! worker waits while the bugs that fail it alone are found by halving, and those are switched off.

use std::collections::BTreeSet;

use lance_fuzz_protocol::Stats;

use super::switches::Switches;
use crate::campaign::{Campaign, Plan};
use crate::cause::Locator;
use crate::out::{Out, PENDING};
use crate::prelude::*;
use crate::target::Runner;
use crate::triage::{Memory, Triage};

/// The CPU seconds to each bug that was found, by its number.
pub type Times = BTreeMap<usize, f64>;

/// Replays findings with some of the bugs on.
struct Replayer(Switches, Runner);

impl Replayer {
    fn fails(&mut self, case: &Case, bugs: &[usize]) -> Result<bool> {
        self.0.set(bugs)?;
        Ok(self.1.run(case)?.is_some())
    }

    fn culprits(&mut self, case: &Case, bugs: &[usize]) -> Result<Vec<usize>> {
        if self.fails(case, &[])? {
            return Ok(Vec::new());
        }
        let mut reached = self.0.reached()?;
        reached.retain(|bug| bugs.contains(bug));
        self.among(case, &reached)
    }

    fn among(&mut self, case: &Case, bugs: &[usize]) -> Result<Vec<usize>> {
        if bugs.is_empty() || !self.fails(case, bugs)? {
            return Ok(Vec::new());
        }
        if let [bug] = bugs {
            // Some of Lance's own bugs show only now and then.
            let is_ours = !self.fails(case, &[])? && self.fails(case, bugs)?;
            return Ok(Vec::from_iter(is_ours.then_some(*bug)));
        }
        let (first, second) = bugs.split_at(bugs.len() / 2);
        Ok([self.among(case, first)?, self.among(case, second)?].concat())
    }
}

pub fn hunt(mut plan: Plan<'_>, target: &Target, suite: &Suite, bugs: &[usize]) -> Result<Times> {
    let (folder, mut left, mut times) = (target.scratch.subfolder()?, bugs.to_vec(), Times::new());
    (plan.jobs, plan.corpus) = (1, folder.path().join("corpus"));
    let (switches, own) = Switches::of(target)?;
    switches.set(&left)?;
    let triage = Triage {
        locator: Locator::new(target, suite).into(),
        target: own,
        baseline: None,
        suite: suite.clone(),
        memory: Memory::default(),
        out: Out::open(&folder.path().join("out"))?,
    };
    let (other_switches, other) = Switches::of(&target.muting(suite)?.expecting(&Symptom::Hang))?;
    let (mut replayer, mut seen) = (
        Replayer(other_switches, other.reused(Deadline::NEVER)),
        BTreeSet::new(),
    );
    // A run with one bug would not have waited for the hang of another.
    let (mut in_hangs, mut last_finding) = (0.0, 0.0);
    let mut watch = |so_far: &Stats| {
        for path in files::ron_files(&triage.out.join(PENDING))? {
            if seen.insert(path.clone()) {
                let Artifact {
                    mut case, recorded, ..
                } = Artifact::read(&path)?;
                let is_hang = recorded
                    .as_ref()
                    .is_some_and(|finding| finding.kind == Kind::Hang);
                case.ops
                    .truncate(recorded.map_or(usize::MAX, |finding| finding.step + 1));
                let found = replayer.culprits(&case, &left)?;
                left.retain(|bug| !found.contains(bug));
                times.extend(
                    found
                        .iter()
                        .map(|bug| (*bug, so_far.cpu_seconds - in_hangs)),
                );
                if is_hang && !found.is_empty() {
                    in_hangs += target
                        .op_deadline
                        .as_secs_f64()
                        .min(so_far.cpu_seconds - last_finding);
                }
                last_finding = so_far.cpu_seconds;
            }
        }
        switches.set(&left).map(|()| left.is_empty())
    };
    let figures = Campaign::new(&plan, &triage)?.run(Some(&mut watch));
    clock::ensure_not_interrupted()?;
    ensure!(figures.problems.is_empty(), figures.problems.join("\n"));
    let Stats {
        cases, cpu_seconds, ..
    } = figures.stats;
    note(format!(
        "{}, seed {}: {} of {} bugs, in {cases} cases with {} findings and {cpu_seconds:.0} CPU seconds",
        if plan.aim.is_some() {
            "Aimed".to_owned()
        } else {
            format!("{:?}", plan.task)
        },
        plan.seed,
        times.len(),
        bugs.len(),
        seen.len(),
    ));
    Ok(times)
}
