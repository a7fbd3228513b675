// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The tests on strings that the standard library does not have.

/// In the pattern, `%` is any run of characters and `_` is any one. A backslash makes the next
/// character literal, and is itself at the end.
pub fn is_like(text: &str, pattern: &str) -> bool {
    let text: Vec<_> = text.chars().collect();
    // Whether the pattern so far matches the first 0, 1, 2 and so on characters.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    let mut symbols = pattern.chars();
    while let Some(symbol) = symbols.next() {
        let wanted = match symbol {
            '%' => {
                let first = reached.iter().position(|it| *it).unwrap_or(reached.len());
                reached[first..].fill(true);
                continue;
            }
            '_' => None,
            '\\' => symbols.next().or(Some('\\')),
            _ => Some(symbol),
        };
        for (at, letter) in text.iter().enumerate().rev() {
            reached[at + 1] = reached[at] && wanted.is_none_or(|it| it == *letter);
        }
        reached[0] = false;
    }
    reached[text.len()]
}

/// The runs of letters and digits, in their own case: `contains_tokens` splits at all else
/// (`lance-datafusion/src/udf.rs`).
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|letter: char| !letter.is_alphanumeric());
    pieces.filter(|piece| !piece.is_empty())
}

pub fn has_tokens(text: &str, words: &str) -> bool {
    tokens(words).all(|word| tokens(text).any(|token| token == word))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("", "%", true)]
    #[case("", "_", false)]
    #[case("é\n", "__", true)]
    #[case("abab", "%ab", true)]
    #[case("abac", "a%b", false)]
    #[case("a%", r"a\%", true)]
    #[case("ab", r"a\%", false)]
    #[case(r"a\", r"a\", true)]
    #[case("ab", "x%", false)]
    fn like(#[case] text: &str, #[case] pattern: &str, #[case] is_match: bool) {
        assert_eq!(super::is_like(text, pattern), is_match);
    }
}
