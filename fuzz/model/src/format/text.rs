// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The stored form of a case: RON text, one op a line.

use std::fmt::Write;
use std::str::FromStr;

use encoding_rs::UTF_8;

use super::migrate;

use crate::base::prelude::*;
use crate::format::bug::Bug;
use crate::format::case::Case;
use crate::format::lexer::{Token, tokens, value_of};
use crate::ops::Op;
use crate::ops::model::Model;

/// The number that changes when a stored case would mean something else.
pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    pub line: usize,
    pub cause: String,
}

#[derive(Deserialize)]
#[serde(rename = "Case", deny_unknown_fields)]
struct Stored {
    format: u32,
    #[serde(default)]
    bug: Option<Bug>,
    #[serde(default)]
    settings: Settings,
    ops: Vec<Op>,
}

pub fn print(case: &Case) -> String {
    let mut text = format!("Case(\n    format: {FORMAT},\n");
    if let Some(bug) = &case.bug {
        let _ = writeln!(text, "    bug: {},", print_bug(bug).replace('\n', "\n    "));
    }
    if !case.settings.options().is_empty() {
        let _ = writeln!(text, "    settings: {},", ron_text(&case.settings, 0));
    }
    text.push_str("    ops: [\n");
    for op in &case.ops {
        let _ = writeln!(text, "        {},", ron_text(op, 0));
    }
    text.push_str("    ],\n)\n");
    text
}

/// A field a line, a step of the trigger a line, and an op a line. The verdicts stay on one line.
fn print_bug(bug: &Bug) -> String {
    let [spread, verdicts] = [2, 0].map(|levels| ron_text(&bug.pylance, levels));
    let spread = format!("\n    pylance: {}", spread.replace('\n', "\n    "));
    let mut text = ron_text(bug, 3).replacen(&spread, &format!("\n    pylance: {verdicts}"), 1);
    for witness in bug.also.iter().flat_map(|signature| &signature.case) {
        let [flat, spread] = [0, 2].map(|levels| {
            format!("\ncase: {}", ron_text(witness, levels)).replace('\n', "\n            ")
        });
        text = text.replacen(&flat, &spread, 1);
    }
    text
}

/// Whether the bytes are fuzzer input. A text case starts with `Case(`, after any comments.
pub fn is_raw(bytes: &[u8]) -> bool {
    regexes! { START = r"(?s)\A(?:\s|//[^\n]*\n|/\*.*?\*/)*Case\s*\("; }
    let (text, ..) = UTF_8.decode(bytes);
    !START.is_match(&text)
}

/// Reads a text case of any format, and checks that each op is valid at its step on this release.
pub fn parse(bytes: &[u8], release: Major) -> Result<Case, ParseError> {
    if bytes.len() > MAX_FILE_BYTES {
        let cause = format!("a case file has at most {MAX_FILE_BYTES} bytes");
        return Err(ParseError { line: 1, cause });
    }
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let cause = format!("the text is not {}", encoding.name());
        return Err(error_at(&text, offset, cause));
    }
    let mut case = parse_syntax(&text)?;
    case.settings.release = release;
    check(&case, &text)?;
    for (number, witness) in case.with_witnesses().iter().enumerate().skip(1) {
        check(witness, &text).map_err(|ParseError { cause, .. }| {
            let start = value_of(&tokens(&text), "also").map_or(0, |token| token.start);
            error_at(&text, start, format!("case {number} of `also`: {cause}"))
        })?;
    }
    Ok(case)
}

fn check(case: &Case, text: &str) -> Result<(), ParseError> {
    let at = |token: Option<Token<'_>>, cause| {
        error_at(text, token.map_or(0, |token| token.start), cause)
    };
    let field = |name| value_of(&tokens(text), name);
    let op = |step| tokens(text).into_iter().filter(Token::starts_op).nth(step);
    if let Some(Bug { rate, .. }) = case.bug
        && !(rate > 0.0 && rate <= 1.0)
    {
        let cause = format!("a rate is above 0 and at most 1, not {rate}");
        return Err(at(field("rate"), cause));
    }
    case.settings
        .check()
        .map_err(|InvalidOp(cause)| at(field("settings"), cause))?;
    match case.ops.len() {
        0 => return Err(at(field("ops"), "the case has no ops".to_owned())),
        1..=MAX_OPS => {}
        ops => {
            let cause = format!("a case has at most {MAX_OPS} ops, and this one has {ops}");
            return Err(at(op(MAX_OPS), cause));
        }
    }
    let mut model = Model::new(&case.settings);
    for (step, next) in case.ops.iter().enumerate() {
        let cause = |invalid| format!("step {} ({}): {invalid}", step + 1, next.kind());
        (model.assume(next)).map_err(|invalid| at(op(step), cause(invalid)))?;
    }
    Ok(())
}

