// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches in words.

use itertools::Itertools;

use super::{filter, flag, names, number, options};
use crate::expect::Misfit;
use crate::op::index::CreateIndex;
use crate::op::memtable::MemtableSearch;
use crate::op::text::{Across, Fuzzy, Match, Query, Search, StopWords, Tokenizer, Words};
use crate::table::Table;

pub fn index_options(op: &CreateIndex) -> Vec<Option<String>> {
    let it = &op.text;
    let tokenizer = match it.tokenizer {
        Tokenizer::Whitespace => None,
        Tokenizer::Ngram(least, most) => Some(format!("n-grams of {least} to {most}")),
        Tokenizer::Prefixes(least, most) => Some(format!("prefixes of {least} to {most}")),
        other => Some(format!("{} tokenizer", other.name())),
    };
    let stop_words = match &it.stop_words {
        StopWords::Kept => None,
        StopWords::English => Some("English stop words".to_owned()),
        StopWords::Custom(words) => Some(format!("stop words {words:?}")),
    };
    vec![
        tokenizer,
        number("max_token_length", it.max_length),
        flag("lower case", it.lower_case),
        flag("stems", it.stem),
        stop_words,
        flag("ASCII folding", it.fold),
        flag("positions", it.positions),
        flag("each item a document", it.elements),
        flag("blocks of 256", it.large_blocks),
        number("format_version", it.format.map(u32::from)),
    ]
}

fn how(all: bool) -> &'static str {
    if all { "all" } else { "any" }
}

pub fn text_match(op: &Match, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    Ok(format!(
        "SELECT where {}{only}",
        query(&op.as_search().query)
    ))
}

pub fn search(op: &Search, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    let more = options([
        flag("postfilter", op.postfilter),
        number("then again with limit", op.limit),
        number("offset", op.offset),
    ]);
    Ok(format!("SEARCH for {}{only}{more}", query(&op.query)))
}

pub fn memtable_search(op: &MemtableSearch, table: &Table) -> Result<String, Misfit> {
    let sizes = options([
        number("rows per batch", op.batch_rows),
        number("freeze_threshold_rows", Some(op.freeze_rows)),
    ]);
    Ok(format!(
        "with {} as the text of an FtsMemIndex{sizes}, {}",
        op.column,
        search(&op.plain(), table)?
    ))
}

fn query(it: &Query) -> String {
    let inner = |it| format!("({})", query(it));
    match it {
        Query::Words(it) => words(it),
        Query::Phrase(it) => {
            let slop = options([number("slop", Some(it.slop).filter(|it| *it > 0))]);
            format!("{} has the phrase {:?}{slop}", it.column, it.words)
        }
        Query::Anywhere(words) => format!("an indexed column matches any of {words:?}"),
        Query::Multi(it) => across("one of", it),
        Query::Combined(it) => across("the blend of", it),
        Query::Boolean(it) => {
            let roles = [
                ("MUST", &it.must),
                ("SHOULD", &it.should),
                ("MUST NOT", &it.must_not),
            ];
            let clauses = roles.into_iter().flat_map(|(role, queries)| {
                (queries.iter()).map(move |it| format!("{role} {}", inner(it)))
            });
            clauses.collect_vec().join(" ")
        }
        Query::Boost(it) => {
            let [positive, negative] = [&it.positive, &it.negative].map(inner);
            format!("{positive} LESS {} TIMES {negative}", it.by)
        }
    }
}

fn words(it: &Words) -> String {
    let Fuzzy {
        edits,
        prefix,
        max_terms,
    } = it.fuzzy.unwrap_or_default();
    let more = options([
        it.boost.map(|it| format!("boost = {it}")),
        number("edits", edits.map(u32::from)),
        flag("edits by length", it.fuzzy.is_some() && edits.is_none()),
        number("prefix_length", Some(prefix).filter(|it| *it > 0)),
        number("max_expansions", max_terms),
    ]);
    let how = how(it.all);
    format!("{} matches {how} of {:?}{more}", it.column, it.words)
}

fn across(which: &str, it: &Across) -> String {
    let boosts = (!it.boosts.is_empty()).then(|| format!("boosts = {:?}", it.boosts));
    format!(
        "{which} {} matches {} of {:?}{}",
        names(&it.columns),
        how(it.all),
        it.words,
        options([boosts])
    )
}
