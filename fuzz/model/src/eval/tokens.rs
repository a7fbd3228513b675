// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Splits text into tokens and filters them, in the order of `InvertedIndexParams::build`.

use frostem::{Algorithm, Stemmer};
use strum::IntoStaticStr;
use unicode_normalization::UnicodeNormalization;

use crate::base::prelude::*;

/// The parameters of an inverted index. By default it splits at whitespace and changes no token.
#[options]
pub struct TextOptions {
    #[field(hole)]
    pub base_tokenizer: Tokenizer,
    /// Tokens of more bytes are dropped.
    #[field(hole)]
    pub max_token_length: Option<u32>,
    pub lower_case: bool,
    /// As English.
    pub stem: bool,
    #[field(hole)]
    pub stop_words: StopWords,
    /// Takes accents off.
    pub ascii_folding: bool,
    /// Phrase queries need positions.
    pub with_position: bool,
    /// Each item of a list is a document, and a hit, of its own.
    pub document_granularity: Granularity,
    /// 256 documents in a block of postings, and not 128.
    pub block_size_256: bool,
    /// The version of the index's files, 1 to 3.
    #[field(hole)]
    pub format_version: Option<u8>,
}

impl TextOptions {
    /// Only the options that decide which tokens a text has.
    pub fn analysis(&self) -> Self {
        Self {
            with_position: false,
            document_granularity: Granularity::Row,
            block_size_256: false,
            format_version: None,
            ..self.clone()
        }
    }
}

two_way!(
    /// What one document, and so one hit, is.
    Granularity { Row, ListElement }
);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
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
    #[strum(serialize = "ngram")]
    Prefixes(u8, u8),
}

impl Tokenizer {
    /// Lance's name for it.
    pub fn name(self) -> &'static str {
        self.into()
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

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopWords {
    #[default]
    Kept,
    English,
    Custom(Vec<String>),
}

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
        base_tokenizer: Tokenizer::Simple,
        ..TextOptions::default()
    }
}

/// The tokens before any filter.
pub fn split(tokenizer: Tokenizer, text: &str) -> Vec<&str> {
    let runs = |is_inside: fn(char) -> bool| {
        let runs = text.split(|letter| !is_inside(letter));
        runs.filter(|run| !run.is_empty()).collect()
    };
    match tokenizer {
        Tokenizer::Whitespace => runs(|letter| !letter.is_ascii_whitespace()),
        Tokenizer::Simple => runs(char::is_alphanumeric),
        Tokenizer::Code => runs(|letter| letter.is_alphanumeric() || letter == '_'),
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
    let step = usize::from(options.base_tokenizer.grams().is_none());
    let pieces = split(options.base_tokenizer, text).into_iter().enumerate();
    let token = |(at, piece)| {
        let (term, position) = (filtered(options, piece)?, at * step);
        Some(Token { term, position })
    };
    pieces.filter_map(token).collect()
}

fn filtered(options: &TextOptions, piece: &str) -> Option<String> {
    if (options.max_token_length).is_some_and(|most| piece.len() > most as usize) {
        return None;
    }
    let mut term = match options.lower_case {
        true => piece.chars().flat_map(char::to_lowercase).collect(),
        false => piece.to_owned(),
    };
    if options.stem {
        term = Stemmer::new(Algorithm::English).stem(&term).into_owned();
    }
    let is_stopped = match &options.stop_words {
        StopWords::Kept => false,
        StopWords::English => ENGLISH_STOP_WORDS.split(' ').contains(&*term),
        StopWords::Custom(words) => words.contains(&term),
    };
    if options.ascii_folding && !term.is_ascii() {
        term = term.chars().map(to_ascii).collect();
    }
    (!is_stopped).then_some(term)
}

/// The ASCII that a character is made of, or else the character.
fn to_ascii(letter: char) -> String {
    let spell = |part: char| match part.is_ascii() {
        true => Some(part.to_string()),
        false => (WHOLE_LETTERS.split(' ')).find_map(|row| Some(row.strip_prefix(part)?.into())),
    };
    match String::from_iter([letter].into_iter().nfkd().filter_map(spell)) {
        none if none.is_empty() => letter.to_string(),
        ascii => ascii,
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[rstest::rstest]
    #[case("()", "The cat's  a_b", "The@0 cat's@1 a_b@2")]
    #[case("(base_tokenizer: Simple)", "cat's a_b", "cat@0 s@1 a@2 b@3")]
    #[case("(base_tokenizer: Code)", "cat's a_b", "cat@0 s@1 a_b@2")]
    #[case("(base_tokenizer: Ngram(2, 3))", "aéb", "aé@0 aéb@0 éb@0")]
    #[case("(base_tokenizer: Prefixes(1, 2))", "abc", "a@0 ab@0")]
    #[case("(max_token_length: 3)", "cats cat", "cat@1")]
    #[case("(lower_case: true, stop_words: English)", "The Cat", "cat@1")]
    #[case("(ascii_folding: true)", "café straße 猫", "cafe@0 strasse@1 猫@2")]
    fn options_decide_the_tokens(#[case] options: &str, #[case] text: &str, #[case] right: &str) {
        let found = tokens(&RON.from_str(options).unwrap(), text);
        let show = |Token { term, position }| format!("{term}@{position}");
        assert_eq!(found.into_iter().map(show).join(" "), right);
    }
}
