// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of inverted indices and text searches.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `NgramTokenizer::new`.
pub const GRAM_LENGTHS: Refusal =
    refusal("no n-gram has such a length", &[InvalidInput], "min_gram");
/// From 15 on, in `lance-index/src/scalar/inverted/tokenizer.rs`.
pub const GRAM_POSITIONS: Refusal = refusal(
    "n-grams have no positions",
    &[InvalidInput],
    "with_position is not supported",
);
/// `InvertedIndexParams::validate_format_version`.
pub const TEXT_FORMAT: Refusal = refusal(
    "large blocks and the code tokenizer need format 3",
    &[InvalidInput],
    "format_version",
);
/// `Scanner::plan_phrase_query`. Rows that no index holds are searched without positions.
pub const NO_POSITIONS: Refusal = refusal(
    "a phrase needs an index with positions",
    &[InvalidInput],
    "position",
);
/// `validate_fts_query_contract` in `lance/src/dataset/scanner.rs`, for both.
pub const ONLY_MUST_NOT: Refusal = refusal(
    "a boolean query has no must and no should",
    &[InvalidInput],
    "should/must",
);
pub const NEGATIVE_BOOST: Refusal = refusal("a boost is negative", &[InvalidInput], "boost");
/// `CombinedFieldsQuery::try_with_boosts`.
pub const COMBINED_WEIGHT: Refusal = refusal(
    "a combined column weighs less than 1",
    &[InvalidInput],
    "boost",
);
/// `validate_combined_tokenizers`.
pub const MIXED_TOKENIZERS: Refusal = refusal(
    "the combined columns are split by different rules",
    &[InvalidInput],
    "same tokenizer",
);
/// `fill_fts_query_column`, and `Scanner::plan_combined_fields_query`.
pub const NO_TEXT_INDEX: Refusal = refusal(
    "no searched column has an inverted index",
    &[InvalidInput],
    "inverted index",
);
/// `FuzzyAutomaton::new`: the automaton has a bounded number of states.
pub const FUZZY_TOO_LARGE: Refusal = refusal(
    "a long word with several edits needs too large an automaton",
    &[Index],
    "fuzzy",
);
/// From 15 on, the same is the fault of the input.
pub const FUZZY_INPUT: Refusal = refusal(
    FUZZY_TOO_LARGE.reason,
    &[InvalidInput],
    "automaton exceeds size limit",
);
