// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The queries that test tokens: terms, fuzzy terms, phrases and combined columns.

use super::corpus::{Corpus, Document, has_items};
use super::hits::{Scored, Verdict};
use super::{Fuzzy, MatchOperator, MultiColumn, Phrase, Query, Search, Terms};
use crate::eval::tokens::{Token, bare, tokens};
use crate::ops::prelude::*;

/// BM25's `k1` and `b`, as in `lance-index/src/scalar/inverted/scorer.rs`.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;

/// The default of `MatchQuery::max_expansions`.
const MOST_TERMS: u32 = 50;

fn frequency(text: &[Token], term: &str) -> usize {
    text.iter().filter(|token| token.term == term).count()
}

fn terms_of(tokens: &[Token]) -> Vec<&str> {
    tokens.iter().map(|token| &*token.term).collect()
}

/// Whether the terms that are present satisfy the operator. A query with no term matches nothing.
fn enough(mut present: impl ExactSizeIterator<Item = bool>, operator: MatchOperator) -> bool {
    match operator {
        MatchOperator::And => present.len() > 0 && !present.contains(&false),
        MatchOperator::Or => present.contains(&true),
    }
}

/// The BM25F score of each document, which for one column of weight 1 is BM25. The blend is that
/// of `CombinedFieldsBM25Scorer`. Nothing says whether a term that is asked twice counts twice.
fn scores(columns: &[(&Corpus, f64)], terms: &[&str]) -> Option<Vec<f64>> {
    let is_exact = columns.iter().all(|(corpus, _)| corpus.has_exact_scores());
    let (first, _) = (columns.first()).filter(|_| is_exact && terms.iter().all_unique())?;
    let size = first.documents.len();
    // For each document its weighted amount, and the most documents of one column that have any.
    let blend = |amount: &dyn Fn(&[Token]) -> usize| {
        let (mut blended, mut having) = (vec![0.0; size], 0);
        for (corpus, weight) in columns {
            let amounts = corpus.each(amount);
            having = having.max(amounts.iter().filter(|amount| **amount > 0).count());
            for (sum, amount) in blended.iter_mut().zip(amounts) {
                *sum += weight * amount as f64;
            }
        }
        (blended, having as f64)
    };
    let (lengths, documents) = blend(&<[Token]>::len);
    let average = lengths.iter().sum::<f64>() / documents;
    let mut scores = vec![0.0; size];
    for term in terms {
        let (frequencies, having) = blend(&|text| frequency(text, term));
        let rarity = (1.0 + (documents - having + 0.5) / (having + 0.5)).ln();
        for at in frequencies.iter().positions(|frequency| *frequency > 0.0) {
            let frequency = frequencies[at];
            let damping = SATURATION * (1.0 + LENGTH_WEIGHT * (lengths[at] / average - 1.0));
            scores[at] += rarity * frequency * (SATURATION + 1.0) / (frequency + damping);
        }
    }
    Some(scores)
}

fn judge(corpus: &Corpus, terms: &[&str], test: impl Fn(&[Token]) -> Verdict) -> Scored {
    let (verdicts, scores) = (corpus.each(test), scores(&[(corpus, 1.0)], terms));
    Scored { verdicts, scores }
}

pub fn terms(corpus: &Corpus, query: &Terms) -> Scored {
    let mut scored = match query.fuzzy {
        Some(fuzzy) => fuzzy_terms(corpus, query, fuzzy),
        None => {
            let asked = tokens(&corpus.options, &query.terms);
            judge(corpus, &terms_of(&asked), |text| {
                let present = asked.iter().map(|token| frequency(text, &token.term) > 0);
                enough(present, query.operator).into()
            })
        }
    };
    let boost = f64::from(query.boost.unwrap_or(1.0));
    (scored.scores.iter_mut().flatten()).for_each(|score| *score *= boost);
    scored
}

/// All that BM25 knows of a text.
#[derive(PartialEq, Eq, Hash)]
pub struct Profile {
    frequencies: Vec<usize>,
    length: usize,
}

impl Profile {
    /// Whether it scores no less than the other, whatever the statistics.
    pub fn outranks(&self, other: &Self) -> bool {
        let mut pairs = self.frequencies.iter().zip(&other.frequencies);
        self.length <= other.length && pairs.all(|(own, other)| own >= other)
    }
}

