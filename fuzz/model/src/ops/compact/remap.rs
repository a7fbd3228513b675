// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering, which leaves the indices to be remapped later, and the ops that remap them.

use super::Compact;
use crate::ops::index::existing;
use crate::ops::prelude::*;

/// Spreads the rows of some fragments over new ones, and records where each went in a row map.
#[options]
pub struct Recluster {
    /// The most new fragments. Each takes one row in turn.
    #[field(required, draw = among(&[1, 2, 2, 2, 3, 5]))]
    pub num_fragments: u8,
    /// How many of the first fragments stay as they are, modulo the number of fragments.
    #[field(draw = among(&[0, 0, 0, 1, 2]))]
    pub skip_fragments: u8,
    /// Rows in a block of the row map.
    #[field(draw = small_size)]
    pub block_rows: Option<u32>,
}

impl Recluster {
    /// The rows in a block of the row map: `block_rows`, or else Lance's default.
    pub fn block(&self) -> u32 {
        self.block_rows.unwrap_or(1 << 16)
    }
}

impl Operation for Recluster {
    const PROPERTIES: Properties = Properties::write(1, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        match can_recluster(&binder.model.table) {
            true => self.into(),
            false => deferred_compaction(),
        }
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        check_sizes(&[Some(self.num_fragments.into()), self.block_rows])?;
        ensure!(
            can_recluster(table),
            "a table that is reclustered has rows, and no blobs, stable row ids or MemWAL"
        );
        let mut next = table.clone();
        (next.has_deferred_remap, next.was_reclustered) = (true, true);
        let expectation = Expectation::becomes(next).storing(table);
        Ok(expectation.may_refuse(true, errors::OVERLAID_SOURCE))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let parts = self.num_fragments;
        Ok(format!("RECLUSTER the rows in turn into {parts} fragments"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Op(OpKind::Compact), true);
        facts.imply(Fact::DeferredRemap, true);
        facts.note(Fact::SeveralParts, self.num_fragments > 1);
        facts.note(Fact::SomeFragmentsStay, self.skip_fragments > 0);
        facts.note(Fact::SmallBlocks, self.block_rows.is_some());
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let fewer = vary!(self, num_fragments = [1, self.num_fragments.min(2)]);
        [vec![deferred_compaction()], fewer].concat()
    }
}

/// Rewrites an index with the addresses that its rows have now.
#[options]
pub struct RemapIndex {
    #[field(required)]
    pub name: Name,
}

impl Operation for RemapIndex {
    const PROPERTIES: Properties = Properties::write(0, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.with_index(|_, name| Self { name })
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        existing(&model.table, &self.name)?;
        Ok(Expectation::becomes(Table::clone(&model.table)).may_refuse(true, errors::NO_MOVES))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("REMAP INDEX {}", self.name))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.on_index(&self.name, Fact::Remapped, table);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Trims the fragment reuse index to the moves that some index still needs.
#[options]
pub struct CleanupFragReuse {}

impl Operation for CleanupFragReuse {
    const PROPERTIES: Properties = Properties::write(0, Some(Staging::Handle));

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        Ok(Expectation::becomes(Table::clone(&model.table)))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("CLEAN UP the fragment reuse index".to_owned())
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// A compaction that defers the remap as a recluster does, but on any table and with no row map.
fn deferred_compaction() -> Op {
    Op::Compact(Compact {
        defer_index_remap: true,
        ..Compact::default()
    })
}

/// A row map holds addresses (`frag_reuse_entry_appending`), and a scan gives no blob to write.
pub fn can_recluster(table: &Table) -> bool {
    !table.rows.is_empty() && !table.has_blobs() && !table.has_stable_row_ids && !table.has_mem_wal
}

/// Adds the errors that some ops may meet once the table has been reclustered.
pub fn after_recluster(mut expectation: Expectation, table: &Table, op: &Op) -> Expectation {
    use OpKind::*;
    let merges = op.kind() == OptimizeIndices
        || matches!(op, Op::CreateIndex(op) if op.segments.is_some_and(|segments| segments.merged));
    expectation.errors.extend(match op.kind() {
        _ if !table.was_reclustered => &[][..],
        Compact | Overlay | EnableFeature => &[errors::RECLUSTERED],
        _ if merges => &[errors::RECLUSTERED, errors::UNTRANSLATED_MERGE],
        Search => &[errors::NO_TEXT_INDEX],
        Prewarm | DescribeIndex | MinHashSearch | DuplicatePairs => &[
            errors::HIDDEN_INDEX,
            errors::HIDDEN_MINHASH,
            errors::HIDDEN_VECTOR,
        ],
        // Any other op must succeed, so a new one that Lance refuses shows as a finding.
        _ => &[],
    });
    expectation
}
