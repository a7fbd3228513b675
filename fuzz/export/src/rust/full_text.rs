// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches.

use itertools::Itertools;
use lance_fuzz_model::check::text::SCORE_TOLERANCE;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::full_text::search::{self, Hits};
use lance_fuzz_model::op::index::CreateIndex;
use lance_fuzz_model::op::text::{Across, Match, Query, Search, StopWords, Words};

use super::read::{ALL, ask, prefilter, scanning, without_score};
use super::rows::{among_rows, literal, same_rows};
use super::text;
use crate::answer;
use crate::layout::{call, group, indent};
use crate::plan::{Outcome, Step};

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    (
        "lance_index::scalar::inverted",
        "DocumentGranularity InvertedListFormatVersion",
    ),
    (
        "lance_index::scalar::inverted::query",
        "BooleanQuery BoostQuery CombinedFieldsQuery MultiMatchQuery Occur PhraseQuery",
    ),
];

/// An expression with a line for each call on it.
fn chain(start: String, calls: impl IntoIterator<Item = Option<String>>) -> String {
    let calls = calls.into_iter().flatten().map(|it| indent(&it));
    [start].into_iter().chain(calls).join("\n")
}

fn owned(string: &str) -> String {
    format!("{}.into()", text(string))
}

/// Statements that bind `params`.
pub fn index_params(_: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    let (it, grams) = (&op.text, op.text.tokenizer.grams());
    let custom = match &it.stop_words {
        StopWords::Custom(words) => Some(group("vec![", words.iter().map(|it| owned(it)), "]")),
        _ => None,
    };
    let by_item = ".document_granularity(DocumentGranularity::ListElement)";
    let calls = [
        Some(format!(".base_tokenizer({})", owned(it.tokenizer.name()))),
        grams.map(|it| format!(".ngram_min_length({})", it.0)),
        grams.map(|it| format!(".ngram_max_length({})", it.1)),
        grams.and_then(|it| it.2.then(|| ".ngram_prefix_only(true)".to_owned())),
        Some(format!(".max_token_length({:?})", it.max_length)),
        Some(format!(".lower_case({})", it.lower_case)),
        Some(format!(".stem({})", it.stem)),
        Some(format!(
            ".remove_stop_words({})",
            it.stop_words != StopWords::Kept
        )),
        custom.map(|it| format!(".custom_stop_words(Some({it}))")),
        Some(format!(".ascii_folding({})", it.fold)),
        it.positions.then(|| ".with_position(true)".to_owned()),
        it.elements.then(|| by_item.to_owned()),
        (it.format).map(|it| format!(".format_version(InvertedListFormatVersion::V{it})")),
        it.large_blocks.then(|| ".block_size(256)?".to_owned()),
    ];
    let params = chain("InvertedIndexParams::default()".to_owned(), calls);
    Ok(format!("let params = {params};"))
}

fn operator(all: bool) -> Option<String> {
    all.then(|| ".with_operator(Operator::And)".to_owned())
}

fn column(name: &str) -> Option<String> {
    Some(format!(".with_column(Some({}))", owned(name)))
}

fn words(it: &Words) -> String {
    let fuzzy = it.fuzzy.unwrap_or_default();
    let calls = [
        column(&it.column),
        operator(it.all),
        it.boost.map(|it| format!(".with_boost({it:?})")),
        it.fuzzy
            .map(|it| format!(".with_fuzziness({:?})", it.edits)),
        (fuzzy.prefix > 0).then(|| format!(".with_prefix_length({})", fuzzy.prefix)),
        (fuzzy.max_terms).map(|it| format!(".with_max_expansions({it})")),
    ];
    chain(format!("MatchQuery::new({})", owned(&it.words)), calls)
}

fn across(name: &str, it: &Across) -> String {
    let columns = group("vec![", it.columns.iter().map(|it| owned(it)), "]");
    let start = call(&format!("{name}::try_new"), [owned(&it.words), columns]);
    let boosts = (!it.boosts.is_empty()).then(|| format!(".try_with_boosts(vec!{:?})?", it.boosts));
    chain(format!("{start}?"), [boosts, operator(it.all)])
}

pub fn query(it: &Query) -> String {
    let inner = |it| match query(it) {
        code if code.contains("\n    .") && it.branches().is_empty() => {
            format!("{code}\n    .into()")
        }
        code => format!("{code}.into()"),
    };
    match it {
        Query::Words(it) => words(it),
        Query::Phrase(it) => {
            let slop = (it.slop > 0).then(|| format!(".with_slop({})", it.slop));
            let start = format!("PhraseQuery::new({})", owned(&it.words));
            chain(start, [column(&it.column), slop])
        }
        Query::Anywhere(words) => format!("MatchQuery::new({})", owned(words)),
        Query::Multi(it) => across("MultiMatchQuery", it),
        Query::Combined(it) => across("CombinedFieldsQuery", it),
        Query::Boolean(it) => {
            let roles = [
                ("Must", &it.must),
                ("Should", &it.should),
                ("MustNot", &it.must_not),
            ];
            let clauses = roles.into_iter().flat_map(|(role, queries)| {
                (queries.iter())
                    .map(move |it| group("(", [format!("Occur::{role}"), inner(it)], ")"))
            });
            group("BooleanQuery::new([", clauses, "])")
        }
        Query::Boost(it) => {
            let by = format!("Some({:?})", it.by);
            call(
                "BoostQuery::new",
                [inner(&it.positive), inner(&it.negative), by],
            )
        }
    }
}

