// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and full-text searches.

use lance::dataset::scanner::Scanner;
use lance_fuzz_model::check::text::{self, Ranking};
use lance_fuzz_model::finding::{Check, Kind};
use lance_fuzz_model::full_text::search::searched;
use lance_fuzz_model::op::text::{
    Across, Boolean, Match, Query, Search, StopWords, TextOptions, Words,
};
use lance_fuzz_model::table::Index;
use lance_index::scalar::inverted::query::{
    BooleanQuery, BoostQuery, CombinedFieldsQuery, FtsQuery, MatchQuery, MultiMatchQuery, Operator,
    PhraseQuery,
};
use lance_index::scalar::inverted::{DocumentGranularity, InvertedListFormatVersion};
use lance_index::scalar::{FullTextSearchQuery, InvertedIndexParams};

use super::plans::count_index_use;
use super::read::{collect, filter_sql, split_scores, unspoilt_if};
use crate::trial::{Failure, Trial};

pub fn index_params(trial: &mut Trial, index: &Index) -> Result<InvertedIndexParams, Failure> {
    trial.call(async { params(&index.text) })
}

fn params(options: &TextOptions) -> lance::Result<InvertedIndexParams> {
    let mut params = InvertedIndexParams::default()
        .base_tokenizer(options.tokenizer.name().to_owned())
        .max_token_length(options.max_length.map(|it| it as usize))
        .lower_case(options.lower_case)
        .stem(options.stem)
        .remove_stop_words(options.stop_words != StopWords::Kept)
        .ascii_folding(options.fold)
        .with_position(options.positions);
    if let Some((least, most, only_prefixes)) = options.tokenizer.grams() {
        params = params
            .ngram_min_length(least.into())
            .ngram_max_length(most.into())
            .ngram_prefix_only(only_prefixes);
    }
    if let StopWords::Custom(words) = &options.stop_words {
        params = params.custom_stop_words(Some(words.clone()));
    }
    if options.elements {
        params = params.document_granularity(DocumentGranularity::ListElement);
    }
    if let Some(format) = options.format {
        params = params.format_version(match format {
            1 => InvertedListFormatVersion::V1,
            2 => InvertedListFormatVersion::V2,
            _ => InvertedListFormatVersion::V3,
        });
    }
    match options.large_blocks {
        true => params.block_size(256),
        false => Ok(params),
    }
}

fn operator(all: bool) -> Operator {
    if all { Operator::And } else { Operator::Or }
}

fn words(it: &Words) -> MatchQuery {
    let mut query = MatchQuery::new(it.words.clone())
        .with_column(Some(it.column.0.clone()))
        .with_operator(operator(it.all))
        .with_boost(it.boost.unwrap_or(1.0));
    if let Some(fuzzy) = it.fuzzy {
        query.fuzziness = fuzzy.edits.map(u32::from);
        query.prefix_length = fuzzy.prefix;
        query.max_expansions = (fuzzy.max_terms).map_or(query.max_expansions, |it| it as usize);
    }
    query
}

fn combined(it: &Across) -> lance::Result<CombinedFieldsQuery> {
    let columns = it.columns.iter().map(|it| it.0.clone()).collect();
    let query = CombinedFieldsQuery::try_new(it.words.clone(), columns)?;
    let query = query.with_operator(operator(it.all));
    match it.boosts.is_empty() {
        true => Ok(query),
        false => query.try_with_boosts(it.boosts.clone()),
    }
}

fn boolean(it: &Boolean) -> lance::Result<BooleanQuery> {
    let clauses = |them: &[Query]| them.iter().map(query).collect::<lance::Result<_>>();
    Ok(BooleanQuery {
        must: clauses(&it.must)?,
        should: clauses(&it.should)?,
        must_not: clauses(&it.must_not)?,
    })
}

pub fn query(it: &Query) -> lance::Result<FtsQuery> {
    Ok(match it {
        Query::Words(it) => words(it).into(),
        Query::Phrase(it) => PhraseQuery::new(it.words.clone())
            .with_column(Some(it.column.0.clone()))
            .with_slop(it.slop)
            .into(),
        Query::Anywhere(words) => MatchQuery::new(words.clone()).into(),
        Query::Multi(it) => {
            let match_queries = it.parts().iter().map(words).collect();
            MultiMatchQuery { match_queries }.into()
        }
        Query::Combined(it) => combined(it)?.into(),
        Query::Boolean(it) => boolean(it)?.into(),
        Query::Boost(it) => {
            BoostQuery::new(query(&it.positive)?, query(&it.negative)?, Some(it.by)).into()
        }
    })
}

