// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that joins rows into the table. `merge.rs` works out what it does to them.

use super::{Append, Layout, merged, positions_in, with_simpler_source};
use crate::ops::prelude::*;

/// Joins source rows to the table's by a key, and updates, inserts or deletes rows.
#[options]
pub struct MergeInsert {
    /// The key's columns.
    #[field(required, hole)]
    pub on: Vec<Name>,
    /// The source's columns, in any order. The others keep their values, or are NULL in new rows.
    #[field(required, hole)]
    pub columns: Vec<Name>,
    /// The source's rows, each with a value for every one of `columns`.
    #[field(operand, hole)]
    pub rows: Vec<Row>,
    #[field(operand, draw = matched)]
    pub when_matched: Matched,
    #[field(operand)]
    pub when_not_matched: NotMatched,
    #[field(operand, draw = by_source)]
    pub when_not_matched_by_source: BySource,
    pub source_dedupe_behavior: Dedupe,
    #[field(on, draw = unless_one_in(4))]
    pub use_index: bool,
    #[field(draw = some_in(1, 3))]
    pub write_mode: Option<MergeInsertWriteMode>,
    /// `analyze_plan` first runs the merge, and must commit nothing.
    #[field(draw = one_in(12))]
    pub analyzed: bool,
    /// Lance is given the rows in batches of this many.
    #[field(draw = small_size)]
    pub source_batch_size: Option<u32>,
    /// `on` is the declared primary key, and Lance is left to look it up.
    #[field(hole)]
    pub by_primary_key: bool,
    #[field(group)]
    pub layout: Layout,
    /// The version of the files that this op writes, if not the table's.
    #[field(draw = rare_version)]
    pub data_storage_version: Option<FileVersion>,
}

/// What happens to a table row that a source row matches.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Matched {
    #[default]
    DoNothing,
    UpdateAll,
    UpdateIf(Condition),
    Delete,
    Fail,
}

/// How the rows that match are written, if Lance is not to choose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum MergeInsertWriteMode {
    RewriteRows,
    RewriteColumns,
}

/// What happens to a table row that no source row matches.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum BySource {
    #[default]
    Keep,
    Delete,
    DeleteIf(#[arbitrary(with = predicate::tree)] Predicate),
}

two_way!(
    /// What happens to a source row that matches nothing.
    NotMatched { DoNothing, InsertAll }
);

two_way!(
    /// What happens where several source rows have one key.
    Dedupe { Fail, FirstSeen }
);

