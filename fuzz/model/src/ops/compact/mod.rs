// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that move rows between fragments. They keep every row and every index.

pub mod check;
pub mod errors;
mod remap;

pub use self::remap::*;
use crate::ops::prelude::*;

/// Rewrites small fragments, and those with deleted rows, as fewer fragments.
#[options]
pub struct Compact {
    #[field(draw = small_size)]
    pub target_rows_per_fragment: Option<u32>,
    /// When a fragment is rewritten only to drop its deleted rows.
    pub materialize_deletions: Deletions,
    #[field(draw = mode)]
    pub compaction_mode: CompactMode,
    #[field(draw = seldom)]
    pub defer_index_remap: bool,
    #[field(draw = seldom)]
    pub index_remap_mode: RemapMode,
    #[field(draw = rare_size)]
    pub batch_size: Option<u32>,
    #[field(draw = rare_size)]
    pub max_source_fragments: Option<u32>,
    /// A file is closed once it has this many bytes, and so before its planned rows.
    #[field(draw = among(&[None, None, None, None, None, None, Some(1), Some(200)]))]
    pub max_bytes_per_file: Option<u32>,
    /// The file version of the files that this op writes, in place of the table's.
    #[field(draw = rare_version)]
    pub data_storage_version: Option<FileVersion>,
}

two_way!(
    /// Lance's `IndexRemapMode`.
    RemapMode { Direct, Compact }
);

/// When a fragment is rewritten only for its deleted rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Deletions {
    /// When a tenth of its rows are deleted.
    #[default]
    AboveThreshold,
    Always,
    Never,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum CompactMode {
    #[default]
    Reencode,
    TryBinaryCopy,
    ForceBinaryCopy,
}

impl Operation for Compact {
    const PROPERTIES: Properties = Properties::write(8, Some(Staging::Rewrites));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let rows = binder.model.table.rows.len() as u32;
        self.target_rows_per_fragment = scaled(self.target_rows_per_fragment, rows);
        self.batch_size = scaled(self.batch_size, rows);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, target) = (&*model.table, self.target_rows_per_fragment);
        check_sizes(&[
            target,
            self.batch_size,
            self.max_source_fragments,
            self.max_bytes_per_file,
        ])?;
        let parts = target.map_or(1, |rows| table.rows.len() / rows as usize);
        ensure!(
            parts <= MAX_COMPACTED as usize,
            "a compaction makes at most {MAX_COMPACTED} fragments"
        );
        let next = Table {
            has_deferred_remap: table.has_deferred_remap || self.defer_index_remap,
            ..table.clone()
        };
        let is_restricted = table.has_stable_row_ids && next.has_deferred_remap;
        let is_forced = self.compaction_mode == CompactMode::ForceBinaryCopy;
        let is_pending = table.has_deferred_remap && !self.defer_index_remap;
        Ok(Expectation::becomes(next)
            .storing(table)
            .in_version(self.data_storage_version)
            .may_refuse(is_forced, errors::NO_BINARY_COPY)
            .may_refuse(is_restricted, errors::DEFERRED_STABLE_IDS)
            .may_refuse(is_pending, errors::REMAP_PENDING))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("COMPACT".to_owned())
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        let (deletions, mode) = (self.materialize_deletions, self.compaction_mode);
        facts.own_version(self.data_storage_version);
        facts.note(Fact::SmallTarget, self.target_rows_per_fragment.is_some());
        facts.note(Fact::AnyDeletionCounts, deletions == Deletions::Always);
        facts.note(Fact::DeletionsDoNotCount, deletions == Deletions::Never);
        facts.note(Fact::BinaryCopy, mode != CompactMode::Reencode);
        facts.note(Fact::Forced, mode == CompactMode::ForceBinaryCopy);
        facts.note(Fact::DeferredRemap, self.defer_index_remap);
        facts.note(Fact::CompactRemap, self.index_remap_mode.is_compact());
        facts.note(Fact::SeveralBatches, self.batch_size.is_some());
        facts.note(Fact::FewFragments, self.max_source_fragments.is_some());
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let is_forced = self.compaction_mode == CompactMode::ForceBinaryCopy;
        let tried = is_forced.then_some(CompactMode::TryBinaryCopy);
        vary!(self, compaction_mode = tried)
    }
}

fn mode(u: &mut Unstructured<'_>) -> arbitrary::Result<CompactMode> {
    match u.arbitrary()? {
        true => u.arbitrary(),
        false => Ok(CompactMode::Reencode),
    }
}
