// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::CreateIndex;
use lance_fuzz_model::op::text::{Match, Search};

use super::read::{ask, prefilter};
use super::rows::same_rows;
use super::{keyword, text};
use crate::answer;
use crate::layout::call;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

const PLAIN_TOKENS: [&str; 6] = [
    "base_tokenizer=\"whitespace\"",
    "max_token_length=None",
    "lower_case=False",
    "stem=False",
    "remove_stop_words=False",
    "ascii_folding=False",
];

/// The keyword arguments of `ds.create_scalar_index`.
pub fn index_arguments(_: &Step, _: &CreateIndex) -> Result<Vec<String>, Misfit> {
    Ok(PLAIN_TOKENS.map(str::to_owned).into())
}

pub fn text_match(step: &Step, op: &Match) -> Result<String, Misfit> {
    let operator = keyword("operator", op.all.then_some("FullTextOperator.AND"));
    let query = [text(&op.words), text(&op.column)]
        .into_iter()
        .chain(operator);
    let rows = answer::text_match(&step.before, op)?;
    let then = format!(
        ".drop_columns(\"_score\")\n{}",
        same_rows(&step.before.schema, &rows)?
    );
    let query = call("full_text_query=MatchQuery", query);
    ask(step, "to_table", vec![Some(query), prefilter(step)], &then)
}

pub fn search(_: &Step, _: &Search) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
