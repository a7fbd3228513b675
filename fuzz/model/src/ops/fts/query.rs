// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Full-text queries as trees.

use itertools::chain;

use super::corpus;
use crate::ops::operation::option_list;
use crate::ops::prelude::*;
use crate::ops::simplify::shorter;

/// A full-text query.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Query {
    Match(Terms),
    Phrase(Phrase),
    /// Any of the words, in any column that has an index of rows. Never part of another query.
    MatchAnyColumn(String),
    /// Each column is searched alone, and the best score counts.
    MultiMatch(MultiColumn),
    /// The columns are searched as if they were one.
    CombinedFields(MultiColumn),
    Boolean(Boolean),
    Boost(Box<Boost>),
}

impl Default for Query {
    fn default() -> Self {
        Self::Match(Terms::default())
    }
}

impl Query {
    pub fn branches(&self) -> Vec<&Self> {
        match self {
            Self::Boolean(node) => chain!(&node.must, &node.should, &node.must_not).collect(),
            Self::Boost(boost) => vec![&boost.positive, &boost.negative],
            _ => Vec::new(),
        }
    }

    pub fn branches_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::Boolean(node) => {
                chain!(&mut node.must, &mut node.should, &mut node.must_not).collect()
            }
            Self::Boost(boost) => vec![&mut boost.positive, &mut boost.negative],
            _ => Vec::new(),
        }
    }

    /// The query and all those in it, each before its branches.
    pub fn nodes(&self) -> Vec<&Self> {
        let below = self.branches().into_iter().flat_map(Self::nodes);
        chain!([self], below).collect()
    }

    pub fn depth(&self) -> usize {
        let below = self.branches().into_iter().map(Self::depth);
        1 + below.max().unwrap_or(0)
    }

    pub fn own_columns(&self) -> &[Name] {
        match self {
            Self::Match(leaf) => std::slice::from_ref(&leaf.column),
            Self::Phrase(leaf) => std::slice::from_ref(&leaf.column),
            Self::MultiMatch(leaf) | Self::CombinedFields(leaf) => &leaf.columns,
            Self::MatchAnyColumn(_) | Self::Boolean(_) | Self::Boost(_) => &[],
        }
    }

    /// The text of a query that has no branches.
    pub fn terms(&self) -> Option<&str> {
        match self {
            Self::Match(Terms { terms, .. }) | Self::Phrase(Phrase { terms, .. }) => Some(terms),
            Self::MultiMatch(leaf) | Self::CombinedFields(leaf) => Some(&leaf.terms),
            Self::MatchAnyColumn(terms) => Some(terms),
            Self::Boolean(_) | Self::Boost(_) => None,
        }
    }

    /// Simpler queries: its branches, itself with less set, and itself with a simpler branch.
    pub(crate) fn simpler(&self, table: &Table) -> Vec<Self> {
        let mut simpler = self.branches().into_iter().cloned().collect_vec();
        match self {
            Self::Match(leaf) => {
                let fuzzy = leaf.fuzzy.map_or(Vec::new(), |fuzzy| {
                    let (cap, edits) = ([None], [Some(1)]);
                    vary!(
                        fuzzy,
                        prefix_length = [0],
                        max_expansions = cap,
                        fuzziness = edits
                    )
                });
                let varied = vary!(leaf, fuzzy = fuzzy, terms = shorter(&leaf.terms));
                simpler.extend(chain!(leaf.resets(), varied).map(Self::Match));
            }
            Self::Phrase(leaf) => {
                simpler.push(Terms::query(&leaf.column, &leaf.terms, MatchOperator::And));
                let slops = [0, leaf.slop.min(1)];
                let varied = vary!(leaf, slop = slops, terms = shorter(&leaf.terms));
                simpler.extend(varied.into_iter().map(Self::Phrase));
            }
            Self::MatchAnyColumn(terms) => {
                simpler.push(Self::MultiMatch(MultiColumn::over_all(table, terms)));
            }
            Self::MultiMatch(leaf) => simpler.extend(leaf.simpler(Self::MultiMatch)),
            Self::CombinedFields(leaf) => simpler.extend(leaf.simpler(Self::CombinedFields)),
            Self::Boolean(node) => {
                let (must, should) = (thinned(&node.must), thinned(&node.should));
                let not = thinned(&node.must_not);
                let fewer = vary!(node, must_not = not, should = should, must = must);
                simpler.extend(fewer.into_iter().map(Self::Boolean));
            }
            Self::Boost(_) => {}
        }
        for (at, branch) in self.branches().into_iter().enumerate() {
            for branch in branch.simpler(table) {
                let mut copy = self.clone();
                *copy.branches_mut()[at] = branch;
                simpler.push(copy);
            }
        }
        simpler
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.terms().unwrap_or_default();
        let (subject, options) = match self {
            Self::Match(leaf) => (format!("{} matches", leaf.column), option_list(leaf)),
            Self::Phrase(leaf) => (format!("{} has the phrase", leaf.column), option_list(leaf)),
            Self::MatchAnyColumn(_) => ("an indexed column matches".to_owned(), String::new()),
            Self::MultiMatch(leaf) | Self::CombinedFields(leaf) => {
                let is_multi = matches!(self, Self::MultiMatch(_));
                let which = if is_multi { "one" } else { "the blend" };
                let columns = select_list(&leaf.columns);
                (format!("{which} of {columns} matches"), option_list(leaf))
            }
            Self::Boolean(node) => {
                let must = node.must.iter().map(|query| format!("MUST ({query})"));
                let should = node.should.iter().map(|query| format!("SHOULD ({query})"));
                let not = (node.must_not.iter()).map(|query| format!("MUST NOT ({query})"));
                return write!(f, "{}", chain!(must, should, not).format(" "));
            }
            Self::Boost(node) => {
                let (positive, by, negative) =
                    (&node.positive, node.negative_boost, &node.negative);
                return write!(f, "({positive}) LESS {by} TIMES ({negative})");
            }
        };
        write!(f, "{subject} {terms:?}{options}")
    }
}

