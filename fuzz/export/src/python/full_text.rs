// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches.

use itertools::Itertools;
use lance_fuzz_model::check::text::SCORE_TOLERANCE;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::full_text::search::{self, Hits};
use lance_fuzz_model::op::index::CreateIndex;
use lance_fuzz_model::op::text::{Across, Match, Query, Search, StopWords, Words};

use super::read::{ask, prefilter};
use super::rows::{among_rows, literal, same_rows};
use super::{keyword, text, texts};
use crate::answer;
use crate::layout::{call, group};
use crate::plan::{Outcome, Step};

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    ("BooleanQuery", "from lance.query import BooleanQuery"),
    ("BoostQuery", "from lance.query import BoostQuery"),
    (
        "CombinedFieldsQuery",
        "from lance.query import CombinedFieldsQuery",
    ),
    (
        "DocumentGranularity",
        "from lance.query import DocumentGranularity",
    ),
    ("MultiMatchQuery", "from lance.query import MultiMatchQuery"),
    ("Occur", "from lance.query import Occur"),
    ("PhraseQuery", "from lance.query import PhraseQuery"),
];

fn truth(is_true: bool) -> &'static str {
    if is_true { "True" } else { "False" }
}

fn or_none(number: Option<u32>) -> String {
    number.map_or("None".to_owned(), |it| it.to_string())
}

/// The keyword arguments of `ds.create_scalar_index`.
pub fn index_arguments(step: &Step, op: &CreateIndex) -> Result<Vec<String>, Misfit> {
    let (it, ty) = (&op.text, &step.before.field(&op.column)?.ty);
    if ty.item().and_then(|it| it.item()).is_some() {
        return Err(Misfit("pylance indexes no list of lists".to_owned()));
    }
    let grams = it.tokenizer.grams();
    let custom = match &it.stop_words {
        StopWords::Custom(words) => Some(texts(words.iter().map(|it| &**it))),
        _ => None,
    };
    let granularity = it.elements.then_some("DocumentGranularity.LIST_ELEMENT");
    let arguments = [
        keyword("base_tokenizer", Some(text(it.tokenizer.name()))),
        keyword("min_ngram_length", grams.map(|it| it.0)),
        keyword("max_ngram_length", grams.map(|it| it.1)),
        keyword("prefix_only", grams.filter(|it| it.2).map(|_| "True")),
        keyword("max_token_length", Some(or_none(it.max_length))),
        keyword("lower_case", Some(truth(it.lower_case))),
        keyword("stem", Some(truth(it.stem))),
        keyword(
            "remove_stop_words",
            Some(truth(it.stop_words != StopWords::Kept)),
        ),
        keyword("custom_stop_words", custom),
        keyword("ascii_folding", Some(truth(it.fold))),
        keyword("with_position", it.positions.then_some("True")),
        keyword("document_granularity", granularity),
        keyword("block_size", it.large_blocks.then_some(256)),
        keyword("format_version", it.format),
    ];
    Ok(arguments.into_iter().flatten().collect())
}

fn operator(all: bool) -> Option<String> {
    keyword("operator", all.then_some("FullTextOperator.AND"))
}

fn words(it: &Words) -> String {
    let fuzzy = it.fuzzy.unwrap_or_default();
    let arguments = [
        Some(text(&it.words)),
        Some(text(&it.column)),
        operator(it.all),
        keyword("boost", it.boost.map(|it| format!("{it:?}"))),
        keyword(
            "fuzziness",
            it.fuzzy.map(|it| or_none(it.edits.map(u32::from))),
        ),
        keyword("prefix_length", Some(fuzzy.prefix).filter(|it| *it > 0)),
        keyword("max_expansions", fuzzy.max_terms),
    ];
    call("MatchQuery", arguments.into_iter().flatten())
}

fn across(class: &str, it: &Across) -> String {
    let boosts = (!it.boosts.is_empty()).then(|| format!("{:?}", it.boosts));
    let arguments = [
        Some(text(&it.words)),
        Some(texts(it.columns.iter().map(|it| &**it))),
        keyword("boosts", boosts),
        operator(it.all),
    ];
    call(class, arguments.into_iter().flatten())
}