impl Operation for MergeInsert {
    const PROPERTIES: Properties = Properties::write(10, Some(Staging::Transaction)).retried();

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        let can_be_key = |(_, field): (_, &Field)| field.ty.can_be_key();
        (self.on).retain(|name| locate(&table.schema, name).is_ok_and(can_be_key));
        if self.on.is_empty() {
            self.on = binder.key();
            self.columns.clear();
        }
        if self.on.is_empty() {
            return Append::default().bind(binder);
        }
        self.by_primary_key = self.on == table.primary_key() && binder.chance(0.7);
        let patches = self.patches_columns() && !binder.wants_bad_request();
        if patches {
            self.when_not_matched = NotMatched::DoNothing;
            self.when_not_matched_by_source = BySource::Keep;
            if !self.updates() {
                self.when_matched = Matched::UpdateAll;
            }
        }
        let partial_rate = if patches { 1.0 } else { 0.4 };
        let fields = binder.source(&mut self.columns, &mut self.rows, &self.on, partial_rate);
        if patches && !self.can_patch_columns(&table) {
            self.write_mode = None;
        }
        let is_new = self.rows.iter().all(Row::is_empty);
        binder.repair_rows(&fields, &mut self.rows);
        if is_new {
            binder.make_keys_match(&mut self);
        }
        if self.keeps_table_rows() && !binder.wants_bad_request() {
            self.when_not_matched = NotMatched::InsertAll;
        }
        match &mut self.when_matched {
            Matched::UpdateIf(Condition::Source(test)) => binder.predicate(test, &fields),
            Matched::UpdateIf(Condition::Target(test)) => binder.predicate(test, &table.schema),
            Matched::UpdateIf(Condition::Greater(name) | Condition::Differs(name)) => {
                let suits =
                    |field: &Field| field.ty.is_comparable() && !self.on.contains(&field.name);
                let other = binder.column(&fields, suits);
                *name = other.map_or_else(|| self.on[0].clone(), |field| field.name);
            }
            _ => {}
        }
        if let BySource::DeleteIf(test) = &mut self.when_not_matched_by_source {
            binder.predicate(test, &table.schema);
        }
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let has_its_key = !self.by_primary_key || self.on == table.primary_key();
        ensure!(has_its_key, "`on` is not the declared primary key");
        merged(table, self)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let (columns, on) = (select_list(&self.columns), select_list(&self.on));
        let mut text = format!("MERGE ({columns}) ON {on}");
        match &self.when_matched {
            Matched::DoNothing => {}
            Matched::UpdateAll => text += " WHEN MATCHED UPDATE",
            Matched::UpdateIf(condition) => {
                let condition = sql::condition(condition, &table.schema)?;
                text += &format!(" WHEN MATCHED AND {condition} UPDATE");
            }
            Matched::Delete => text += " WHEN MATCHED DELETE",
            Matched::Fail => text += " WHEN MATCHED FAIL",
        }
        if self.when_not_matched.is_insert_all() {
            text += " WHEN NOT MATCHED INSERT";
        }
        let filter = match &self.when_not_matched_by_source {
            BySource::Keep => return Ok(text),
            BySource::Delete => String::new(),
            BySource::DeleteIf(filter) => where_clause(filter, table)?,
        };
        Ok(format!("{text} WHEN NOT MATCHED BY SOURCE DELETE{filter}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::AddsFragment, true);
        facts.source(table, &self.columns, &self.rows, self.source_batch_size);
        self.on.iter().for_each(|key| facts.on(key, [Fact::Key]));
        self.layout.facts(facts);
        facts.own_version(self.data_storage_version);
        facts.note(Fact::ByPrimaryKey, self.by_primary_key);
        facts.note(Fact::Sets("analyzed".to_owned()), self.analyzed);
        facts.note(
            Fact::Sets("write_mode".to_owned()),
            self.write_mode.is_some(),
        );
        facts.note(Fact::RewritesColumn, self.patches_columns());
        facts.note(Fact::Inserts, self.when_not_matched.is_insert_all());
        facts.note(Fact::FirstSeen, self.source_dedupe_behavior.is_first_seen());
        facts.note(Fact::Updates, self.updates());
        facts.note(Fact::DeletesMatched, self.when_matched == Matched::Delete);
        facts.note(Fact::FailsOnMatch, self.when_matched == Matched::Fail);
        let deletes = self.when_not_matched_by_source != BySource::Keep;
        facts.note(Fact::DeletesBySource, deletes);
        let is_exact = |index: &Index| matches!(index.kind, IndexKind::BTree | IndexKind::Bitmap);
        let is_indexed = (self.on.iter()).all(|key| table.indices_on(key).any(is_exact));
        facts.note(Fact::UsesIndex, is_indexed && self.use_index && !deletes);
        facts.note(Fact::IgnoresIndex, !self.use_index);
        let key = positions_in(&self.columns, &self.on);
        let key_of = |row: &Row| (key.iter().filter_map(|at| row.get(*at).cloned())).collect();
        let keys: BTreeSet<Row> = self.rows.iter().map(key_of).collect();
        facts.note(Fact::RepeatsKey, keys.len() < self.rows.len());
        if let Matched::UpdateIf(condition) = &self.when_matched {
            facts.note(Fact::Conditional, true);
            match condition {
                Condition::Source(test) => facts.predicate(Role::SourceCondition, test),
                Condition::Target(test) => facts.predicate(Role::TargetCondition, test),
                Condition::Greater(name) | Condition::Differs(name) => {
                    facts.on(name, [Fact::Compared])
                }
            }
        }
        if let BySource::DeleteIf(test) = &self.when_not_matched_by_source {
            facts.predicate(Role::DeleteCondition, test);
        }
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        let append = Append {
            columns: self.columns.clone(),
            rows: self.rows.clone(),
            layout: self.layout,
            data_storage_version: self.data_storage_version,
            ..Append::default()
        };
        let acts_on_match = self.when_matched != Matched::DoNothing;
        let deletes = self.when_not_matched_by_source != BySource::Keep;
        let mut simpler: Vec<Self> = vary!(
            self,
            on = thinned(&self.on),
            when_matched = acts_on_match.then_some(Matched::UpdateAll),
            when_not_matched_by_source = deletes.then_some(BySource::Delete)
        );
        // An update is the simplest merge that does anything.
        simpler.extend(self.when_not_matched.is_do_nothing().then(|| Self {
            when_matched: Matched::UpdateAll,
            when_not_matched_by_source: BySource::Keep,
            ..self.clone()
        }));
        let sources = with_simpler_source(self.clone().into(), table);
        [vec![append.into()], into_ops(simpler), sources].concat()
    }
}

impl MergeInsert {
    /// Updates the rows that match, and inserts the others.
    pub fn upsert(table: &Table) -> Self {
        Self {
            on: table.primary_key(),
            columns: table.names(),
            when_matched: Matched::UpdateAll,
            when_not_matched: NotMatched::InsertAll,
            ..Self::default()
        }
    }

