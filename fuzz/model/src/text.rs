// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The stored form of a case: RON text, one op a line.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use ron::value::RawValue;
use serde::{Deserialize, Serialize};

use crate::bug::Bug;
use crate::expect::Model;
use crate::limits::{MAX_FILE_BYTES, MAX_OPS};
use crate::op::Op;
use crate::pylance::Verdicts;
use crate::{Case, Settings, generate, is_default};

/// The number that changes when a stored case would mean something else.
pub const FORMAT: u32 = 1;

const BYTE_ORDER_MARK: &str = "\u{feff}";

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

/// Enough of a case to say on which line each op is.
#[derive(Deserialize)]
#[serde(rename = "Case")]
struct Outline<'a> {
    #[serde(borrow)]
    ops: Vec<&'a RawValue>,
}

static OPTIONS: LazyLock<ron::Options> = LazyLock::new(|| {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
});

/// RON on one line, or with the outermost `levels` spread over lines.
fn ron_text(value: &impl Serialize, levels: usize) -> String {
    let style = PrettyConfig::new().depth_limit(levels).new_line("\n");
    let text = OPTIONS.to_string_pretty(value, style);
    text.expect("a case nests far less deeply than RON allows")
}

pub fn print(case: &Case) -> String {
    let mut text = format!("Case(\n    format: {FORMAT},\n");
    if let Some(bug) = &case.bug {
        let _ = writeln!(text, "    bug: {},", print_bug(bug).replace('\n', "\n    "));
    }
    if !is_default(&case.settings) {
        let _ = writeln!(text, "    settings: {},", ron_text(&case.settings, 0));
    }
    text.push_str("    ops: [\n");
    for op in &case.ops {
        let _ = writeln!(text, "        {},", ron_text(op, 0));
    }
    text.push_str("    ],\n)\n");
    text
}

/// A string as a case spells it.
pub fn quoted(text: &str) -> String {
    ron_text(&text, 0)
}

fn print_bug(bug: &Bug) -> String {
    let [spread, verdicts] = [2, 0].map(|levels| ron_text(&bug.pylance, levels));
    let spread = format!("\n    pylance: {}", spread.replace('\n', "\n    "));
    ron_text(bug, 3).replacen(&spread, &format!("\n    pylance: {verdicts}"), 1)
}

/// A crash file with these verdicts, and with its comments and its layout as they were.
pub fn with_verdicts(text: &str, verdicts: &Verdicts) -> Result<String, ParseError> {
    #[derive(Deserialize)]
    #[serde(rename = "Case")]
    struct File<'a> {
        #[serde(borrow)]
        bug: Fields<'a>,
    }
    #[derive(Deserialize)]
    #[serde(rename = "Bug")]
    struct Fields<'a> {
        #[serde(borrow)]
        rate: &'a RawValue,
        #[serde(borrow, default)]
        pylance: Option<&'a RawValue>,
    }
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    let file = OPTIONS.from_str::<File<'_>>(body);
    let Fields { rate, pylance } = file.map_err(|error| syntax_error(body, &error))?.bug;
    let (mut edited, verdicts) = (text.to_owned(), ron_text(verdicts, 0));
    match pylance {
        Some(old) => edited.replace_range(place(text, old), &verdicts),
        None => {
            let rate = place(text, rate);
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let field = format!("pylance: {verdicts},{line_end}        ");
            // Before the field, since a comment may follow it.
            edited.insert_str(text[..rate.start].rfind("rate").unwrap_or(0), &field);
        }
    }
    Ok(edited)
}

/// Where a value is in the text that it was read from, less the comments around it.
fn place(text: &str, value: &RawValue) -> Range<usize> {
    let value = value.trim().get_ron();
    let start = value.as_ptr() as usize - text.as_ptr() as usize;
    start..start + value.len()
}

/// Reads a text case, and checks that each op fits the table at its step.
pub fn parse(bytes: &[u8]) -> Result<Case, ParseError> {
    let text = as_text(bytes)?;
    let case = parse_syntax(text)?;
    if let Some(rate) = case.bug.as_ref().map(|bug| bug.rate)
        && !(rate > 0.0 && rate <= 1.0)
    {
        let cause = format!("a rate is above 0 and at most 1, not {rate}");
        return Err(error_at(text, text.find("rate:").unwrap_or(0), cause));
    }
    crate::knobs::check(&case.settings.knobs)
        .map_err(|misfit| error_at(text, text.find("knobs:").unwrap_or(0), misfit.0))?;
    if case.ops.is_empty() {
        let offset = text.find("ops:").unwrap_or(0);
        return Err(error_at(text, offset, "the case has no ops".to_owned()));
    }
    if case.ops.len() > MAX_OPS {
        let cause = format!(
            "a case has at most {MAX_OPS} ops, and this one has {}",
            case.ops.len()
        );
        return Err(error_at(text, op_offset(text, MAX_OPS), cause));
    }
    let mut model = Model::new(&case.settings);
    for (step, op) in case.ops.iter().enumerate() {
        model.assume(op).map_err(|misfit| {
            let cause = format!("step {} ({}): {misfit}", step + 1, op.kind());
            error_at(text, op_offset(text, step), cause)
        })?;
    }
    Ok(case)
}

