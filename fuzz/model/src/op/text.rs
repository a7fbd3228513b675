// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and full-text queries.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::seldom;
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::{Class, Name, Type};

/// The parameters of an inverted index. By default it splits at whitespace and changes no token.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TextOptions {
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub tokenizer: Tokenizer,
    /// Tokens of more bytes are dropped.
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub max_length: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub lower_case: bool,
    /// As English.
    #[serde(skip_serializing_if = "is_default")]
    pub stem: bool,
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub stop_words: StopWords,
    /// Takes accents off.
    #[serde(skip_serializing_if = "is_default")]
    pub fold: bool,
    /// Phrases need them.
    #[serde(skip_serializing_if = "is_default")]
    pub positions: bool,
    /// Each item of a list is a document, and a hit, of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub elements: bool,
    /// 256 documents in a block of postings, and not 128.
    #[serde(skip_serializing_if = "is_default")]
    pub large_blocks: bool,
    /// The version of the index's files, 1 to 3.
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub format: Option<u8>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tokenizer {
    #[default]
    Whitespace,
    /// Runs of letters and digits.
    Simple,
    /// Runs of letters, digits and underscores.
    Code,
    /// The whole text is one token.
    Raw,
    /// Every run of this many characters, from the least to the most.
    Ngram(u8, u8),
    /// Only those n-grams that start the text.
    Prefixes(u8, u8),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopWords {
    #[default]
    Kept,
    English,
    Custom(Vec<String>),
}

impl Tokenizer {
    /// Lance's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Whitespace => "whitespace",
            Self::Simple => "simple",
            Self::Code => "code",
            Self::Raw => "raw",
            Self::Ngram(..) | Self::Prefixes(..) => "ngram",
        }
    }

    /// The least and the most characters in an n-gram, and whether only prefixes count.
    pub fn grams(self) -> Option<(u8, u8, bool)> {
        match self {
            Self::Ngram(least, most) => Some((least, most, false)),
            Self::Prefixes(least, most) => Some((least, most, true)),
            _ => None,
        }
    }
}

impl TextOptions {
    /// Only the options that decide which tokens a text has.
    pub fn analysis(&self) -> Self {
        Self {
            positions: false,
            elements: false,
            large_blocks: false,
            format: None,
            ..self.clone()
        }
    }
}

/// Whether an inverted index takes the type.
pub fn suits(ty: &Type) -> bool {
    match ty.class() {
        Class::List => ty.item().is_some_and(suits),
        class => class == Class::String,
    }
}

/// The rows whose text has any of the words, by the column's inverted index. Scores are ignored.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Match {
    pub column: Name,
    #[arbitrary(default)]
    pub words: String,
    /// Every word must be there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

impl Match {
    pub fn as_search(&self) -> Search {
        Search {
            query: Query::Words(Words {
                column: self.column.clone(),
                words: self.words.clone(),
                all: self.all,
                ..Words::default()
            }),
            filter: self.filter.clone(),
            ..Search::default()
        }
    }
}

/// Every hit of a query with its score, and then the best few.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    #[arbitrary(default)]
    pub query: Query,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
    /// The filter applies after the search. There is no limit then.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub postfilter: bool,
    /// The query is asked again for this many hits.
    #[arbitrary(with = limit)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    #[arbitrary(with = super::rare_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Option<u32>,
}

