// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Line breaks and literals, which Python and Rust mostly share.
//!
//! All text from a case goes through [`escape`], so it can end neither a literal nor a comment.

use itertools::Itertools;
use lance_fuzz_model::value::Value;

/// Leaves room for the indentation of a test's body.
const WIDTH: usize = 76;
/// Longer items get a line each.
const SHORT_ITEM: usize = 24;

/// Items between brackets: on one line if they fit, else on indented lines.
pub fn group(open: &str, items: impl IntoIterator<Item = String>, close: &str) -> String {
    let items = items.into_iter().collect_vec();
    let flat = format!("{open}{}{close}", items.join(", "));
    if items.is_empty() || (flat.len() <= WIDTH && !flat.contains('\n')) {
        return flat;
    }
    let is_filled = items.len() > 4 && items.iter().all(|it| it.len() <= SHORT_ITEM);
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if is_filled && line.len() + item.len() < WIDTH - 8 => {
                line.push_str(&format!(" {item},"));
            }
            _ => lines.push(format!("{item},")),
        }
    }
    format!("{open}\n{}\n{close}", indent(&lines.join("\n")))
}

pub fn call(function: &str, arguments: impl IntoIterator<Item = String>) -> String {
    group(&format!("{function}("), arguments, ")")
}

pub fn indent(text: &str) -> String {
    let line = |line: &str| match line {
        "" => String::new(),
        _ => format!("    {line}"),
    };
    text.split('\n').map(line).join("\n")
}

/// The cells, with what lies beneath each NULL in its place.
pub fn over(cells: &[Value], hidden: &Value) -> Vec<Value> {
    cells
        .iter()
        .map(|cell| if cell.is_null() { hidden } else { cell })
        .cloned()
        .collect()
}

/// The inside of a double-quoted string. `unicode` spells a character beyond ASCII by its number.
pub fn escape(text: &str, unicode: fn(u32) -> String) -> String {
    let letter = |letter: char| match u8::try_from(letter) {
        Ok(byte) if byte.is_ascii() => ascii(byte),
        _ if letter.is_alphanumeric() => letter.to_string(),
        _ => unicode(letter.into()),
    };
    defuse(&text.chars().map(letter).join(""))
}

pub fn bytes(bytes: &[u8]) -> String {
    format!(
        "b\"{}\"",
        defuse(&bytes.iter().copied().map(ascii).join(""))
    )
}

fn ascii(byte: u8) -> String {
    match byte {
        b'\'' => "'".to_owned(),
        _ => byte.escape_ascii().to_string(),
    }
}

/// `##[` starts a command in a GitHub Actions log, so the console would rewrite it.
fn defuse(text: &str) -> String {
    text.replace("##[", r"##\x5b")
}

/// The names in some code, less what is in its strings and its lines of Rust comment.
pub fn words(code: &str) -> Vec<String> {
    let mut bare = String::new();
    let lines = code.lines().filter(|it| !it.trim_start().starts_with("//"));
    let mut letters = lines.flat_map(|line| line.chars().chain(['\n']));
    let mut is_in_string = false;
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_in_string = !is_in_string,
            '\\' if is_in_string => drop(letters.next()),
            _ if is_in_string => {}
            _ => bare.push(letter),
        }
    }
    let words = bare.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.unique().map(str::to_owned).collect()
}

/// The definitions whose names occur in the code, or in another of them that is needed.
pub fn called<'a>(definitions: &[(&str, &'a str)], code: &str) -> Vec<&'a str> {
    let (mut words, mut is_called) = (words(code), vec![false; definitions.len()]);
    while let Some(at) = (0..definitions.len())
        .find(|at| !is_called[*at] && words.iter().any(|word| word == definitions[*at].0))
    {
        is_called[at] = true;
        words.extend(self::words(definitions[at].1));
    }
    let all = definitions.iter().zip(is_called);
    all.filter_map(|((_, code), is_called)| is_called.then_some(*code))
        .collect()
}
