// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Takes one case across, and decides whose fault each failure is.
//!
//! A failure that one side also has alone is not the upgrade's. Its op is left out, with the reason,
//! and the case starts again. Any other failure is a finding once it has come twice.

mod read_back;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use lance_fuzz_export::plan::TableCheck;
use lance_fuzz_model::bug::Status;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::finding::{Finding, Kind};
use lance_fuzz_model::handover::{Handover, RECORDS_FILE, Record};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::trigger::Trace;
use lance_fuzz_model::{Case, describe, release};

use super::control::Control;
use super::course::{Course, Leg, Part, only_reads};
use super::older::{CHECKS, Ending, Job, Older, Ran};
use super::report::{Aside, Counts, Crossed, Difference, Direction, Reason, Verdict};
use crate::clock::{self, Deadline};
use crate::files;
use crate::reduce::reproduce;
use crate::suite::Suite;
use crate::target::{Outcome, Server, Target};

const MOST_STARTS: usize = 20;

pub struct Sides<'a> {
    pub older: &'a Older,
    pub target: &'a Target,
    /// The major version of our Lance.
    pub major: u32,
    pub suite: Option<&'a Suite>,
    /// How often our Lance runs a failed course alone before it has passed.
    pub runs: u32,
}

struct Crossing<'a> {
    sides: &'a Sides<'a>,
    course: Course,
    asides: Vec<Aside>,
    /// Failures that nothing explains, and that have come once.
    suspects: Vec<(Leg, Difference)>,
    counts: Counts,
}

/// How one start ended. `None` asks for another.
type Attempt = Result<Option<Verdict>>;

pub fn cross(sides: &Sides<'_>, case: &Case, split: usize) -> Result<Crossed> {
    let mut course = Course::new(case, split, sides.older);
    let cut = course.cut.take();
    let cut = cut.map(|(leg, cause)| Aside::new(&leg, Reason::EndsFirstPart, cause));
    let mut crossing = Crossing {
        sides,
        course,
        asides: cut.into_iter().collect(),
        suspects: Vec::new(),
        counts: Counts::default(),
    };
    let mut verdict = None;
    for _ in 0..MOST_STARTS {
        crossing.counts = Counts::default();
        if crossing.course.count(Part::First) == 0 {
            break;
        }
        // One case's trouble must not cost the report on the others.
        verdict = crossing.attempt().or_else(|error| {
            clock::ensure_not_interrupted()?;
            anyhow::Ok(Some(Verdict::HarnessFault(format!("{error:#}"))))
        })?;
        if verdict.is_some() {
            break;
        }
    }
    let unrepeated = crossing.suspects.into_iter();
    let unrepeated = unrepeated.map(|(leg, it)| Aside::new(&leg, Reason::Unrepeated, it.problem));
    Ok(Crossed {
        ops: verdict
            .as_ref()
            .map(|_| crossing.counts)
            .unwrap_or_default(),
        verdict: verdict.unwrap_or(Verdict::NotCrossed),
        asides: crossing.asides.into_iter().chain(unrepeated).collect(),
    })
}

