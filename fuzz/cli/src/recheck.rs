// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs recorded failures again before a campaign, since only a bug that is still there may mute.

use lance_fuzz_model::format::bug::Signature;
use lance_fuzz_model::format::pylance::Verdict;
use rayon::prelude::*;

use crate::console::counted;
use crate::prelude::*;
use crate::reduce::runs_to_pass;
use crate::suite::Entry;
use crate::target::Runner;

/// A bug that needs more runs than this to be ruled out is not checked, and goes on muting.
const MAX_RUNS: u32 = 20;

/// Calls `check` for each item in parallel, with a runner that suits the item's symptom.
pub fn each<T: Send>(
    target: &Target,
    noun: &str,
    items: Vec<(Symptom, &mut T)>,
    check: fn(&mut Runner, &mut T) -> Result<()>,
) -> Result<()> {
    if !items.is_empty() {
        let count = counted(items.len(), noun);
        note(format!("Checking which of {count} this build has"));
    }
    let (items, never) = (items.into_iter().par_bridge(), Deadline::NEVER);
    let start = || target.reused(never);
    items.try_for_each_init(start, |runner, (symptom, item)| match symptom {
        Symptom::Hang => check(&mut target.expecting(&symptom).reused(never), item),
        _ => check(runner, item),
    })
}

/// Marks the open bugs that this build does not have, and adds the new message of any that has one.
pub fn open_bugs(suite: &mut Suite, target: &Target) -> Result<()> {
    // A wheel never changes, so what `bisect` has recorded of it still holds.
    let release = home::WHEEL.get().and_then(|release| release.parse().ok());
    let mut unknown = Vec::new();
    for entry in suite.entries.iter_mut().filter(|entry| entry.mutes()) {
        match release.and_then(|release| entry.bug.pylance.0.get(&release)) {
            Some(Verdict::Passes) => entry.is_gone = true,
            Some(Verdict::Buggy) => {}
            _ if runs_to_pass(entry.bug.rate) > MAX_RUNS => {}
            _ => unknown.push((entry.bug.symptom.clone(), entry)),
        }
    }
    each(target, "open bug", unknown, check)
}

fn check(runner: &mut Runner, entry: &mut Entry) -> Result<()> {
    match runner.reproduce(&entry.case, runs_to_pass(entry.bug.rate))? {
        None => entry.is_gone = true,
        Some(seen) if is_reworded(entry, &seen.finding) => entry.bug.also.push(Signature {
            symptom: seen.finding.symptom,
            trigger: entry.bug.trigger.clone(),
            case: None,
        }),
        Some(_) => {}
    }
    Ok(())
}

/// Whether the bug's case fails at its last step as recorded, but with another message or file.
fn is_reworded(entry: &Entry, seen: &Finding) -> bool {
    let mut recorded = entry.bug.signatures();
    seen.kind == entry.bug.symptom.kind()
        && seen.symptom.site().is_some()
        && seen.step + 1 >= entry.case.ops.len()
        && !recorded.any(|(symptom, _)| symptom.is_like(&seen.symptom))
}
