// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What one step asserts, and what its code is made from.

use lance_fuzz_model::base::symptom::Symptom;
use lance_fuzz_model::ops::model::{Expectation, Model};
use lance_fuzz_model::ops::write::Source;
use lance_fuzz_model::ops::{Family, OpKind};
use lance_fuzz_model::state::index::{Coverage, Index};

use super::audit::Audit;
use super::{Counts, outcome};
use crate::prelude::*;

/// The numbers that the op may report, whichever of its allowed outcomes it has.
pub(super) fn counts(expectation: &Expectation) -> Counts {
    let likely = expectation.success.iter().flat_map(|effect| &effect.counts);
    let mut counts: Counts = likely.cloned().collect();
    for (name, rows) in &mut counts {
        let others = expectation.others.iter().flat_map(|effect| &effect.counts);
        for (_, other) in others.filter(|(other, _)| other == name) {
            *rows = *rows.start().min(other.start())..=*rows.end().max(other.end());
        }
    }
    counts
}

impl Step {
    /// A step whose caller watches its outcome. `after` is the state that it likely leaves.
    pub(crate) fn watched(
        number: usize,
        op: &Op,
        [earlier, settled, after]: [&Model; 3],
        expectation: &Expectation,
    ) -> Result<Self> {
        let mut step = Self::plain(number, op.clone(), settled);
        step.outcome = outcome(op, settled, expectation, &[]);
        (step.after, step.counts) = (after.table.clone(), counts(expectation));
        (step.is_asked_twice, step.is_explained) = (step.has_index(), step.has_index());
        step.audit = Audit::of(&step, (earlier, after), None, false)?;
        Ok(step)
    }

    /// A query that is no op of the case, as a part of the step with this number.
    pub(crate) fn query(number: usize, op: Op, model: &Model) -> Result<Self> {
        Ok(Self {
            outcome: outcome(&op, model, &model.expect(&op)?, &[]),
            ..Self::plain(number, op, model)
        })
    }

    /// A step that succeeds, changes nothing and checks nothing.
    pub(crate) fn plain(number: usize, op: Op, model: &Model) -> Self {
        Self {
            number,
            outcome: Outcome::Succeeds,
            others: Vec::new(),
            wal: model.wal.clone(),
            op,
            model: model.clone(),
            before: model.table.clone(),
            after: model.table.clone(),
            counts: Vec::new(),
            checks: Vec::new(),
            is_asked_twice: false,
            is_explained: false,
            is_ordered: false,
            audit: Audit::default(),
        }
    }

    pub(super) fn check_unfiled(&mut self, counts: Counts, next: Option<&Op>) {
        use OpKind::*;
        let (kind, next) = (self.op.kind(), next.map(Op::kind));
        self.counts = counts;
        let is_wiped_next = matches!(next, Some(Overwrite | Recreate | Restore | DropColumn));
        if next.is_none() {
            self.checks = vec![TableCheck::Rows, TableCheck::Indices];
        } else if is_wiped_next || matches!(kind, Checkout | Switch) {
            self.checks = vec![TableCheck::Rows];
        }
        let has_any = !self.after.config.is_empty() || !self.after.table_metadata.is_empty();
        if matches!(kind, SetMetadata | EnableFeature) || (has_any && next.is_none()) {
            self.checks.push(TableCheck::Metadata);
        }
    }

    pub(super) fn check_symptom(&mut self, counts: Counts, symptom: &Symptom) {
        let is_scan = matches!(self.op, Op::Scan(_) | Op::Nearest(_))
            && matches!(self.outcome, Outcome::Succeeds);
        match symptom {
            Symptom::WrongSchema if is_scan => self.checks = vec![TableCheck::ResultTypes],
            _ if !self.affects_table() => {}
            Symptom::WrongCount => (self.counts, self.checks) = (counts, vec![TableCheck::Rows]),
            Symptom::WrongSchema if !self.before.metadata.is_empty() => {
                self.checks = vec![TableCheck::Schema, TableCheck::Metadata];
            }
            Symptom::WrongSchema => self.checks = vec![TableCheck::Schema],
            Symptom::WrongMetadata => self.checks = vec![TableCheck::Metadata],
            Symptom::WrongIndices => self.checks = vec![TableCheck::Indices],
            Symptom::Accepted(_) | Symptom::WrongHistory(_) => {}
            _ => self.checks = vec![TableCheck::Rows],
        }
    }

    /// Whether the table may read differently afterwards, if only because it is opened anew.
    pub(crate) fn affects_table(&self) -> bool {
        !self.op.kind().is_query() || self.op == Op::REOPEN
    }

    /// Whether the op is a query that an index could answer.
    pub(crate) fn has_index(&self) -> bool {
        let filtered = self.op.filter().map(|filter| filter.columns());
        let mut columns = filtered.unwrap_or_default();
        if let Op::Nearest(op) = &self.op {
            columns.push(&op.column);
        }
        self.op.kind().is_query()
            && self.op.kind().family() != Family::MemWal
            && columns.iter().any(|column| self.is_indexed(column))
    }

    pub(crate) fn is_indexed(&self, column: &Name) -> bool {
        self.before.indices_on(column).count() > 0
    }

