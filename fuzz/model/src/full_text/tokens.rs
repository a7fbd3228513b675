// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Splits text into tokens and filters them, in the order of `InvertedIndexParams::build`.

use unicode_normalization::UnicodeNormalization;

use super::stem::stem;
use crate::op::text::{StopWords, TextOptions, Tokenizer};

/// NLTK's list for English, without the words that negate.
const ENGLISH_STOP_WORDS: &str = "i me my myself we our ours ourselves you your yours yourself \
    yourselves he him his himself she her hers herself it its itself they them their theirs \
    themselves what which who whom this that these those am is are was were be been being have has \
    had having do does did doing a an the and but if or because as until while of at by for with \
    about against between into through during before after above below to from up down in out on \
    off over under again further then once here there when where why how all any both each few \
    more most other some such only own same so than too very can will just should now re i'd i'll \
    i'm i've we'd we'll we're we've you'd you'll you're you've he'd he'll he's she'd she'll she's \
    it'd it'll it's they'd they'll they're they've that'll should've";

/// Latin letters that Unicode does not take apart, each with its spelling in ASCII.
const WHOLE_LETTERS: &str = "ßss ẞSS æae ÆAE œoe ŒOE øo ØO łl ŁL đd ĐD ðd ÐD þth ÞTH ħh ĦH \
    ŧt ŦT ŋn ŊN ıi ĸk";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    pub term: String,
    /// Counts dropped tokens too. All n-grams are at position 0.
    pub position: usize,
}

/// What Lance uses where there is no index (`default_text_tokenizer`), and for the words of a
/// query with a stated number of edits (`tokenizer_for_match_query`).
pub fn bare() -> TextOptions {
    TextOptions {
        tokenizer: Tokenizer::Simple,
        ..TextOptions::default()
    }
}

/// The tokens before any filter.
pub fn split(tokenizer: Tokenizer, text: &str) -> Vec<&str> {
    let runs = |is_inside: fn(char) -> bool| {
        let runs = text.split(|it| !is_inside(it));
        runs.filter(|run| !run.is_empty()).collect()
    };
    match tokenizer {
        Tokenizer::Whitespace => runs(|it| !it.is_ascii_whitespace()),
        Tokenizer::Simple => runs(char::is_alphanumeric),
        Tokenizer::Code => runs(|it| it.is_alphanumeric() || it == '_'),
        Tokenizer::Raw => vec![text],
        Tokenizer::Ngram(least, most) => grams(text, least, most, usize::MAX),
        Tokenizer::Prefixes(least, most) => grams(text, least, most, 1),
    }
}

fn grams(text: &str, least: u8, most: u8, starts: usize) -> Vec<&str> {
    let edges = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let edges: Vec<_> = edges.collect();
    let mut grams = Vec::new();
    for (at, start) in edges.iter().enumerate().take(starts) {
        let ends = (least..=most).filter_map(|length| edges.get(at + usize::from(length)));
        grams.extend(ends.map(|end| &text[*start..*end]));
    }
    grams
}

pub fn tokens(options: &TextOptions, text: &str) -> Vec<Token> {
    let step = usize::from(options.tokenizer.grams().is_none());
    let pieces = split(options.tokenizer, text).into_iter().enumerate();
    let token = |(at, piece)| {
        Some(Token {
            term: filtered(options, piece)?,
            position: at * step,
        })
    };
    pieces.filter_map(token).collect()
}

fn filtered(options: &TextOptions, piece: &str) -> Option<String> {
    if (options.max_length).is_some_and(|most| piece.len() > most as usize) {
        return None;
    }
    let mut term = match options.lower_case {
        true => piece.chars().flat_map(char::to_lowercase).collect(),
        false => piece.to_owned(),
    };
    if options.stem {
        term = stem(&term);
    }
    let is_stopped = match &options.stop_words {
        StopWords::Kept => false,
        StopWords::English => ENGLISH_STOP_WORDS.split(' ').any(|it| it == term),
        StopWords::Custom(words) => words.contains(&term),
    };
    if options.fold && !term.is_ascii() {
        term = term.chars().map(folded).collect();
    }
    (!is_stopped).then_some(term)
}

/// The ASCII that a character is made of, or else the character.
fn folded(letter: char) -> String {
    let spell = |part: char| match part.is_ascii() {
        true => Some(part.to_string()),
        false => (WHOLE_LETTERS.split(' '))
            .find_map(|it| it.strip_prefix(part))
            .map(str::to_owned),
    };
    let parts = std::iter::once(letter).nfkd();
    let ascii: String = parts.filter_map(spell).collect();
    if ascii.is_empty() {
        letter.to_string()
    } else {
        ascii
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("()", "The cat's  a_b", "The@0 cat's@1 a_b@2")]
    #[case("(tokenizer: Simple)", "cat's a_b", "cat@0 s@1 a@2 b@3")]
    #[case("(tokenizer: Code)", "cat's a_b", "cat@0 s@1 a_b@2")]
    #[case("(tokenizer: Ngram(2, 3))", "aéb", "aé@0 aéb@0 éb@0")]
    #[case("(tokenizer: Prefixes(1, 2))", "abc", "a@0 ab@0")]
    #[case("(max_length: Some(3))", "cats cat", "cat@1")]
    #[case("(lower_case: true, stop_words: English)", "The Cat", "cat@1")]
    #[case("(fold: true)", "café straße 猫", "cafe@0 strasse@1 猫@2")]
    fn options_decide_the_tokens(#[case] options: &str, #[case] text: &str, #[case] right: &str) {
        let found = tokens(&ron::from_str(options).unwrap(), text);
        let mut found = found
            .iter()
            .map(|it| format!("{}@{}", it.term, it.position));
        assert_eq!(found.join(" "), right);
    }
}
