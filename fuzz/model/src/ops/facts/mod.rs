// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What is remarkable about one step of a case. The triggers of bugs are made of such facts.
//!
//! Only what differs from the simplest choice is a fact.

mod column;
mod fact;
mod predicate;

pub use self::column::{Columns, of_table, traits};
pub use self::fact::{Alteration, Fact, Role, Syntax, Trait};
use super::Family;
use crate::base::settings::S3Prefix;
use crate::ops::index::index_facts;
use crate::ops::prelude::*;
use crate::ops::schema::AlterColumn;

/// The lowest of Lance's fixed thresholds in rows.
const MANY_ROWS: usize = 100;

/// Where a cost that is quadratic in the rows can pass for a hang.
const THOUSANDS_OF_ROWS: usize = 2000;

pub type Facts = BTreeSet<Fact>;

/// The facts of a step, or those that a trigger asks of one.
#[options(no_arbitrary)]
#[derive(Eq)]
pub struct Step {
    pub has: Facts,
    /// By the column's name in a case, and by a variable in a trigger.
    pub columns: BTreeMap<String, Facts>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = |(name, facts): (_, &Facts)| format!("{name} ({})", facts.iter().format(", "));
        let own = self.has.iter().map(Fact::to_string);
        f.write_str(&own.chain(self.columns.iter().map(column)).join(", "))
    }
}

#[derive(Debug, Clone, Default)]
pub struct StepFacts {
    /// Everything that a trigger may ask for.
    pub all: Step,
    /// What the op itself does and names.
    pub(super) own: Step,
    /// Facts that are true of the op, but that its other facts already imply.
    implied: Facts,
    /// The op only puts rows in place, as others could.
    pub(super) is_setup: bool,
    /// The op is a prefix or is staged, so its facts count for a later step.
    pub(super) is_put_off: bool,
}

impl StepFacts {
    /// The op's own facts, and for when it is the failing step, the settings and the state of each
    /// column. `columns` are those of the table before the op and after it.
    pub fn of(op: &Op, model: &Model, after: &Table, columns: [&Columns; 2]) -> Self {
        let (settings, before) = (&model.settings, &*model.table);
        let mut facts = Self::default();
        facts.op(op, before);
        facts.among_writers(op, model);
        facts.among_versions(op, model, after);
        facts.implied.insert(Fact::File(FileVersion::default()));

        let rows = before.rows.len().max(after.rows.len());
        let circumstances = [
            (Fact::StableRowIds, after.has_stable_row_ids),
            (Fact::LocalStorage, settings.storage.is_local()),
            (Fact::OnS3, settings.storage == Storage::S3),
            (Fact::OddPrefix, settings.s3_prefix != S3Prefix::Plain),
            (
                Fact::ExternalManifestStore,
                settings.external_manifest_store,
            ),
            (Fact::FileUri, settings.storage == Storage::FileUri),
            (Fact::ManyRows, rows >= MANY_ROWS),
            (Fact::ThousandsOfRows, rows >= THOUSANDS_OF_ROWS),
            (Fact::File(after.version), true),
        ];
        facts.all = facts.own.clone();
        let env = settings.env.keys().cloned().map(Fact::Env);
        facts.all.has.extend(holding(circumstances).chain(env));
        for (name, own) in columns.into_iter().flatten() {
            let column = facts.all.columns.entry(name.0.clone()).or_default();
            column.extend(own.iter().cloned());
            for index in before.indices_on(name) {
                column.extend(index_facts(index, Fact::Index, Fact::ExactIndex));
            }
        }
        facts.under_mem_wal(op, model);
        facts
    }

    /// What a trigger keeps of this step.
    pub fn essence(&self, is_failing: bool) -> Option<Step> {
        let mut step = if is_failing { &self.all } else { &self.own }.clone();
        step.has.retain(|fact| !self.implied.contains(fact));
        if self.is_setup && !is_failing {
            // Any write that leaves the table with one more fragment will do for an append.
            (step.has).retain(|fact| !matches!(fact, Fact::Op(op) if op.family() == Family::Write));
            (step.has).extend(self.own.has.get(&Fact::AddsFragment).cloned());
        }
        (!step.has.is_empty() && (is_failing || !self.is_put_off)).then_some(step)
    }

    pub fn names(&self, column: &str) -> bool {
        self.own.columns.contains_key(column)
    }

    pub(crate) fn note(&mut self, fact: Fact, is_true: bool) {
        self.own.has.extend(is_true.then_some(fact));
    }

    /// Notes a fact that a trigger may ask for, but that is left out of a derived one.
    pub(crate) fn imply(&mut self, fact: Fact, is_true: bool) {
        self.implied.insert(fact.clone());
        self.note(fact, is_true);
    }

    pub(crate) fn on(&mut self, column: &Name, facts: impl IntoIterator<Item = Fact>) {
        (self.own.columns.entry(column.0.clone()).or_default()).extend(facts);
    }

    pub(crate) fn on_if(&mut self, column: &Name, fact: Fact, is_true: bool) {
        self.on(column, is_true.then_some(fact));
    }

    /// Notes each option that is set.
    pub(crate) fn options(&mut self, op: &impl Options) {
        for (option, _) in op.options() {
            self.note(Fact::Sets(option.to_owned()), true);
        }
    }

    /// Notes that a size is set, and whether it is zero or at least `huge`.
    pub(crate) fn size(&mut self, option: &str, size: Option<impl Into<u64>>, huge: u64) {
        if let Some(size) = size.map(Into::into) {
            self.note(Fact::Sets(option.to_owned()), true);
            self.note(Fact::Zero(option.to_owned()), size == 0);
            self.note(Fact::Huge(option.to_owned()), size >= huge);
        }
    }

    pub(crate) fn op(&mut self, op: &Op, table: &Table) {
        match (op, op.filter()) {
            // Whichever op evaluates the filter meets the same bug.
            (Op::Scan(_) | Op::Count(_), Some(_)) => self.imply(Fact::Op(op.kind()), true),
            _ => self.note(Fact::Op(op.kind()), true),
        }
        if let Some(filter) = op.filter() {
            self.filter(filter, table);
        }
        op.own_facts(table, self);
    }

    /// Moves the facts of a renamed column to its new name, so that one variable of a trigger
    /// stands for the column before the rename and after it.
    pub fn follow(&mut self, op: &AlterColumn) {
        for step in [&mut self.all, &mut self.own] {
            let mut columns = BTreeMap::<String, Facts>::new();
            for (name, facts) in std::mem::take(&mut step.columns) {
                let Name(name) = op.renamed(&Name(name));
                columns.entry(name).or_default().extend(facts);
            }
            step.columns = columns;
        }
    }
}

/// The facts that are true.
pub fn holding(facts: impl IntoIterator<Item = (Fact, bool)>) -> impl Iterator<Item = Fact> {
    (facts.into_iter()).filter_map(|(fact, is_true)| is_true.then_some(fact))
}

/// The op's own facts, whichever column they are about.
pub fn forms(op: &Op, table: &Table) -> BTreeSet<String> {
    let mut facts = StepFacts::default();
    facts.op(op, table);
    let Step { has, columns } = facts.own;
    let all = has.iter().chain(columns.values().flatten());
    all.map(Fact::to_string).collect()
}
