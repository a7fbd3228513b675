// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds which function each line of a file is in.
//!
//! To LLVM, each closure, async body and generic instance is a function of its own, and a large
//! dark function would come apart into small ones. So this reads the source, by rustfmt's indents.
//! It only groups lines: no total depends on it.

use super::report::Lines;
use super::source::Source;

#[derive(Debug, PartialEq, Eq)]
pub struct Function {
    /// With its type or trait, if it has one.
    pub name: String,
    pub line: usize,
    pub lines: Lines,
}

enum Block {
    /// An `impl` or a `trait`, by name.
    Type(String),
    /// By its place in the result.
    Function(usize),
}

/// The functions that have a counted line, in the file's order.
pub fn functions(source: &Source) -> Vec<Function> {
    let mut functions = Vec::<Function>::new();
    let mut open = Vec::<(usize, Block)>::new();
    for (text, line) in source.text.lines().zip(1..) {
        let code = text.trim_start();
        let indent = text.len() - code.len();
        if let Some(name) = declared("fn ", code) {
            let name = match open.last() {
                Some((_, Block::Type(owner))) => format!("{owner}::{name}"),
                _ => name.to_owned(),
            };
            open.push((indent, Block::Function(functions.len())));
            let lines = Lines::default();
            functions.push(Function { name, line, lines });
        } else if let Some(name) = declared("trait ", code).or_else(|| implemented(code)) {
            open.push((indent, Block::Type(name.to_owned())));
        }
        if let (Some((_, Block::Function(at))), Some(count)) =
            (open.last(), source.counts.get(&line))
        {
            functions[*at].lines += Lines::one(*count);
        }
        if code.starts_with('}') || code.ends_with(['}', ';']) {
            let closed = open.iter().position(|(start, _)| *start == indent);
            open.truncate(closed.unwrap_or(open.len()));
        }
    }
    functions.retain(|it| it.lines.total > 0);
    functions
}

/// The name after `keyword`, if only qualifiers come before that.
fn declared<'a>(keyword: &str, code: &'a str) -> Option<&'a str> {
    const QUALIFIERS: [&str; 6] = ["pub", "const", "async", "unsafe", "extern", "\"C\""];
    let (before, after) = code.split_once(keyword)?;
    let is_qualifier =
        |word: &str| QUALIFIERS.contains(&word) || word.starts_with("pub(") || word.ends_with(')');
    let is_declared = before.split_whitespace().all(is_qualifier);
    is_declared.then(|| first_name(after)).flatten()
}

/// The type of an `impl` line.
fn implemented(code: &str) -> Option<&str> {
    let code = code.strip_prefix("unsafe ").unwrap_or(code);
    let header = code.strip_prefix("impl")?;
    if !header.starts_with([' ', '<']) || header.ends_with(',') {
        return None;
    }
    let header = header.trim_end_matches([' ', '{', '}']);
    let implemented = match header.rsplit_once(" for ") {
        Some((_, implemented)) => implemented,
        None => header.rsplit_once("> ").map_or(header, |(_, it)| it),
    };
    let path = implemented.split('<').next()?;
    first_name(path.rsplit([' ', ':', '&', '[']).next()?)
}

fn first_name(code: &str) -> Option<&str> {
    let mut names = code.split(|it: char| !it.is_alphanumeric() && !"_$#".contains(it));
    names.next().filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line that ends in a digit has that count.
    const CODE: &str = "\
impl<T: Into<u8>> Plan<T> {
    pub(crate) async fn run(
        step: impl Fn(),
    ) -> u8 {1
        fn helper() {0
        }0
        // Calls the fn helper.
        spawn(async {1
            helper();0
        });1
    }1
}
trait Named {
    fn name(&self);
    fn short(&self) -> u8 { 1 }0
}
impl fmt::Display for pb::Step<'_> {
    fn fmt(&self) {0
    }0
}
kernel!(u8);0
pub fn free() {2
}2";

    #[test]
    fn a_function_has_its_closures_but_not_its_inner_functions() {
        let count = |line: &str| line.chars().last()?.to_digit(10);
        let counts = (1..).zip(CODE.lines());
        let text = CODE.lines().map(|it| it.trim_end_matches(char::is_numeric));
        let source = Source {
            path: "a.rs".into(),
            package: "lance".into(),
            name: "lance/a.rs".into(),
            text: text.collect::<Vec<_>>().join("\n"),
            counts: counts
                .filter_map(|(number, line)| Some((number, count(line)?.into())))
                .collect(),
        };
        let found = functions(&source);
        let found = found
            .iter()
            .map(|it| (&*it.name, it.line, it.lines.covered, it.lines.total));
        let expected = [
            ("Plan::run", 2, 4, 5),
            ("helper", 5, 0, 2),
            ("Named::short", 15, 0, 1),
            ("Step::fmt", 18, 0, 2),
            ("free", 22, 2, 2),
        ];
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}
