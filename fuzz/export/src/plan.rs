// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a reproducer calls and asserts, in any language.
//!
//! A filed case is shrunk, so it fails at its last op or at the closing reopen, and its symptom
//! says which one assertion shows that. An unfiled case may fail anywhere: its table is also
//! checked before each op that would wipe out the evidence, and from cold at the end.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use lance_fuzz_model::Case;
use lance_fuzz_model::bug::Bug;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::expect::refusal::Refusal;
use lance_fuzz_model::expect::{Expectation, Misfit, Model};
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::commit::{Commit, Fault, Staging};
use lance_fuzz_model::op::index::{Coverage, IndexKind};
use lance_fuzz_model::op::{Family, Op, OpKind};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::{Name, Type};
use lance_fuzz_model::{Settings, sql};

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
        let bug = case.bug.as_ref();
        let mut ops = case.ops.clone();
        if ops.last() != Some(&Op::Reopen) && bug.is_none_or(shows_from_cold) {
            ops.push(Op::Reopen);
        }
        let mut model = Model::new(&case.settings);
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
                is_ordered: bug.is_some_and(|it| it.symptom == Symptom::WrongOrder),
                audit: Audit::default(),
                model: settled,
                before,
                after: model.table.clone(),
                wal: model.wal.clone(),
            };
            let counts = expectation.success.map(|it| it.counts).unwrap_or_default();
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
        })
    }
}

/// The variable that holds the number of the last version that an op of this tick made.
pub(crate) fn version(tick: Tick) -> String {
    format!("version_{tick}")
}

impl Plan {
    /// The step whose op this one commits, with the counts that this one asserts.
    pub(crate) fn staged_for(&self, commit: &Step, name: &Name) -> Result<Step, Misfit> {
        let is_it = |it: &&Step| it.staging().is_some_and(|(staged, _)| staged == name);
        let staged = self.steps[..commit.number].iter().rfind(is_it);
        let staged = staged.ok_or_else(|| Misfit(format!("nothing is staged as {name}")))?;
        Ok(Step {
            counts: commit
                .counts
                .iter()
                .filter(|_| commit.others.is_empty())
                .cloned()
                .collect(),
            checks: Vec::new(),
            ..staged.clone()
        })
    }

    /// The later op that commits what this step stages.
    pub(crate) fn commit_of(&self, staged: &Step) -> Option<&Commit> {
        self.steps[staged.number..].iter().find_map(|step| {
            let Op::Commit(op) = &step.op else {
                return None;
            };
            (self.staged_for(step, &op.name).ok()?.number == staged.number).then_some(op)
        })
    }

    /// Whether the store must fail a request or hide a file.
    pub(crate) fn scripts_store(&self) -> bool {
        let is_late = |step: &Step| matches!(&step.op, Op::Commit(op) if op.late);
        self.steps
            .iter()
            .any(|it| it.fault().is_some() || is_late(it))
    }

    /// A store in memory escapes the letters of a path in its own way, so no folder can stand in.
    pub(crate) fn needs_memory(&self) -> bool {
        let ops = || self.steps.iter().map(|it| &it.op);
        self.settings.storage == Storage::Memory
            && ops().any(|op| matches!(op, Op::Branch(op) if !op.name.is_ascii()))
            && !ops().any(|op| matches!(op, Op::Age(_)))
    }

    /// A clone stores its source's URI, and one of memory has a scheme, as that of a file does.
    pub(crate) fn storage(&self) -> Storage {
        let has_clone = self.steps.iter().any(|it| matches!(it.op, Op::Clone(_)));
        match self.settings.storage {
            Storage::Memory if has_clone && !self.scripts_store() => Storage::FileUri,
            storage => storage,
        }
    }

    /// Sets each [`version`] that the code of the steps names, right after the step that made it.
    pub(crate) fn noting_versions(
        &self,
        mut code: Vec<String>,
        note: impl Fn(&str) -> String,
    ) -> Vec<String> {
        let words = crate::layout::words(&code.join("\n"));
        for (step, code) in self.steps.iter().zip(&mut code) {
            let name = version(step.after.tick);
            if step.after.tick > step.model.clock && words.contains(&name) {
                *code = format!("{code}\n{}", note(&name));
            }
        }
        code
    }
}