    pub(crate) fn must_be_refused(&self) -> bool {
        matches!(self.outcome, Outcome::MustBeRefused(_))
    }

    pub(crate) fn staging(&self) -> Option<Staging> {
        let (_, staging) = self.model.concurrency.staging(&self.op)?;
        Some(staging)
    }

    /// The op of another table, as a part of this step. The model moves on to the state after it.
    pub(crate) fn elsewhere(&self, op: Op, model: &mut Model) -> Result<Self> {
        let mut step = Self::plain(self.number, op, model);
        model.assume(&step.op)?;
        step.after = model.table.clone();
        Ok(step)
    }

    /// The variable that holds the op's work from its staging to its commit.
    pub(crate) fn staged_work(&self) -> String {
        format!("staged_{}", self.number)
    }

    pub(crate) fn fault(&self) -> Option<Fault> {
        self.model.concurrency.fault(&self.op)
    }

    /// The op's filter as SQL.
    pub(crate) fn filter(&self) -> Result<Option<String>> {
        let text = |filter| sql::predicate(filter, &self.before.schema, "");
        self.op.filter().map(text).transpose()
    }

    /// The filters by which the indices of a damaged table are read, as SQL.
    pub(crate) fn probing_filters(&self) -> Result<Vec<String>> {
        let reads = Damage::reads(&self.model);
        try_map(reads.iter().filter_map(Op::filter), |filter| {
            sql::predicate(filter, &self.before.schema, "")
        })
    }

    /// Each column that an update sets, and its new value as SQL.
    pub(crate) fn assignments<'a>(&self, op: &'a Update) -> Result<Vec<(&'a Name, String)>> {
        let table = &self.before;
        try_map(&op.set, |(name, value)| {
            let value = sql::expr(value, &table.field(name)?.ty, &table.schema)?;
            Ok((name, value))
        })
    }

    pub(crate) fn source(&self) -> Result<Source> {
        Source::of(&self.op, &self.before)
    }

    /// The types of the columns that a scan or a vector search returns.
    pub(crate) fn result_types(&self) -> Result<Vec<Type>> {
        let all = match &self.op {
            Op::Scan(op) => crate::answer::scan(self, op)?.0,
            _ => crate::answer::filtered(self, &[])?,
        };
        Ok(all.schema.iter().map(|field| field.ty.returned()).collect())
    }

    /// The indices that the op builds, where it alone decides which fragments they cover.
    pub(crate) fn coverage(&self) -> Vec<(&Name, Coverage)> {
        let mut built = Vec::new();
        if let Op::CreateIndex(op) = &self.op {
            built.extend(op.coverage(&self.before).map(|covered| (&op.name, covered)));
        } else if let Op::OptimizeIndices(op) = &self.op {
            let names = op.completed(&self.before).into_iter();
            built.extend(names.map(|name| (name, Coverage::Everything)));
        }
        built
    }

    /// For each of those, the statistic that must be zero, if this step asserts the indices.
    pub(crate) fn zero_statistics(&self) -> impl Iterator<Item = (&Name, &str)> {
        let statistic = |(name, coverage)| match coverage {
            Coverage::Everything => (name, "num_unindexed_fragments"),
            Coverage::Nothing => (name, "num_indexed_fragments"),
        };
        let all = self.coverage().into_iter().map(statistic);
        all.filter(|_| self.checks.contains(&TableCheck::Indices))
    }

    /// A stale index may be listed under the right name, and yet be on a field that is gone.
    pub(crate) fn may_orphan_index(&self) -> bool {
        matches!(self.op, Op::Commit(_))
    }

    pub(crate) fn index(&self, name: &Name) -> Result<&Index> {
        let missing = || InvalidOp(format!("there is no index {name} at this step"));
        self.before.index(name).ok_or_else(missing)
    }

    pub(crate) fn index_names(&self) -> Vec<Name> {
        let names = self.after.indices.iter().map(|index| index.name.clone());
        names.sorted().collect()
    }

    /// The plan that makes the op's table, and each row's id and distance there.
    pub(crate) fn of_recall(&self, op: &Recall) -> Result<(Plan, Vec<(i128, f64)>)> {
        let mut settings = self.model.settings.clone();
        (settings.storage, settings.external_manifest_store) = Default::default();
        let (mut model, mut steps) = (Model::new(&settings), Vec::new());
        for (number, op) in (1..).zip(op.set_up()) {
            steps.push(Self {
                number,
                ..self.elsewhere(op, &mut model)?
            });
        }
        Ok((
            Plan {
                settings,
                steps,
                ..Plan::default()
            },
            op.truths(&model.table, true)?,
        ))
    }

    /// The reads of a legacy copy, each as a step on that table.
    pub(crate) fn on_copy(&self, op: &LegacyCopy) -> Result<Vec<Self>> {
        let model = Model {
            table: op.left(&self.before).into(),
            ..Model::new(&self.model.settings)
        };
        try_map(op.reads(), |read| {
            let mut step = Self::query(self.number, read, &model)?;
            step.is_ordered = self.is_ordered;
            step.is_asked_twice = step.has_index();
            Ok(step)
        })
    }
}