/// The profile of each hit, if the search is for plain terms in whole rows.
pub fn profiles(table: &Table, op: &Search, hits: &Answer) -> Option<Vec<Profile>> {
    let Query::Match(query @ Terms { fuzzy: None, .. }) = &op.query else {
        return None;
    };
    if query.boost == Some(0.0) || has_items(table, &query.column) {
        return None;
    }
    let found = Table {
        schema: table.schema.clone(),
        indices: table.indices.clone(),
        rows: hits.rows.iter().cloned().collect(),
        ..Table::default()
    };
    let corpus = Corpus::of(&found, &query.column);
    let asked = tokens(&corpus.options, &query.terms);
    let profile = |document: &Document| {
        let text = &corpus.texts[document.text];
        let frequencies = asked.iter().map(|token| frequency(text, &token.term));
        Profile {
            frequencies: frequencies.collect(),
            length: text.len(),
        }
    };
    Some(corpus.documents.iter().map(profile).collect())
}

/// Lance takes the terms near each word in turn, in sorted order, until it has the most that are
/// allowed (`prepare_bm25_query`). Terms of deleted rows may use some of those places up.
fn fuzzy_terms(corpus: &Corpus, query: &Terms, fuzzy: Fuzzy) -> Scored {
    let asked = match fuzzy.fuzziness {
        Some(_) => tokens(&bare(), &query.terms),
        None => tokens(&corpus.options, &query.terms),
    };
    let slots = BTreeMap::from_iter(asked.iter().into_group_map_by(|token| token.position));
    let expand = |vocabulary: &BTreeSet<String>, mut room: usize| {
        let near = |words: &Vec<&Token>| {
            let is_near =
                |term: &&String| words.iter().any(|word| is_near(&word.term, term, fuzzy));
            let terms = Vec::from_iter(vocabulary.iter().filter(is_near).take(room).cloned());
            room -= terms.len();
            terms
        };
        slots.values().map(near).collect_vec()
    };
    let live = corpus.live_terms();
    let room = fuzzy.max_expansions.unwrap_or(MOST_TERMS) as usize;
    let sure = expand(&(&live | &corpus.gone_terms()), room);
    // Nothing says whether the terms of unindexed rows use up any.
    let possible = expand(&live, if corpus.is_behind { usize::MAX } else { room });
    let terms = sure.iter().flatten().map(String::as_str).collect_vec();
    judge(corpus, &terms, |text| {
        let has_one = |terms: &Vec<String>| terms.iter().any(|term| frequency(text, term) > 0);
        match [&sure, &possible].map(|slots| enough(slots.iter().map(has_one), query.operator)) {
            [true, _] => Verdict::Yes,
            [false, true] => Verdict::Maybe,
            [false, false] => Verdict::No,
        }
    })
}

fn is_near(word: &str, term: &str, fuzzy: Fuzzy) -> bool {
    let [word, term] = [word, term].map(|text| text.chars().collect_vec());
    // The rule of `MatchQuery::fuzziness`.
    let edits = fuzzy.fuzziness.unwrap_or(match word.len() {
        ..=2 => 0,
        3..=5 => 1,
        _ => 2,
    });
    let prefix = &word[..word.len().min(fuzzy.prefix_length as usize)];
    term.starts_with(prefix) && edit_distance(&word, &term) <= usize::from(edits)
}

fn edit_distance(from: &[char], to: &[char]) -> usize {
    let mut above = (0..=to.len()).collect_vec();
    for (done, old) in from.iter().enumerate() {
        let mut row = vec![done + 1];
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
pub fn phrase(corpus: &Corpus, query: &Phrase) -> Scored {
    let asked = tokens(&corpus.options, &query.terms);
    judge(corpus, &terms_of(&asked), |text| {
        let places = |word: &Token| {
            let same = text.iter().filter(|token| token.term == word.term);
            same.map(|token| token.position).collect_vec()
        };
        let mut ends = asked.first().map(places).unwrap_or_default();
        for (last, next) in asked.iter().tuple_windows() {
            let gap = next.position - last.position;
            let gaps = gap..=gap + query.slop as usize;
            let follows = |place: &usize| {
                let mut distances = ends.iter().filter_map(|end| place.checked_sub(*end));
                distances.any(|distance| gaps.contains(&distance))
            };
            ends = places(next).into_iter().filter(follows).collect();
        }
        (!ends.is_empty()).into()
    })
}

/// The corpora are those of the query's columns, and split text in the same way.
pub fn combined(corpora: &[Corpus], query: &MultiColumn) -> Scored {
    let asked = tokens(&corpora[0].options, &query.terms);
    let terms = terms_of(&asked);
    let verdict = |row: usize| {
        let texts = (corpora.iter()).map(|corpus| &corpus.texts[corpus.documents[row].text]);
        let has = |term: &&str| texts.clone().any(|text| frequency(text, term) > 0);
        enough(terms.iter().map(has), query.operator).into()
    };
    let weights = query.boosts.iter().copied().chain(std::iter::repeat(1.0));
    let columns = corpora.iter().zip(weights.map(f64::from)).collect_vec();
    Scored {
        verdicts: (0..corpora[0].documents.len()).map(verdict).collect(),
        scores: scores(&columns, &terms),
    }
}
