// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that searches for nearest neighbours.

use super::guarantee::{Guarantee, answering};
use super::ranking::locate_vectors;
use super::{EVERY_PARTITION, HUGE};
use crate::eval::distance::{Metric, Shape, check_vector, usable};
use crate::ops::prelude::*;
use crate::ops::read::query;

/// For each vector of a multivector query, an index is asked for this many times `k`.
const MULTIVECTOR_FETCH: u64 = 10;

/// Searches for the nearest neighbours: by a flat search, then through the indices.
#[options]
pub struct Nearest {
    #[field(required)]
    pub column: Name,
    #[field(required, hole)]
    pub query: Vec<f32>,
    /// Further vectors: of the same query on a multivector column, or else a batch of queries.
    #[field(operand, hole)]
    pub more_queries: Vec<Vec<f32>>,
    #[field(required, draw = among(&[1, 1, 1, 2, 2, 3, 5, 10, 100]))]
    pub k: u32,
    #[field(operand)]
    pub metric: Metric,
    #[field(operand, draw = predicate::rare_tree)]
    pub filter: Option<Predicate>,
    /// The filter applies before the search. If not, it applies to the `k` nearest.
    #[field(on, draw = unless_one_in(4))]
    pub prefilter: bool,
    /// Distances are at least this.
    #[field(hole)]
    pub lower_bound: Option<f32>,
    /// Distances are below this.
    #[field(hole)]
    pub upper_bound: Option<f32>,
    /// Which partitions of an index are searched.
    #[field(hole)]
    pub nprobes: Probes,
    /// The index finds this many times `k` rows, which are ranked again by their true distances.
    #[field(hole)]
    pub refine_factor: Option<u32>,
    /// The candidates that a walk of an HNSW graph keeps.
    #[field(hole)]
    pub ef: Option<u32>,
    #[field(hole)]
    pub approx_mode: Approx,
    /// Rows that the index does not cover are not searched.
    #[field(hole)]
    pub fast_search: bool,
}

/// Which partitions of an index are searched.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Probes {
    #[default]
    All,
    /// Lance's default: the nearest few, and then more until `k` rows are found.
    Auto,
    /// As `Auto`, with this `search_effort` in percent.
    Effort(u8),
    /// The nearest so many.
    Only(u32),
}

impl Probes {
    /// The `nprobes` of the query, if it sets any.
    pub fn count(self) -> Option<u32> {
        match self {
            Self::All => Some(EVERY_PARTITION),
            Self::Only(count) => Some(count),
            Self::Auto | Self::Effort(_) => None,
        }
    }

    pub fn effort(self) -> Option<f64> {
        match self {
            Self::Effort(percent) => Some(f64::from(percent) / 100.0),
            _ => None,
        }
    }

    pub fn is_exhaustive(self) -> bool {
        matches!(self, Self::All | Self::Effort(100))
    }

    pub fn is_adaptive(self) -> bool {
        self.count().is_none() && !self.is_exhaustive()
    }
}

/// Lance's `ApproxMode`, which steers RQ and a filtered walk of an HNSW graph.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approx {
    #[default]
    Normal,
    Fast,
    Accurate,
}