/// Reads text as [`parse`] does, and any other bytes through `Arbitrary`.
pub fn decode(bytes: &[u8]) -> Result<Case, ParseError> {
    match is_raw(bytes) {
        true => Ok(generate::from_bytes(bytes)),
        false => parse(bytes),
    }
}

/// Whether [`decode`] takes the bytes for fuzzer input, and not for text.
pub fn is_raw(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_FILE_BYTES && !is_meant_as_text(bytes)
}

/// Whether the bytes are a case, however truncated or mistyped.
fn is_meant_as_text(bytes: &[u8]) -> bool {
    // Without its zero bytes, UTF-16 is recognised too.
    let text = String::from_utf8_lossy(bytes).replace(['\0', '\u{fffd}', '\u{feff}'], "");
    let is_clean = std::str::from_utf8(bytes).is_ok() && !bytes.contains(&0);
    let start = text.trim_start();
    let is_cut_short = !start.is_empty() && "Case(".starts_with(start);
    ["Case(", "format:", "ops:"]
        .iter()
        .any(|it| text.contains(it))
        || (is_clean && (is_cut_short || start.starts_with("//") || start.starts_with("/*")))
}

fn as_text(bytes: &[u8]) -> Result<&str, ParseError> {
    if bytes.len() > MAX_FILE_BYTES {
        let cause = format!("a case file has at most {MAX_FILE_BYTES} bytes");
        return Err(ParseError { line: 1, cause });
    }
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        let cause = "the file is UTF-16: save it as UTF-8".to_owned();
        return Err(ParseError { line: 1, cause });
    }
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let before = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        error_at(&before, before.len(), "the text is not UTF-8".to_owned())
    })?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK))
}

fn parse_syntax(text: &str) -> Result<Case, ParseError> {
    #[derive(Deserialize)]
    #[serde(rename = "Case")]
    struct Header {
        format: u32,
    }
    let other_format = |format: u32| {
        let advice = if format > FORMAT {
            ": update lance-fuzz"
        } else {
            ""
        };
        let cause =
            format!("the case has format {format}, and this build reads format {FORMAT}{advice}");
        error_at(text, text.find("format:").unwrap_or(0), cause)
    };
    match OPTIONS.from_str::<Stored>(text) {
        Ok(stored) if stored.format != FORMAT => Err(other_format(stored.format)),
        Ok(Stored {
            bug, settings, ops, ..
        }) => Ok(Case { bug, settings, ops }),
        Err(error) => Err(match OPTIONS.from_str::<Header>(text) {
            Ok(header) if header.format != FORMAT => other_format(header.format),
            _ => syntax_error(text, &error),
        }),
    }
}

fn syntax_error(text: &str, error: &ron::error::SpannedError) -> ParseError {
    let line = error.span.end.line.min(text.lines().count()).max(1);
    let cause = match error.code {
        _ if text.trim().is_empty() => "the file is empty".to_owned(),
        ron::Error::ExceededRecursionLimit => "the text nests too deeply".to_owned(),
        ron::Error::Eof => "the text ends before the case does".to_owned(),
        ref code => match confusable_at(text, error.span.end) {
            Some(found) => format!("{code}, but found the character U+{:04X}", u32::from(found)),
            None => code.to_string(),
        },
    };
    ParseError { line, cause }
}

/// The character at a position, if it is invisible or looks like a quote, as in pasted text.
fn confusable_at(text: &str, position: ron::error::Position) -> Option<char> {
    let line = text.lines().nth(position.line.checked_sub(1)?)?;
    let found = line.chars().nth(position.col.checked_sub(1)?)?;
    let is_plain =
        found.is_ascii_graphic() || found.is_ascii_whitespace() || found.is_alphanumeric();
    (!is_plain).then_some(found)
}

/// Where an op starts, past any comments before it.
fn op_offset(text: &str, step: usize) -> usize {
    let outline = OPTIONS.from_str::<Outline<'_>>(text).ok();
    let op = outline.and_then(|outline| outline.ops.get(step).copied());
    op.map_or(0, |op| place(text, op).start)
}

fn error_at(text: &str, offset: usize, cause: String) -> ParseError {
    let line = 1 + text[..offset].matches('\n').count();
    ParseError { line, cause }
}
