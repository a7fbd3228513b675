// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The functions of Lance that a run is aimed at, and how far its cases got into them.

mod changed;
pub mod index;

use lance_fuzz_model::base::symptom::lance_file;
use lance_fuzz_protocol::lines as protocol;

pub use self::changed::Changes;
use crate::prelude::*;
use crate::target::lines::{LineSet, Lines};

/// How much a line matters, beside another of an aimed function.
const CHANGED_LINE: f32 = 8.0;
/// What reaches the rest of its file is often a step away from the aim.
const SAME_FILE: f32 = 0.02;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Aimed {
    pub function: String,
    pub file: String,
    pub line: u32,
    /// How many reached it.
    pub cases: u64,
    /// Those that have an edge. A function has none if it is not built, or is inlined with no branch.
    pub lines: usize,
    pub lines_reached: usize,

    /// In [`Lines::places`].
    #[serde(skip)]
    positions: Vec<usize>,
    #[serde(skip)]
    changed: Vec<usize>,
}

pub struct Aim<'a> {
    lines: &'a Lines,
    pub functions: Vec<Aimed>,
}

impl<'a> Aim<'a> {
    /// Each of `named` is `PATH[:FUNCTION]`.
    pub fn new(lines: &'a Lines, named: &[String], changes: &Changes) -> Result<Self> {
        let mut aim = Self {
            lines,
            functions: Vec::new(),
        };
        for change in &changes.0 {
            let number = |at: &usize| lines.places[*at].1 as usize;
            let positions = aim
                .in_file(&change.file)
                .filter(|at| change.span.contains(&number(at)));
            let positions = positions.collect_vec();
            // A changed line belongs to the block that starts last before it.
            let starts = change.lines.iter().filter_map(|line| {
                positions
                    .iter()
                    .map(number)
                    .filter(|start| start <= line)
                    .max()
            });
            let starts = starts.collect_vec();
            aim.functions.push(Aimed {
                function: change.function.clone(),
                file: change.file.clone(),
                line: *change.span.start() as u32,
                changed: positions
                    .iter()
                    .copied()
                    .filter(|at| starts.contains(&number(at)))
                    .collect(),
                positions,
                ..Aimed::default()
            });
        }
        for name in named {
            aim.add_named(name)
                .with_context(|| format!("cannot aim at {name}"))?;
        }
        Ok(aim)
    }

    fn in_file(&self, file: &str) -> impl Iterator<Item = usize> {
        let lines = self.lines;
        lines.places.iter().positions(move |(function, _)| {
            let function = &lines.functions[*function];
            function.file == file && is_written(function)
        })
    }

    fn add_named(&mut self, name: &str) -> Result<()> {
        let (path, wanted) = name.split_once(':').unwrap_or((name, ""));
        let all = self.lines.functions.iter().enumerate();
        let in_path = all
            .filter(|(_, function)| is_written(function) && is_under(&function.file, path))
            .collect_vec();
        ensure!(
            !in_path.is_empty(),
            "this build of Lance has no code in {path}. Name a file or a folder, such as lance-table/src/rowids.rs"
        );
        let matching = in_path
            .iter()
            .filter(|(_, function)| is_named(&function.name, wanted))
            .collect_vec();
        ensure!(
            !matching.is_empty(),
            "this build has no function {wanted} in {path}"
        );
        for (number, function) in matching {
            let first = self.lines.places.partition_point(|(own, _)| own < number);
            if !self
                .functions
                .iter()
                .any(|aimed| aimed.positions.contains(&first))
            {
                self.functions.push(Aimed {
                    function: function.name.clone(),
                    file: function.file.clone(),
                    line: function.lines[0],
                    positions: Vec::from_iter(first..first + function.lines.len()),
                    ..Aimed::default()
                });
            }
        }
        Ok(())
    }

