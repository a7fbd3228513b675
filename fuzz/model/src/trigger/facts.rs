// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of one step. Crash files store these words: add to them, but never change one.

use std::collections::BTreeSet;

use super::{Facts, Step};
use crate::Settings;
use crate::case::{FileVersion, Storage};
use crate::expr::Expr;
use crate::op::Op;
use crate::op::compact::{Compact, CompactMode, Deletions};
use crate::op::index::{IndexKind, Metric, OptimizeMode};
use crate::op::write::{BySource, Condition, Matched, MergeInsert, Update};
use crate::predicate::Predicate;
use crate::shrink::plainest_of_class;
use crate::table::Table;
use crate::types::{Field, Name, Type};
use crate::value::{Row, Value};

/// Any write that leaves the table with one more fragment will do for an append.
const ADDS_FRAGMENT: &str = "adds a fragment";

#[derive(Debug, Clone, Default)]
pub struct Summary {
    /// Everything that a trigger may ask for.
    pub all: Step,
    /// What the op itself does and names.
    own: Step,
    /// Facts that are true of the op, but that its other facts already imply.
    implied: Facts,
    /// The op only puts rows in place, as others could.
    is_setup: bool,
}

impl Summary {
    /// What a trigger keeps of this step.
    pub fn essence(&self, is_failing: bool) -> Option<Step> {
        let mut step = if is_failing {
            self.all.clone()
        } else {
            self.own.clone()
        };
        step.has.retain(|fact| !self.implied.contains(fact));
        if self.is_setup && !is_failing {
            step.has.retain(|fact| !fact.starts_with("write."));
            step.has.extend(self.own.has.get(ADDS_FRAGMENT).cloned());
        }
        (!step.has.is_empty()).then_some(step)
    }

    fn note(&mut self, fact: &str, is_true: bool) {
        self.own.has.extend(is_true.then(|| fact.to_owned()));
    }

    fn imply(&mut self, fact: &str, is_true: bool) {
        self.note(fact, is_true);
        self.implied.insert(fact.to_owned());
    }

    fn on(&mut self, column: &Name, facts: impl IntoIterator<Item = impl Into<String>>) {
        let known = self.own.columns.entry(column.0.clone()).or_default();
        known.extend(facts.into_iter().map(Into::into));
    }

    fn predicate(&mut self, role: &str, tree: &Predicate) {
        self.note(role, true);
        for node in tree.nodes() {
            let shape = match node {
                Predicate::And(..) => "AND",
                Predicate::Or(..) => "OR",
                Predicate::Not(_) | Predicate::Ne(..) => "NOT",
                Predicate::Always(_) => "constant",
                Predicate::Eq(..) => "=",
                Predicate::In(..) => "IN",
                Predicate::IsNull(_) => "IS NULL",
                Predicate::Contains(..) => "contains",
                Predicate::HasAny(..) | Predicate::HasAll(..) => "array_has",
                _ => "range",
            };
            let Some((column, literals)) = node.leaf() else {
                self.note(&format!("{role} {shape}"), true);
                continue;
            };
            self.note(&format!("{role} NOT"), shape == "NOT");
            self.on(column, [format!("in {role}")]);
            // Any test will do where the shrinker could make it an equality.
            self.on(
                column,
                (!["=", "NOT"].contains(&shape)).then(|| format!("{role} {shape}")),
            );
            self.on(column, traits("literal", literals));
        }
    }

    fn expr(&mut self, expr: &Expr) {
        if let Expr::Test(test) = expr {
            self.predicate("test", test);
        }
        for column in expr.columns() {
            self.on(column, ["read by an expression"]);
        }
    }

    fn source(&mut self, table: &Table, columns: &[Name], rows: &[Row], batch_rows: Option<u32>) {
        let positions = table.positions(columns).unwrap_or_default();
        self.note("partial schema", positions.len() < table.schema.len());
        self.note("reordered columns", !positions.is_sorted());
        self.note("several batches", splits(rows, batch_rows));
        for (at, column) in columns.iter().enumerate() {
            let facts = traits("source", rows.iter().filter_map(|row| row.get(at)));
            if !facts.is_empty() {
                self.on(column, facts);
            }
        }
        for field in table.schema.iter().filter(|it| !columns.contains(&it.name)) {
            self.on(&field.name, ["left out", "source NULL"]);
        }
    }

    fn update(&mut self, op: &Update) {
        self.imply(ADDS_FRAGMENT, true);
        self.note("several assignments", op.set.len() > 1);
        for (column, value) in &op.set {
            self.on(column, ["assigned"]);
            self.expr(value);
        }
    }

