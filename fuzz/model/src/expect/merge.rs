// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! merge_insert, as the docs of `MergeInsertBuilder` and its options state it.
//!
//! Keys join by SQL equality, so a key with a NULL matches nothing and duplicates nothing. Which
//! of Lance's two engines runs must not matter, so the model does not know.

use std::collections::{BTreeMap, BTreeSet};

use super::write::{admit_rows, omits_required, patch, widen, writing_in};
use super::{Expectation, Misfit, check_sizes, fits, refusal, total_bytes};
use crate::mark::Mark;
use crate::op::write::{BySource, Condition, Matched, MergeInsert};
use crate::predicate;
use crate::table::{Table, locate, pick, resolve};
use crate::types::Field;
use crate::value::{Row, Value, row_bytes};

/// The op's source, checked against the table.
struct Source<'a> {
    op: &'a MergeInsert,
    table: &'a Table,
    /// Where the source's columns are in the table.
    positions: Vec<usize>,
    /// Where the key's columns are in the table.
    key: Vec<usize>,
    /// In the table's layout.
    rows: Vec<Row>,
}

#[derive(Default)]
struct Tally {
    inserted: usize,
    updated: usize,
    deleted: usize,
    /// Source rows that an earlier one with the same key kept from acting.
    overruled: BTreeSet<usize>,
    /// Pairs of a table row and a source row that was not its first match.
    later_matches: usize,
    has_match: bool,
    is_ambiguous: bool,
}

pub fn merge_insert(table: &Table, op: &MergeInsert) -> Result<Expectation, Misfit> {
    let source = Source::new(table, op)?;
    let groups = source.groups();
    if matches!(op.matched, Matched::Update | Matched::UpdateIf(_)) {
        let matches = table
            .rows
            .iter()
            .filter_map(|row| groups.get(&source.key_of(row)?));
        let sources = matches.map(|group| group.iter().map(|at| row_bytes(&source.rows[*at])));
        total_bytes(sources.filter_map(Iterator::max))?;
    }
    let mut tally = Tally::default();
    let mut next = table.clone();
    next.retain(
        |row, mark| match source.key_of(row).and_then(|key| groups.get(&key)) {
            Some(group) => source.on_match(row, mark, group, &mut tally),
            None => source.on_no_match(row, &mut tally),
        },
    );
    if op.insert {
        next.insert(source.insertions(&groups, &mut tally));
    }

    // Lance does not say whether a duplicate that would have changed nothing counts as skipped,
    // nor whether one that matches several rows counts once for each.
    let duplicates: usize = groups.values().map(|group| group.len() - 1).sum();
    let skipped = match op.first_seen {
        true => tally.overruled.len()..=duplicates + tally.later_matches,
        false => 0..=0,
    };
    let is_idle = op.matched == Matched::Keep && !op.insert && op.by_source == BySource::Keep;
    let lacks_required = op.insert && omits_required(table, &source.positions);
    Ok(writing_in(next, op.version)
        .counting("inserted", tally.inserted..=tally.inserted)
        .counting("updated", tally.updated..=tally.updated)
        .counting("deleted", tally.deleted..=tally.deleted)
        .counting("skipped", skipped)
        .may_refuse(lacks_required, refusal::REQUIRED_MISSING)
        .may_refuse(source.has_required_null(), refusal::REQUIRED_NULL)
        .may_refuse(
            !op.first_seen && tally.later_matches > 0,
            refusal::AMBIGUOUS_MERGE,
        )
        .must_refuse(tally.is_ambiguous, refusal::AMBIGUOUS_MERGE)
        .must_refuse(
            op.matched == Matched::Fail && tally.has_match,
            refusal::MERGE_MATCHED,
        )
        .must_refuse(is_idle, refusal::IDLE_MERGE))
}

impl<'a> Source<'a> {
    fn new(table: &'a Table, op: &'a MergeInsert) -> Result<Self, Misfit> {
        check_sizes(&[op.batch_rows])?;
        let positions = table.positions(&op.columns)?;
        let fields = pick(&table.schema, &positions);
        fits!(!op.on.is_empty(), "the merge has no key");
        for name in &op.on {
            let ty = &locate(&fields, name)?.1.ty;
            fits!(ty.can_be_key(), "a key cannot have the type {ty}");
        }
        if let Matched::UpdateIf(condition) = &op.matched {
            check_condition(condition, &fields, &table.schema)?;
        }
        if let BySource::DeleteIf(filter) = &op.by_source {
            filter.check(&table.schema)?;
        }
        let rows = admit_rows(&fields, &op.rows)?;
        let width = table.schema.len();
        Ok(Self {
            op,
            table,
            key: table.positions(&op.on)?,
            rows: rows
                .iter()
                .map(|row| widen(row, &positions, width))
                .collect(),
            positions,
        })
    }

