// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::CreateIndex;
use lance_fuzz_model::op::text::{Match, Search};

use super::read::{ALL, ask, prefilter, without_score};
use super::rows::same_rows;
use super::text;
use crate::answer;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

const PLAIN_TOKENS: &str = "InvertedIndexParams::default()
    .base_tokenizer(\"whitespace\".into())
    .max_token_length(None)
    .lower_case(false)
    .stem(false)
    .remove_stop_words(false)
    .ascii_folding(false)";

/// Statements that bind `params`.
pub fn index_params(_: &Step, _: &CreateIndex) -> Result<String, Misfit> {
    Ok(format!("let params = {PLAIN_TOKENS};"))
}

pub fn text_match(step: &Step, op: &Match) -> Result<String, Misfit> {
    let query = format!(
        "let query = MatchQuery::new({}.into())\n    .with_column(Some({}.into())){};",
        text(&op.words),
        text(&op.column),
        if op.all {
            "\n    .with_operator(Operator::And)"
        } else {
            ""
        }
    );
    let copy = if step.is_asked_twice { ".clone()" } else { "" };
    let search = format!(".full_text_search(FullTextSearchQuery::new_query(query{copy}.into()))?");
    let rows = answer::text_match(&step.before, op)?;
    let then = format!(
        "{}\n{}",
        without_score(step),
        same_rows(&step.before.schema, &rows)?
    );
    Ok(format!(
        "{query}\n{}",
        ask(step, vec![prefilter(step), Some(search)], ALL, &then)?
    ))
}

pub fn search(_: &Step, _: &Search) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
