// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What became of each case that was run across an upgrade, and the totals.

use super::schedule::{Phase, Step, only_reads};
use crate::prelude::*;

#[derive(Serialize)]
pub struct CaseResult {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub ops: Counts,
    pub set_aside: Vec<SetAside>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "verdict", content = "finding")]
pub enum Verdict {
    /// Our Lance has read what the older release wrote, and nothing failed.
    Crossed,
    NotCrossed,
    Finding(minijinja::Value),
    HarnessFault(String),
}

/// Why an op was left out, though nothing is wrong with the upgrade.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The older release cannot run it, so our Lance takes over there.
    EndsFirstPart,
    /// It ran without the options that the older release may lack.
    Simplified,
    OldLacksApi,
    OldRefuses,
    /// The older release fails there without our Lance.
    OldAlone,
    /// Our Lance fails there without the older release.
    OursAlone,
    /// The older release says that it cannot read the result.
    TooNew,
    /// It failed once, and not again.
    Unrepeated,
}

#[derive(Serialize)]
pub struct SetAside {
    step: Option<usize>,
    op: String,
    reason: Reason,
    detail: String,
}

impl Step {
    pub fn set_aside(&self, reason: Reason, detail: String) -> SetAside {
        SetAside {
            step: self.number,
            op: self.op.kind().to_string(),
            reason,
            detail,
        }
    }
}

/// The ops that passed their checks.
#[derive(Default, Serialize)]
pub struct Counts {
    /// Keyed `family.op`.
    older_writes: BTreeMap<String, usize>,
    our_writes: usize,
    our_reads: usize,
    /// The older release's reads of the result. The first is of the whole table.
    pub read_back: usize,
}

impl Counts {
    pub fn of<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let mut counts = Self::default();
        for Step { op, phase, .. } in steps.into_iter().filter(|step| !step.op.is_prefix()) {
            let kind = op.kind().to_string();
            *match phase {
                Phase::OldWrites => counts.older_writes.entry(kind).or_default(),
                _ if only_reads(op) => &mut counts.our_reads,
                _ => &mut counts.our_writes,
            } += 1;
        }
        counts
    }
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

impl Totals {
    pub fn of(results: &[CaseResult]) -> Self {
        let mut totals = Self::default();
        for result in results {
            let CaseResult { verdict, ops, .. } = result;
            totals.cases += 1;
            totals.crossed +=
                usize::from(matches!(verdict, Verdict::Crossed | Verdict::Finding(_)));
            totals.findings += usize::from(matches!(verdict, Verdict::Finding(_)));
            totals.harness_faults += usize::from(matches!(verdict, Verdict::HarnessFault(_)));
            totals.written_by_both += usize::from(ops.our_writes > 0);
            totals.read_back += usize::from(ops.read_back > 0);
            totals.ops.our_writes += ops.our_writes;
            totals.ops.our_reads += ops.our_reads;
            totals.ops.read_back += ops.read_back;
            for (op, count) in &ops.older_writes {
                *totals.ops.older_writes.entry(op.clone()).or_default() += count;
            }
            for op in &result.set_aside {
                *totals.set_aside.entry(op.reason).or_default() += 1;
            }
        }
        totals
    }
}
