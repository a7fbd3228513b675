// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A column of up to gibibytes. Each cell follows from its row's id, so the model holds none of them.

use crate::base::env::MEMORY_POOL;
use crate::ops::prelude::*;

const MOST_BYTES: u64 = 8 << 30;
const MOST_CELL_BYTES: u32 = 64 << 20;
const MOST_ROWS: u32 = 1 << 22;
/// The source's batches have about this many bytes.
const BATCH_BYTES: u32 = 1 << 20;

expected_errors! {
    /// A pool "does not guarantee that every batch will fit" (`lance-datafusion/src/exec.rs`).
    SMALL_POOL: [Execution, External, IO, Other], "resources exhausted",
        "the case has made the memory pool small";
}

/// Writes a table of its own in a local folder, with an `id` and a large `cell`, and reads it back.
#[options]
pub struct LargeColumn {
    #[field(required, hole)]
    pub rows: u32,
    /// Each byte, or each item, of the cell in row `id` is `97 + id % 26`.
    #[field(required, hole)]
    pub cell_bytes: u32,
    #[field(operand)]
    pub cells: Cells,
    /// The first write has 10 rows, and a `merge_insert` on `id` brings them all.
    pub upsert: bool,
    /// After the first write, `id` gets a BTree.
    pub index: bool,
    /// A write makes four fragments, which are compacted in the end.
    #[field(draw = seldom)]
    pub compact: bool,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize,
)]
pub enum Cells {
    #[default]
    Binary,
    Utf8,
    /// `List(Int32)`.
    List,
    /// `FixedSizeList(Float32)`.
    Vector,
}

impl LargeColumn {
    /// The rows of the first write, where a merge follows.
    pub const FIRST_ROWS: u32 = 10;

    pub fn batch_rows(&self) -> u32 {
        (BATCH_BYTES / self.cell_bytes).max(1)
    }

    pub fn max_rows_per_file(&self) -> u32 {
        if self.compact {
            self.rows.div_ceil(4)
        } else {
            MOST_ROWS
        }
    }
}

impl Operation for LargeColumn {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let is_focused = binder.swarm.theme == Some(super::bind::Theme::Size);
        let mib: u32 = one_of(
            binder.rng,
            if is_focused {
                &[40, 100, 200, 400]
            } else {
                &[10, 20]
            },
        );
        let cell_bytes = one_of(binder.rng, &[256, 4096, 4096, 300_000, 9 << 20]);
        Self {
            rows: (mib << 20) / cell_bytes,
            cell_bytes,
            ..self
        }
        .into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let is_whole =
            (4..=MOST_CELL_BYTES).contains(&self.cell_bytes) && self.cell_bytes.is_multiple_of(4);
        ensure!(
            is_whole,
            "a cell has a multiple of 4 bytes, and at most {MOST_CELL_BYTES}"
        );
        let bytes = u64::from(self.rows) * u64::from(self.cell_bytes);
        let fits = (1..=MOST_ROWS).contains(&self.rows) && bytes <= MOST_BYTES;
        ensure!(
            fits,
            "a large column has 1 to {MOST_ROWS} rows, and at most {MOST_BYTES} bytes"
        );
        Ok(Expectation::unchanged()
            .may_refuse(model.settings.env.contains_key(MEMORY_POOL), SMALL_POOL))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let Self {
            rows,
            cell_bytes,
            cells,
            ..
        } = self;
        Ok(format!(
            "in another table, write and read {rows} rows of {cells:?}, each of {cell_bytes} bytes"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Cells(self.cells), self.cells != Cells::default());
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(
            self,
            rows = [1, self.rows / 2],
            cell_bytes = [4, self.cell_bytes / 8 * 4]
        )
    }
}