impl Crossing<'_> {
    fn attempt(&mut self) -> Attempt {
        let folder = self.sides.target.scratch.subfolder()?;
        let Some(records) = self.write_first_part(folder.path())? else {
            return Ok(None);
        };
        let mut server = Server::new(self.sides.target);
        server.handover = Some(Handover {
            folder: std::path::absolute(folder.path())?,
            major: self.sides.older.major(),
            records,
        });
        if let Some(finding) = finding_of(server.run(&self.whole(), Deadline::NEVER)?)? {
            self.counts = Counts::of(&self.course.legs[..self.course.count(Part::First)]);
            return self.judge(finding);
        }
        let records: Vec<Record> = files::read_json(&folder.path().join(RECORDS_FILE))?;
        let done = self.course.legs.iter().zip(&records);
        self.counts = Counts::of(done.filter(|it| it.1.effect.is_some()).map(|it| it.0));
        self.read_back(&records, folder.path())
    }

    fn whole(&self) -> Case {
        self.course.case(usize::MAX)
    }

    fn leave_out(&mut self, at: usize, reason: Reason, detail: String) {
        if reason == Reason::OldLacksApi
            && let Some(leg) = self.course.simplify(at)
        {
            return self
                .asides
                .push(Aside::new(&leg, Reason::Simplified, detail));
        }
        let leg = self.course.leave_out(at);
        self.suspects.retain(|it| it.0 != leg);
        self.asides.push(Aside::new(&leg, reason, detail));
    }

    /// The older release writes, and passes its own checks after each write and from cold.
    fn write_first_part(&mut self, folder: &Path) -> Result<Option<Vec<Record>>> {
        let (older, length) = (self.sides.older, self.course.count(Part::First));
        let (mut model, ops) = (
            Model::new(&self.course.settings),
            self.course.case(length + 1).ops,
        );
        let mut obstacles = older.obstacles(model.clone(), &ops).into_iter().enumerate();
        if let Some((at, cause)) = obstacles.find_map(|(at, it)| Some((at, it?))) {
            self.leave_out(at, Reason::OldLacksApi, cause);
            return Ok(None);
        }
        let job = Job {
            model: model.clone(),
            versions: BTreeMap::new(),
            ops: &ops,
            checks: CHECKS,
        };
        let steps = older.run(job, folder)?;
        for (at, (op, ran)) in ops.iter().zip(&steps).enumerate() {
            let (reason, words) = match ran.ending {
                Ending::Passed => {
                    match release::as_in(older.major(), || model.follow(op, &ran.record())) {
                        Ok(()) => continue,
                        Err(misfit) => (Reason::OldAlone, misfit.0),
                    }
                }
                Ending::Broken => bail!("the fuzzer wrote a broken script: {}", ran.words),
                Ending::Refused => (Reason::OldRefuses, String::new()),
                Ending::LacksApi => (Reason::OldLacksApi, ran.words.clone()),
                _ => (Reason::OldAlone, ran.words.clone()),
            };
            self.leave_out(at, reason, words);
            return Ok(None);
        }
        if steps.len() < ops.len() {
            bail!("pylance {} ended between two steps", older.release);
        }
        Ok(Some(steps[..length].iter().map(Ran::record).collect()))
    }

    /// Our Lance has failed on what the older release wrote.
    fn judge(&mut self, finding: Finding) -> Attempt {
        if finding.kind == Kind::HarnessFault {
            return Ok(Some(Verdict::HarnessFault(finding.actual)));
        }
        if self.leave_out_our_bugs(&finding)? {
            return Ok(None);
        }
        let at = finding.step.min(self.course.legs.len() - 1);
        let checks = match finding.symptom {
            Symptom::WrongSchema => &[TableCheck::Schema],
            _ => CHECKS,
        };
        let control = Control::run(self.sides.older, &self.course, &[at], checks)?;
        if let Some(words) = control.failure(at) {
            let words = format!("{words}; our Lance on its data: {}", finding.symptom);
            self.leave_out(at, Reason::OldAlone, words);
            return Ok(None);
        }
        let problem = finding.symptom.to_string();
        let difference = Difference {
            check: Some(finding),
            ..self.difference(at, Direction::Upgrade, problem, &control)
        };
        Ok(self.suspect(at, difference))
    }

    /// Whether our Lance fails on the course without the older release, in which case it no longer does.
    fn leave_out_our_bugs(&mut self, crossed: &Finding) -> Result<bool> {
        let (sides, before) = (self.sides, self.asides.len());
        let known = |case: &Case, finding: &Finding| {
            (sides.suite?).explaining(Status::Open, &Trace::of(case), finding)
        };
        // A few runs alone could all miss a bug that shows only sometimes.
        let is_flaky = known(&self.whole(), crossed).is_some_and(|it| it.bug.rate < 1.0);
        let mut flaky = is_flaky.then(|| crossed.clone());
        while self.course.count(Part::First) > 0 && self.asides.len() < before + MOST_STARTS {
            let (case, runs) = (
                self.whole(),
                if self.asides.len() > before {
                    1
                } else {
                    sides.runs
                },
            );
            let finding = match flaky.take() {
                Some(finding) => Some(finding),
                None => finding_of(reproduce(sides.target, &case, runs, Deadline::NEVER)?.0)?,
            };
            let Some(finding) = finding else { break };
            ensure!(finding.kind != Kind::HarnessFault, "{}", finding.actual);
            let name = known(&case, &finding).map(|it| format!("; known as {}", it.name));
            let detail = format!("{}{}", finding.symptom, name.unwrap_or_default());
            self.leave_out(finding.step, Reason::OursAlone, detail);
        }
        Ok(self.asides.len() > before)
    }

    fn difference(
        &self,
        at: usize,
        direction: Direction,
        problem: String,
        control: &Control,
    ) -> Difference {
        let leg = &self.course.legs[at];
        let ours = self.course.legs[..at].iter();
        let ours = ours.filter(|it| it.part == Part::Rest && !only_reads(&it.op));
        Difference {
            direction,
            step: leg.number,
            when: match leg.part {
                Part::First | Part::HandOver => "at the hand-over",
                Part::Rest => "after the hand-over",
                Part::End => "at the end",
            },
            call: describe::step(&self.whole(), at),
            problem,
            our_writes: ours.count(),
            older_alone: control.summary(at),
            check: None,
        }
    }

    fn suspect(&mut self, at: usize, difference: Difference) -> Option<Verdict> {
        let leg = self.course.legs[at].clone();
        if self.suspects.iter().any(|it| it.0 == leg) {
            self.suspects.retain(|it| it.0 != leg);
            return Some(Verdict::Finding(Box::new(difference)));
        }
        self.suspects.push((leg, difference));
        None
    }
}

fn finding_of(outcome: Outcome) -> Result<Option<Finding>> {
    match outcome {
        Outcome::Passed => Ok(None),
        Outcome::Failed(finding) => Ok(Some(*finding)),
        Outcome::Stopped => bail!("interrupted"),
    }
}
