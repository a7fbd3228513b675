// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What one step asserts, and what its code is made from.

use super::{Outcome, Step, TableCheck, has_index, outcome};
use crate::history::Audit;
use lance_fuzz_model::expect::{Expectation, Misfit, Model};
use lance_fuzz_model::op::commit::{Fault, Staging};
use lance_fuzz_model::op::index::Coverage;
use lance_fuzz_model::op::legacy::Legacy;
use lance_fuzz_model::op::{Family, Op, OpKind};
use lance_fuzz_model::source::Source;
use lance_fuzz_model::sql;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::table::Index;
use lance_fuzz_model::types::{Name, Type};
use std::ops::RangeInclusive;

type Counts = Vec<(&'static str, RangeInclusive<u64>)>;

/// The numbers that the op may report, whichever of its allowed outcomes it has.
pub(super) fn counts(expectation: &Expectation) -> Counts {
    let likely = expectation.success.iter().flat_map(|effect| &effect.counts);
    let widen = |(name, rows): &(&'static str, RangeInclusive<u64>)| {
        let others = expectation.others.iter().flat_map(|effect| &effect.counts);
        let others = others.filter(|(other, _)| other == name);
        let hull = others.fold(rows.clone(), |hull, (_, rows)| {
            *hull.start().min(rows.start())..=*hull.end().max(rows.end())
        });
        (*name, hull)
    };
    likely.map(widen).collect()
}

impl Step {
    /// A step whose caller watches its outcome. `after` is the state that it likely leaves.
    pub(crate) fn watched(
        number: usize,
        op: &Op,
        [earlier, settled, after]: [&Model; 3],
        expectation: &Expectation,
    ) -> Result<Self, Misfit> {
        let mut step = Self {
            outcome: outcome(op, settled, expectation, &[]),
            after: after.table.clone(),
            counts: counts(expectation),
            is_asked_twice: has_index(op, &settled.table),
            is_explained: has_index(op, &settled.table),
            ..Self::plain(number, op.clone(), settled)
        };
        step.audit = Audit::of(&step, (earlier, after), None, false)?;
        Ok(step)
    }

    /// A query that is no op of the case, as a part of the step with this number.
    pub(crate) fn query(number: usize, op: Op, model: &Model) -> Result<Self, Misfit> {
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

    pub(super) fn check_symptom(&mut self, counts: Counts, symptom: &Symptom) {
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
                Op::Branch(_) | Op::Clone(_) | Op::Cleanup(_) | Op::Age(_) | Op::SerializeCache(_)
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

    /// A stale index may be listed under the right name, and yet be on a field that is gone.
    pub(crate) fn may_orphan_index(&self) -> bool {
        matches!(self.op, Op::Commit(_))
    }

    pub(crate) fn index(&self, name: &Name) -> Result<&Index, Misfit> {
        let missing = || Misfit(format!("there is no index {name} at this step"));
        self.before.index(name).ok_or_else(missing)
    }

    /// The reads of a legacy copy, each as a step on that table.
    pub(crate) fn on_copy(&self, op: &Legacy) -> Result<Vec<Self>, Misfit> {
        let model = Model {
            table: op.left(&self.before).into(),
            ..Model::default()
        };
        let step = |read| {
            Ok(Self {
                is_ordered: self.is_ordered,
                ..Self::query(self.number, read, &model)?
            })
        };
        op.reads().map(step).collect()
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
