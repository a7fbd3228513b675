// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and full-text searches.

use lance::dataset::scanner::Scanner;
use lance_fuzz_model::check::text;
use lance_fuzz_model::finding::Check;
use lance_fuzz_model::op::text::Match;
use lance_fuzz_model::table::Index;
use lance_index::scalar::inverted::query::{MatchQuery, Operator};
use lance_index::scalar::{FullTextSearchQuery, InvertedIndexParams};

use super::read::{Query, collect, split_scores};
use crate::trial::{Failure, Trial};

pub fn index_params(_: &mut Trial, _: &Index) -> Result<InvertedIndexParams, Failure> {
    Ok(InvertedIndexParams::default()
        .base_tokenizer("whitespace".to_owned())
        .max_token_length(None)
        .lower_case(false)
        .stem(false)
        .remove_stop_words(false)
        .ascii_folding(false))
}

/// Whether the plan searches the index.
pub fn is_used(plan: &str, index: &Index) -> bool {
    plan.contains(&format!(" MatchQuery: column={},", index.column))
}

pub fn text_match(trial: &mut Trial, op: &Match) -> Result<(), Failure> {
    let set_up = |scanner: &mut Scanner, _| {
        let words = MatchQuery::new(op.words.clone())
            .with_column(Some(op.column.0.clone()))
            .with_operator(if op.all { Operator::And } else { Operator::Or });
        scanner
            .prefilter(true)
            .full_text_search(FullTextSearchQuery::new_query(words.into()))
            .map(drop)
    };
    let query = Query {
        filter: op.filter.as_ref(),
        searched: vec![&op.column],
    };
    query.ask(trial, &set_up, &|trial, scanner, _| {
        let mut answer = collect(trial, Check::TextMatch, scanner)?;
        split_scores(Check::TextMatch, &mut answer, "_score")?;
        Ok(text::text_match(&trial.model.table, op, &answer)?)
    })
}

pub fn search(_: &mut Trial, _: &lance_fuzz_model::op::text::Search) -> Result<(), Failure> {
    Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into())
}
