// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The recall of an approximate index, which means something only on enough scattered vectors.
//!
//! The data, the query and the floors are those of Lance's own tests (`test_recall` and its callers
//! in `lance/src/index/vector/ivf/v2.rs`).

use strum::IntoEnumIterator;

use super::Nearest;
use super::ranking::Ranking;
use crate::eval::distance::Metric;
use crate::ops::compact::Compact;
use crate::ops::fts::check::Ranking as Hits;
use crate::ops::index::OptimizeIndices;
use crate::ops::prelude::*;
use crate::ops::write::{Append, Create, Delete, Fill};
use crate::state::index::Quantizer;

const ROWS: u32 = 512;
const APPENDED: u32 = 128;
const DIMENSION: u16 = 32;
const PARTITIONS: u32 = 4;
const K: u32 = 100;
/// An estimate that is further off says nothing: two of these vectors are about 0.5 apart by L2.
pub const MOST_ERROR: f64 = 0.2;

/// Builds a vector index on 512 unit vectors in a table of its own, and searches for the nearest 100.
#[options]
pub struct Recall {
    #[field(required, hole)]
    pub kind: IndexKind,
    #[field(operand, draw = among(&[Metric::L2, Metric::Cosine, Metric::Dot]))]
    pub metric: Metric,
    /// The number of the first vector, in an endless fixed sequence. It is also the query.
    #[field(operand)]
    pub first: u16,
    /// After the build, 128 more rows are appended and the index is optimized.
    #[field(draw = seldom)]
    pub append: bool,
    /// Then the first 128 rows are deleted.
    #[field(draw = seldom)]
    pub delete: bool,
    /// Then the table is compacted.
    #[field(draw = seldom)]
    pub compact: bool,
    /// Only the later half of the first 512 rows is searched.
    #[field(draw = seldom)]
    pub prefilter: bool,
}

/// The nth vector. Stored cases rest on this, so it never changes.
fn vector(nth: u32) -> Vec<f32> {
    let byte = |axis: u16| fingerprint(format!("{axis} of {nth} of many").as_bytes()) >> 32 & 0xff;
    let raw = Vec::from_iter((0..DIMENSION).map(|axis| byte(axis) as f64 + 1.0));
    let length = raw.iter().map(|part| part * part).sum::<f64>().sqrt();
    // Multiples of 1/1024 keep an exported test short.
    raw.iter()
        .map(|part| (part / length * 1024.0).round() as f32 / 1024.0)
        .collect()
}

impl Recall {
    fn rows(&self, ids: std::ops::Range<u32>) -> Vec<Row> {
        let cell = |id| {
            vector(u32::from(self.first) + id)
                .into_iter()
                .map(|part| Value::float(part.into()))
        };
        ids.map(|id| vec![Value::Int(id.into()), Value::List(cell(id).collect())])
            .collect()
    }

    /// The ops that make the table.
    pub fn set_up(&self) -> Vec<Op> {
        let vectors = Type::FixedSizeList(Type::Float32.into(), DIMENSION);
        let create = Create(Fill {
            schema: vec![Field::new("id", Type::Int32), Field::new("v", vectors)],
            rows: self.rows(0..ROWS),
            ..Fill::default()
        });
        let index = Index {
            name: "i".into(),
            column: "v".into(),
            kind: self.kind,
            metric: self.metric,
            num_partitions: Some(PARTITIONS),
            ..Index::default()
        };
        let mut ops = vec![create.into(), index.into()];
        if self.append {
            let (columns, rows) = (
                vec!["id".into(), "v".into()],
                self.rows(ROWS..ROWS + APPENDED),
            );
            ops.push(
                Append {
                    columns,
                    rows,
                    ..Append::default()
                }
                .into(),
            );
            ops.push(OptimizeIndices::default().into());
        }
        let filter = Predicate::Lt("id".into(), Value::Int(APPENDED.into()));
        ops.extend(self.delete.then(|| Delete { filter }.into()));
        ops.extend(self.compact.then(|| Compact::default().into()));
        ops
    }

    pub fn search(&self) -> Nearest {
        let half = Predicate::Between(
            "id".into(),
            Value::Int((ROWS / 2).into()),
            Value::Int((ROWS - 1).into()),
        );
        Nearest {
            column: "v".into(),
            query: vector(self.first.into()),
            k: K,
            metric: self.metric,
            filter: self.prefilter.then_some(half),
            ..Nearest::default()
        }
    }

    /// How many of the true neighbours must be found.
    pub fn floor(&self) -> usize {
        let is_dot = self.metric == Metric::Dot;
        match (self.kind.quantizer(), self.kind.has_graph()) {
            (Some(Quantizer::Product), _) => 50,
            (Some(Quantizer::Scalar), false) => {
                if is_dot {
                    75
                } else {
                    85
                }
            }
            (_, true) if is_dot => 85,
            _ => 90,
        }
    }

    /// The id and the true distance of each row that may be found, nearest first.
    pub fn truths(&self, table: &Table, is_indexed: bool) -> Result<Vec<(i128, f64)>, InvalidOp> {
        let search = self.search();
        let candidates = Ranking::all(table, &search, false)?.remove(0).candidates;
        // SQ and PQ give twice the cosine distance (`LsmVectorSearchPlanner::with_distance_scale`).
        let is_doubled = is_indexed && self.metric == Metric::Cosine && self.kind.is_quantized();
        let scale = if is_doubled { 2.0 } else { 1.0 };
        let truths = candidates.iter().filter_map(|near| match near.row[0] {
            Value::Int(id) => Some((id, scale * near.truth?.value)),
            _ => None,
        });
        Ok(truths.collect())
    }

    /// `table` is what [`Self::set_up`] has made.
    pub fn check(&self, table: &Table, hits: &Hits, is_indexed: bool) -> Checked {
        let (actual, distances) = (&hits.answer, &hits.scores);
        compare::as_many(Check::Recall, K as usize, actual)?;
        let mut found = 0;
        for (rank, (id, truth)) in self
            .truths(table, is_indexed)
            .map_err(Mismatch::harness)?
            .into_iter()
            .enumerate()
        {
            let Some(at) = actual.rows.iter().position(|row| row[0] == Value::Int(id)) else {
                continue;
            };
            found += usize::from(rank < K as usize);
            if (distances[at] - truth).abs() > MOST_ERROR {
                let mismatch = Mismatch::new(
                    Check::Recall,
                    Symptom::WrongCell,
                    format!("{truth} ± {MOST_ERROR}"),
                    distances[at],
                );
                return Err(mismatch.at(format!("_distance of row {id}")));
            }
        }
        let expected = format!("at least {} of the {K} nearest", self.floor());
        match found >= self.floor() {
            true => Ok(()),
            false => Err(Mismatch::new(
                Check::Recall,
                Symptom::MissingRow,
                expected,
                found,
            )),
        }
    }
}

impl Operation for Recall {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let kinds = IndexKind::iter()
            .filter(|kind| kind.is_vector())
            .collect_vec();
        Self {
            kind: one_of(binder.rng, &kinds),
            ..self
        }
        .into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        let suits = self.kind.is_vector() && self.metric != Metric::Hamming;
        ensure!(suits, "recall is measured on a vector index of floats");
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (kind, metric, floor) = (self.kind, self.metric, self.floor());
        Ok(format!(
            "in another table of {ROWS} vectors, find {floor} of the {K} nearest through {kind:?} by {metric:?}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Index(self.kind), true);
        facts.note(Fact::Metric(self.metric), self.metric != Metric::L2);
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}
