// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs one case across the upgrade, and decides whose fault each failure is.
//!
//! A failure that one release also has alone is not the upgrade's. Its op is left out, with the
//! reason, and the case starts again. Any other failure is a finding once it has come twice.

use lance_fuzz_export::plan::TableCheck;
use lance_fuzz_model::format::describe;
use lance_fuzz_model::ops::cross_version::Record;
use lance_fuzz_protocol::{CrossVersion, RECORDS_FILE};

use super::Setup;
use super::old_release::{CHECKS, Control};
use super::results::{CaseResult, Counts, Reason, SetAside, Verdict};
use super::schedule::{Phase, Schedule, Step, only_reads};
use crate::prelude::*;
use crate::pylance::Ending;

const MAX_STARTS: usize = 20;

/// A method that returns `Option<Verdict>` asks for another start with `None`.
pub(super) struct CaseRun<'a> {
    pub setup: &'a Setup<'a>,
    pub schedule: Schedule,
    pub set_aside: Vec<SetAside>,
    pub counts: Counts,
    /// The steps that have failed once with no explanation, and how.
    failed_once: Vec<(Step, String)>,
}

impl<'a> CaseRun<'a> {
    pub fn run(setup: &'a Setup<'a>, case: &Case, split: usize) -> Result<CaseResult> {
        let (schedule, cut) = Schedule::new(case, split, &setup.old);
        let mut run = Self {
            setup,
            schedule,
            set_aside: cut.into_iter().collect(),
            counts: Counts::default(),
            failed_once: Vec::new(),
        };
        let (mut verdict, mut starts) = (None, 0);
        while verdict.is_none() && starts < MAX_STARTS && run.schedule.old_writes() > 0 {
            // One case's trouble must not cost the report on the others.
            let fault = |error| Some(Verdict::HarnessFault(format!("{error:#}")));
            (verdict, starts) = (run.attempt().unwrap_or_else(fault), starts + 1);
            clock::ensure_not_interrupted()?;
            if verdict.is_none() {
                run.counts = Counts::default();
            }
        }
        for (step, problem) in run.failed_once {
            run.set_aside
                .push(step.set_aside(Reason::Unrepeated, problem));
        }
        Ok(CaseResult {
            verdict: verdict.unwrap_or(Verdict::NotCrossed),
            ops: run.counts,
            set_aside: run.set_aside,
        })
    }

    fn attempt(&mut self) -> Result<Option<Verdict>> {
        let folder = self.setup.target.scratch.subfolder()?;
        let Some(records) = self.write_first_part(folder.path())? else {
            return Ok(None);
        };
        let steps = &self.schedule.steps;
        let mut runner = self.setup.target.fresh(Deadline::NEVER);
        self.counts = Counts::of(&steps[..records.len()]);
        runner.request.cross_version = Some(CrossVersion {
            folder: folder.path().to_owned(),
            major: self.setup.old.python.major(),
            records,
        });
        if let Some(finding) = runner.run(&self.schedule.to_case())? {
            return self.judge_our_failure(finding);
        }
        let records: Vec<Record> = files::read_json(&folder.path().join(RECORDS_FILE))?;
        let steps = steps.iter().zip(&records);
        self.counts = Counts::of(steps.filter_map(|(step, record)| record.effect.map(|_| step)));
        self.read_back(&records, folder.path())
    }

    fn leave_out(&mut self, index: usize, reason: Reason, detail: String) {
        let simplified = (reason == Reason::OldLacksApi).then(|| self.schedule.simplify(index));
        let (step, reason) = match simplified.flatten() {
            Some(step) => (step, Reason::Simplified),
            None => (self.schedule.remove(index), reason),
        };
        self.failed_once.retain(|(other, _)| *other != step);
        self.set_aside.push(step.set_aside(reason, detail));
    }

