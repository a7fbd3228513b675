// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The queries that meet tokens: words, fuzzy words, phrases and combined columns.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::corpus::Corpus;
use super::search::{Verdict, Weighed};
use super::tokens::{Token, bare, tokens};
use crate::op::text::{Across, Fuzzy, Phrase, Words};

/// BM25's `k1` and `b`, as in `lance-index/src/scalar/inverted/scorer.rs`.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// The default of `MatchQuery::max_expansions`.
const MOST_TERMS: u32 = 50;

fn frequency(text: &[Token], term: &str) -> usize {
    text.iter().filter(|it| it.term == term).count()
}

fn terms(tokens: &[Token]) -> Vec<&str> {
    tokens.iter().map(|it| &*it.term).collect()
}

/// A query with no term matches nothing.
fn enough(mut present: impl ExactSizeIterator<Item = bool>, all: bool) -> bool {
    match all {
        true => present.len() > 0 && present.all(|it| it),
        false => present.any(|it| it),
    }
}

/// The BM25F score of each document, which for one column of weight 1 is BM25. The blend is that
/// of `CombinedFieldsBM25Scorer`. Nothing says whether a term that is asked twice counts twice.
fn scores(columns: &[(&Corpus, f64)], terms: &[&str]) -> Option<Vec<f64>> {
    if !columns.iter().all(|it| it.0.has_exact_scores()) || !terms.iter().all_unique() {
        return None;
    }
    let size = columns.first()?.0.documents.len();
    // For each document its weighted amount, and the most documents of one column that have any.
    let blend = |amount: &dyn Fn(&[Token]) -> usize| {
        let (mut blended, mut having) = (vec![0.0; size], 0);
        for (corpus, weight) in columns {
            let by_text = corpus.texts.iter().map(|it| amount(it)).collect_vec();
            let amounts = corpus.documents.iter().map(|it| by_text[it.text]);
            having = having.max(amounts.clone().filter(|it| *it > 0).count());
            (blended.iter_mut().zip(amounts)).for_each(|(sum, it)| *sum += weight * it as f64);
        }
        (blended, having as f64)
    };
    let (lengths, documents) = blend(&<[Token]>::len);
    let average = lengths.iter().sum::<f64>() / documents;
    let mut scores = vec![0.0; size];
    for term in terms {
        let (frequencies, having) = blend(&|text| frequency(text, term));
        let rarity = (1.0 + (documents - having + 0.5) / (having + 0.5)).ln();
        for (at, frequency) in frequencies.iter().enumerate().filter(|it| *it.1 > 0.0) {
            let damping = SATURATION * (1.0 + LENGTH_WEIGHT * (lengths[at] / average - 1.0));
            scores[at] += rarity * frequency * (SATURATION + 1.0) / (frequency + damping);
        }
    }
    Some(scores)
}

fn judge(corpus: &Corpus, terms: Option<&[&str]>, test: impl Fn(&[Token]) -> Verdict) -> Weighed {
    let by_text = corpus.texts.iter().map(|it| test(it)).collect_vec();
    Weighed {
        verdicts: (corpus.documents.iter().map(|it| by_text[it.text])).collect(),
        scores: terms.and_then(|terms| scores(&[(corpus, 1.0)], terms)),
    }
}

pub fn words(corpus: &Corpus, query: &Words) -> Weighed {
    let mut weighed = match query.fuzzy {
        Some(fuzzy) => fuzzy_words(corpus, query, fuzzy),
        None => {
            let asked = tokens(&corpus.options, &query.words);
            let terms = terms(&asked);
            judge(corpus, Some(&terms), |text| {
                enough(terms.iter().map(|it| frequency(text, it) > 0), query.all).into()
            })
        }
    };
    let boost = f64::from(query.boost.unwrap_or(1.0));
    (weighed.scores.iter_mut().flatten()).for_each(|score| *score *= boost);
    weighed
}

