// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches. The answers are judged in [`crate::check`].

use itertools::Itertools;

use super::read::query;
use super::{Expectation, Misfit, check_sizes, fits, refusal};
use crate::full_text::{corpus, search};
use crate::limits::{MAX_NESTING, MAX_VALUE_BYTES};
use crate::op::memtable::MemtableSearch;
use crate::op::text::{self, Across, Match, Query, Search, Tokenizer, Words};
use crate::release;
use crate::table::{Index, Table};
use crate::types::{Class, Name, check_distinct};

/// Larger boosts would let rounding errors pass the tolerance for scores.
const LARGEST_BOOST: f32 = 16.0;
/// Lance computes with a slop in 32 signed bits.
const LARGEST_SLOP: u32 = 1 << 20;
/// A word of at most this many characters, times its edits, surely fits Lance's automaton.
const SAFE_FUZZY_SIZE: usize = 24;

/// Adds what may happen when the index is built or optimized.
pub fn training(table: &Table, index: &Index, it: Expectation) -> Result<Expectation, Misfit> {
    let (options, ty) = (&index.text, &table.field(&index.column)?.ty);
    fits!(
        !options.elements || ty.class() == Class::List,
        "{} {ty} has no items to index",
        index.column
    );
    fits!(
        options.format.is_none_or(|it| (1..=3).contains(&it)),
        "an inverted index's format is 1 to 3"
    );
    let grams = options.tokenizer.grams();
    let has_no_grams = grams.is_some_and(|(least, most, _)| least == 0 || least > most);
    let needs_newest = options.large_blocks || options.tokenizer == Tokenizer::Code;
    let is_too_old = needs_newest && options.format.is_some_and(|it| it < 3);
    let has_gram_positions = grams.is_some() && options.positions;
    Ok(it
        .may_refuse(
            has_gram_positions && release::has_refusals_of_15(),
            refusal::GRAM_POSITIONS,
        )
        .must_refuse(has_no_grams, refusal::GRAM_LENGTHS)
        .must_refuse(is_too_old, refusal::TEXT_FORMAT))
}

pub fn text_match(table: &Table, op: &Match) -> Result<Expectation, Misfit> {
    fits!(
        corpus::options(table, &op.column).is_some_and(|it| !it.elements),
        "{} has no inverted index of rows at this step",
        op.column
    );
    fits!(!op.words.trim().is_empty(), "the query has no words");
    search(table, &op.as_search())
}

pub fn search(table: &Table, op: &Search) -> Result<Expectation, Misfit> {
    fits!(
        op.query.depth() <= MAX_NESTING,
        "a query has at most {MAX_NESTING} levels"
    );
    check_sizes(&[op.limit])?;
    fits!(
        op.limit.is_some() || op.offset.is_none(),
        "an offset needs a limit"
    );
    fits!(
        !op.postfilter || (op.filter.is_some() && op.limit.is_none()),
        "a postfilter needs a filter, and no limit"
    );
    let (columns, nodes) = (search::searched(table, op), op.query.nodes());
    columns.iter().try_for_each(|it| check_column(table, it))?;
    fits!(
        !nodes[1..].iter().any(|it| matches!(it, Query::Anywhere(_))),
        "Anywhere is never part of another query"
    );
    if let Some(column) = search::itemized(table, op) {
        let is_across = |it: &&Query| matches!(it, Query::Multi(_) | Query::Combined(_));
        fits!(
            columns.len() == 1 && !nodes.iter().any(is_across),
            "the items of {column} cannot be searched across columns"
        );
    }
    let expectation = query(table, &[], op.filter.as_ref())?;
    (nodes.iter()).try_fold(expectation, |it, node| with_node(table, node, it))
}

pub fn memtable_search(table: &Table, op: &MemtableSearch) -> Result<Expectation, Misfit> {
    let ty = &table.field(&op.column)?.ty;
    fits!(
        ty.class() == Class::String,
        "{} {ty} holds no plain text",
        op.column
    );
    check_sizes(&[op.batch_rows, Some(op.freeze_rows)])?;
    search(&op.memtable(table), &op.plain())
}