    pub fn for_workers(&self) -> protocol::Aim {
        let files = self.functions.iter().map(|aimed| &aimed.file).unique();
        let near = files
            .flat_map(|file| self.in_file(file))
            .map(|at| (at, SAME_FILE));
        let own = self
            .functions
            .iter()
            .flat_map(|aimed| &aimed.positions)
            .map(|at| (*at, 1.0));
        let changed = self
            .functions
            .iter()
            .flat_map(|aimed| &aimed.changed)
            .map(|at| (*at, CHANGED_LINE));
        let positions = |aimed: &Aimed| aimed.positions.iter().map(|at| *at as u32).collect();
        protocol::Aim {
            functions: self.functions.iter().map(positions).collect(),
            interests: near
                .chain(own)
                .chain(changed)
                .map(|(at, interest)| (at as u32, interest))
                .collect(),
        }
    }

    /// Each function with its figures, the least reached first.
    pub fn report(&self, cases: &[u64], edges: impl Iterator<Item = usize>) -> Result<Vec<Aimed>> {
        let reached: LineSet = self.lines.of_edges(edges)?;
        let number = |at: &usize| self.lines.places[*at].1;
        let with_figures = |(at, aimed): (usize, &Aimed)| {
            let hit = aimed
                .positions
                .iter()
                .filter(|at| reached.contains(**at))
                .map(number)
                .unique()
                .collect_vec();
            Aimed {
                cases: cases.get(at).copied().unwrap_or(0),
                lines: aimed.positions.iter().map(number).unique().count(),
                lines_reached: hit.len(),

                ..aimed.clone()
            }
        };
        let report = self.functions.iter().enumerate().map(with_figures);
        Ok(report
            .sorted_by_key(|aimed| (aimed.cases, aimed.file.clone(), aimed.line))
            .collect())
    }
}

/// The compiler gives an async function's lines to the code that drops its future, too.
fn is_written(function: &protocol::Function) -> bool {
    !function.name.starts_with("core::ptr::drop_in_place")
}

/// `file` starts with its crate. `path` is a file or a folder, as in a checkout, in Cargo's
/// registry, from its crate on, or only the end of one.
fn is_under(file: &str, path: &str) -> bool {
    let in_crate = lance_file(path).or_else(|| lance_file(&format!("{path}/src/")));
    let path = in_crate
        .as_deref()
        .filter(|own| !own.contains(".rs/"))
        .unwrap_or(path);
    let path = path
        .trim_start_matches("./")
        .trim_start_matches("rust/")
        .trim_matches('/');
    format!("/{file}/").contains(&format!("/{path}/"))
}

/// `wanted` is the function's own name, perhaps after that of its type, trait or module.
fn is_named(full: &str, wanted: &str) -> bool {
    let words = |name: &'_ str| {
        let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect_vec()
    };
    let (full, wanted) = (words(full), words(wanted));
    wanted.is_empty()
        || full.last() == wanted.last() && wanted.iter().all(|word| full.contains(word))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("lance-table/src/rowids/index.rs", true)]
    #[case("rust/lance-table/src/rowids/index.rs", true)]
    #[case("/home/a/lance/rust/lance-table/src/rowids/", true)]
    #[case("/registry/lance-table-14.0.2/src/rowids/index.rs", true)]
    #[case("./rust/lance-table", true)]
    #[case("rowids/index.rs", true)]
    #[case("lance", false)]
    #[case("rust/lance/src/rowids/index.rs", false)]
    #[case("ids/index.rs", false)]
    #[case("", false)]
    fn a_path_is_taken_as_people_write_it(#[case] path: &str, #[case] is_match: bool) {
        assert_eq!(is_under("lance-table/src/rowids/index.rs", path), is_match);
    }

    #[rstest]
    #[case("next", true)]
    #[case("Reader::next", true)]
    #[case("Writer::next", false)]
    #[case("Reader", false)]
    fn a_function_may_be_named_with_its_type(#[case] wanted: &str, #[case] is_match: bool) {
        assert_eq!(
            is_named("<lance::Reader<T> as Iterator>::next", wanted),
            is_match
        );
    }
}
