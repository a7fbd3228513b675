// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs ops on the older pylance release, and says how each ended.

use std::sync::Arc;

use lance_fuzz_export::plan::{Outcome, Plan, TableCheck};
use lance_fuzz_export::python::stepwise;
use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::ops::model::Model;
use lance_fuzz_model::state::lineage::CommitNumber;
use lance_fuzz_model::state::wal::Wal;
use lance_fuzz_protocol::TABLE_DIR;

use super::adapt::simplified;
use super::schedule::Schedule;
use crate::prelude::*;
use crate::pylance::{Ending, Python, StepResult};
use crate::scratch::Scratch;

const TIMEOUT: Duration = Duration::from_secs(120);
/// Each try of a control run does without one more write, or without its options.
const MAX_TRIES: usize = 8;
/// What the older release asserts after each write and each reopen, unless it is told otherwise.
pub const CHECKS: &[TableCheck] = &[TableCheck::Rows, TableCheck::Indices, TableCheck::Metadata];

pub struct OldRelease {
    pub python: Python,
    pub scratch: Arc<Scratch>,
}

/// What the older release does when it runs a schedule alone. A failure there is not the upgrade's.
#[derive(Default)]
pub struct Control {
    /// By their index in the schedule. One that the release could not reach is missing.
    steps: BTreeMap<usize, StepResult>,
    /// How many of the writes before them it could not make as they are.
    writes_missed: usize,
}

impl OldRelease {
    fn with_its_meanings(&self, model: &Model) -> Model {
        let mut model = model.clone();
        model.set_release(self.python.major());
        model
    }

    /// For each op, why Python cannot express it, if so.
    pub fn obstacles(&self, start: &Model, ops: &[Op]) -> Vec<Option<String>> {
        let obstacles = || -> Result<_> {
            let plan = plan(&self.with_its_meanings(start), ops, CHECKS)?;
            let obstacle = |step| Some(stepwise::obstacle(&plan, step)?.to_string());
            Ok(plan.steps.iter().map(obstacle).collect())
        };
        obstacles().unwrap_or_else(|cause| vec![Some(cause.to_string()); ops.len()])
    }

    /// How each op ended, up to the first write that did not pass, and Lance's log. The dataset is
    /// in `folder`. `versions` has the numbers of the commits that `start` has made.
    pub fn run(
        &self,
        (start, versions): (&Model, &BTreeMap<CommitNumber, u64>),
        ops: &[Op],
        checks: &[TableCheck],
        folder: &Path,
    ) -> Result<(Vec<StepResult>, String)> {
        let script = stepwise::script(
            &plan(&self.with_its_meanings(start), ops, checks)?,
            versions,
        )?;
        let queries = ops.iter().positions(|op| op.kind().is_query());
        let options = serde_json::json!({
            "path": files::shown(&folder.join(TABLE_DIR)),
            "is_uri": start.settings.storage == Storage::FileUri,
            "queries": queries.map(|index| index + 1).collect_vec(),
        });
        self.python
            .run_script(&self.scratch, &script, Some(options), TIMEOUT)
    }

    /// Runs the steps `at` these indices, after as many of the earlier writes as the release can make.
    pub fn control(&self, of: &Schedule, at: &[usize], checks: &[TableCheck]) -> Result<Control> {
        let mut steps = of.to_case().ops.into_iter().enumerate().collect_vec();
        steps.retain(|(index, op)| {
            let is_write = !op.kind().is_query() || *op == Op::REOPEN;
            at.contains(index) || is_write && Some(index) < at.iter().max()
        });
        let (as_written, mut control, mut tries) = (steps.clone(), Control::default(), 0);
        while tries < MAX_TRIES {
            let (start, mut model) = (of.start(), of.start());
            steps.retain(|(_, op)| model.assume(op).is_ok());
            let (indices, ops): (Vec<_>, Vec<_>) = steps.iter().cloned().unzip();
            if !indices.iter().any(|index| at.contains(index)) {
                break;
            }
            let obstacles = self.obstacles(&start, &ops);
            let mut blocked = obstacles.iter().position(Option::is_some);
            if blocked.is_none() {
                let folder = self.scratch.subfolder()?;
                let (results, _) =
                    self.run((&start, &BTreeMap::new()), &ops, checks, folder.path())?;
                let last = results.len() - 1;
                blocked = match results[last].ending {
                    Ending::Passed => None,
                    Ending::LacksApi if simplified(&ops[last]).is_some() => Some(last),
                    _ => (results.len() < ops.len()).then_some(last),
                };
                control.steps.extend(indices.into_iter().zip(results));
                tries += 1;
            }
            let Some(blocked) = blocked else { break };
            match simplified(&ops[blocked]) {
                Some(op) => steps[blocked].1 = op,
                None => drop(steps.remove(blocked)),
            }
        }
        let writes = as_written.iter().filter(|(_, op)| !op.kind().is_query());
        control.writes_missed = writes.filter(|write| !steps.contains(write)).count();
        Ok(control)
    }
}

impl Control {
    /// The release's message, if it fails at this step by itself.
    pub fn failure(&self, index: usize) -> Option<String> {
        use Ending::{Died, Error, TimedOut, Wrong};
        let result = self.steps.get(&index)?;
        matches!(result.ending, Wrong | Error | Died | TimedOut).then(|| result.summary())
    }

    pub fn passes(&self, index: usize) -> bool {
        self.steps.get(&index).map(|step| step.ending) == Some(Ending::Passed)
    }

    /// For a step at which it does not fail.
    pub fn describe(&self, index: usize) -> String {
        match self.writes_missed {
            _ if !self.passes(index) => "cannot run this step".to_owned(),
            0 => "passes".to_owned(),
            missed => format!("passes, but cannot make {missed} of the writes"),
        }
    }
}

/// Unlike a reproducer, it checks the table after each write, and ends at any write's refusal.
fn plan(start: &Model, ops: &[Op], checks: &[TableCheck]) -> Result<Plan> {
    let case = Case {
        bug: None,
        settings: start.settings.clone(),
        ops: ops.to_vec(),
    };
    let mut plan = Plan::after(start.clone(), &case)?;
    plan.steps.truncate(ops.len());
    for step in &mut plan.steps {
        let is_checked = step.op == Op::REOPEN || step.after.commit > step.model.clock;
        // Python reads a MemWAL only through a writer of its own.
        step.wal = Wal::default();
        step.checks = checks.iter().copied().filter(|_| is_checked).collect();
        if let Outcome::MayBeRefused(refusals) = &step.outcome
            && !step.op.kind().is_query()
        {
            step.outcome = Outcome::MayEndHere(refusals.clone());
        }
    }
    Ok(plan)
}