    pub(super) fn updates(&self) -> bool {
        matches!(self.when_matched, Matched::UpdateAll | Matched::UpdateIf(_))
    }

    pub(super) fn patches_columns(&self) -> bool {
        self.write_mode == Some(MergeInsertWriteMode::RewriteColumns)
    }

    /// The rule of `MergeInsertWriteMode::RewriteColumns`.
    pub(super) fn can_patch_columns(&self, table: &Table) -> bool {
        let is_blob = |name: &Name| table.field(name).is_ok_and(has_blob);
        self.updates()
            && self.when_not_matched.is_do_nothing()
            && self.when_not_matched_by_source == BySource::Keep
            && (self.on.len() + 1..table.schema.len()).contains(&self.columns.len())
            && !self.columns.iter().any(is_blob)
    }

    pub(super) fn keeps_table_rows(&self) -> bool {
        self.when_matched == Matched::DoNothing && self.when_not_matched_by_source == BySource::Keep
    }
}

fn matched(u: &mut Unstructured<'_>) -> arbitrary::Result<Matched> {
    let any = (!u.ratio(1, 3)?).then(|| u.arbitrary());
    any.unwrap_or(Ok(Matched::UpdateAll))
}

fn by_source(u: &mut Unstructured<'_>) -> arbitrary::Result<BySource> {
    Ok(some_in(1, 3)(u)?.unwrap_or(BySource::Keep))
}

impl Binder<'_> {
    fn key(&mut self) -> Vec<Name> {
        let table = self.table();
        let mut key = Vec::new();
        for _ in 0..=usize::from(self.chance(0.2)) {
            let suits = |field: &Field| field.ty.can_be_key() && !key.contains(&field.name);
            let field = self.column(&table.schema, suits);
            key.extend(field.map(|field| field.name));
        }
        key
    }

    /// Gives about half of the source's rows the key of a table row, and makes repeats rare.
    fn make_keys_match(&mut self, op: &mut MergeInsert) {
        let table = self.table();
        let in_source = positions_in(&op.columns, &op.on);
        let in_table = table.positions(&op.on).unwrap_or_default();
        let fails = op.when_matched == Matched::Fail;
        for row in &mut op.rows {
            if !table.rows.is_empty() && self.chance(if fails { 0.05 } else { 0.55 }) {
                let target = &table.rows[self.rng.random_range(0..table.rows.len())];
                for (to, from) in in_source.iter().zip(&in_table) {
                    row[*to] = target[*from].clone();
                }
            }
        }
        let skips_repeats = op.source_dedupe_behavior.is_first_seen();
        if !self.chance(if skips_repeats { 0.7 } else { 0.15 }) {
            let mut keys = BTreeSet::new();
            op.rows.retain(|row| keys.insert(pick(row, &in_source)));
        }
    }
}
