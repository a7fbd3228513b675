// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Line breaks and literals, which Python and Rust mostly share.
//!
//! All text from a case goes through [`escape`], so it can end neither a literal nor a comment.

use std::collections::BTreeSet;
use std::fmt::Display;

use itertools::Itertools;

/// Leaves room for the indentation of a test's body.
pub const WIDTH: usize = 76;
/// Longer items get a line each.
const SHORT_ITEM: usize = 24;

/// One piece of code, an optional one, or several. An empty string counts as none.
pub trait Pieces {
    fn into_pieces(self) -> Vec<String>;
}

impl Pieces for String {
    fn into_pieces(self) -> Vec<String> {
        Vec::from_iter((!self.is_empty()).then_some(self))
    }
}

impl Pieces for &str {
    fn into_pieces(self) -> Vec<String> {
        self.to_owned().into_pieces()
    }
}

impl<T: Pieces> Pieces for Option<T> {
    fn into_pieces(self) -> Vec<String> {
        self.map(T::into_pieces).unwrap_or_default()
    }
}

impl<T: Pieces> Pieces for Vec<T> {
    fn into_pieces(self) -> Vec<String> {
        self.into_iter().flat_map(T::into_pieces).collect()
    }
}

/// Any [`Pieces`], as one list.
macro_rules! pieces {
    ($($piece:expr),+ $(,)?) => {
        [$($crate::layout::Pieces::into_pieces($piece)),+].concat()
    };
}

/// Any [`Pieces`], each on a line of its own.
macro_rules! lines {
    ($($piece:expr),+ $(,)?) => {
        pieces![$($piece),+].join("\n")
    };
}

/// A call of the function, with any [`Pieces`] as its arguments.
macro_rules! call {
    ($function:expr, $($argument:expr),+ $(,)?) => {
        $crate::layout::group(&format!("{}(", $function), pieces![$($argument),+], ")")
    };
}

/// The code, or else the empty string.
pub fn only_if(condition: bool, code: impl Into<String>) -> String {
    if condition { code.into() } else { "".into() }
}

/// Items between brackets: on one line if they fit, else on indented lines.
pub fn group(open: &str, items: impl IntoIterator<Item: Display>, close: &str) -> String {
    let items = items.into_iter().map(|item| item.to_string()).collect_vec();
    let flat = format!("{open}{}{close}", items.join(", "));
    if items.is_empty() || (flat.len() <= WIDTH && !flat.contains('\n')) {
        return flat;
    }
    let is_filled = items.len() > 4 && items.iter().all(|item| item.len() <= SHORT_ITEM);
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

pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    group("[", items, "]")
}

pub fn indent(text: &str) -> String {
    let line = |line: &str| only_if(!line.is_empty(), format!("    {line}"));
    text.split('\n').map(line).join("\n")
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
    let inside = bytes.iter().copied().map(ascii).join("");
    format!("b\"{}\"", defuse(&inside))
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

/// The names in some code. Those in its strings, in its lines of Rust comment, and after a `::` do
/// not count, since they need no import and no definition.
pub fn words(code: &str) -> BTreeSet<String> {
    let is_code = |line: &&str| !line.trim_start().starts_with("//");
    let lines = code.lines().filter(is_code);
    let mut letters = lines.flat_map(|line| line.chars().chain(['\n']));
    let (mut bare, mut is_in_string) = (String::new(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_in_string = !is_in_string,
            '\\' if is_in_string => drop(letters.next()),
            _ if is_in_string => {}
            _ => bare.push(letter),
        }
    }
    let bare = bare.replace("::", " _");
    let words = bare.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.unique().map(str::to_owned).collect()
}