    /// The older release writes, and passes its own checks after each write and after a reopen.
    fn write_first_part(&mut self, folder: &Path) -> Result<Option<Vec<Record>>> {
        let (old, writes) = (&self.setup.old, self.schedule.old_writes());
        let (mut model, mut ops) = (self.schedule.start(), self.schedule.to_case().ops);
        ops.truncate(writes + 1);
        let mut obstacles = old.obstacles(&model, &ops).into_iter().enumerate();
        if let Some((index, cause)) = obstacles.find_map(|(index, cause)| Some((index, cause?))) {
            self.leave_out(index, Reason::OldLacksApi, cause);
            return Ok(None);
        }
        let (results, _) = old.run((&model, &BTreeMap::new()), &ops, CHECKS, folder)?;
        let mut records = Vec::new();
        for (index, (op, result)) in ops.iter().zip(results).enumerate() {
            let message = result.summary();
            records.push(Record {
                effect: Some(0),
                version: result.version,
                required: result.required,
            });

            let (reason, detail) = match result.ending {
                Ending::Passed => match model.follow(op, &records[index], old.python.major()) {
                    Ok(()) => continue,
                    Err(cause) => (Reason::OldAlone, cause.to_string()),
                },
                Ending::Broken => bail!("the fuzzer wrote a broken script: {message}"),
                Ending::Refused => (Reason::OldRefuses, message),
                Ending::LacksApi => (Reason::OldLacksApi, message),
                _ => (Reason::OldAlone, message),
            };
            self.leave_out(index, reason, detail);
            return Ok(None);
        }
        ensure!(records.len() == ops.len(), "Python ended between two steps");
        records.truncate(writes);
        Ok(Some(records))
    }

    /// Our Lance has failed on what the older release wrote.
    fn judge_our_failure(&mut self, finding: Finding) -> Result<Option<Verdict>> {
        ensure!(finding.kind != Kind::HarnessFault, finding.actual);
        if self.leave_out_our_bugs(&finding)? {
            return Ok(None);
        }
        let index = finding.step.min(self.schedule.steps.len() - 1);
        let checks = match finding.symptom {
            Symptom::WrongSchema => &[TableCheck::Schema],
            _ => CHECKS,
        };
        let control = self.setup.old.control(&self.schedule, &[index], checks)?;
        let problem = finding.symptom.to_string();
        if let Some(message) = control.failure(index) {
            let detail = format!("{message}; our Lance on its data: {problem}");
            self.leave_out(index, Reason::OldAlone, detail);
            return Ok(None);
        }
        Ok(self.finding_if_repeated(index, problem, &control, Some(finding)))
    }

    /// Leaves out the steps at which our Lance fails without the older release. Says if there were any.
    fn leave_out_our_bugs(&mut self, seen: &Finding) -> Result<bool> {
        let Setup { target, suite, .. } = self.setup;
        // A few runs alone could all miss a known bug that shows only sometimes.
        let known = suite.known(&self.schedule.to_case(), seen);
        let mut flaky = known.and_then(|entry| (entry.bug.rate < 1.0).then(|| seen.clone()));
        let (mut left_out, mut runner) = (0, target.fresh(Deadline::NEVER));
        while self.schedule.old_writes() > 0 && left_out < MAX_STARTS {
            let case = self.schedule.to_case();
            let runs = if left_out > 0 { 1 } else { self.setup.runs };
            let finding = match flaky.take() {
                Some(finding) => finding,
                None if let Some(failure) = runner.reproduce(&case, runs)? => failure.finding,
                None => break,
            };
            ensure!(finding.kind != Kind::HarnessFault, finding.actual);
            let detail = match suite.known(&case, &finding) {
                Some(entry) => format!("{}; known as {}", finding.symptom, entry.name),
                None => finding.symptom.to_string(),
            };
            self.leave_out(finding.step, Reason::OursAlone, detail);
            left_out += 1;
        }
        Ok(left_out > 0)
    }

    /// `check` is the finding of our Lance. With none, the older release has failed on our data.
    pub fn finding_if_repeated(
        &mut self,
        index: usize,
        problem: String,
        control: &Control,
        check: Option<Finding>,
    ) -> Option<Verdict> {
        let (earlier, step) = (&self.schedule.steps[..index], &self.schedule.steps[index]);
        let Some(first) = self.failed_once.iter().position(|(other, _)| other == step) else {
            self.failed_once.push((step.clone(), problem));
            return None;
        };
        self.failed_once.remove(first);
        let is_our_write = |step: &&Step| step.phase == Phase::OurOps && !only_reads(&step.op);
        Some(Verdict::Finding(context! {
            direction => if check.is_some() { "upgrade" } else { "downgrade" },
            step => step.number,
            when => match step.phase {
                Phase::OldWrites | Phase::FirstQueries => "at the hand-over",
                Phase::OurOps => "after the hand-over",
                Phase::LastQueries => "at the end",
            },
            call => describe::step(&self.schedule.to_case(), index),
            problem,
            our_writes => earlier.iter().filter(is_our_write).count(),
            older_alone => control.describe(index),
            check,
        }))
    }
}