pub fn text_match(step: &Step, op: &Match) -> Result<String, Misfit> {
    let op = op.as_search();
    let copy = if step.is_asked_twice { ".clone()" } else { "" };
    let search = format!(".full_text_search(FullTextSearchQuery::new_query(query{copy}.into()))?");
    let hits = same_hits(&search::hits(&step.before, &op))?;
    let then = format!("{}\n{hits}", without_score(step));
    Ok(format!(
        "let query = {};\n{}",
        query(&op.query),
        ask(step, vec![prefilter(step), Some(search)], ALL, &then)?
    ))
}

/// Asserts that each of the rows is in `found`, which loses it.
pub fn take_each(rows: &str) -> String {
    format!(
        "for row in rows(&{rows}) {{\n    \
         let at = found.iter().position(|it| *it == row);\n    \
         found.swap_remove(at.unwrap_or_else(|| panic!(\"not among the hits: {{row}}\")));\n}}"
    )
}

pub fn same_hits(hits: &Hits) -> Result<String, Misfit> {
    if hits.possible.is_empty() {
        return same_rows(&hits.schema, &hits.sure);
    }
    Ok(format!(
        "{}\nlet required = {};\nlet mut found = rows(&actual);\n{}",
        among_rows(&hits.schema, &[&hits.sure[..], &hits.possible].concat())?,
        literal(&hits.schema, &hits.sure)?,
        take_each("required")
    ))
}

/// Asserts that the numbers in two lists of one length are close.
fn close(found: &str, right: &str) -> String {
    format!(
        "for (a, b) in {found}.iter().zip(&{right}) {{\n    \
         assert!((a - b).abs() <= {SCORE_TOLERANCE:e} * (1.0 + b.abs()), \"{{{found}:?}}, {{{right}:?}}\");\n}}"
    )
}

fn scores_of(batch: &str) -> String {
    format!("{batch}[\"_score\"].as_primitive::<Float32Type>().values().to_vec()")
}

pub fn search(step: &Step, op: &Search) -> Result<String, Misfit> {
    let calls = vec![
        prefilter(step).filter(|_| !op.postfilter),
        Some(".full_text_search(query.clone())?".to_owned()),
    ];
    let searching = match step.outcome {
        Outcome::MustBeRefused(_) => {
            scanning(step, "_", [&calls[..], &[Some(ALL.into())]].concat())?
        }
        _ => ask(step, calls.clone(), ALL, &assertions(step, op, calls)?)?,
    };
    Ok(format!(
        "let query = {};\nlet query = FullTextSearchQuery::new_query(query.into());\n{searching}",
        query(&op.query)
    ))
}

fn assertions(step: &Step, op: &Search, calls: Vec<Option<String>>) -> Result<String, Misfit> {
    let hits = search::hits(&step.before, op);
    let runs = answer::score_runs(&hits);
    let mut lines = Vec::new();
    if runs.is_some() || op.limit.is_some() {
        lines.push(format!("let mut scores = {};", scores_of("actual")));
        lines.push("scores.sort_by(|a, b| b.total_cmp(a));".to_owned());
    }
    let columns = format!("&{:?}", (0..hits.schema.len()).collect_vec());
    lines.push(format!("let actual = actual.project({columns})?;"));
    lines.push(same_hits(&hits)?);
    if let Some(mut runs) = runs {
        let run = |(list, times): (Vec<String>, usize)| match times {
            1 => group("vec![", list, "]"),
            _ => format!("vec![{}; {times}]", list[0]),
        };
        let bm25 = match runs.len() {
            1 => run(runs.remove(0)),
            _ => group("[", runs.into_iter().map(run), "].concat()"),
        };
        lines.extend([
            format!("let bm25: Vec<f32> = {bm25};"),
            close("scores", "bm25"),
        ]);
    }
    if op.limit.is_some() {
        lines.push(best_hits(step, op, calls, &columns)?);
    }
    Ok(lines.join("\n"))
}

fn best_hits(
    step: &Step,
    op: &Search,
    mut calls: Vec<Option<String>>,
    columns: &str,
) -> Result<String, Misfit> {
    calls.extend([
        Some(format!(".limit({:?}, {:?})?", op.limit, op.offset)),
        (step.is_asked_twice).then(|| ".use_scalar_index(use_index)".to_owned()),
        Some(ALL.to_owned()),
    ]);
    let skip = op
        .offset
        .map(|it| format!(".skip({it})"))
        .unwrap_or_default();
    let order = match search::has_exact_ranking(&step.before, op) {
        true => close("best", "head"),
        false => "assert!(best.is_sorted_by(|a, b| a >= b), \"{best:?}\");".to_owned(),
    };
    Ok(format!(
        "{}\nlet best = {};\nlet head: Vec<_> = scores.into_iter(){skip}.take({}).collect();\n\
         assert_eq!(best.len(), head.len());\n{order}\nlet mut found = rows(&actual);\n{}",
        scanning(step, "top", calls)?,
        scores_of("top"),
        op.limit.unwrap_or(0),
        take_each(&format!("top.project({columns})?"))
    ))
}