type Counts = Vec<(&'static str, RangeInclusive<u64>)>;

impl Step {
    /// A query that is no op of the case, as a part of the step with this number.
    pub(crate) fn query(number: usize, op: Op, model: &Model) -> Result<Self, Misfit> {
        Ok(Self {
            number,
            outcome: outcome(&op, model, &model.expect(&op)?, &[]),
            others: Vec::new(),
            wal: model.wal.clone(),
            op,
            model: model.clone(),
            before: model.table.clone(),
            after: model.table.clone(),
            counts: Vec::new(),
            checks: Vec::new(),
            is_asked_twice: false,
            is_ordered: false,
            audit: Audit::default(),
        })
    }

    fn check_unfiled(&mut self, counts: Counts, next: Option<&Op>) {
        use OpKind::{DropColumn, Overwrite, Restore, Switch, Visit};
        self.counts = counts;
        match next.map(Op::kind) {
            None => self.checks = vec![TableCheck::Rows, TableCheck::Indices],
            Some(Overwrite | Restore | DropColumn) => self.checks = vec![TableCheck::Rows],
            Some(_) if matches!(self.op.kind(), Visit | Switch) => {
                self.checks = vec![TableCheck::Rows]
            }
            Some(_) => {}
        }
        let table = &*self.after;
        let has_any = !table.config.is_empty() || !table.table_meta.is_empty();
        if matches!(self.op, Op::SetMetadata(_) | Op::Upgrade(_)) || (has_any && next.is_none()) {
            self.checks.push(TableCheck::Metadata);
        }
    }

    fn check_symptom(&mut self, counts: Counts, symptom: &Symptom) {
        if matches!(
            (&self.op, symptom, &self.outcome),
            (Op::Scan(_), Symptom::WrongSchema, Outcome::Succeeds)
        ) {
            self.checks = vec![TableCheck::ResultTypes];
        }
        if self.op.kind().is_query() && self.op != Op::Reopen {
            return;
        }
        match symptom {
            Symptom::WrongCount => (self.counts, self.checks) = (counts, vec![TableCheck::Rows]),
            Symptom::WrongSchema if !self.before.meta.is_empty() => {
                self.checks = vec![TableCheck::Schema, TableCheck::Metadata];
            }
            Symptom::WrongSchema => self.checks = vec![TableCheck::Schema],
            Symptom::WrongMetadata => self.checks = vec![TableCheck::Metadata],
            Symptom::WrongIndices => self.checks = vec![TableCheck::Indices],
            Symptom::Accepted(_) | Symptom::WrongHistory(_) => {}
            _ => self.checks = vec![TableCheck::Rows],
        }
    }

    pub(crate) fn staging(&self) -> Option<(&Name, Staging)> {
        self.model.rivals.staging(&self.op)
    }

    pub(crate) fn fault(&self) -> Option<Fault> {
        self.model.rivals.fault(&self.op)
    }

    /// Whether the step opens a dataset by its URI.
    pub(crate) fn opens_anew(&self) -> bool {
        self.op == Op::Reopen
            || matches!(self.op.kind().family(), Family::MemWal)
            || matches!(
                self.op,
                Op::Branch(_) | Op::Clone(_) | Op::Cleanup(_) | Op::Age(_)
            )
            || !self.audit.readings.is_empty()
    }

    /// The op's filter as SQL.
    pub(crate) fn filter(&self) -> Result<Option<String>, Misfit> {
        let text = |filter| sql::predicate(filter, &self.before.schema, "");
        self.op.filter().map(text).transpose()
    }

    pub(crate) fn source(&self) -> Result<Source, Misfit> {
        Source::of(&self.op, &self.before)
    }

    /// The types of the columns that the step returns, if it is a scan.
    pub(crate) fn result_types(&self) -> Result<Vec<Type>, Misfit> {
        let Op::Scan(op) = &self.op else {
            return Ok(Vec::new());
        };
        let schema = crate::answer::scan(self, op)?.0.schema;
        Ok(schema.iter().map(|it| it.ty.returned()).collect())
    }

    /// The index statistic that must be zero, if this step asserts the indices.
    pub(crate) fn zero_statistic(&self, expected: Coverage) -> Option<&'static str> {
        self.checks
            .contains(&TableCheck::Indices)
            .then_some(match expected {
                Coverage::Everything => "num_unindexed_fragments",
                Coverage::Nothing => "num_indexed_fragments",
            })
    }

    pub(crate) fn index_names(&self) -> Vec<Name> {
        let mut names: Vec<_> = self
            .after
            .indices
            .iter()
            .map(|it| it.name.clone())
            .collect();
        names.sort();
        names
    }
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
        Op::Compact(_) | Op::OptimizeIndices(_) => true,
        // A closing reopen lists the indices.
        Op::CreateIndex(op) => {
            op.kind != IndexKind::Inverted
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