    fn merge_insert(&mut self, op: &MergeInsert, table: &Table) {
        self.imply(ADDS_FRAGMENT, true);
        self.source(table, &op.columns, &op.rows, op.batch_rows);
        op.on.iter().for_each(|key| self.on(key, ["key"]));
        self.note("inserts", op.insert);
        self.note("first seen", op.first_seen);
        self.note(
            "updates",
            matches!(op.matched, Matched::Update | Matched::UpdateIf(_)),
        );
        self.note("deletes matched", op.matched == Matched::Delete);
        self.note("fails on a match", op.matched == Matched::Fail);
        self.note("deletes by source", op.by_source != BySource::Keep);
        let is_exact = |kind| matches!(kind, IndexKind::BTree | IndexKind::Bitmap);
        let is_indexed = op
            .on
            .iter()
            .all(|key| table.indices_on(key).any(|it| is_exact(it.kind)));
        self.note(
            "uses the index",
            is_indexed && !op.ignore_index && op.by_source == BySource::Keep,
        );
        self.note("ignores the index", op.ignore_index);
        let at = |key| op.columns.iter().position(|it| it == key);
        let keys = op
            .rows
            .iter()
            .map(|row| op.on.iter().filter_map(|it| row.get(at(it)?)).collect());
        self.note(
            "repeats a key",
            keys.collect::<BTreeSet<Vec<_>>>().len() < op.rows.len(),
        );
        match &op.matched {
            Matched::UpdateIf(Condition::Source(test)) => self.predicate("source condition", test),
            Matched::UpdateIf(Condition::Target(test)) => self.predicate("target condition", test),
            Matched::UpdateIf(Condition::Greater(it) | Condition::Differs(it)) => {
                self.on(it, ["compared"])
            }
            _ => {}
        }
        self.note("conditional", matches!(op.matched, Matched::UpdateIf(_)));
        if let BySource::DeleteIf(test) = &op.by_source {
            self.predicate("delete condition", test);
        }
    }

    fn compact(&mut self, op: &Compact) {
        self.note("small target", op.target_rows.is_some());
        self.note("any deletion counts", op.deletions == Deletions::Any);
        self.note("deletions do not count", op.deletions == Deletions::Never);
        self.note("binary copy", op.mode != CompactMode::Reencode);
        self.note("forced", op.mode == CompactMode::ForceBinaryCopy);
        self.note("deferred remap", op.defer_remap);
        self.note("compact remap", op.compact_remap);
        self.note("several batches", op.batch_rows.is_some());
        self.note("few fragments", op.max_fragments.is_some());
    }

    fn metric(&mut self, metric: Metric) {
        self.note(&format!("{metric:?}"), metric != Metric::L2);
    }

    fn op(&mut self, op: &Op, table: &Table) {
        let kind = op.kind().to_string();
        match (op, op.filter()) {
            // Whichever op evaluates the filter meets the same bug.
            (Op::Scan(_) | Op::Count(_), Some(_)) => self.imply(&kind, true),
            _ => self.note(&kind, true),
        }
        op.filter()
            .iter()
            .for_each(|filter| self.predicate("filter", filter));
        match op {
            Op::Create(fill) | Op::Overwrite(fill) => {
                self.is_setup = matches!(op, Op::Create(_));
                self.note(ADDS_FRAGMENT, splits(&fill.rows, fill.file_rows));
                self.note("several batches", splits(&fill.rows, fill.batch_rows));
            }
            Op::Append(op) => {
                self.is_setup = true;
                self.imply(ADDS_FRAGMENT, true);
                self.source(table, &op.columns, &op.rows, op.batch_rows);
            }
            Op::Update(op) => self.update(op),
            Op::MergeInsert(op) => self.merge_insert(op, table),
            Op::AddColumn(op) => {
                self.on(
                    &op.name,
                    [if op.sql.is_some() {
                        "computed"
                    } else {
                        "added"
                    }],
                );
                op.sql.iter().for_each(|definition| self.expr(definition));
            }
            Op::DropColumn(op) => self.on(&op.name, ["dropped"]),
            Op::Scan(op) => {
                self.note("limit", op.limit.is_some());
                self.note("offset", op.offset.is_some());
                self.note("projection", !op.columns.is_empty());
            }
            Op::Take(op) => self.note("projection", !op.columns.is_empty()),
            Op::CreateIndex(op) => {
                self.on(
                    &op.column,
                    index_facts(op.kind).iter().map(|it| format!("gets {it}")),
                );
                self.note("small zones", op.size.is_some());
                self.note("replaces", op.replace && table.index(&op.name).is_some());
                self.metric(op.metric);
            }
            Op::OptimizeIndices(op) => {
                self.note("appends", op.mode == OptimizeMode::Append);
                self.note("merges", matches!(op.mode, OptimizeMode::Merge(_)));
                self.note("retrains", op.mode == OptimizeMode::Retrain);
            }
            Op::Nearest(op) => {
                self.on(&op.column, ["searched"]);
                self.metric(op.metric);
            }
            Op::Match(op) => {
                self.on(&op.column, ["searched"]);
                self.note("all words", op.all);
            }
            Op::Compact(op) => self.compact(op),
            Op::Delete(_) | Op::Count(_) | Op::Reopen | Op::DropIndex(_) => {}
            Op::Tag(_) | Op::Restore(_) | Op::Migrate(_) => {}
        }
    }
}