fn limit(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<u32>> {
    let limit = *u.choose(&[1, 1, 1, 2, 2, 3, 5, 10, 130])?;
    Ok(u.ratio(5, 6)?.then_some(limit))
}

impl Search {
    /// The columns that the query names.
    pub fn columns(&self) -> Vec<&Name> {
        let nodes = self.query.nodes().into_iter();
        nodes.flat_map(Query::own_columns).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Query {
    Words(Words),
    Phrase(Phrase),
    /// Any of the words, in any column that has an index of rows. Never part of another query.
    Anywhere(String),
    /// Each column is searched alone, and the best score counts.
    Multi(Across),
    /// The columns are searched as if they were one.
    Combined(Across),
    Boolean(Boolean),
    Boost(Box<Boost>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub column: Name,
    pub words: String,
    /// Every word must be there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    /// Multiplies the score.
    #[serde(default, skip_serializing_if = "is_default")]
    pub boost: Option<f32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fuzzy: Option<Fuzzy>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fuzzy {
    /// Characters inserted, removed or replaced, 1 to 3. If left out, a word's length decides.
    #[serde(skip_serializing_if = "is_default")]
    pub edits: Option<u8>,
    /// This many leading characters must be right.
    #[serde(skip_serializing_if = "is_default")]
    pub prefix: u32,
    /// The most terms that all the words together may stand for.
    #[serde(skip_serializing_if = "is_default")]
    pub max_terms: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phrase {
    pub column: Name,
    pub words: String,
    /// The most other tokens between one word and the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub slop: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Across {
    pub columns: Vec<Name>,
    pub words: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    /// None, or one for each column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub boosts: Vec<f32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Boolean {
    #[serde(skip_serializing_if = "is_default")]
    pub must: Vec<Query>,
    /// These add to the score. One of them must match only if there is no `must`.
    #[serde(skip_serializing_if = "is_default")]
    pub should: Vec<Query>,
    #[serde(skip_serializing_if = "is_default")]
    pub must_not: Vec<Query>,
}

/// The hits of `positive`, each less `by` times its score for `negative`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Boost {
    pub positive: Query,
    pub negative: Query,
    pub by: f32,
}

impl Across {
    /// The search of each column alone.
    pub fn parts(&self) -> Vec<Words> {
        let part = |(at, column): (usize, &Name)| Words {
            column: column.clone(),
            words: self.words.clone(),
            all: self.all,
            boost: self.boosts.get(at).copied(),
            fuzzy: None,
        };
        self.columns.iter().enumerate().map(part).collect()
    }
}

impl Default for Query {
    fn default() -> Self {
        Self::Words(Words::default())
    }
}

impl Query {
    pub fn branches(&self) -> Vec<&Self> {
        match self {
            Self::Boolean(it) => (it.must.iter().chain(&it.should).chain(&it.must_not)).collect(),
            Self::Boost(it) => vec![&it.positive, &it.negative],
            _ => Vec::new(),
        }
    }

    pub fn branches_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Boolean(it) => {
                let scoring = it.must.iter_mut().chain(&mut it.should);
                scoring.chain(&mut it.must_not).collect()
            }
            Self::Boost(it) => vec![&mut it.positive, &mut it.negative],
            _ => Vec::new(),
        }
    }

    /// The query and all those in it, each before its branches.
    pub fn nodes(&self) -> Vec<&Self> {
        let below = self.branches().into_iter().flat_map(Self::nodes);
        [self].into_iter().chain(below).collect()
    }

    pub fn depth(&self) -> usize {
        let below = self.branches().into_iter().map(Self::depth);
        1 + below.max().unwrap_or(0)
    }

    pub fn own_columns(&self) -> &[Name] {
        match self {
            Self::Words(Words { column, .. }) | Self::Phrase(Phrase { column, .. }) => {
                std::slice::from_ref(column)
            }
            Self::Multi(it) | Self::Combined(it) => &it.columns,
            Self::Anywhere(_) | Self::Boolean(_) | Self::Boost(_) => &[],
        }
    }

    /// The text of a query that has no branches.
    pub fn words(&self) -> Option<&str> {
        match self {
            Self::Words(Words { words, .. })
            | Self::Phrase(Phrase { words, .. })
            | Self::Anywhere(words)
            | Self::Multi(Across { words, .. })
            | Self::Combined(Across { words, .. }) => Some(words),
            Self::Boolean(_) | Self::Boost(_) => None,
        }
    }
}
