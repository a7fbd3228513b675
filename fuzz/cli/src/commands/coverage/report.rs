// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The figures of `coverage.json`, from which the other reports are rendered.

use std::cmp::Reverse;
use std::time::SystemTime;

use minijinja::Value;

use super::source::Source;
use crate::prelude::*;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    pub covered: usize,
    pub total: usize,
}

impl Lines {
    pub fn of<'a>(counts: impl Iterator<Item = &'a u64>) -> Self {
        let counts = counts.collect_vec();
        Self {
            covered: counts.iter().filter(|count| ***count > 0).count(),
            total: counts.len(),
        }
    }

    fn missed(self) -> usize {
        self.total - self.covered
    }
}

/// A crate or a file.
#[derive(Serialize, Deserialize)]
struct Part {
    name: String,
    lines: Lines,
}

/// What a later report needs of an earlier one, to say what has changed.
#[derive(Deserialize)]
pub struct Totals {
    lance_version: String,
    measured: String,
    lines: Lines,
    crates: Vec<Part>,
    files: Vec<Part>,
}

/// Every crate and file, and the `top` functions, each list with the most missed lines first.
pub fn of(sources: &[Source], earlier: Option<&Totals>, top: usize) -> Value {
    let lines = Lines::of(sources.iter().flat_map(|file| file.counts.values()));
    let crates = parts(sources, |file| &file.package);
    let files = parts(sources, |file| &file.name);
    let functions = sources
        .iter()
        .flat_map(Source::functions)
        .filter(|function| function.lines.missed() > 0)
        .sorted_by_key(|function| Reverse(function.lines.missed()))
        .take(top)
        .collect_vec();
    let change = earlier.map(|earlier| {
        context! {
            since => earlier.measured,
            lance_version => earlier.lance_version,
            crates => changes(&earlier.crates, &crates),
            files => changes(&earlier.files, &files),
            ..change([earlier.lines, lines])
        }
    });
    let measured = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    context! { measured, lines, crates, files, functions, change }
}

fn parts(sources: &[Source], name: fn(&Source) -> &String) -> Vec<Part> {
    let groups = sources.iter().into_group_map_by(|file| name(file).clone());
    let parts = groups.into_iter().map(|(name, files)| {
        let lines = Lines::of(files.iter().flat_map(|file| file.counts.values()));
        Part { name, lines }
    });
    (parts.sorted_by_key(|part| (Reverse(part.lines.missed()), part.name.clone()))).collect()
}

fn change([before, after]: [Lines; 2]) -> Value {
    context! { before, after, gained => after.covered as i64 - before.covered as i64 }
}

/// The parts that differ, by how far their covered lines moved. One that is missing has no lines.
fn changes(before: &[Part], after: &[Part]) -> Vec<Value> {
    let mut pairs = BTreeMap::<&str, [Lines; 2]>::new();
    for (side, parts) in [before, after].into_iter().enumerate() {
        for part in parts {
            pairs.entry(&part.name).or_default()[side] = part.lines;
        }
    }
    pairs
        .into_iter()
        .filter(|(_, [old, new])| old != new)
        .sorted_by_key(|(_, [old, new])| Reverse(old.covered.abs_diff(new.covered)))
        .map(|(name, pair)| context! { name, ..change(pair) })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_that_came_or_went_are_changes_too() {
        let part = |(name, covered): (&str, usize)| Part {
            name: name.into(),
            lines: Lines { covered, total: 9 },
        };
        let before = [("same", 1), ("gone", 5), ("less", 3)].map(part);
        let after = [("new", 7), ("same", 1), ("less", 2)].map(part);
        let changes = serde_json::json!(changes(&before, &after));
        let gains = changes.as_array().unwrap().iter();
        let mut gains = gains.map(|change| format!("{} {}", change["name"], change["gained"]));
        assert_eq!(gains.join(", "), r#""new" 7, "gone" -5, "less" -1"#);
    }
}
