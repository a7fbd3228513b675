// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer inverted indices and text searches.

use itertools::Itertools;

use super::{each, resets, thinned};
use crate::full_text::corpus;
use crate::op::Op;
use crate::op::index::CreateIndex;
use crate::op::memtable::MemtableSearch;
use crate::op::text::{
    Across, Boolean, Fuzzy, Match, Phrase, Query, Search, TextOptions, Tokenizer, Words,
};
use crate::table::Table;

pub fn index(op: &CreateIndex) -> Vec<CreateIndex> {
    let mut options = resets!(
        op.text,
        tokenizer,
        max_length,
        lower_case,
        stem,
        stop_words,
        fold,
        positions,
        elements,
        large_blocks,
        format
    );
    if let Tokenizer::Prefixes(least, most) = op.text.tokenizer {
        options.push(TextOptions {
            tokenizer: Tokenizer::Ngram(least, most),
            ..op.text.clone()
        });
    }
    let with = |text| CreateIndex { text, ..op.clone() };
    let mut variants = resets!(op, text);
    variants.extend(options.into_iter().map(with));
    variants
}

pub fn text_match(op: &Match, _: &Table) -> Vec<Op> {
    let mut variants = resets!(op, filter, all);
    let with = |words| Match {
        words,
        ..op.clone()
    };
    variants.extend(shorter(&op.words).into_iter().map(with));
    each(Op::Match, variants)
}

pub fn search(op: &Search, table: &Table) -> Vec<Op> {
    let mut variants = vec![Search {
        query: op.query.clone(),
        ..Search::default()
    }];
    variants.extend(resets!(op, filter, postfilter, offset, limit));
    let limits = op.limit.into_iter().flat_map(|it| [1, it / 2]);
    variants.extend(limits.map(|limit| Search {
        limit: Some(limit),
        ..op.clone()
    }));
    let with = |query| Search {
        query,
        ..op.clone()
    };
    variants.extend(queries(&op.query, table).into_iter().map(with));
    each(Op::Search, variants)
}

pub fn memtable_search(op: &MemtableSearch) -> Vec<Op> {
    let mut variants = resets!(op, limit, needs, batch_rows);
    variants.push(MemtableSearch {
        freeze_rows: u32::MAX,
        ..op.clone()
    });
    let texts = shorter(&op.words).into_iter();
    variants.extend(texts.map(|words| MemtableSearch {
        words,
        ..op.clone()
    }));
    each(Op::MemtableSearch, variants)
}

/// Each word alone, then the text without each word.
pub fn shorter(text: &str) -> Vec<String> {
    let words = text.split_ascii_whitespace().collect_vec();
    let alone = words.iter().map(|it| (*it).to_owned());
    let fewer = thinned(&words).map(|it| it.join(" "));
    alone.chain(fewer).filter(|it| !it.is_empty()).collect()
}

fn queries(query: &Query, table: &Table) -> Vec<Query> {
    let mut plainer = query.branches().into_iter().cloned().collect_vec();
    match query {
        Query::Words(it) => plainer.extend(words(it).into_iter().map(Query::Words)),
        Query::Phrase(it) => plainer.extend(phrase(it)),
        Query::Anywhere(words) => plainer.push(Query::Multi(Across {
            columns: corpus::default_columns(table),
            words: words.clone(),
            ..Across::default()
        })),
        Query::Multi(it) => plainer.extend(across(it, Query::Multi)),
        Query::Combined(it) => plainer.extend(across(it, Query::Combined)),
        Query::Boolean(it) => plainer.extend(boolean(it).into_iter().map(Query::Boolean)),
        Query::Boost(_) => {}
    }
    for (at, branch) in query.branches().into_iter().enumerate() {
        plainer.extend(queries(branch, table).into_iter().map(|branch| {
            let mut copy = query.clone();
            *copy.branches_mut().swap_remove(at) = branch;
            copy
        }));
    }
    plainer
}

fn words(it: &Words) -> Vec<Words> {
    let mut variants = resets!(it, fuzzy, all, boost);
    if let Some(fuzzy) = it.fuzzy {
        let one_edit = Fuzzy {
            edits: Some(1),
            ..fuzzy
        };
        let no_prefix = Fuzzy { prefix: 0, ..fuzzy };
        let no_cap = Fuzzy {
            max_terms: None,
            ..fuzzy
        };
        variants.extend([no_prefix, no_cap, one_edit].map(|fuzzy| Words {
            fuzzy: Some(fuzzy),
            ..it.clone()
        }));
    }
    let with = |words| Words {
        words,
        ..it.clone()
    };
    variants.extend(shorter(&it.words).into_iter().map(with));
    variants
}

fn phrase(it: &Phrase) -> Vec<Query> {
    let as_words = Query::Words(Words {
        column: it.column.clone(),
        words: it.words.clone(),
        all: true,
        ..Words::default()
    });
    let slops = [0, it.slop.min(1)].map(|slop| Phrase { slop, ..it.clone() });
    let with = |words| Phrase {
        words,
        ..it.clone()
    };
    let variants = slops
        .into_iter()
        .chain(shorter(&it.words).into_iter().map(with));
    [as_words]
        .into_iter()
        .chain(variants.map(Query::Phrase))
        .collect()
}

fn across(it: &Across, wrap: fn(Across) -> Query) -> Vec<Query> {
    let mut variants = resets!(it, boosts, all);
    variants.extend(thinned(&it.columns).map(|columns| Across {
        columns,
        boosts: Vec::new(),
        ..it.clone()
    }));
    let with = |words| Across {
        words,
        ..it.clone()
    };
    variants.extend(shorter(&it.words).into_iter().map(with));
    let parts = it.parts().into_iter().map(Query::Words);
    parts.chain(variants.into_iter().map(wrap)).collect()
}

fn boolean(it: &Boolean) -> Vec<Boolean> {
    let must = thinned(&it.must).map(|must| Boolean { must, ..it.clone() });
    let should = thinned(&it.should).map(|should| Boolean {
        should,
        ..it.clone()
    });
    let must_not = thinned(&it.must_not).map(|must_not| Boolean {
        must_not,
        ..it.clone()
    });
    must_not.chain(should).chain(must).collect()
}
