// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a reproducer calls and asserts, in any language.
//!
//! A filed case is shrunk, so it fails at its last op or at the closing reopen, and its symptom
//! says which one assertion shows that. An unfiled case may fail anywhere: its table is also
//! checked before each op that would wipe out the evidence, and from cold at the end.

pub(crate) mod audit;
pub(crate) mod calls;
pub(crate) mod context;
pub(crate) mod links;
mod step;

use std::ops::RangeInclusive;
use std::sync::Arc;

use lance_fuzz_model::base::errors::ExpectedError;
use lance_fuzz_model::base::mismatch::Check;
use lance_fuzz_model::base::symptom::Symptom;
use lance_fuzz_model::format::bug::Bug;
use lance_fuzz_model::ops::facts::Fact;
use lance_fuzz_model::ops::model::{Expectation, Model};
use lance_fuzz_model::ops::{Family, OpKind};
use lance_fuzz_model::state::index::IndexKind;
use lance_fuzz_model::state::wal::Wal;
use lance_fuzz_model::{Case, Settings};

use self::audit::Audit;
use crate::prelude::*;

/// A bug that shows only sometimes is tried until a miss is this unlikely.
const MISS_CHANCE: f64 = 0.001;
const MOST_ATTEMPTS: f64 = 1000.0;

