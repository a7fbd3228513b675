// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rewrites the text of a format 1 case as format 2, line for line.
//!
//! The two differ only in names, which `format-1/` lists.

use std::sync::LazyLock;

use heck::ToUpperCamelCase;
use regex::{Captures, Regex};

use crate::base::prelude::*;
use crate::format::lexer::{Token, tokens, value_of};
use crate::ops::facts::Fact;
use crate::state::index::IndexKind;

/// The one reason of `Symptom::Accepted` that has other words in format 2.
const OLD_CONFLICT: &str = r#""a rival has committed since the op was staged""#;
const CONFLICT: &str = r#""another writer has committed since the op was staged""#;

fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    (table.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// A row of `names.txt`, which explains the fields.
struct Rename {
    places: Vec<&'static str>,
    old: &'static str,
    new: &'static str,
    values: Vec<(&'static str, &'static str)>,
}

static NAMES: LazyLock<Vec<Rename>> = LazyLock::new(|| {
    let rename = |row: &'static str| {
        let mut words = row.split_whitespace();
        let (places, old, new) = words.next_tuple().expect("a row has three words");
        Rename {
            places: places.split(',').collect(),
            old,
            new,
            values: words.filter_map(|pair| pair.split_once('=')).collect(),
        }
    };
    Vec::from_iter(rows(include_str!("format-1/names.txt")).map(rename))
});

static FACTS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rule = |row: &'static str| {
        let (pattern, new) = row.split_once(" => ").expect("a row has an arrow");
        (Regex::new(pattern).expect("the table is valid"), new)
    };
    rows(include_str!("format-1/facts.txt")).map(rule).collect()
});

pub fn from_format_1(text: &str) -> String {
    let (mut migrated, mut copied) = (String::new(), 0);
    let tokens = tokens(text);
    for part in tokens.chunk_by(|a, b| a.section == b.section && !b.starts_op()) {
        for (token, new) in renamed(part) {
            migrated.extend([&text[copied..token.start], &new]);
            copied = token.start + token.text.len();
        }
    }
    migrated.push_str(&text[copied..]);
    migrated
}

/// The tokens of one op, or of another section, that change.
fn renamed<'a>(part: &[Token<'a>]) -> Vec<(Token<'a>, String)> {
    // The last field that was named, and what becomes of its values.
    let (mut changes, mut field, mut values) = (Vec::new(), "", &[][..]);
    for token in part {
        // A field is followed by a colon, and a variant starts with a capital.
        let is_name = token.is_key != token.text.starts_with(char::is_uppercase);
        let rename = NAMES.iter().find(|Rename { places, old, .. }| {
            let is_own = token.is_field_of_op() && old.strip_prefix("Op.") == Some(token.text);
            (is_own || (is_name && *old == token.text))
                && (places.contains(&"*") || places.contains(&part[0].text))
        });
        if token.is_key && !token.text.starts_with('"') {
            (field, values) = (token.text, rename.map_or(&[][..], |row| &row.values));
        }
        let value = values.iter().find(|(old, _)| *old == token.text);
        let new = match (token.section, field) {
            ("format", _) if token.text == "1" => Some("2".to_owned()),
            ("bug", "has" | "columns") if !token.is_key => RON.from_str(token.text).ok().map(fact),
            ("ops", "size") if token.is_key => Some(size_option(part).to_owned()),
            ("bug", "symptom") if token.text == OLD_CONFLICT => Some(CONFLICT.to_owned()),
            _ => (value.map(|(_, new)| *new).or(rename.map(|row| row.new))).map(str::to_owned),
        };
        changes.extend(new.map(|new| (*token, new)));
    }
    changes
}

/// A kind that has no size of its own ignores the option.
fn size_option(op: &[Token<'_>]) -> &'static str {
    let kind = |field| RON.from_str::<IndexKind>(value_of(op, field)?.text).ok();
    let own = kind("kind").filter(|kind| *kind != IndexKind::Json);
    let option = own.or(kind("target")).and_then(IndexKind::size_option);
    option.unwrap_or("zone_size")
}

/// A format 1 fact is text, in which `|` separates alternatives.
fn fact(text: String) -> String {
    regexes! { WORDS = r#"("[^"]*")|`([^`]*)`|[^"`(),]+"#; }
    let camel = |found: &Captures<'_>| match found.get(1).or(found.get(2)) {
        Some(kept) => kept.as_str().to_owned(),
        None => found[0].to_upper_camel_case(),
    };
    let one = |old: &str| {
        let rewrite =
            |text: String, (pattern, new): &(Regex, &str)| pattern.replace(&text, *new).into();
        let words = FACTS.iter().fold(old.to_owned(), rewrite);
        let parsed = RON.from_str(&WORDS.replace_all(&words, camel));
        parsed.unwrap_or_else(|_| Fact::Unknown(old.to_owned()))
    };
    let alternatives = text.split('|').map(one).exactly_one();
    let fact = alternatives.unwrap_or_else(|several| Fact::AnyOf(several.collect()));
    ron_text(&fact, 0)
}
