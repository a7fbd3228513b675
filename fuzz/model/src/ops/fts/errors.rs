// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The errors that inverted indices, MinHash indices and their searches may meet.

use crate::base::errors::expected_errors;

expected_errors! {
    /// `NgramTokenizer::new`.
    GRAM_LENGTHS: [InvalidInput], "min_gram", "no n-gram has such a length";
    /// From 15 on, in `lance-index/src/scalar/inverted/tokenizer.rs`.
    GRAM_POSITIONS: [InvalidInput], "with_position is not supported", "n-grams have no positions";
    /// `InvertedIndexParams::validate_format_version`.
    TEXT_FORMAT: [InvalidInput], "format_version",
        "large blocks and the code tokenizer need format 3";
    /// `Scanner::plan_phrase_query`. Rows that no index holds are searched without positions.
    NO_POSITIONS: [InvalidInput], "position", "a phrase needs an index with positions";
    /// `validate_fts_query_contract` in `lance/src/dataset/scanner.rs`, for both.
    ONLY_MUST_NOT: [InvalidInput], "should/must", "a boolean query has no must and no should";
    NEGATIVE_BOOST: [InvalidInput], "boost", "a boost is negative";
    /// `CombinedFieldsQuery::try_with_boosts`.
    COMBINED_WEIGHT: [InvalidInput], "boost", "a combined column weighs less than 1";
    /// `validate_combined_tokenizers`.
    MIXED_TOKENIZERS: [InvalidInput], "same tokenizer",
        "the combined columns are split by different rules";
    /// `fill_fts_query_column`, and `Scanner::plan_combined_fields_query`.
    NO_TEXT_INDEX: [InvalidInput], "inverted index", "no searched column has an inverted index";
    /// `FuzzyAutomaton::new`: the automaton has a bounded number of states.
    FUZZY_TOO_LARGE: [Index], "fuzzy",
        "a long word with several edits needs too large an automaton";
    /// From 15 on, the same is the fault of the input.
    FUZZY_INPUT: [InvalidInput], "automaton exceeds size limit", FUZZY_TOO_LARGE.reason;
    /// `MinHashLshIndexParams::validate`.
    EMPTY_SHINGLE: [InvalidInput], "shingle_size", "a shingle has no word";
}
