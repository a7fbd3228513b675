// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds the names and the ops in the text of a case, without parsing it.

use crate::base::prelude::*;

regexes! {
    /// A comment, which may have others in it; a raw string; a string; a character; a word; or one
    /// other character.
    TOKEN = r"(?s)//[^\n]*|/\*(?:/\*(?:/\*.*?\*/|.)*?\*/|.)*?\*/"
        r####"|\bb?r(?:###".*?"###|##".*?"##|#".*?"#|".*?")"####
        r#"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|\S"#;
}

/// How many brackets are around a field of `Case(..)`, and around an op.
const IN_CASE: usize = 1;
const IN_OPS: usize = 2;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// The brackets around it.
    pub depth: usize,
    /// The field of `Case(..)` that it is in.
    pub section: &'a str,
    /// A colon follows it.
    pub is_key: bool,
}

impl Token<'_> {
    pub fn starts_op(&self) -> bool {
        self.section == "ops" && self.depth == IN_OPS && self.text.starts_with(char::is_alphabetic)
    }

    pub fn is_field_of_op(&self) -> bool {
        self.section == "ops" && self.depth == IN_OPS + 1 && self.is_key
    }
}

/// Every token but the comments.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_comment = |text: &str| text.starts_with("//") || text.starts_with("/*");
    let found = TOKEN.find_iter(text);
    let mut found = found.filter(|found| !is_comment(found.as_str())).peekable();
    let (mut tokens, mut depth, mut section) = (Vec::new(), 0_usize, "");
    while let Some(token) = found.next() {
        let (text, start) = (token.as_str(), token.start());
        let is_key = found.peek().is_some_and(|next| next.as_str() == ":");
        depth = depth.saturating_sub(matches!(text, ")" | "]" | "}").into());
        if is_key && depth == IN_CASE {
            section = text;
        }
        tokens.push(Token {
            text,
            start,
            depth,
            section,
            is_key,
        });
        depth += usize::from(matches!(text, "(" | "[" | "{"));
    }
    tokens
}

/// The value of the first field of this name, if that is one token.
pub fn value_of<'a>(tokens: &[Token<'a>], field: &str) -> Option<Token<'a>> {
    let at = (tokens.iter()).position(|token| token.is_key && token.text == field)?;
    tokens.get(at + 2).copied()
}
