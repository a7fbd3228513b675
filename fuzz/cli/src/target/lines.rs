// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which of Lance's lines a run executes.

use fixedbitset::FixedBitSet;
use lance_fuzz_protocol::lines::{self, Function, OUTSIDE_LANCE};

use crate::prelude::*;
use crate::process;
use crate::target::Runner;

/// Positions in [`Lines::places`].
pub type LineSet = FixedBitSet;

/// The target's table of source lines.
pub struct Lines {
    of_edge: Vec<u8>,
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
            of_edge: fs_err::read(path)?,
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

    pub fn of_edges(&self, edges: impl Iterator<Item = usize>) -> Result<LineSet> {
        let (table, mut lines) = (
            self.of_edge.as_chunks().0,
            LineSet::with_capacity(self.places.len()),
        );
        for edge in edges {
            let line = table
                .get(edge)
                .context("the target has changed since it started")?;
            match u32::from_le_bytes(*line) {
                OUTSIDE_LANCE => {}
                line => lines.insert(line as usize),
            }
        }
        Ok(lines)
    }
}