/// The op's own facts; then, for when it is the failing step, the settings and every column's state.
pub fn summarize(op: &Op, settings: &Settings, before: &Table, after: &Table) -> Summary {
    let mut summary = Summary::default();
    summary.op(op, before);
    let mut all = summary.own.clone();
    let mut setting = |fact: String, is_true: bool| all.has.extend(is_true.then_some(fact));
    setting("stable row ids".to_owned(), settings.stable_row_ids);
    setting(
        "local storage".to_owned(),
        settings.storage != Storage::Memory,
    );
    setting("file URI".to_owned(), settings.storage == Storage::FileUri);
    let version = if after.exists() {
        after.version
    } else {
        settings.version
    };
    setting(format!("file {version}"), true);
    summary
        .implied
        .insert(format!("file {}", FileVersion::default()));
    for table in [before, after] {
        for field in &table.schema {
            let facts = all.columns.entry(field.name.0.clone()).or_default();
            facts.extend(type_facts(field));
            facts.extend(traits("holds", table.cells(&field.name)));
            facts.extend(
                before
                    .indices_on(&field.name)
                    .flat_map(|it| index_facts(it.kind)),
            );
        }
    }
    summary.all = all;
    summary
}

fn splits(rows: &[Row], size: Option<u32>) -> bool {
    size.is_some_and(|size| rows.len() > size as usize)
}

/// A BTree is the plainest exact index, so a bug that needs just a BTree is taken to need either.
fn index_facts(kind: IndexKind) -> Vec<String> {
    let own = (kind != IndexKind::BTree).then(|| format!("{kind:?} index"));
    let is_exact = matches!(kind, IndexKind::BTree | IndexKind::Bitmap);
    own.into_iter()
        .chain(is_exact.then(|| "exact index".to_owned()))
        .collect()
}

fn type_facts(field: &Field) -> Facts {
    fn gather(ty: &Type, prefix: &str, facts: &mut Facts) {
        if *ty != Type::default() {
            facts.insert(format!("{prefix}{}", ty.class()));
        }
        if std::mem::discriminant(ty) != std::mem::discriminant(&plainest_of_class(ty)) {
            let name = ty.to_string();
            facts.insert(format!(
                "{prefix}{}",
                name.split('(').next().unwrap_or(&name)
            ));
        }
        ty.children()
            .iter()
            .for_each(|child| gather(child, "of ", facts));
    }
    let mut facts = Facts::from_iter(field.required.then(|| "required".to_owned()));
    gather(&field.ty, "", &mut facts);
    facts
}

/// What is remarkable about the values.
fn traits<'a>(prefix: &str, values: impl IntoIterator<Item = &'a Value>) -> Facts {
    fn gather(value: &Value, is_inner: bool, found: &mut BTreeSet<&str>) {
        found.extend(match value {
            Value::Null if is_inner => Some("inner NULL"),
            Value::Null => Some("NULL"),
            Value::Float(number) if !number.0.is_finite() => Some("non-finite"),
            Value::Float(number) if number.0 == 0.0 => Some("zero"),
            Value::Float(number) if number.0.abs() > 6e4 => Some("extreme"),
            Value::Int(number) if number.unsigned_abs() > 1 << 30 => Some("extreme"),
            Value::Text(text) if text.is_empty() => Some("empty"),
            Value::Text(text) if !text.is_ascii() => Some("non-ASCII"),
            Value::Bytes(bytes) if bytes.is_empty() => Some("empty"),
            Value::List(items) if items.is_empty() => Some("empty"),
            _ => None,
        });
        value
            .items()
            .iter()
            .for_each(|item| gather(item, true, found));
    }
    let mut found = BTreeSet::new();
    values
        .into_iter()
        .for_each(|value| gather(value, false, &mut found));
    found.iter().map(|it| format!("{prefix} {it}")).collect()
}
