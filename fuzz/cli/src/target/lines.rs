// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which of Lance's lines a run executes.

use fixedbitset::FixedBitSet;
use lance_fuzz_protocol::lines::{self, Function, Table};
use parking_lot::Mutex;

use crate::clock::unless_stopped;
use crate::console::counted;
use crate::prelude::*;
use crate::process;
use crate::target::Runner;

/// Positions in [`Lines::places`].
pub type LineSet = FixedBitSet;

pub struct Surveyed {
    pub reached: LineSet,
    pub ops: usize,
    pub cpu_seconds: f64,
    pub is_passed: bool,
}

/// The target's table of source lines.
pub struct Lines {
    table: Table,
    pub functions: Vec<Function>,
    /// For each line that has an edge, the position of its function, and its number.
    pub places: Vec<(usize, u32)>,
}

impl Lines {
    /// The table's first file, which the target makes if it is not there.
    pub fn file(target: &Target) -> Result<PathBuf> {
        let mut command = target.command(target.scratch.path());
        Ok(process::output(command.env(lines::VAR, "1"))?
            .trim_end()
            .into())
    }

    pub fn of(target: &Target) -> Result<Self> {
        let path = Self::file(target)?;
        let functions: Vec<Function> = files::read_json(&path.with_added_extension("json"))?;
        ensure!(!functions.is_empty(), "the target has no debug information");
        let places = functions.iter().enumerate();
        let places =
            places.flat_map(|(at, function)| function.lines.iter().map(move |line| (at, *line)));
        Ok(Self {
            table: Table::from_bytes(&fs_err::read(path)?),
            places: places.collect(),
            functions,
        })
    }

    /// Runs a case. A process that dies leaves no lines.
    pub fn run(
        &self,
        target: &Target,
        runner: &mut Runner,
        case: &Case,
    ) -> Result<(Option<Finding>, LineSet)> {
        let file = tempfile::NamedTempFile::new_in(target.scratch.path())?;
        runner.request.edges_to = Some(file.path().to_owned());
        let finding = runner.run(case)?;
        let edges = fs_err::read(file.path())?;
        let edges = edges
            .as_chunks()
            .0
            .iter()
            .map(|edge| u32::from_le_bytes(*edge) as usize);
        Ok((finding, self.of_edges(edges)?))
    }

    /// Runs corpus entries on all jobs until `end`, less those that no longer parse.
    pub fn survey(
        &self,
        target: &Target,
        entries: &[PathBuf],
        end: Deadline,
        each: impl FnMut(&Path, Surveyed) + Send,
    ) -> Result<()> {
        note(format!(
            "Finding which lines {} reach",
            counted(entries.len(), "corpus case")
        ));
        let (waiting, each) = (Mutex::new(entries.iter()), Mutex::new(each));
        let target = target.expecting(&Symptom::Hang);
        let results = rayon::broadcast(|_| -> Result<()> {
            let mut runner = target.reused(end);
            while let Some(path) = { waiting.lock().next() } {
                let Ok(mut case) = files::read_case(path) else {
                    continue;
                };
                // A worker replaces these with its own.
                case.settings.env.clear();
                let Some((finding, reached)) =
                    unless_stopped(self.run(&target, &mut runner, &case))?
                else {
                    break;
                };
                let (ops, cpu_seconds, is_passed) =
                    (case.ops.len(), runner.cpu_seconds, finding.is_none());
                each.lock()(
                    path,
                    Surveyed {
                        reached,
                        ops,
                        cpu_seconds,
                        is_passed,
                    },
                );
            }
            Ok(())
        });
        results.into_iter().collect()
    }

    pub fn of_edges(&self, edges: impl Iterator<Item = usize>) -> Result<LineSet> {
        let (edges, mut found) = (Vec::from_iter(edges), Vec::new());
        let is_listed = edges.iter().all(|edge| *edge < self.table.edge_count());
        ensure!(is_listed, "the target has changed since it started");
        self.table.add_lines(&edges, &mut found);
        let mut lines = LineSet::with_capacity(self.places.len());
        lines.extend(found.into_iter().map(|line| line as usize));
        Ok(lines)
    }
}