/// Lance takes the terms near each word in turn, in sorted order, until it has the most that are
/// allowed (`prepare_bm25_query`). Terms of deleted rows may use some of those places up.
fn fuzzy_words(corpus: &Corpus, query: &Words, fuzzy: Fuzzy) -> Weighed {
    let asked = match fuzzy.edits {
        Some(_) => tokens(&bare(), &query.words),
        None => tokens(&corpus.options, &query.words),
    };
    let slots: BTreeMap<_, _> = (asked.iter().into_group_map_by(|it| it.position))
        .into_iter()
        .collect();
    let expand = |vocabulary: &BTreeSet<String>, mut room: usize| {
        let near = |words: &Vec<&Token>| {
            let is_near = |term: &&String| words.iter().any(|it| is_near(&it.term, term, fuzzy));
            let terms = vocabulary.iter().filter(is_near).take(room);
            let terms = terms.cloned().collect_vec();
            room -= terms.len();
            terms
        };
        slots.values().map(near).collect_vec()
    };
    let (live, room) = (corpus.live_terms(), fuzzy.max_terms.unwrap_or(MOST_TERMS));
    let sure = expand(&(&live | &corpus.gone_terms()), room as usize);
    // Nothing says whether the terms of unindexed rows use up any.
    let possible = match corpus.is_behind {
        true => expand(&live, usize::MAX),
        false => expand(&live, room as usize),
    };
    let terms = sure.iter().flatten().map(|it| &**it).collect_vec();
    judge(corpus, Some(&terms), |text| {
        let has_one = |terms: &Vec<String>| terms.iter().any(|it| frequency(text, it) > 0);
        match [&sure, &possible].map(|slots| enough(slots.iter().map(has_one), query.all)) {
            [true, _] => Verdict::Yes,
            [false, true] => Verdict::Maybe,
            [false, false] => Verdict::No,
        }
    })
}

fn is_near(word: &str, term: &str, fuzzy: Fuzzy) -> bool {
    let [word, term] = [word, term].map(|it| it.chars().collect_vec());
    // The rule of `MatchQuery::fuzziness`.
    let edits = fuzzy.edits.unwrap_or(match word.len() {
        ..=2 => 0,
        3..=5 => 1,
        _ => 2,
    });
    let prefix = &word[..word.len().min(fuzzy.prefix as usize)];
    term.starts_with(prefix) && edit_distance(&word, &term) <= usize::from(edits)
}

fn edit_distance(from: &[char], to: &[char]) -> usize {
    let mut above = (0..=to.len()).collect_vec();
    for (line, old) in from.iter().enumerate() {
        let mut row = vec![line + 1];
        for (at, new) in to.iter().enumerate() {
            let replaced = above[at] + usize::from(old != new);
            row.push(replaced.min(above[at + 1] + 1).min(row[at] + 1));
        }
        above = row;
    }
    above[to.len()]
}

/// The slop is allowed in each gap, as in `phrase_matches_positions`. A dropped token keeps its
/// place, in the phrase as in the text.
pub fn phrase(corpus: &Corpus, query: &Phrase) -> Weighed {
    let asked = tokens(&corpus.options, &query.words);
    judge(corpus, Some(&terms(&asked)), |text| {
        let places = |word: &Token| {
            let same = text.iter().filter(|it| it.term == word.term);
            same.map(|it| it.position).collect_vec()
        };
        let mut ends = asked.first().map(places).unwrap_or_default();
        for (last, next) in asked.iter().tuple_windows() {
            let gap = next.position - last.position;
            let gaps = gap..=gap + query.slop as usize;
            let follows = |place: &usize| {
                let mut distances = ends.iter().filter_map(|end| place.checked_sub(*end));
                distances.any(|it| gaps.contains(&it))
            };
            ends = places(next).into_iter().filter(follows).collect();
        }
        (!ends.is_empty()).into()
    })
}

/// The corpora are those of the query's columns, and split text alike.
pub fn combined(corpora: &[Corpus], query: &Across) -> Weighed {
    let asked = tokens(&corpora[0].options, &query.words);
    let terms = terms(&asked);
    let verdict = |row: usize| {
        let texts = corpora.iter().map(|it| &it.texts[it.documents[row].text]);
        let has = |term: &&str| texts.clone().any(|text| frequency(text, term) > 0);
        enough(terms.iter().map(has), query.all).into()
    };
    let weights = query.boosts.iter().copied().chain(std::iter::repeat(1.0));
    let columns = corpora.iter().zip(weights.map(f64::from)).collect_vec();
    Weighed {
        verdicts: (0..corpora[0].documents.len()).map(verdict).collect(),
        scores: scores(&columns, &terms),
    }
}
