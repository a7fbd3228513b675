// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! merge_insert, as the docs of `MergeInsertBuilder` and its options state it.
//!
//! Keys join by SQL equality, so a key with a NULL matches nothing and duplicates nothing. Which
//! of Lance's two engines runs must not matter, so the model does not know.

use std::cmp::Ordering;

use super::{
    BySource, Dedupe, Matched, MergeInsert, admit_rows, omits_required, widen, writing_in,
};
use crate::ops::prelude::*;

/// A merge while it is worked out.
struct Merge<'a> {
    op: &'a MergeInsert,
    table: &'a Table,
    /// Where the source's columns are in the table.
    positions: Vec<usize>,
    /// Where the key's columns are in the table.
    key: Vec<usize>,
    /// The source's rows, in the table's layout.
    rows: Vec<Row>,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    updated: usize,
    deleted: usize,
    /// Source rows that an earlier one with the same key kept from acting.
    skipped: BTreeSet<usize>,
    /// Pairs of a table row and a source row that was not its first match.
    later_matches: usize,
    has_match: bool,
    is_ambiguous: bool,
}

pub fn merged(table: &Table, op: &MergeInsert) -> Result<Expectation, InvalidOp> {
    let mut merge = Merge::new(table, op)?;
    let mut groups = BTreeMap::<Row, Vec<usize>>::new();
    for (number, row) in merge.rows.iter().enumerate() {
        if let Some(key) = merge.key_of(row) {
            groups.entry(key).or_default().push(number);
        }
    }
    if op.updates() {
        let matches = (table.rows.iter()).filter_map(|row| groups.get(&merge.key_of(row)?));
        let sizes = matches.map(|group| group.iter().map(|at| row_bytes(&merge.rows[*at])));
        total_bytes(sizes.filter_map(Iterator::max))?;
    }
    let mut next = table.clone();
    next.retain(|row, lineage| {
        let group = merge.key_of(row).and_then(|key| groups.get(&key));
        merge.on_row(row, lineage, group.map_or(&[], Vec::as_slice))
    });
    let (inserts, kept) = (op.when_not_matched.is_insert_all(), next.rows.len());
    if inserts {
        next.insert(merge.insertions());
    }
    let (inserted, tally) = (next.rows.len() - kept, &merge.tally);

    // Lance does not say whether a duplicate that would have changed nothing counts as skipped,
    // nor whether one that matches several rows counts once for each.
    let duplicates: usize = groups.values().map(|group| group.len() - 1).sum();
    let skipped = match op.source_dedupe_behavior {
        Dedupe::FirstSeen => tally.skipped.len()..=duplicates + tally.later_matches,
        Dedupe::Fail => 0..=0,
    };
    let lacks_required = inserts && omits_required(table, &merge.positions);
    let has_null = |at: usize| merge.rows.iter().any(|row| row[at].is_null());
    let is_violated = |at: &usize| !table.schema[*at].nullable && has_null(*at);
    let has_required_null = merge.positions.iter().any(is_violated);
    let has_duplicate_match = op.source_dedupe_behavior.is_fail() && tally.later_matches > 0;
    let fails = op.when_matched == Matched::Fail && tally.has_match;
    Ok(writing_in(next, op.data_storage_version)
        .counting("inserted", inserted..=inserted)
        .counting("updated", tally.updated..=tally.updated)
        .counting("deleted", tally.deleted..=tally.deleted)
        .counting("skipped", skipped)
        .may_refuse(lacks_required, errors::REQUIRED_MISSING)
        .may_refuse(op.analyzed, errors::NOT_PLANNED)
        .may_refuse(has_required_null, errors::REQUIRED_NULL)
        .may_refuse(has_duplicate_match, errors::AMBIGUOUS_MERGE)
        .must_refuse(
            op.patches_columns() && !op.can_patch_columns(table),
            errors::CANNOT_PATCH,
        )
        .must_refuse(tally.is_ambiguous, errors::AMBIGUOUS_MERGE)
        .must_refuse(fails, errors::MERGE_MATCHED)
        .must_refuse(!inserts && op.keeps_table_rows(), errors::IDLE_MERGE))
}

