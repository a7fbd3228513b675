// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and full-text searches.

use lance_fuzz_model::eval::tokens::{StopWords, TextOptions};
use lance_fuzz_model::ops::fts::hits::searched;
use lance_fuzz_model::ops::fts::{Boolean, Match, MultiColumn, Query, Search, Terms, check};
use lance_fuzz_model::state::index::Index;
use lance_index::scalar::inverted::query::{
    BooleanQuery, BoostQuery, CombinedFieldsQuery, FtsQuery, MatchQuery, MultiMatchQuery, Operator,
    PhraseQuery,
};
use lance_index::scalar::inverted::{DocumentGranularity, InvertedListFormatVersion};
use lance_index::scalar::{FullTextSearchQuery, InvertedIndexParams};

use crate::ops::read;
use crate::ops::read::plans::count_index_use;
use crate::ops::read::{all_hits, hits};
use crate::prelude::*;

pub fn index_params(harness: &mut Harness, index: &Index) -> Result<InvertedIndexParams> {
    harness.call(async { params(&index.text) })
}

fn params(options: &TextOptions) -> lance::Result<InvertedIndexParams> {
    let mut params = InvertedIndexParams::default()
        .base_tokenizer(options.base_tokenizer.name().to_owned())
        .max_token_length(options.max_token_length.map(|length| length as usize))
        .lower_case(options.lower_case)
        .stem(options.stem)
        .remove_stop_words(options.stop_words != StopWords::Kept)
        .ascii_folding(options.ascii_folding)
        .with_position(options.with_position);
    if let Some((least, most, only_prefixes)) = options.base_tokenizer.grams() {
        params = params
            .ngram_min_length(least.into())
            .ngram_max_length(most.into())
            .ngram_prefix_only(only_prefixes);
    }
    if let StopWords::Custom(words) = &options.stop_words {
        params = params.custom_stop_words(Some(words.clone()));
    }
    if options.document_granularity.is_list_element() {
        params = params.document_granularity(DocumentGranularity::ListElement);
    }
    if let Some(format) = options.format_version {
        params = params.format_version(match format {
            1 => InvertedListFormatVersion::V1,
            2 => InvertedListFormatVersion::V2,
            _ => InvertedListFormatVersion::V3,
        });
    }
    match options.block_size_256 {
        true => params.block_size(256),
        false => Ok(params),
    }
}

fn operator(is_and: bool) -> Operator {
    if is_and { Operator::And } else { Operator::Or }
}

fn match_query(leaf: &Terms) -> MatchQuery {
    let mut query = MatchQuery::new(leaf.terms.clone())
        .with_column(Some(leaf.column.0.clone()))
        .with_operator(operator(leaf.operator.is_and()))
        .with_boost(leaf.boost.unwrap_or(1.0));
    if let Some(fuzzy) = leaf.fuzzy {
        query.fuzziness = fuzzy.fuzziness.map(u32::from);
        query.prefix_length = fuzzy.prefix_length;
        query.max_expansions = size_or(fuzzy.max_expansions, query.max_expansions);
    }
    query
}

fn combined(leaf: &MultiColumn) -> lance::Result<CombinedFieldsQuery> {
    let columns = leaf.columns.iter().map(|column| column.0.clone()).collect();
    let query = CombinedFieldsQuery::try_new(leaf.terms.clone(), columns)?;
    let query = query.with_operator(operator(leaf.operator.is_and()));
    match leaf.boosts.is_empty() {
        true => Ok(query),
        false => query.try_with_boosts(leaf.boosts.clone()),
    }
}

fn boolean(tree: &Boolean) -> lance::Result<BooleanQuery> {
    let clauses = |queries: &[Query]| queries.iter().map(query).collect::<lance::Result<_>>();
    Ok(BooleanQuery {
        must: clauses(&tree.must)?,
        should: clauses(&tree.should)?,
        must_not: clauses(&tree.must_not)?,
    })
}

