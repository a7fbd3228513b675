// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which corpus entries get furthest into each of Lance's functions.
//!
//! It goes by the names of files and functions, so that one made on last night's build serves a pull
//! request. It only chooses where a run starts: no figure of a report comes from it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::Aim;

use crate::prelude::*;
use crate::target::lines::{LineSet, Lines};

/// In the corpus's folder.
pub const FILE: &str = "lance-fuzz-index.json";
const ENTRIES_A_FUNCTION: usize = 4;
/// A few seconds' worth.
const MOST_STARTS: usize = 48;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// The file names of those that were run.
    entries: Vec<String>,
    /// By file, then by function, the best first.
    reached_by: BTreeMap<String, BTreeMap<String, Vec<Reach>>>,
}

/// Lines reached, the length of the case, and its position among the entries.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Reach(Reverse<usize>, usize, usize);

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

impl Index {
    /// One that is missing, or of another release, is made again.
    pub fn read(corpus: &Path) -> Self {
        files::read_json(&corpus.join(FILE)).unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Runs the entries that it lacks, until `end`, and saves itself in `corpus`.
    pub fn extend(
        &mut self,
        entries: &[PathBuf],
        corpus: &Path,
        (target, lines): (&Target, &Lines),
        end: Deadline,
    ) -> Result<()> {
        let known = BTreeSet::from_iter(self.entries.iter().cloned());
        let new = entries.iter().filter(|path| !known.contains(&name(path)));
        let new = new.cloned().collect_vec();
        if new.is_empty() {
            return Ok(());
        }
        lines.survey(target, &new, end, |path, run| {
            self.add(name(path), run.ops, lines, &run.reached)
        })?;
        files::write(&corpus.join(FILE), serde_json::to_vec(self)?)
    }

    fn add(&mut self, name: String, ops: usize, lines: &Lines, reached: &LineSet) {
        let functions = reached
            .ones()
            .map(|at| lines.places[at].0)
            .dedup_with_count();
        for (count, function) in functions {
            let function = &lines.functions[function];
            let of_file = self.reached_by.entry(function.file.clone()).or_default();
            let best = of_file.entry(function.name.clone()).or_default();
            best.push(Reach(Reverse(count), ops, self.entries.len()));
            best.sort();
            best.truncate(ENTRIES_A_FUNCTION);
        }
        self.entries.push(name);
    }

    /// The entries that reach the aimed functions, then those that reach others of their files, and
    /// then those that were never run, if any function is still out of reach.
    pub fn starts(&self, aim: &Aim<'_>, entries: &[PathBuf]) -> Vec<PathBuf> {
        let in_table = |at: &usize| &aim.lines.functions[aim.lines.places[*at].0];
        let own = aim
            .functions
            .iter()
            .flat_map(|aimed| &aimed.positions)
            .map(in_table)
            .dedup();
        let own = own
            .map(|function| self.reached_by.get(&function.file)?.get(&function.name))
            .collect_vec();
        let is_covered = own.iter().all(Option::is_some);
        let files = aim
            .functions
            .iter()
            .map(|aimed| &aimed.file)
            .unique()
            .filter(|_| !is_covered);
        let near = files
            .filter_map(|file| self.reached_by.get(file))
            .flat_map(BTreeMap::values);
        let best_first = |lists: Vec<&Vec<Reach>>| {
            let ranked = lists.into_iter().flat_map(|list| list.iter().enumerate());
            ranked
                .sorted_by_key(|(rank, _)| *rank)
                .map(|(_, reach)| reach.2)
                .collect_vec()
        };
        let chosen = [own.into_iter().flatten().collect(), near.collect()]
            .into_iter()
            .flat_map(best_first)
            .unique();
        let paths = BTreeMap::from_iter(entries.iter().map(|path| (name(path), path)));
        let chosen = chosen
            .filter_map(|at| paths.get(self.entries.get(at)?).copied())
            .take(MOST_STARTS);
        let known = BTreeSet::from_iter(&self.entries);
        let unknown = entries
            .iter()
            .filter(|path| !is_covered && !known.contains(&name(path)));
        chosen.chain(unknown.take(MOST_STARTS)).cloned().collect()
    }
}