type Counts = Vec<(&'static str, RangeInclusive<u64>)>;

#[derive(Default)]
pub struct Plan {
    pub title: Option<String>,
    pub upstream: Option<String>,
    pub settings: Settings,
    pub steps: Vec<Step>,
    pub attempts: u32,
    /// The bug may be in an array that reads well, and that only Arrow's validation refuses.
    pub validates_arrays: bool,
    /// The bug is that two paths choose other hits among ties, so searches assert that too.
    pub compares_ties: bool,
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
    pub wal: Wal,
    pub outcome: Outcome,
    /// The numbers of rows that the op must report.
    pub counts: Counts,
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
    MustBeRefused(Vec<ExpectedError>),
    /// Nothing that follows depends on whether it was.
    MayBeRefused(Vec<ExpectedError>),
    /// What follows assumes success, so an expected error ends the reproducer, which then passes.
    MayEndHere(Vec<ExpectedError>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableCheck {
    Rows,
    Schema,
    Indices,
    /// The config, the metadata of the table and of its schema, the features and the field ids.
    Metadata,
    /// The column types of the step's own scan. A result without rows would not show them.
    ResultTypes,
}

impl Plan {
    pub fn of(case: &Case) -> Result<Self> {
        Self::after(Model::new(&case.settings), case)
    }

    /// For ops that go on from this state.
    pub fn after(mut model: Model, case: &Case) -> Result<Self> {
        let bug = case.bug.as_ref();
        let symptom = bug.map(|bug| &bug.symptom);
        let mut triggers = bug.iter().flat_map(|bug| &bug.trigger.steps);
        let compares_ties = triggers.any(|step| step.has.contains(&Fact::Check(Check::Ties)));
        let mut ops = case.ops.clone();
        if ops.last() != Some(&Op::REOPEN) && bug.is_none_or(shows_from_cold) {
            ops.push(Op::REOPEN);
        }
        let mut steps = Vec::new();
        for (at, op) in ops.iter().enumerate() {
            let (earlier, settled, later) = (model.clone(), model.settled(op), &ops[at + 1..]);
            let expectation = settled.expect(op)?;
            model.assume(op)?;
            let mut step = Step::plain(at + 1, op.clone(), &settled);
            (step.after, step.wal) = (model.table.clone(), model.wal.clone());
            step.outcome = outcome(op, &settled, &expectation, later);
            step.others = others(&expectation);
            let panics_here = later.is_empty() && matches!(symptom, Some(Symptom::Panic(_)));
            step.is_explained = panics_here && step.has_index();
            step.is_asked_twice = (bug.is_none() || compares_ties) && step.has_index();
            step.is_ordered = symptom == Some(&Symptom::WrongOrder);
            let counts = step::counts(&expectation);
            match symptom {
                None => step.check_unfiled(counts, later.first()),
                Some(symptom) if later.is_empty() => step.check_symptom(counts, symptom),
                Some(_) => {}
            }
            step.audit = Audit::of(&step, (&earlier, &model), symptom, later.is_empty())?;
            // The handle that wrote is read before a reopen replaces it.
            if later.first() == Some(&Op::REOPEN) && !op.kind().is_query() && !op.is_prefix() {
                step.checks.retain(|check| *check == TableCheck::Metadata);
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
            validates_arrays: matches!(symptom, Some(Symptom::Invalid(_))),
            compares_ties,
            error_words: symptom.and_then(error_words),
        })
    }
}

/// The longest stretch of the message in which the symptom has replaced nothing.
fn error_words(symptom: &Symptom) -> Option<String> {
    let message: &str = match symptom {
        Symptom::Error(site) => &site.message,
        // Lance turns the panic of a task into an error that says so.
        Symptom::Panic(_) => "panic",
        _ => return None,
    };
    let stretches = message.split(['_', ':', '=']).map(str::trim);
    let longest = stretches.max_by_key(|stretch| stretch.len())?;
    (!longest.is_empty()).then(|| longest.to_lowercase())
}

fn shows_from_cold(bug: &Bug) -> bool {
    let failing = bug.trigger.steps.last();
    matches!(bug.symptom, Symptom::Invalid(_))
        || failing.is_some_and(|step| step.has.contains(&Fact::Op(OpKind::Reopen)))
}

fn others(expectation: &Expectation) -> Vec<Arc<Table>> {
    let effects = expectation.success.iter().chain(&expectation.others);
    let tables = effects.filter_map(|effect| effect.table.as_ref());
    let distinct = tables.dedup_by(|a, b| a.rows.iter().sorted().eq(b.rows.iter().sorted()));
    distinct.skip(1).cloned().collect()
}

fn outcome(op: &Op, model: &Model, expectation: &Expectation, later: &[Op]) -> Outcome {
    let errors = expectation.errors.clone();
    let is_needed =
        model.concurrency.staging(op).is_some() || matters_to(model.concurrency.acting(op), later);
    match &expectation.success {
        None => Outcome::MustBeRefused(errors),
        Some(_) if errors.is_empty() => Outcome::Succeeds,
        Some(_) if is_needed => Outcome::MayEndHere(errors),
        Some(_) => Outcome::MayBeRefused(errors),
    }
}

/// Whether the later steps may depend on the op's success. In doubt they do, which is safe.
fn matters_to(op: &Op, later: &[Op]) -> bool {
    let kind = op.kind();
    let Op::CreateIndex(index) = op else {
        let is_upkeep = kind.family() == Family::Compact || kind == OpKind::OptimizeIndices;
        return !kind.is_query() && !is_upkeep;
    };
    let names_index = |op: &Op| {
        matches!(op.kind().family(), Family::Index | Family::Compact)
            && op.field("name") == Some(&index.name)
    };
    // Some searches need an index, and a closing reopen lists the indices.
    matches!(index.kind, IndexKind::Inverted | IndexKind::MinHashLsh)
        || later.iter().any(|op| op.kind() == OpKind::DuplicatePairs)
        || later.last() == Some(&Op::REOPEN)
        || later.iter().any(names_index)
}

fn attempts(rate: f64) -> u32 {
    if rate >= 1.0 {
        return 1;
    }
    let needed = MISS_CHANCE.ln() / (1.0 - rate).ln();
    needed.ceil().clamp(2.0, MOST_ATTEMPTS) as u32
}

#[test]
fn an_index_matters_to_a_later_prewarm_of_it() {
    let text = r#"Case(format: 2, ops: [
        Create(schema: [(name: "a", type: Int32)]),
        CreateIndex(name: "i", column: "a", kind: BTree),
        Prewarm(name: "i"),
    ])"#;
    let ops = text.parse::<lance_fuzz_model::Case>().unwrap().ops;
    assert!(matters_to(&ops[1], &ops[2..]));
    assert!(!matters_to(&ops[1], &[]));
}