    fn has_required_null(&self) -> bool {
        let mut required = self
            .positions
            .iter()
            .filter(|at| self.table.schema[**at].required);
        required.any(|at| self.rows.iter().any(|row| row[*at].is_null()))
    }

    fn key_of(&self, row: &Row) -> Option<Row> {
        Some(pick(row, &self.key)).filter(|key| !key.iter().any(Value::is_null))
    }

    /// The numbers of the source's rows, by key.
    fn groups(&self) -> BTreeMap<Row, Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (number, row) in self.rows.iter().enumerate() {
            if let Some(key) = self.key_of(row) {
                groups.entry(key).or_default().push(number);
            }
        }
        groups
    }

    fn acts(&self, source: &Row, target: &Row) -> bool {
        let schema = &self.table.schema;
        let order = |name| {
            let place = resolve(schema, name).ok()?;
            predicate::order(place.get(source), place.get(target))
        };
        match &self.op.matched {
            Matched::Keep | Matched::Fail => false,
            Matched::Update | Matched::Delete => true,
            Matched::UpdateIf(Condition::Source(test)) => test.keeps(schema, source),
            Matched::UpdateIf(Condition::Target(test)) => test.keeps(schema, target),
            Matched::UpdateIf(Condition::Greater(name)) => order(name).is_some_and(|it| it.is_gt()),
            Matched::UpdateIf(Condition::Differs(name)) => order(name).is_some_and(|it| it.is_ne()),
        }
    }

    /// Acts on a table row that these source rows match, and says whether it stays.
    fn on_match(&self, row: &mut Row, mark: &mut Mark, group: &[usize], tally: &mut Tally) -> bool {
        tally.has_match = true;
        tally.later_matches += group.len() - 1;
        let mut acting = group.to_vec();
        acting.retain(|number| self.acts(&self.rows[*number], row));
        if self.op.first_seen {
            tally
                .overruled
                .extend(acting.iter().filter(|it| **it != group[0]));
            acting.retain(|number| *number == group[0]);
        }
        tally.is_ambiguous |= acting.len() > 1;
        match acting.first() {
            None => {}
            Some(_) if self.op.matched == Matched::Delete => {
                tally.deleted += 1;
                return false;
            }
            Some(number) => {
                tally.updated += 1;
                mark.write();
                patch(
                    row,
                    &pick(&self.rows[*number], &self.positions),
                    &self.positions,
                );
            }
        }
        true
    }

    fn on_no_match(&self, row: &Row, tally: &mut Tally) -> bool {
        let is_deleted = match &self.op.by_source {
            BySource::Keep => false,
            BySource::Delete => true,
            BySource::DeleteIf(filter) => filter.keeps(&self.table.schema, row),
        };
        tally.deleted += usize::from(is_deleted);
        !is_deleted
    }

    fn insertions(&self, groups: &BTreeMap<Row, Vec<usize>>, tally: &mut Tally) -> Vec<Row> {
        let present: BTreeSet<_> = self
            .table
            .rows
            .iter()
            .filter_map(|it| self.key_of(it))
            .collect();
        let mut inserted = Vec::new();
        for (number, row) in self.rows.iter().enumerate() {
            match self.key_of(row) {
                Some(key) if present.contains(&key) => {}
                Some(key) if self.op.first_seen && groups[&key][0] != number => {
                    tally.overruled.insert(number);
                }
                _ => inserted.push(row.clone()),
            }
        }
        tally.inserted = inserted.len();
        inserted
    }
}

fn check_condition(
    condition: &Condition,
    source: &[Field],
    target: &[Field],
) -> Result<(), Misfit> {
    match condition {
        Condition::Source(test) => test.check(source),
        Condition::Target(test) => test.check(target),
        Condition::Greater(name) | Condition::Differs(name) => {
            let ty = &resolve(source, name)?.field.ty;
            fits!(
                ty.is_comparable(),
                "values of the type {ty} cannot be compared"
            );
            Ok(())
        }
    }
}