fn query(it: &Query) -> String {
    match it {
        Query::Words(it) => words(it),
        Query::Phrase(it) => {
            let slop = keyword("slop", Some(it.slop).filter(|it| *it > 0));
            let arguments = [text(&it.words), text(&it.column)];
            call("PhraseQuery", arguments.into_iter().chain(slop))
        }
        Query::Anywhere(words) => text(words),
        Query::Multi(it) => across("MultiMatchQuery", it),
        Query::Combined(it) => across("CombinedFieldsQuery", it),
        Query::Boolean(it) => {
            let roles = [
                ("MUST", &it.must),
                ("SHOULD", &it.should),
                ("MUST_NOT", &it.must_not),
            ];
            let clauses = roles.into_iter().flat_map(|(role, queries)| {
                (queries.iter())
                    .map(move |it| group("(", [format!("Occur.{role}"), query(it)], ")"))
            });
            group("BooleanQuery([", clauses, "])")
        }
        Query::Boost(it) => {
            let by = format!("negative_boost={:?}", it.by);
            call("BoostQuery", [query(&it.positive), query(&it.negative), by])
        }
    }
}

pub fn text_match(step: &Step, op: &Match) -> Result<String, Misfit> {
    let op = op.as_search();
    let then = format!(
        ".drop_columns(\"_score\")\n{}",
        same_hits(&search::hits(&step.before, &op))?
    );
    let query = keyword("full_text_query", Some(query(&op.query)));
    ask(step, "to_table", vec![query, prefilter(step)], &then)
}

fn same_hits(hits: &Hits) -> Result<String, Misfit> {
    if hits.possible.is_empty() {
        return same_rows(&hits.schema, &hits.sure);
    }
    Ok(format!(
        "{}\nrequired = {}\nassert not Counter(rows(required)) - Counter(rows(actual)), rows(actual)",
        among_rows(&hits.schema, &[&hits.sure[..], &hits.possible].concat())?,
        literal(&hits.schema, &hits.sure)?
    ))
}

/// Asserts that the numbers in two lists of one length are close.
fn close(found: &str, right: &str) -> String {
    format!(
        "for a, b in zip({found}, {right}):\n    \
         assert abs(a - b) <= {SCORE_TOLERANCE:e} * (1 + abs(b)), ({found}, {right})"
    )
}

pub fn search(step: &Step, op: &Search) -> Result<String, Misfit> {
    if matches!(&op.query, Query::Anywhere(it) if it.starts_with('"')) {
        return Err(Misfit(
            "pylance takes a bare query in quotes for a phrase".to_owned(),
        ));
    }
    let arguments = vec![
        Some("full_text_query=query".to_owned()),
        prefilter(step).filter(|_| !op.postfilter),
    ];
    let mut parts = vec![format!("query = {}", query(&op.query))];
    if let Outcome::MustBeRefused(_) = step.outcome {
        parts.push(ask(step, "to_table", arguments, "")?);
        return Ok(parts.join("\n"));
    }
    parts.push(ask(
        step,
        "to_table",
        arguments.clone(),
        &all_hits(step, op)?,
    )?);
    if op.limit.is_some() {
        let page = [keyword("limit", op.limit), keyword("offset", op.offset)];
        let arguments = [&arguments[..], &page].concat();
        parts.push("hits = Counter(rows(actual))".to_owned());
        parts.push(ask(step, "to_table", arguments, &best_hits(step, op))?);
    }
    Ok(parts.join("\n"))
}

fn all_hits(step: &Step, op: &Search) -> Result<String, Misfit> {
    let hits = search::hits(&step.before, op);
    let runs = answer::score_runs(&hits);
    let mut lines = vec![String::new()];
    if runs.is_some() || op.limit.is_some() {
        lines.push("scores = sorted(actual[\"_score\"].to_pylist(), reverse=True)".to_owned());
    }
    lines.push("actual = actual.drop_columns(\"_score\")".to_owned());
    lines.push(same_hits(&hits)?);
    if let Some(runs) = runs {
        let mut runs = runs.into_iter().map(|(list, times)| match times {
            1 => group("[", list, "]"),
            _ => format!("[{}] * {times}", list[0]),
        });
        lines.extend([
            format!("bm25 = {}", runs.join(" + ")),
            close("scores", "bm25"),
        ]);
    }
    Ok(lines.join("\n"))
}

fn best_hits(step: &Step, op: &Search) -> String {
    let start = u64::from(op.offset.unwrap_or(0));
    let end = start + u64::from(op.limit.unwrap_or(0));
    let order = match search::has_exact_ranking(&step.before, op) {
        true => close("best", "head"),
        false => "assert best == sorted(best, reverse=True), best".to_owned(),
    };
    format!(
        "\nbest, head = actual[\"_score\"].to_pylist(), scores[{start}:{end}]\n\
         assert len(best) == len(head), (best, head)\n{order}\n\
         assert not Counter(rows(actual.drop_columns(\"_score\"))) - hits, rows(actual)"
    )
}