impl<'a> Merge<'a> {
    fn new(table: &'a Table, op: &'a MergeInsert) -> Result<Self, InvalidOp> {
        check_sizes(&[op.source_batch_size])?;
        let positions = table.positions(&op.columns)?;
        let fields = pick(&table.schema, &positions);
        ensure!(!op.on.is_empty(), "the merge has no key");
        for name in &op.on {
            let (_, Field { ty, .. }) = locate(&fields, name)?;
            ensure!(ty.can_be_key(), "a key cannot have the type {ty}");
        }
        match &op.when_matched {
            Matched::UpdateIf(Condition::Source(test)) => test.check(&fields)?,
            Matched::UpdateIf(Condition::Target(test)) => test.check(&table.schema)?,
            Matched::UpdateIf(Condition::Greater(name) | Condition::Differs(name)) => {
                let ty = &resolve(&fields, name)?.field.ty;
                ensure!(ty.is_comparable(), "values of {ty} cannot be compared");
            }
            _ => {}
        }
        if let BySource::DeleteIf(filter) = &op.when_not_matched_by_source {
            filter.check(&table.schema)?;
        }
        let widen = |row: &Row| widen(row, &positions, table.schema.len());
        Ok(Self {
            op,
            table,
            rows: admit_rows(&fields, &op.rows)?.iter().map(widen).collect(),
            key: table.positions(&op.on)?,
            positions,
            tally: Tally::default(),
        })
    }

    fn key_of(&self, row: &Row) -> Option<Row> {
        Some(pick(row, &self.key)).filter(|key| !key.iter().any(Value::is_null))
    }

    fn acts(&self, source: &Row, target: &Row) -> bool {
        let order = |name| {
            let place = resolve(&self.table.schema, name).ok()?;
            predicate::order(place.get(source), place.get(target), self.table.release)
        };
        match &self.op.when_matched {
            Matched::DoNothing | Matched::Fail => false,
            Matched::UpdateAll | Matched::Delete => true,
            Matched::UpdateIf(Condition::Source(test)) => test.keeps(self.table.context(), source),
            Matched::UpdateIf(Condition::Target(test)) => test.keeps(self.table.context(), target),
            Matched::UpdateIf(Condition::Greater(name)) => order(name).is_some_and(Ordering::is_gt),
            Matched::UpdateIf(Condition::Differs(name)) => order(name).is_some_and(Ordering::is_ne),
        }
    }

    /// Acts on a table row, given the source rows that match it, and says whether it stays.
    fn on_row(&mut self, row: &mut Row, lineage: &mut RowLineage, group: &[usize]) -> bool {
        let Some((first, later)) = group.split_first() else {
            let is_deleted = match &self.op.when_not_matched_by_source {
                BySource::Keep => false,
                BySource::Delete => true,
                BySource::DeleteIf(filter) => filter.keeps(self.table.context(), row),
            };
            self.tally.deleted += usize::from(is_deleted);
            return !is_deleted;
        };
        self.tally.has_match = true;
        self.tally.later_matches += later.len();
        let mut acting = group.to_vec();
        acting.retain(|number| self.acts(&self.rows[*number], row));
        if self.op.source_dedupe_behavior.is_first_seen() {
            let skipped = acting.extract_if(.., |number| number != first);
            self.tally.skipped.extend(skipped);
        }
        self.tally.is_ambiguous |= acting.len() > 1;
        let Some(number) = acting.first() else {
            return true;
        };
        if self.op.when_matched == Matched::Delete {
            self.tally.deleted += 1;
            return false;
        }
        self.tally.updated += 1;
        lineage.write();
        for at in &self.positions {
            row[*at] = self.rows[*number][*at].clone();
        }
        true
    }

    fn insertions(&mut self) -> Vec<Row> {
        let rows = self.table.rows.iter();
        let present: BTreeSet<_> = rows.filter_map(|row| self.key_of(row)).collect();
        let skips = self.op.source_dedupe_behavior.is_first_seen();
        let (mut inserted, mut seen) = (Vec::new(), BTreeSet::new());
        let mut is_skipped = |key| skips && !seen.insert(key);
        for (number, row) in self.rows.iter().enumerate() {
            match self.key_of(row) {
                Some(key) if present.contains(&key) => {}
                Some(key) if is_skipped(key.clone()) => self.tally.skipped.extend([number]),
                _ => inserted.push(row.clone()),
            }
        }
        inserted
    }
}