impl Operation for Nearest {
    const PROPERTIES: Properties = Properties::query(5, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.nearest(self)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let (_, shape) = locate_vectors(table, &self.column)?;
        check_query(table, self, shape)?;
        let fetched = match shape.is_multi {
            true => u64::from(self.k) * MULTIVECTOR_FETCH,
            false => self.fetched(),
        };
        let is_indexed = answering(table, self).next().is_some();
        let probes_none = is_indexed && self.nprobes == Probes::Only(0);
        let refines_none = is_indexed && self.refine_factor == Some(0);
        let is_walked = answering(table, self).any(|index| index.kind.has_graph());
        let is_ef_small = is_walked && self.ef.is_some_and(|ef| u64::from(ef) < fetched);
        let is_bad_input = is_ef_small && table.release.has_errors_of_15();
        let is_effort_large = matches!(self.nprobes, Probes::Effort(101..));
        Ok(query(table, &[], self.filter.as_ref())?
            .may_refuse(probes_none, errors::NO_PROBES)
            .may_refuse(refines_none, errors::NO_REFINE)
            .may_refuse(is_ef_small, errors::SMALL_EF)
            .may_refuse(is_bad_input, errors::SMALL_EF_INPUT)
            .must_refuse(!shape.has_metric(self.metric), errors::VECTOR_METRIC)
            .must_refuse(is_effort_large, errors::SEARCH_EFFORT)
            .must_refuse(self.k == 0, errors::NO_NEIGHBOURS))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let (k, column, metric) = (self.k, &self.column, self.metric);
        let nearest = format!("the {k} nearest to {:?}", self.vectors().format(" and "));
        let filter = where_clause(&self.filter, table)?;
        Ok(format!(
            "SELECT {nearest} in {column} by {metric:?}{filter}"
        ))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.on(&self.column, [Fact::Searched]);
        facts.note(Fact::Metric(self.metric), self.metric != Metric::L2);
        if let Ok((place, shape)) = locate_vectors(table, &self.column) {
            let is_unscored = self.nprobes.is_adaptive()
                && Guarantee::of_indices(table, self, &place, shape).may_not_score;
            facts.imply(Fact::MayReturnRowsUnscored, is_unscored);
            facts.imply(Fact::Vectors(shape.item.to_string()), true);
            facts.note(Fact::Multivector, shape.is_multi);
            facts.note(Fact::SeveralQueryVectors, !self.more_queries.is_empty());
            facts.imply(Fact::BatchOfQueries, self.is_batch(shape));
        }
        facts.note(Fact::NestedVector, self.column.is_nested());
        let is_indexed = answering(table, self).next().is_some();
        let is_prefiltered = self.filter.is_some() && self.prefilter;
        facts.imply(Fact::ThroughVectorIndex, is_indexed);
        facts.imply(Fact::VectorPrefilter, is_prefiltered);
        facts.note(Fact::VectorPostfilter, !self.prefilter);
        facts.note(Fact::DistanceRange, self.has_range());
        facts.imply(Fact::LowerBound, self.lower_bound.is_some());
        facts.imply(Fact::UpperBound, self.upper_bound.is_some());
        facts.imply(Fact::SingleNeighbour, self.k == 1);
        facts.note(Fact::ZeroK, self.k == 0);
        facts.note(Fact::HugeK, self.fetched() >= HUGE);
        facts.note(Fact::AdaptiveProbes, self.nprobes.is_adaptive());
        facts.note(Fact::SearchEffort, self.nprobes.effort().is_some());
        let nprobes = self.nprobes.count().filter(|_| self.nprobes != Probes::All);
        facts.size("nprobes", nprobes, HUGE);
        facts.size("refine_factor", self.refine_factor, HUGE);
        facts.size("ef", self.ef, HUGE);
        facts.note(Fact::FastMode, self.approx_mode == Approx::Fast);
        facts.note(Fact::AccurateMode, self.approx_mode == Approx::Accurate);
        facts.note(Fact::IndexedVectorsOnly, self.fast_search);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(
            self,
            nprobes = self.nprobes.is_adaptive().then_some(Probes::Auto),
            k = [1, 10].into_iter().filter(|k| *k < self.k),
            more_queries = self.more_queries.first().map(|query| vec![query.clone()])
        )
    }
}

impl Nearest {
    pub fn vectors(&self) -> impl Iterator<Item = &Vec<f32>> + Clone {
        [&self.query].into_iter().chain(&self.more_queries)
    }

    pub fn is_batch(&self, shape: Shape) -> bool {
        !shape.is_multi && !self.more_queries.is_empty()
    }

    pub fn has_range(&self) -> bool {
        self.lower_bound.or(self.upper_bound).is_some()
    }

    /// How many rows the index is asked for.
    pub fn fetched(&self) -> u64 {
        u64::from(self.k) * u64::from(self.refine_factor.unwrap_or(1))
    }

    /// Follows the column to a smaller dimension.
    pub fn cut_to(&mut self, ty: &Type) {
        let dimension = Shape::of(ty).map_or(0, |shape| shape.dimension);
        let vectors = [&mut self.query].into_iter().chain(&mut self.more_queries);
        vectors.for_each(|vector| vector.truncate(dimension));
    }
}

fn check_query(table: &Table, op: &Nearest, shape: Shape) -> Result<(), InvalidOp> {
    let has_few = op.more_queries.len() < MAX_FAN_OUT as usize;
    ensure!(has_few, "a query has at most {MAX_FAN_OUT} vectors");
    for vector in op.vectors() {
        check_vector(vector, shape)?;
        let numbers = vector.iter().copied().map(f64::from);
        let cell = Value::List(numbers.map(Value::float).collect());
        let is_usable = shape.is_binary() || usable(&cell, op.metric).is_some();
        ensure!(is_usable, "the zero vector has no cosine distance");
    }
    let mut bounds = op.lower_bound.iter().chain(&op.upper_bound);
    let are_finite = bounds.all(|bound| bound.is_finite());
    ensure!(are_finite, "the bounds of a distance are finite");
    let may_filter = op.filter.is_some() || op.prefilter;
    ensure!(may_filter, "a postfilter needs a filter");
    let (column, is_indexed) = (&op.column, table.indices_on(&op.column).next().is_some());
    ensure!(
        !op.fast_search || (shape.has_metric(op.metric) && is_indexed),
        "fast_search needs an index on {column}, and a metric that suits it"
    );
    Ok(())
}
