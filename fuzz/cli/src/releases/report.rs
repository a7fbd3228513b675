// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What became of cases that were run across releases, as JSON and as text.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use lance_fuzz_model::finding::Finding;
use serde::Serialize;
use strum::Display;

use super::course::{Leg, Part, only_reads};
use crate::bisect::release::Release;
use crate::console::counted;

/// Why an op did not cross, though nothing is wrong with the upgrade.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[strum(serialize = "the first part ends here")]
    EndsFirstPart,
    #[strum(serialize = "run without the options that the older release may lack")]
    Simplified,
    #[strum(serialize = "the older release lacks the API")]
    OldLacksApi,
    #[strum(serialize = "the older release refuses, as the model allows")]
    OldRefuses,
    #[strum(serialize = "the older release fails alone")]
    OldAlone,
    #[strum(serialize = "our Lance fails alone")]
    OursAlone,
    #[strum(serialize = "not readable in the older release")]
    TooNew,
    #[strum(serialize = "failed once, and not again")]
    Unrepeated,
}

#[derive(Debug, Serialize)]
pub struct Aside {
    step: Option<usize>,
    op: String,
    reason: Reason,
    detail: String,
}

impl Aside {
    pub fn new(leg: &Leg, reason: Reason, detail: String) -> Self {
        Self {
            step: leg.number,
            op: leg.op.kind().to_string(),
            reason,
            detail,
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// The older release wrote, and our Lance failed on that.
    Upgrade,
    /// Our Lance wrote last, and the older release failed on that.
    Downgrade,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub direction: Direction,
    /// The op's place in the case's file. None for a reopen or a query that was added.
    pub step: Option<usize>,
    pub when: &'static str,
    pub call: String,
    pub problem: String,
    /// How many writes our Lance had made by then.
    pub our_writes: usize,
    /// What comes of the step when the older release runs the case by itself.
    pub older_alone: String,
    /// The finding as our Lance's checks made it.
    pub check: Option<Finding>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case", tag = "verdict", content = "finding")]
pub enum Verdict {
    Crossed,
    NotCrossed,
    Finding(Box<Difference>),
    HarnessFault(String),
}

/// The ops that passed their checks.
#[derive(Debug, Default, Serialize)]
pub struct Counts {
    /// Keyed `family.op`.
    older_writes: BTreeMap<String, usize>,
    our_writes: usize,
    our_reads: usize,
    /// By the older release, of the result. The first is of the whole table.
    pub read_back: usize,
}

impl Counts {
    pub fn of<'a>(legs: impl IntoIterator<Item = &'a Leg>) -> Self {
        let mut counts = Self::default();
        for Leg { op, part, .. } in legs.into_iter().filter(|it| !it.op.is_prefix()) {
            *match part {
                Part::First => (counts.older_writes.entry(op.kind().to_string())).or_default(),
                _ if only_reads(op) => &mut counts.our_reads,
                _ => &mut counts.our_writes,
            } += 1;
        }
        counts
    }

    fn add(&mut self, other: &Self) {
        for (op, count) in &other.older_writes {
            *self.older_writes.entry(op.clone()).or_default() += count;
        }
        self.our_writes += other.our_writes;
        self.our_reads += other.our_reads;
        self.read_back += other.read_back;
    }

    fn text(&self, older: Release) -> String {
        format!(
            "{} by {older}, then {} and {} by ours, then {} by {older}",
            counted(self.older_writes.values().sum(), "write"),
            counted(self.our_writes, "write"),
            counted(self.our_reads, "read"),
            counted(self.read_back, "read"),
        )
    }
}

#[derive(Serialize)]
pub struct Crossed {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub ops: Counts,
    #[serde(rename = "set_aside")]
    pub asides: Vec<Aside>,
}

#[derive(Serialize)]
pub struct Row {
    pub path: String,
    pub status: String,
    pub reproduced: bool,
    pub split: usize,
    pub command: String,
    #[serde(flatten)]
    pub crossed: Crossed,
}

#[derive(Default, Serialize)]
pub struct Totals {
    cases: usize,
    /// Our Lance has read what the older release wrote, with or without a finding.
    pub crossed: usize,
    /// Of those, the cases in which our Lance wrote too, and those whose result was read back.
    written_by_both: usize,
    read_back: usize,
    pub findings: usize,
    pub harness_faults: usize,
    ops: Counts,
    set_aside: BTreeMap<Reason, usize>,
}

#[derive(Serialize)]
pub struct Report {
    lance_version: String,
    written_by: Release,
    pub totals: Totals,
    cases: Vec<Row>,
}

impl Report {
    pub fn new(lance_version: String, written_by: Release, cases: Vec<Row>) -> Self {
        let mut totals = Totals::default();
        for Crossed {
            verdict,
            ops,
            asides,
        } in cases.iter().map(|it| &it.crossed)
        {
            totals.cases += 1;
            totals.crossed +=
                usize::from(matches!(verdict, Verdict::Crossed | Verdict::Finding(_)));
            totals.written_by_both += usize::from(ops.our_writes > 0);
            totals.read_back += usize::from(ops.read_back > 0);
            totals.findings += usize::from(matches!(verdict, Verdict::Finding(_)));
            totals.harness_faults += usize::from(matches!(verdict, Verdict::HarnessFault(_)));
            totals.ops.add(ops);
            for aside in asides {
                *totals.set_aside.entry(aside.reason).or_default() += 1;
            }
        }
        Self {
            lance_version,
            written_by,
            totals,
            cases,
        }
    }

    pub fn text(&self) -> Result<String> {
        let (mut text, totals, older) = (String::new(), &self.totals, self.written_by);
        for Row {
            path,
            command,
            crossed,
            ..
        } in &self.cases
        {
            match &crossed.verdict {
                Verdict::Crossed => writeln!(text, "ok    {path}: {}", crossed.ops.text(older))?,
                Verdict::NotCrossed => writeln!(text, "skip  {path}: it did not cross")?,
                Verdict::HarnessFault(cause) => {
                    writeln!(text, "FAULT {path}: the fuzzer itself failed: {cause}")?;
                }
                Verdict::Finding(it) => {
                    write!(text, "FAIL  {path}: {}", self.difference(it)?)?;
                    writeln!(text, "  reproduce: {command}")?;
                }
            }
            for Aside {
                step,
                op,
                reason,
                detail,
            } in &crossed.asides
            {
                let line = format!("      {} ({op}): {reason}: {detail}", step_name(*step));
                writeln!(text, "{}", line.trim_end_matches([':', ' ']))?;
            }
        }
        writeln!(
            text,
            "\n{} of {} crossed, with {}. Both sides wrote in {}, and {older} read {} back.",
            totals.crossed,
            counted(totals.cases, "case"),
            counted(totals.findings, "finding"),
            totals.written_by_both,
            totals.read_back,
        )?;
        writeln!(text, "Checked: {}.", totals.ops.text(older))?;
        for (reason, count) in &totals.set_aside {
            writeln!(text, "{:>9}: {reason}", counted(*count, "op"))?;
        }
        Ok(text)
    }

    fn difference(&self, it: &Difference) -> Result<String> {
        let older = format!("pylance {}", self.written_by);
        let ours = format!("Lance {}", self.lance_version);
        let writers = match it.our_writes {
            0 => older.clone(),
            _ => format!("{older} and then {ours}"),
        };
        let reader = match it.direction {
            Direction::Upgrade => &ours,
            Direction::Downgrade => &older,
        };
        let mut text = format!("written by {writers}, read by {reader}\n");
        let step = format!("{}, {}: {}", step_name(it.step), it.when, it.call);
        let alone = format!("{ours} passes; {older} {}", it.older_alone);
        let mut lines = vec![("problem:", &it.problem), ("in:", &step)];
        if let Some(it) = &it.check {
            lines.extend([
                ("where:", &it.detail),
                ("expected:", &it.expected),
                ("actual:", &it.actual),
            ]);
        }
        lines.push(("alone:", &alone));
        for (label, words) in lines.into_iter().filter(|it| !it.1.is_empty()) {
            writeln!(
                text,
                "  {label:<9} {}",
                words.replace('\n', "\n            ")
            )?;
        }
        Ok(text)
    }
}

fn step_name(step: Option<usize>) -> String {
    step.map_or_else(|| "an added step".to_owned(), |it| format!("step {it}"))
}