two_way!(
    /// Whether a hit needs any of the terms, or all.
    MatchOperator { Or, And }
);

/// Lance's `MatchQuery`.
#[options(no_arbitrary)]
pub struct Terms {
    #[field(required)]
    pub column: Name,
    #[field(required)]
    pub terms: String,
    pub operator: MatchOperator,
    /// Multiplies the score.
    pub boost: Option<f32>,
    /// Terms that are a few edits away match too.
    pub fuzzy: Option<Fuzzy>,
}

impl Terms {
    /// A query with no boost and no fuzziness.
    pub(super) fn query(column: &Name, terms: &str, operator: MatchOperator) -> Query {
        let mut leaf = Self::default();
        (leaf.column, leaf.terms, leaf.operator) = (column.clone(), terms.to_owned(), operator);
        Query::Match(leaf)
    }
}

#[options(no_arbitrary)]
#[derive(Copy, Eq)]
pub struct Fuzzy {
    /// Characters inserted, removed or replaced, 1 to 3. If left out, a word's length decides.
    pub fuzziness: Option<u8>,
    /// This many leading characters must be right.
    pub prefix_length: u32,
    /// The most terms that all the words together may stand for.
    pub max_expansions: Option<u32>,
}

/// Lance's `PhraseQuery`.
#[options(no_arbitrary)]
pub struct Phrase {
    #[field(required)]
    pub column: Name,
    #[field(required)]
    pub terms: String,
    /// The most other tokens between one word and the next.
    pub slop: u32,
}

/// The same terms, searched in several columns.
#[options(no_arbitrary)]
pub struct MultiColumn {
    #[field(required)]
    pub columns: Vec<Name>,
    #[field(required)]
    pub terms: String,
    pub operator: MatchOperator,
    /// None, or one for each column.
    pub boosts: Vec<f32>,
}

impl MultiColumn {
    /// The search that Lance makes of a query which names no column.
    pub(super) fn over_all(table: &Table, terms: &str) -> Self {
        Self {
            columns: corpus::default_columns(table),
            terms: terms.to_owned(),
            ..Self::default()
        }
    }

    /// The search of each column alone.
    pub fn parts(&self) -> Vec<Terms> {
        let part = |(at, column): (usize, &Name)| Terms {
            column: column.clone(),
            terms: self.terms.clone(),
            operator: self.operator,
            boost: self.boosts.get(at).copied(),
            fuzzy: None,
        };
        self.columns.iter().enumerate().map(part).collect()
    }

    fn simpler(&self, wrap: fn(Self) -> Query) -> impl Iterator<Item = Query> {
        let mut unboosted = self.clone();
        unboosted.boosts.clear();
        let fewer = vary!(unboosted, columns = thinned(&self.columns));
        let shorter = vary!(self, terms = shorter(&self.terms));
        let parts = self.parts().into_iter().map(Query::Match);
        parts.chain(chain!(self.resets(), fewer, shorter).map(wrap))
    }
}

#[options(no_arbitrary)]
pub struct Boolean {
    #[field(operand)]
    pub must: Vec<Query>,
    /// These add to the score. One of them must match only if there is no `must`.
    #[field(operand)]
    pub should: Vec<Query>,
    #[field(operand)]
    pub must_not: Vec<Query>,
}

/// The hits of `positive`, each less `negative_boost` times its score for `negative`.
#[options(no_arbitrary)]
pub struct Boost {
    #[field(required)]
    pub positive: Query,
    #[field(required)]
    pub negative: Query,
    #[field(required)]
    pub negative_boost: f32,
}
