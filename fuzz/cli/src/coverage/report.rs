// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The figures. `coverage.json` is this module's [`Report`], and the other forms are made from it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::SystemTime;

use lance_fuzz_model::protocol::Build;
use serde::{Deserialize, Serialize};

use super::functions::functions;
use super::source::Source;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    pub covered: u32,
    pub total: u32,
}

impl Lines {
    pub fn one(count: u64) -> Self {
        Self {
            covered: (count > 0).into(),
            total: 1,
        }
    }

    pub fn of(source: &Source) -> Self {
        let mut lines = Self::default();
        for count in source.counts.values() {
            lines += Self::one(*count);
        }
        lines
    }

    pub fn dark(self) -> u32 {
        self.total - self.covered
    }
}

impl AddAssign for Lines {
    fn add_assign(&mut self, other: Self) {
        self.covered += other.covered;
        self.total += other.total;
    }
}

/// A crate or a file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub lines: Lines,
}

#[derive(Serialize, Deserialize)]
pub struct DarkFunction {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub lines: Lines,
}

/// What became of the corpus.
#[derive(Serialize, Deserialize)]
pub struct Cases {
    pub replayed: usize,
    /// Left when the time ran out.
    pub not_reached: usize,
    /// Entries that are no case.
    pub unreadable: usize,
    /// Those that ended in a finding which no open bug explains, or took the process with them.
    pub failed: Vec<Failed>,
}

#[derive(Serialize, Deserialize)]
pub struct Failed {
    pub path: String,
    pub title: String,
}

/// The difference from an earlier report.
#[derive(Serialize, Deserialize)]
pub struct Change {
    /// When that one was measured.
    pub since: String,
    pub lance_version: String,
    #[serde(flatten)]
    pub total: Shift,
    /// Only those that differ, by how far their covered lines moved.
    pub crates: Vec<Shift>,
    pub files: Vec<Shift>,
}

#[derive(Serialize, Deserialize)]
pub struct Shift {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub before: Lines,
    pub after: Lines,
    /// Covered lines; negative for a loss.
    pub gained: i64,
}

impl Shift {
    fn of(name: &str, before: Lines, after: Lines) -> Self {
        Self {
            name: name.to_owned(),
            before,
            after,
            gained: i64::from(after.covered) - i64::from(before.covered),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub build: Build,
    pub measured: String,
    pub cases: Cases,
    pub lines: Lines,
    /// Every crate and file, and the darkest functions, by their dark lines.
    pub crates: Vec<Part>,
    pub files: Vec<Part>,
    pub functions: Vec<DarkFunction>,
    pub change: Option<Change>,
}

impl Report {
    /// It keeps `top` functions.
    pub fn of(build: Build, cases: Cases, sources: &[Source], top: usize) -> Self {
        let (mut lines, mut crates, mut files) = (Lines::default(), BTreeMap::new(), Vec::new());
        let mut dark = Vec::new();
        for source in sources {
            let own = Lines::of(source);
            lines += own;
            *crates.entry(&source.package).or_default() += own;
            files.push((&source.name, own));
            dark.extend(functions(source).into_iter().map(|it| DarkFunction {
                name: it.name,
                file: source.name.clone(),
                line: it.line,
                lines: it.lines,
            }));
        }
        dark.retain(|it| it.lines.dark() > 0);
        dark.sort_by_key(|it| Reverse(it.lines.dark()));
        dark.truncate(top);
        Self {
            build,
            measured: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            cases,
            lines,
            crates: darkest_first(crates),
            files: darkest_first(files),
            functions: dark,
            change: None,
        }
    }

    pub fn change_since(&self, earlier: &Self) -> Change {
        Change {
            since: earlier.measured.clone(),
            lance_version: earlier.build.lance_version.clone(),
            total: Shift::of("", earlier.lines, self.lines),
            crates: shifts(&earlier.crates, &self.crates),
            files: shifts(&earlier.files, &self.files),
        }
    }
}

fn darkest_first<'a>(parts: impl IntoIterator<Item = (&'a String, Lines)>) -> Vec<Part> {
    let part = |(name, lines): (&String, _)| Part {
        name: name.clone(),
        lines,
    };
    let mut parts: Vec<_> = parts.into_iter().map(part).collect();
    parts.sort_by_key(|it| Reverse(it.lines.dark()));
    parts
}

/// A part that one side lacks has no lines there.
fn shifts(before: &[Part], after: &[Part]) -> Vec<Shift> {
    let mut pairs = BTreeMap::<&str, [Lines; 2]>::new();
    for (side, parts) in [before, after].into_iter().enumerate() {
        for part in parts {
            pairs.entry(&part.name).or_default()[side] += part.lines;
        }
    }
    let differing = pairs.into_iter().filter(|(_, [a, b])| a != b);
    let mut shifts: Vec<_> = differing.map(|(it, [a, b])| Shift::of(it, a, b)).collect();
    shifts.sort_by_key(|it| Reverse(it.gained.abs()));
    shifts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_that_came_or_went_are_changes_too() {
        let parts = |parts: [(&str, u32); 3]| {
            parts.map(|(name, covered)| Part {
                name: name.into(),
                lines: Lines { covered, total: 9 },
            })
        };
        let before = parts([("same", 1), ("gone", 5), ("less", 3)]);
        let after = parts([("new", 7), ("same", 1), ("less", 2)]);
        let shifts = shifts(&before, &after);
        let shifts: Vec<_> = shifts.iter().map(|it| (&*it.name, it.gained)).collect();
        assert_eq!(shifts, [("new", 7), ("gone", -5), ("less", -1)]);
    }
}
