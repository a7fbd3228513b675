// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Clusters of near hashes, in a table of their own.

use crate::ops::prelude::*;

const MOST_HASHES: usize = 64;
const MOST_WORDS: u32 = 4;

/// Writes the hashes to a new table, and groups those that are within a Hamming distance.
#[options]
pub struct HammingClusters {
    /// One for each row. A row's id is its position.
    #[field(required, hole)]
    pub hashes: Vec<u64>,
    /// The 64-bit words in a row, each of which is its hash.
    #[field(required, draw = among(&[1, 1, 2, 3, 4]))]
    pub words: u32,
    #[field(required, draw = among(&[0, 1, 2, 3, 4, 8, 64]))]
    pub hamming_threshold: u32,
    #[field(operand)]
    pub of: Hashes,
    /// So many of the first rows are deleted, after any index is built.
    #[field(draw = among(&[0, 0, 1, 2]))]
    pub deleted: u32,
}

/// Which of Lance's functions is asked. Each is given all rows.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Arbitrary,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Hashes {
    #[default]
    Sample,
    Range,
    /// The one partition of an IVF_FLAT index.
    IvfPartition,
}

impl Operation for HammingClusters {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        self.hashes = vec![binder.rng.random()];
        for _ in 0..binder.rng.random_range(3..40) {
            let near = one_of(binder.rng, &self.hashes);
            let flips = 0..one_of(binder.rng, &[0, 1, 1, 2, 3, 5, 30]);
            let hash = flips.fold(near, |hash, _| hash ^ (1 << binder.rng.random_range(0..64)));
            self.hashes.push(hash);
        }
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        let has_rows = (self.deleted as usize + 1..=MOST_HASHES).contains(&self.hashes.len());
        ensure!(
            has_rows,
            "there are up to {MOST_HASHES} hashes, and not all are deleted"
        );
        ensure!(
            (1..=MOST_WORDS).contains(&self.words),
            "a row has 1 to {MOST_WORDS} words"
        );
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (count, most, of) = (self.hashes.len(), self.hamming_threshold, self.of);
        Ok(format!(
            "in a new table, CLUSTER {count} hashes within {most} bits, by {of:?}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Calls(self.function().to_owned()), true);
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(
            self,
            hashes = thinned(&self.hashes),
            words = [1],
            hamming_threshold = [0]
        )
    }
}

impl HammingClusters {
    /// The end of the name of Lance's function.
    pub fn function(&self) -> &'static str {
        self.of.into()
    }

    /// The ids of each cluster of two or more rows, rising. The first is its representative.
    pub fn clusters(&self) -> Vec<Vec<u64>> {
        let mut clusters: Vec<Vec<u64>> = Vec::new();
        for (id, hash) in (0..).zip(&self.hashes).skip(self.deleted as usize) {
            let bits = |other: &u64| (hash ^ self.hashes[*other as usize]).count_ones();
            let is_near = |other: &u64| bits(other) * self.words <= self.hamming_threshold;
            let (near, far): (Vec<_>, _) = clusters
                .into_iter()
                .partition(|cluster| cluster.iter().any(is_near));
            clusters = far;
            clusters.push(near.into_iter().flatten().chain([id]).sorted().collect());
        }
        clusters
            .into_iter()
            .filter(|ids| ids.len() > 1)
            .sorted()
            .collect()
    }

    pub fn check(&self, found: &Answer) -> Checked {
        let rows = Self::answer(&self.clusters());
        compare::same_multiset(Check::HammingClusters, &rows.schema, &rows.rows, found)
    }

    pub fn answer(clusters: &[Vec<u64>]) -> Answer {
        let ids = |ids: &Vec<u64>| ids.iter().map(|id| Value::Int((*id).into())).collect();
        Answer {
            schema: vec![Field::new("cluster", Type::List(Type::UInt64.into()))],
            rows: clusters
                .iter()
                .map(|cluster| vec![Value::List(ids(cluster))])
                .collect(),
        }
    }
}
