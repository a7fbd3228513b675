// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a reproducer calls and asserts, in any language.
//!
//! A filed case is shrunk, so it fails at its last op or at the closing reopen, and its symptom
//! says which one assertion shows that. An unfiled case may fail anywhere: its table is also
//! checked before each op that would wipe out the evidence, and from cold at the end.

mod links;
mod step;

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use lance_fuzz_model::Case;
use lance_fuzz_model::Settings;
use lance_fuzz_model::bug::Bug;
use lance_fuzz_model::expect::refusal::Refusal;
use lance_fuzz_model::expect::{Expectation, Misfit, Model};
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::op::{Family, Op, OpKind};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::Name;

pub(crate) use self::links::{needs_memory, stand_in, version};
use crate::history::Audit;

/// A bug that shows only sometimes is tried until a miss is this unlikely.
const MISS_CHANCE: f64 = 0.001;
const MOST_ATTEMPTS: f64 = 1000.0;

pub struct Plan {
    pub title: Option<String>,
    pub upstream: Option<String>,
    pub settings: Settings,
    pub steps: Vec<Step>,
    pub attempts: u32,
    /// The bug may be in an array that reads well, and that only Arrow's validation refuses.
    pub validates_arrays: bool,
    /// Words that stand in the bug's error, if it gives one, in lower case.
    pub error_words: Option<String>,
}

