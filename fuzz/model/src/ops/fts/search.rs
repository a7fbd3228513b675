// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that search an inverted index.

use super::{MatchOperator, MultiColumn, Query, Terms, corpus, hits};
use crate::ops::prelude::*;
use crate::ops::read::query;
use crate::ops::simplify::shorter;

/// Larger boosts would let rounding errors pass the tolerance for scores.
const LARGEST_BOOST: f32 = 16.0;

/// Lance computes with a slop in 32 signed bits.
const LARGEST_SLOP: u32 = 1 << 20;

/// A word of at most this many characters, times its edits, surely fits Lance's automaton.
const SAFE_FUZZY_SIZE: usize = 24;

/// Finds the rows whose text has the terms, by the column's inverted index. Scores are ignored.
#[options]
pub struct Match {
    #[field(required)]
    pub column: Name,
    #[field(required, hole)]
    pub terms: String,
    pub operator: MatchOperator,
    #[field(operand, draw = predicate::rare_tree)]
    pub filter: Option<Predicate>,
}

impl Match {
    pub fn as_search(&self) -> Search {
        Search {
            query: Terms::query(&self.column, &self.terms, self.operator),
            filter: self.filter.clone(),
            ..Search::default()
        }
    }
}

impl Operation for Match {
    const PROPERTIES: Properties = Properties::query(2, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.text_match(self)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        check_row_index(&model.table, &self.column)?;
        ensure!(!self.terms.trim().is_empty(), "the query has no words");
        self.as_search().expect(model)
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let (column, terms) = (&self.column, &self.terms);
        let filter = where_clause(&self.filter, table)?;
        Ok(format!("SELECT where {column} matches {terms:?}{filter}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.text_query(&self.as_search(), table);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, terms = shorter(&self.terms))
    }
}

/// Searches inverted indices for every hit of a query with its score, and then for the best few.
#[options]
pub struct Search {
    /// A tree of match, phrase, multi-column, boolean and boost queries.
    #[field(required, hole)]
    pub query: Query,
    #[field(operand, draw = predicate::rare_tree)]
    pub filter: Option<Predicate>,
    /// The filter applies before the search. If not, it applies after, and there is no limit.
    #[field(on, draw = unless_one_in(4))]
    pub prefilter: bool,
    /// The query is asked again for this many hits.
    #[field(draw = limit)]
    pub limit: Option<u32>,
    /// How many of the best hits are skipped when the query is asked again.
    #[field(draw = rare_size)]
    pub offset: Option<u32>,
}

impl Operation for Search {
    const PROPERTIES: Properties = Properties::query(8, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.search(self)
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        let (columns, nodes) = (hits::searched(table, self), self.query.nodes());
        let is_shallow = self.query.depth() <= MAX_NESTING;
        ensure!(is_shallow, "a query has at most {MAX_NESTING} levels");
        check_sizes(&[self.limit])?;
        let has_limit = self.limit.is_some();
        ensure!(
            has_limit || self.offset.is_none(),
            "an offset needs a limit"
        );
        let may_filter = self.prefilter || (self.filter.is_some() && !has_limit);
        ensure!(may_filter, "a postfilter needs a filter, and no limit");
        for column in &columns {
            check_column(table, column)?;
        }
        let is_nested = (nodes[1..].iter()).any(|node| matches!(node, Query::MatchAnyColumn(_)));
        ensure!(!is_nested, "MatchAnyColumn is never part of another query");
        if let Some(column) = hits::itemized(table, self) {
            let is_multi =
                |node: &&_| matches!(node, Query::MultiMatch(_) | Query::CombinedFields(_));
            ensure!(
                columns.len() == 1 && !nodes.iter().any(is_multi),
                "the items of {column} cannot be searched across columns"
            );
        }
        let expectation = query(table, &[], self.filter.as_ref())?;
        (nodes.iter()).try_fold(expectation, |so_far, node| with_node(table, node, so_far))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let filter = where_clause(&self.filter, table)?;
        Ok(format!("SEARCH for {}{filter}", self.query))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Postfilter, !self.prefilter);
        facts.note(Fact::TopK, self.limit.is_some());
        facts.note(Fact::Offset, self.offset.is_some());
        facts.note(Fact::NestedQuery, self.query.depth() > 2);
        let columns = hits::searched(table, self);
        facts.note(Fact::SeveralTextColumns, columns.len() > 1);
        facts.imply(Fact::ExactScores, hits::hits(table, self).scores.is_some());
        facts.text_query(self, table);
    }

    fn simplify(&self, table: &Table) -> Vec<Op> {
        let bare = Self {
            query: self.query.clone(),
            ..Self::default()
        };
        let limits = self.limit.into_iter().flat_map(|limit| [1, limit / 2]);
        let queries = self.query.simpler(table);
        let varied = vary!(self, limit = limits.map(Some), query = queries);
        [vec![bare.into()], varied].concat()
    }
}

impl Search {
    /// The columns that the query names.
    pub fn columns(&self) -> Vec<&Name> {
        let nodes = self.query.nodes().into_iter();
        nodes.flat_map(Query::own_columns).collect()
    }
}

fn limit(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let limit = *u.choose(&[1, 1, 1, 2, 2, 3, 5, 10, 130])?;
    Ok(u.ratio(5, 6)?.then_some(limit))
}

pub fn check_row_index(table: &Table, column: &Name) -> Result<(), InvalidOp> {
    ensure!(
        corpus::has_row_index(table, column),
        "{column} has no inverted index of rows at this step"
    );
    Ok(())
}

fn check_column(table: &Table, column: &Name) -> Result<(), InvalidOp> {
    let ty = &table.field(column)?.ty;
    ensure!(IndexKind::Inverted.suits(ty), "{column} {ty} holds no text");
    // Nothing says which of them Lance takes.
    let meaning = |index: &Index| (index.text.analysis(), index.text.document_granularity);
    ensure!(
        corpus::indices(table, column).map(meaning).all_equal(),
        "the inverted indices of {column} would answer differently"
    );
    Ok(())
}

/// Adds the errors that one node of a query may meet.
fn with_node(table: &Table, node: &Query, so_far: Expectation) -> Result<Expectation, InvalidOp> {
    let is_short = node.terms().unwrap_or_default().len() <= MAX_VALUE_BYTES;
    ensure!(is_short, "a query has at most {MAX_VALUE_BYTES} bytes");
    Ok(match node {
        Query::Match(leaf) => {
            let edits = leaf.fuzzy.map(|fuzzy| fuzzy.fuzziness.unwrap_or(2));
            let is_in_range = matches!(edits, None | Some(1..=3));
            ensure!(is_in_range, "a fuzzy query has 1 to 3 edits");
            let size = |word: &str| word.chars().count() * usize::from(edits.unwrap_or(0));
            let is_large = (leaf.terms.split(' ')).any(|word| size(word) > SAFE_FUZZY_SIZE);
            let is_bad_input = is_large && table.release.has_errors_of_15();
            with_boosts(leaf.boost.as_slice(), so_far)?
                .may_refuse(is_large, errors::FUZZY_TOO_LARGE)
                .may_refuse(is_bad_input, errors::FUZZY_INPUT)
        }
        Query::Phrase(leaf) => {
            ensure!(
                leaf.slop <= LARGEST_SLOP,
                "a slop is at most {LARGEST_SLOP}"
            );
            let mut indices = corpus::indices(table, &leaf.column);
            let lacks_positions = indices.any(|index| !index.text.with_position);
            so_far.may_refuse(lacks_positions, errors::NO_POSITIONS)
        }
        Query::MatchAnyColumn(_) => {
            let has_none = corpus::default_columns(table).is_empty();
            so_far.must_refuse(has_none, errors::NO_TEXT_INDEX)
        }
        Query::MultiMatch(leaf) => with_columns(leaf, so_far)?,
        Query::CombinedFields(leaf) => {
            let analysis = |column| corpus::analysis(table, column);
            let analyses = leaf.columns.iter().filter_map(analysis).collect_vec();
            let is_light = leaf.boosts.iter().any(|boost| *boost < 1.0);
            with_columns(leaf, so_far)?
                .must_refuse(!analyses.iter().all_equal(), errors::MIXED_TOKENIZERS)
                .must_refuse(analyses.is_empty(), errors::NO_TEXT_INDEX)
                .must_refuse(is_light, errors::COMBINED_WEIGHT)
        }
        Query::Boolean(node) => {
            let asks_nothing = node.must.is_empty() && node.should.is_empty();
            so_far.must_refuse(asks_nothing, errors::ONLY_MUST_NOT)
        }
        Query::Boost(node) => with_boosts(&[node.negative_boost], so_far)?,
    })
}

fn with_columns(leaf: &MultiColumn, so_far: Expectation) -> Result<Expectation, InvalidOp> {
    ensure!(!leaf.columns.is_empty(), "the query names no column");
    check_distinct(&leaf.columns)?;
    let is_even = [0, leaf.columns.len()].contains(&leaf.boosts.len());
    ensure!(is_even, "there is no boost, or one for each column");
    with_boosts(&leaf.boosts, so_far)
}

fn with_boosts(boosts: &[f32], so_far: Expectation) -> Result<Expectation, InvalidOp> {
    let are_small = boosts.iter().all(|boost| boost.abs() <= LARGEST_BOOST);
    ensure!(are_small, "a boost is at most {LARGEST_BOOST} in size");
    let has_negative = boosts.iter().any(|boost| *boost < 0.0);
    Ok(so_far.must_refuse(has_negative, errors::NEGATIVE_BOOST))
}