fn parse_syntax(text: &str) -> Result<Case, ParseError> {
    let stored = RON.from_str::<Stored>(text);
    // The number is read from the tokens, since the rest of another format may not parse.
    if !stored.as_ref().is_ok_and(|stored| stored.format == FORMAT) {
        let mut tokens = tokens(text);
        tokens.retain(|token| token.section == "format");
        match value_of(&tokens, "format").map(|token| (token.text, token.start)) {
            Some(("1", _)) => return parse_syntax(&migrate::from_format_1(text)),
            Some((number, start)) if number.parse() != Ok(FORMAT) => {
                let cause = format!(
                    "the case has format {number}, and this build reads 1 to {FORMAT}: update lance-fuzz"
                );
                return Err(error_at(text, start, cause));
            }
            _ => {}
        }
    }
    let stored = stored.map_err(|error| syntax_error(text, &error))?;
    let (bug, settings, ops) = (stored.bug, stored.settings, stored.ops);
    Ok(Case { bug, settings, ops })
}

fn syntax_error(text: &str, error: &ron::error::SpannedError) -> ParseError {
    let line = error.span.end.line.min(text.lines().count()).max(1);
    let cause = match error.code {
        _ if text.trim().is_empty() => "the file is empty".to_owned(),
        ron::Error::ExceededRecursionLimit => "the text nests too deeply".to_owned(),
        ron::Error::Eof => "the text ends before the case does".to_owned(),
        _ if let Some(hint) = hint_at(text, line) => hint.to_owned(),
        ref code => match confusable_at(text, error.span.end) {
            Some(found) => format!("{code}, but found the character U+{:04X}", u32::from(found)),
            None => code.to_string(),
        },
    };
    ParseError { line, cause }
}

/// What is wrong with a line, for the mistakes that come from knowing SQL.
fn hint_at(text: &str, line: usize) -> Option<&'static str> {
    let tokens = tokens(text.lines().nth(line - 1)?);
    let is_sql = value_of(&tokens, "filter").is_some_and(|value| value.text.starts_with('"'));
    let has_three_parts = |(at, junction): (usize, &Token<'_>)| {
        let inside = tokens[at..]
            .iter()
            .skip(2)
            .take_while(|token| token.depth > junction.depth);
        let parts = inside.filter(|token| token.depth == junction.depth + 1 && token.text == "(");
        ["And", "Or"].contains(&junction.text) && parts.count() > 2
    };
    match (is_sql, tokens.iter().enumerate().any(has_three_parts)) {
        (true, _) => Some(r#"a filter is a tree, not SQL: write `a > 1` as `Gt("a", 1)`"#),
        (_, true) => Some("`And` and `Or` take two parts: write three as `And(p, And(q, r))`"),
        _ => None,
    }
}

/// The character at a position, if it is invisible or looks like a quote, as in pasted text.
fn confusable_at(text: &str, position: ron::error::Position) -> Option<char> {
    let line = text.lines().nth(position.line.checked_sub(1)?)?;
    let found = line.chars().nth(position.col.checked_sub(1)?)?;
    let is_plain =
        found.is_ascii_graphic() || found.is_ascii_whitespace() || found.is_alphanumeric();
    (!is_plain).then_some(found)
}

fn error_at(text: &str, offset: usize, cause: String) -> ParseError {
    let line = 1 + text[..offset].matches('\n').count();
    ParseError { line, cause }
}

/// Parses for the default release.
impl FromStr for Case {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse(text.as_bytes(), Major::default())
    }
}