/// A scanner for all the hits.
fn scanner(trial: &mut Trial, op: &Search, use_index: bool) -> Result<Scanner, Failure> {
    let filter = filter_sql(trial, op.filter.as_ref())?;
    let mut scanner = trial.scanner()?;
    trial.call(async {
        if let Some(filter) = &filter {
            scanner.filter(filter)?;
        }
        scanner
            .use_scalar_index(use_index)
            .prefilter(!op.postfilter)
            .full_text_search(FullTextSearchQuery::new_query(query(&op.query)?))
            .map(drop)
    })?;
    Ok(scanner)
}

fn ranking(trial: &mut Trial, check: Check, scanner: &Scanner) -> Result<Ranking, Failure> {
    let mut answer = collect(trial, check, scanner)?;
    let scores = split_scores(check, &mut answer, "_score")?;
    Ok(Ranking {
        answer,
        scores: trial.sabotage.distances(scores),
    })
}

/// Has the search judged with scalar indices off, if one could answer its filter, and on.
fn ask(
    trial: &mut Trial,
    op: &Search,
    judge: impl Fn(&mut Trial, &mut Scanner) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let table = trial.model.table.clone();
    let is_indexed = |column: &_| table.indices_on(column).count() > 0;
    let filtered = op.filter.iter().flat_map(|it| it.columns());
    let is_asked_twice = filtered.into_iter().any(is_indexed);
    if is_asked_twice {
        let mut unindexed = scanner(trial, op, false)?;
        judge(trial, &mut unindexed)?;
    }
    let mut scanner = scanner(trial, op, true)?;
    judge(trial, &mut scanner)?;
    match is_asked_twice || searched(&table, op).iter().any(is_indexed) {
        true => count_index_use(trial, &scanner),
        false => Ok(()),
    }
}

pub fn text_match(trial: &mut Trial, op: &Match) -> Result<(), Failure> {
    ask(trial, &op.as_search(), |trial, scanner| {
        let found = ranking(trial, Check::TextMatch, scanner)?;
        Ok(text::text_match(&trial.model.table, op, &found.answer)?)
    })
}

fn judge(trial: &mut Trial, op: &Search) -> Result<(), Failure> {
    ask(trial, op, |trial, scanner| {
        let all = unspoilt_if(trial, op.limit.is_some(), |trial| {
            ranking(trial, Check::TextMatch, scanner)
        })?;
        text::all_hits(&trial.model.table, op, &all)?;
        let Some(limit) = op.limit else {
            return Ok(());
        };
        let offset = op.offset.map(i64::from);
        trial.call(async { scanner.limit(Some(limit.into()), offset).map(drop) })?;
        let best = ranking(trial, Check::Ranking, scanner)?;
        Ok(text::best_hits(&trial.model.table, op, &all, &best)?)
    })
}

pub fn search(trial: &mut Trial, op: &Search) -> Result<(), Failure> {
    match judge(trial, op) {
        Err(Failure::Found(whole)) if whole.symptom.kind() == Kind::WrongResult => {
            Err(blame_leaf(trial, op).unwrap_or(Failure::Found(whole)))
        }
        result => result,
    }
}

/// A row that a leaf loses is an extra row under `must_not`, and a wrong score under `should`. If a
/// leaf is wrong by itself, that is the finding, so that one bug has one symptom.
fn blame_leaf(trial: &mut Trial, op: &Search) -> Option<Failure> {
    let nodes = op.query.nodes().into_iter().skip(1);
    let mut leaves = nodes.filter(|it| it.branches().is_empty());
    leaves.find_map(|leaf| {
        let alone = Search {
            query: leaf.clone(),
            filter: op.filter.clone(),
            ..Search::default()
        };
        match judge(trial, &alone) {
            Err(Failure::Found(it)) => Some(it.at("a part of the query, asked alone").into()),
            _ => None,
        }
    })
}
