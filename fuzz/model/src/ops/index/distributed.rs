// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Indices that are built and searched in parts, as Spark, Ray and GPU builds do.

use strum::IntoStaticStr;

use super::errors;
use crate::ops::prelude::*;

const MOST_ROWS: u32 = 1024;
const MOST_FRAGMENTS: u32 = 16;

/// Builds an index in parts on a table of its own. The nth row is the nth nearest to zero, and its
/// text is "red fox", "blue fox" and "red hen" in turn.
#[options]
pub struct DistributedIndex {
    #[field(required)]
    pub build: Build,
    #[field(required, draw = among(&[2, 5, 9, 9, 40, 300, 1024]))]
    pub rows: u32,
    #[field(required, draw = among(&[1, 2, 3, 20, 130]))]
    pub max_rows_per_file: u32,
    /// So many of the first rows are deleted after the build. The last row stays.
    #[field(draw = among(&[0, 0, 1, 4]))]
    pub deleted: u32,
    /// The table is in the legacy file format.
    #[field(draw = one_in(4))]
    pub legacy_files: bool,
}

/// How an index is built in parts, and what it is then asked.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Build {
    /// A segment for each fragment but the last. `count_indexed_rows` asks each, and a scan asks all.
    #[default]
    BtreeSegments,
    /// The same, and the scan asks for row addresses too.
    BtreeAddresses,
    /// A segment for each fragment. Plan nodes ask each for a word, a phrase and a boolean query.
    InvertedSegments,
    /// A shard for each fragment under one UUID, which `merge_index_metadata` joins.
    InvertedShards,
    /// A segment for each fragment, of which `with_index_segments` asks each for its nearest two.
    VectorSegments,
    /// Two segments with different metrics, which Lance must not commit.
    UnlikeSegments,
    /// IVF_PQ whose `precomputed_partitions_file` parts even rows from odd. Each partition is read.
    PrecomputedPartitions,
    /// The same, in the legacy index format.
    LegacyPartitions,
    /// The same, by `write_vector_storage`, `shuffle_vectors` and a file that is written from those.
    ShuffledVectors,
}

impl Build {
    /// The function of the driver, and of a reproducer, that makes and searches this index.
    pub fn function(self) -> String {
        format!("search_{}", <&str>::from(self))
    }
}

impl Operation for DistributedIndex {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(mut self, _: &mut Binder<'_>) -> Op {
        let sizes = self.rows.div_ceil(MOST_FRAGMENTS)..self.rows;
        self.max_rows_per_file = self.max_rows_per_file.clamp(sizes.start, sizes.end - 1);
        self.deleted = self.deleted.min(self.rows - 1);
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        check_sizes(&[Some(self.rows), Some(self.max_rows_per_file)])?;
        let fragments = self.rows.div_ceil(self.max_rows_per_file);
        ensure!(
            self.rows <= MOST_ROWS && (2..=MOST_FRAGMENTS).contains(&fragments),
            "there are at most {MOST_ROWS} rows, in 2 to {MOST_FRAGMENTS} fragments"
        );
        ensure!(self.deleted < self.rows, "a row is left");
        let is_unlike = self.build == Build::UnlikeSegments;
        Ok(Expectation::unchanged().must_refuse(is_unlike, errors::UNLIKE_METRICS))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let Self { rows, build, .. } = self;
        Ok(format!(
            "in a new table of {rows} rows, INDEX and SEARCH by {build:?}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Calls(format!("{:?}", self.build)), true);
        facts.note(Fact::PartOfBatch, !self.rows.is_multiple_of(1024));
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(
            self,
            max_rows_per_file = [1, self.rows.div_ceil(2)],
            rows = [2, self.rows / 2]
        )
    }
}

impl DistributedIndex {
    /// The rows, those of a fragment, and those that are deleted.
    pub fn sizes(&self) -> [u32; 3] {
        [self.rows, self.max_rows_per_file, self.deleted]
    }

    /// For each query in turn, the numbers of the rows that it finds, or their count.
    pub fn answers(&self) -> Vec<Vec<u64>> {
        let [rows, size, deleted] = self.sizes().map(u64::from);
        let live =
            |passes: &dyn Fn(u64) -> bool| (deleted..rows).filter(|n| passes(*n)).collect_vec();
        // "fox", the phrase "red fox", and "red" without "fox".
        let texts = [
            [true, true, false],
            [true, false, false],
            [false, false, true],
        ];
        let by_text = |is_searched: &dyn Fn(u64) -> bool| {
            texts.map(|has| live(&|n| is_searched(n) && has[n as usize % 3]))
        };
        let (first, last) = (deleted / size, (rows - 1) / size);
        match self.build {
            Build::BtreeSegments | Build::BtreeAddresses => {
                let count = |fragment| vec![live(&|n| n / size == fragment && n >= 1).len() as u64];
                (first..last)
                    .map(count)
                    .chain([live(&|n| n >= 1 && n % 3 != 2)])
                    .collect()
            }
            Build::InvertedSegments => (first..=last)
                .flat_map(|fragment| by_text(&|n| n / size == fragment))
                .collect(),
            Build::InvertedShards => by_text(&|_| true).to_vec(),
            Build::VectorSegments | Build::UnlikeSegments => {
                let nearest = |fragment| {
                    live(&|n| n / size == fragment)
                        .into_iter()
                        .take(2)
                        .collect()
                };
                (first..=last).map(nearest).collect()
            }
            Build::PrecomputedPartitions | Build::LegacyPartitions | Build::ShuffledVectors => {
                vec![live(&|n| n % 2 == 0), live(&|n| n % 2 == 1)]
            }
        }
    }
}