pub fn query(node: &Query) -> lance::Result<FtsQuery> {
    Ok(match node {
        Query::Match(leaf) => match_query(leaf).into(),
        Query::Phrase(phrase) => PhraseQuery::new(phrase.terms.clone())
            .with_column(Some(phrase.column.0.clone()))
            .with_slop(phrase.slop)
            .into(),
        Query::MatchAnyColumn(terms) => MatchQuery::new(terms.clone()).into(),
        Query::MultiMatch(leaf) => {
            let match_queries = leaf.parts().iter().map(match_query).collect();
            MultiMatchQuery { match_queries }.into()
        }
        Query::CombinedFields(leaf) => combined(leaf)?.into(),
        Query::Boolean(tree) => boolean(tree)?.into(),
        Query::Boost(boost) => {
            let (positive, negative) = (query(&boost.positive)?, query(&boost.negative)?);
            BoostQuery::new(positive, negative, Some(boost.negative_boost)).into()
        }
    })
}

/// A scanner for all the hits.
fn scanner(harness: &mut Harness, op: &Search, use_index: bool) -> Result<Scanner> {
    read::scanner(harness, op.filter.as_ref(), &|scanner| {
        scanner.use_scalar_index(use_index).prefilter(op.prefilter);
        let query = FullTextSearchQuery::new_query(query(&op.query)?);
        scanner.full_text_search(query).map(drop)
    })
}

/// Has the search judged with scalar indices off, if one could answer its filter, and on.
fn ask(
    harness: &mut Harness,
    op: &Search,
    judge: impl Fn(&mut Harness, &mut Scanner) -> Result<()>,
) -> Result<()> {
    let table = harness.table();
    let is_indexed = |column: &_| table.indices_on(column).count() > 0;
    let mut filtered = op.filter.iter().flat_map(Predicate::columns);
    let is_asked_twice = filtered.any(is_indexed);
    if is_asked_twice {
        let mut unindexed = scanner(harness, op, false)?;
        judge(harness, &mut unindexed)?;
    }
    let mut scanner = scanner(harness, op, true)?;
    judge(harness, &mut scanner)?;
    match is_asked_twice || searched(&table, op).iter().any(is_indexed) {
        true => count_index_use(harness, &scanner).map(drop),
        false => Ok(()),
    }
}

pub fn text_match(harness: &mut Harness, op: &Match) -> Result<()> {
    ask(harness, &op.as_search(), |harness, scanner| {
        let found = hits(harness, Check::TextMatch, scanner, "_score")?;
        Ok(check::text_match(&harness.model.table, op, &found.answer)?)
    })
}

fn judge(harness: &mut Harness, op: &Search) -> Result<()> {
    ask(harness, op, |harness, scanner| {
        let all = all_hits(harness, op.limit, &|harness| {
            hits(harness, Check::TextMatch, scanner, "_score")
        })?;
        check::all_hits(&harness.model.table, op, &all)?;
        let Some(limit) = op.limit else {
            return Ok(());
        };
        let offset = op.offset.map(i64::from);
        harness.call(async { scanner.limit(Some(limit.into()), offset).map(drop) })?;
        let best = hits(harness, Check::Ranking, scanner, "_score")?;
        check::best_hits(&harness.model.table, op, &all, &best)?;
        if !all.has_ties() {
            return Ok(());
        }
        let end = offset.unwrap_or(0) + 2 * i64::from(limit);
        harness.call(async { scanner.limit(Some(end), None).map(drop) })?;
        let longer = hits(harness, Check::Ranking, scanner, "_score")?;
        let longer = harness.sabotage.second_choice(longer);
        Ok(check::same_ties(&harness.model.table, op, &best, &longer)?)
    })
}

pub fn search(harness: &mut Harness, op: &Search) -> Result<()> {
    match judge(harness, op) {
        Err(Failure::Found(whole)) if whole.symptom.kind() == Kind::WrongResult => {
            Err(blame_leaf(harness, op).unwrap_or(Failure::Found(whole)))
        }
        result => result,
    }
}

/// A row that a leaf loses is an extra row under `must_not`, and a wrong score under `should`. If a
/// leaf is wrong by itself, that is the finding, so that one bug has one symptom.
fn blame_leaf(harness: &mut Harness, op: &Search) -> Option<Failure> {
    let nodes = op.query.nodes().into_iter().skip(1);
    let mut leaves = nodes.filter(|node| node.branches().is_empty());
    leaves.find_map(|leaf| {
        let alone = Search {
            query: leaf.clone(),
            filter: op.filter.clone(),
            ..Search::default()
        };
        let verdict = judge(harness, &alone).at("a part of the query, asked alone");
        let failure = verdict.err()?;
        matches!(failure, Failure::Found(_)).then_some(failure)
    })
}