#[derive(Clone)]
pub struct Step {
    /// Counted from 1, as `show` does.
    pub number: usize,
    pub op: Op,
    /// The state in which the op runs.
    pub model: Model,
    pub before: Arc<Table>,
    pub after: Arc<Table>,
    /// What a stale write may leave instead, where that has other rows.
    pub others: Vec<Arc<Table>>,
    /// The MemWAL after the op.
    pub wal: lance_fuzz_model::wal::Wal,
    pub outcome: Outcome,
    /// The numbers of rows that the op must report.
    pub counts: Vec<(&'static str, RangeInclusive<u64>)>,
    /// What is asserted of the table afterwards.
    pub checks: Vec<TableCheck>,
    /// A query is asked without its indices, then with them.
    pub is_asked_twice: bool,
    /// A query's plan is printed too, which the driver does to count the uses of indices.
    pub is_explained: bool,
    /// A query's order is asserted too.
    pub is_ordered: bool,
    pub(crate) audit: Audit,
}

#[derive(Clone)]
pub enum Outcome {
    Succeeds,
    MustBeRefused(Vec<Refusal>),
    /// Nothing that follows depends on whether it was.
    MayBeRefused(Vec<Refusal>),
    /// What follows assumes success, so a refusal ends the reproducer, which then passes.
    MayEndHere(Vec<Refusal>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableCheck {
    Rows,
    Schema,
    Indices,
    /// The config, the metadata of the table and of its schema, the features and the field ids.
    Metadata,
    /// Of the scan that is the step. Rows would not show them where there are none.
    ResultTypes,
}

impl Plan {
    pub fn of(case: &Case) -> Result<Self, Misfit> {
        Self::after(Model::new(&case.settings), case)
    }

    /// For ops that go on from this state.
    pub fn after(mut model: Model, case: &Case) -> Result<Self, Misfit> {
        let bug = case.bug.as_ref();
        let mut ops = case.ops.clone();
        if ops.last() != Some(&Op::Reopen) && bug.is_none_or(shows_from_cold) {
            ops.push(Op::Reopen);
        }
        let mut steps = Vec::new();
        for (at, op) in ops.iter().enumerate() {
            let (earlier, settled) = (model.clone(), model.settled(op));
            let (before, later) = (settled.table.clone(), &ops[at + 1..]);
            let expectation = settled.expect(op)?;
            model.assume(op)?;
            let mut step = Step {
                number: at + 1,
                op: op.clone(),
                outcome: outcome(op, &settled, &expectation, later),
                others: others(&expectation),
                counts: Vec::new(),
                checks: Vec::new(),
                is_asked_twice: bug.is_none() && has_index(op, &before),
                is_explained: later.is_empty()
                    && has_index(op, &before)
                    && bug.is_some_and(|it| matches!(it.symptom, Symptom::Panic(_))),
                is_ordered: bug.is_some_and(|it| it.symptom == Symptom::WrongOrder),
                audit: Audit::default(),
                model: settled,
                before,
                after: model.table.clone(),
                wal: model.wal.clone(),
            };
            let counts = step::counts(&expectation);
            match bug {
                None => step.check_unfiled(counts, later.first()),
                Some(bug) if later.is_empty() => step.check_symptom(counts, &bug.symptom),
                Some(_) => {}
            }
            let symptom = bug.map(|it| &it.symptom);
            step.audit = Audit::of(&step, (&earlier, &model), symptom, later.is_empty())?;
            // The handle that wrote is read before a reopen replaces it.
            if later.first() == Some(&Op::Reopen) && !op.kind().is_query() && !op.is_prefix() {
                step.checks.retain(|it| *it == TableCheck::Metadata);
                step.checks.push(TableCheck::Rows);
            }
            steps.push(step);
        }
        Ok(Self {
            title: bug.map(|bug| bug.title.clone()),
            upstream: bug.and_then(|bug| bug.upstream.clone()),
            settings: case.settings.clone(),
            steps,
            attempts: bug.map_or(1, |bug| attempts(bug.rate)),
            validates_arrays: bug.is_some_and(|it| matches!(it.symptom, Symptom::Invalid(_))),
            error_words: bug.and_then(error_words),
        })
    }
}

/// The longest stretch of the message in which the symptom has replaced nothing.
fn error_words(bug: &Bug) -> Option<String> {
    let site = match &bug.symptom {
        Symptom::Error(site) => site,
        // Lance turns the panic of a task into an error that says so.
        Symptom::Panic(_) => return Some("panic".to_owned()),
        _ => return None,
    };
    let stretches = site.message.split(['_', ':', '=']).map(str::trim);
    let longest = stretches.max_by_key(|it| it.len());
    longest.filter(|it| !it.is_empty()).map(str::to_lowercase)
}

fn shows_from_cold(bug: &Bug) -> bool {
    let failing = bug.trigger.steps.last();
    matches!(bug.symptom, Symptom::Invalid(_))
        || failing.is_some_and(|step| step.has.contains(&OpKind::Reopen.to_string()))
}

fn others(expectation: &Expectation) -> Vec<Arc<Table>> {
    let effects = expectation.success.iter().chain(&expectation.others);
    let tables = effects.filter_map(|it| it.table.as_ref());
    let distinct = tables.dedup_by(|a, b| a.rows.iter().sorted().eq(b.rows.iter().sorted()));
    distinct.skip(1).cloned().collect()
}

fn outcome(op: &Op, model: &Model, expectation: &Expectation, later: &[Op]) -> Outcome {
    let refusals = expectation.refusals.clone();
    let is_inconsequential = match model.rivals.acting(op) {
        _ if model.rivals.staging(op).is_some() => false,
        Op::Compact(_) | Op::OptimizeIndices(_) | Op::Recluster(_) | Op::RemapIndex(_) => true,
        // A closing reopen lists the indices.
        Op::CreateIndex(op) => {
            !matches!(op.kind, IndexKind::Inverted | IndexKind::MinHashLsh)
                && !later.iter().any(|it| it.kind() == OpKind::Duplicates)
                && later.last() != Some(&Op::Reopen)
                && !later.iter().any(|it| index_name(it) == Some(&op.name))
        }
        op => op.kind().is_query(),
    };
    match &expectation.success {
        None => Outcome::MustBeRefused(refusals),
        Some(_) if refusals.is_empty() => Outcome::Succeeds,
        Some(_) if is_inconsequential => Outcome::MayBeRefused(refusals),
        Some(_) => Outcome::MayEndHere(refusals),
    }
}

fn index_name(op: &Op) -> Option<&Name> {
    match op {
        Op::CreateIndex(op) => Some(&op.name),
        Op::DropIndex(op) => Some(&op.name),
        Op::RemapIndex(op) => Some(&op.name),
        Op::DescribeIndex(op) => Some(&op.name),
        _ => None,
    }
}

/// Whether an index could answer the op, if it is a query.
pub(crate) fn has_index(op: &Op, table: &Table) -> bool {
    let mut columns = op.filter().map(|it| it.columns()).unwrap_or_default();
    if let Op::Nearest(op) = op {
        columns.push(&op.column);
    }
    op.kind().is_query()
        && op.kind().family() != Family::MemWal
        && columns.iter().any(|it| table.indices_on(it).count() > 0)
}

fn attempts(rate: f64) -> u32 {
    match rate < 1.0 {
        true => (MISS_CHANCE.ln() / (1.0 - rate).ln())
            .ceil()
            .clamp(2.0, MOST_ATTEMPTS) as u32,
        false => 1,
    }
}
