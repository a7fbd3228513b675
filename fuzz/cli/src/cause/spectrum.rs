// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Spectrum-based fault localisation: a line is suspect if the failing variants of a case execute
//! it, the passing ones do not, and other cases seldom do.

use lance_fuzz_model::triage::variants::variants;

use super::background::Background;
use crate::clock::unless_stopped;
use crate::prelude::*;
use crate::reduce::{SEARCH_RUNS, runs_for};
use crate::target::lines::{LineSet, Lines};

/// Variants of a large case or of a hang are slow, and a few of them say enough.
const MAX_TIME: Duration = Duration::from_secs(12);

/// The lines of the failing case, in rising order, each with a suspicion from 0 to 1.
pub type Weighted = Vec<(usize, f64)>;

pub fn suspicion(
    lines: &Lines,
    background: &Background,
    target: &Target,
    failure: &Failure,
    end: Deadline,
) -> Result<Weighted> {
    let symptom = &failure.finding.symptom;
    let mut runner = target.expecting(symptom).reused(end.within(MAX_TIME));
    // The first run in a process also executes what Lance sets up only once.
    let own = std::iter::repeat_n(
        failure.case.clone(),
        1 + runs_for(failure.rate(), 0.02).min(SEARCH_RUNS) as usize,
    );
    let (own_runs, mut reference) = (own.len(), None);
    let (mut failing, mut passing) = (Vec::new(), Vec::new());
    for (number, case) in own.chain(variants(&failure.case)).enumerate() {
        match unless_stopped(lines.run(target, &mut runner, &case))? {
            None => break,
            Some((None, executed)) => passing.push(executed),
            Some((Some(seen), executed))
                if seen.symptom.is_like(symptom) && !executed.is_clear() =>
            {
                reference = if number < own_runs {
                    Some(failing.len())
                } else {
                    reference
                };
                failing.push(executed);
            }
            Some(_) => {}
        }
        if number + 1 == own_runs && reference.is_none() {
            break;
        }
    }
    let count =
        |runs: &[LineSet], line| runs.iter().filter(|run| run.contains(line)).count() as f64;
    let weigh = |line| {
        let in_failing = count(&failing, line) / failing.len() as f64;
        let in_passing = (count(&passing, line) + 0.5) / (passing.len() as f64 + 1.0);
        (
            line,
            in_failing.powi(4) * (1.0 - in_passing) * background.rarity[line].sqrt(),
        )
    };
    Ok(reference
        .iter()
        .flat_map(|at| failing[*at].ones())
        .map(weigh)
        .collect())
}
