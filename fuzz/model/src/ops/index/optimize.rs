// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that brings indices up to date.

use super::{CreateIndex, existing, training};
use crate::ops::prelude::*;

/// Indexes the rows that the indices lack, and merges their segments.
#[options]
pub struct OptimizeIndices {
    /// Which segments the new rows are merged with.
    pub mode: OptimizeMode,
    /// The indices to optimize. No names means every index.
    #[field(draw = index_names)]
    pub index_names: Vec<Name>,
    /// The most rows that one task indexes.
    #[field(draw = bound)]
    pub max_rows_per_task: Option<u32>,
    /// The most rows in one new segment.
    #[field(draw = bound)]
    pub max_rows_per_segment: Option<u32>,
    /// A merge may split and join the partitions of a vector index.
    #[field(draw = one_in(10))]
    pub enable_partition_rebalancing: bool,
    /// Whether one call does the work, or separate calls as on a cluster.
    #[field(draw = stages)]
    pub stages: Stages,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stages {
    /// One call does it all.
    #[default]
    Together,
    /// Plan, tasks, merges and commit are separate calls, as on a cluster.
    Apart,
    /// The same, but only every second task runs, from the first on.
    Partial,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum OptimizeMode {
    /// Lance chooses which segments to merge.
    #[default]
    Auto,
    /// The new rows get a segment of their own.
    Append,
    /// The new rows are merged with this many of the newest segments.
    Merge(#[arbitrary(with = merged_segments)] u8),
    Retrain,
}

impl Operation for OptimizeIndices {
    const PROPERTIES: Properties = Properties::write(5, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let (table, count) = (binder.table(), self.index_names.len());
        let names = table.indices.iter().map(|index| index.name.clone());
        self.index_names = names.collect();
        self.index_names.shuffle(binder.rng);
        self.index_names.truncate(count);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        for name in &self.index_names {
            existing(table, name)?;
        }
        let merges = matches!(self.mode, OptimizeMode::Merge(1..));
        let may_merge = merges || self.mode == OptimizeMode::Auto;
        let rejects_legacy = table.has_stable_row_ids && table.release.has_errors_of_15();
        let is_split_by_name = self.is_bounded() && !self.index_names.is_empty();
        let mut expectation = Expectation::becomes(table.clone());
        for index in table.indices.iter().filter(|index| self.takes(index)) {
            let is_legacy = index.vector.version.is_legacy();
            let has_own_models = index.kind.is_vector() && index.segments.is_some();
            let has_other_target = index.target_index_type != IndexKind::BTree;
            let cannot_split = index.kind.is_vector() || table.has_deferred_remap;
            expectation = training(table, index, expectation)?
                .may_refuse(
                    is_legacy && rejects_legacy && may_merge,
                    errors::LEGACY_MERGE,
                )
                .may_refuse(has_own_models && merges, errors::UNLIKE_SEGMENTS)
                .may_refuse(has_other_target, errors::JSON_UPDATE)
                .may_refuse(is_split_by_name && cannot_split, errors::NO_SPLIT_BUILD);
        }
        let appends = matches!(self.mode, OptimizeMode::Append | OptimizeMode::Merge(0));
        let is_refused = self.enable_partition_rebalancing && (appends || self.is_bounded());
        Ok(expectation.must_refuse(is_refused, errors::NO_REBALANCING))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("OPTIMIZE INDICES".to_owned())
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Appends, self.mode == OptimizeMode::Append);
        facts.note(Fact::Merges, matches!(self.mode, OptimizeMode::Merge(_)));
        facts.note(Fact::Retrains, self.mode == OptimizeMode::Retrain);
        facts.note(Fact::NamedIndices, !self.index_names.is_empty());
        facts.note(Fact::Bounded, self.is_bounded());
        facts.note(Fact::BoundedSegments, self.max_rows_per_segment.is_some());
        facts.note(Fact::Rebalances, self.enable_partition_rebalancing);
        facts.note(Fact::Staged, self.stages != Stages::Together);
        facts.note(Fact::PartialResults, self.stages == Stages::Partial);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let merges_many = matches!(self.mode, OptimizeMode::Merge(3..));
        let mut simpler = vary!(
            self,
            index_names = thinned(&self.index_names),
            stages = (self.stages == Stages::Partial).then_some(Stages::Apart),
            mode = merges_many.then_some(OptimizeMode::Merge(2))
        );
        if self.is_bounded() {
            let mut by_row = self.clone();
            (by_row.max_rows_per_task, by_row.max_rows_per_segment) = (Some(1), None);
            simpler.push(by_row.into());
        }
        simpler
    }
}

impl OptimizeIndices {
    pub fn is_bounded(&self) -> bool {
        self.max_rows_per_task.is_some() || self.max_rows_per_segment.is_some()
    }

    pub fn takes(&self, index: &CreateIndex) -> bool {
        self.index_names.is_empty() || self.index_names.contains(&index.name)
    }

    /// The indices that cover everything afterwards. Partial results leave the rest unindexed,
    /// and a bounded build may skip a table with a deferred remap (`lance/src/index/optimize.rs`).
    pub fn completed<'a>(&self, table: &'a Table) -> Vec<&'a Name> {
        if self.stages == Stages::Partial || (self.is_bounded() && table.has_deferred_remap) {
            return Vec::new();
        }
        let indices = table.indices.iter();
        let completed = indices.filter(|index| self.takes(index) && index.trains(table));
        completed.map(|index| &index.name).collect()
    }
}

fn bound(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let rows = any_size(u)?;
    Ok(u.ratio(1, 3)?.then_some(rows).flatten())
}

fn merged_segments(u: &mut Unstructured<'_>) -> arbitrary::Result<u8> {
    u.choose(&[1, 1, 2, 2, 3, 4, u8::MAX]).copied()
}

fn index_names(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Name>> {
    Ok(vec![Name::default(); *u.choose(&[0, 0, 0, 0, 0, 1, 1, 2])?])
}

fn stages(u: &mut Unstructured<'_>) -> arbitrary::Result<Stages> {
    use Stages::*;
    let stages = [Together, Together, Together, Together, Apart, Partial];
    u.choose(&stages).copied()
}