fn check_column(table: &Table, column: &Name) -> Result<(), Misfit> {
    let ty = &table.field(column)?.ty;
    fits!(text::suits(ty), "{column} {ty} holds no text");
    // Nothing says which of them Lance takes.
    let options = corpus::indices(table, column).map(|it| &it.text);
    fits!(
        (options.map(|it| (it.analysis(), it.elements))).all_equal(),
        "the inverted indices of {column} would answer differently"
    );
    Ok(())
}

fn with_node(table: &Table, node: &Query, it: Expectation) -> Result<Expectation, Misfit> {
    fits!(
        node.words().is_none_or(|it| it.len() <= MAX_VALUE_BYTES),
        "a query has at most {MAX_VALUE_BYTES} bytes"
    );
    Ok(match node {
        Query::Words(words) => with_words(words, it)?,
        Query::Phrase(phrase) => {
            fits!(
                phrase.slop <= LARGEST_SLOP,
                "a slop is at most {LARGEST_SLOP}"
            );
            let mut indices = corpus::indices(table, &phrase.column);
            it.may_refuse(indices.any(|it| !it.text.positions), refusal::NO_POSITIONS)
        }
        Query::Anywhere(_) => {
            let has_none = corpus::default_columns(table).is_empty();
            it.must_refuse(has_none, refusal::NO_TEXT_INDEX)
        }
        Query::Multi(across) => with_boosts(&across.boosts, with_across(across, it)?)?,
        Query::Combined(across) => {
            let options = (across.columns.iter()).filter_map(|it| corpus::options(table, it));
            let analyses = options.map(|it| it.analysis()).collect_vec();
            let is_light = across.boosts.iter().any(|it| *it < 1.0);
            with_boosts(&across.boosts, with_across(across, it)?)?
                .must_refuse(!analyses.iter().all_equal(), refusal::MIXED_TOKENIZERS)
                .must_refuse(analyses.is_empty(), refusal::NO_TEXT_INDEX)
                .must_refuse(is_light, refusal::COMBINED_WEIGHT)
        }
        Query::Boolean(boolean) => {
            let asks_nothing = boolean.must.is_empty() && boolean.should.is_empty();
            it.must_refuse(asks_nothing, refusal::ONLY_MUST_NOT)
        }
        Query::Boost(boost) => with_boosts(&[boost.by], it)?,
    })
}

fn with_words(words: &Words, it: Expectation) -> Result<Expectation, Misfit> {
    let edits = words.fuzzy.map_or(0, |it| it.edits.unwrap_or(2));
    fits!(
        words.fuzzy.is_none() || (1..=3).contains(&edits),
        "a fuzzy query has 1 to 3 edits"
    );
    let longest = words.words.split(' ').map(|it| it.chars().count()).max();
    let is_large = longest.unwrap_or(0) * usize::from(edits) > SAFE_FUZZY_SIZE;
    Ok(with_boosts(words.boost.as_slice(), it)?
        .may_refuse(is_large, refusal::FUZZY_TOO_LARGE)
        .may_refuse(
            is_large && release::has_refusals_of_15(),
            refusal::FUZZY_INPUT,
        ))
}

fn with_across(across: &Across, it: Expectation) -> Result<Expectation, Misfit> {
    fits!(!across.columns.is_empty(), "the query names no column");
    check_distinct(&across.columns)?;
    fits!(
        [0, across.columns.len()].contains(&across.boosts.len()),
        "there is no boost, or one for each column"
    );
    Ok(it)
}

fn with_boosts(boosts: &[f32], it: Expectation) -> Result<Expectation, Misfit> {
    fits!(
        boosts.iter().all(|it| it.abs() <= LARGEST_BOOST),
        "a boost is at most {LARGEST_BOOST} in size"
    );
    Ok(it.must_refuse(boosts.iter().any(|it| *it < 0.0), refusal::NEGATIVE_BOOST))
}
