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
    pub fn of(target: &Target) -> Result<Self> {
        let mut command = target.command(target.scratch.path());
        let path = PathBuf::from(process::output(command.env(lines::VAR, "1"))?.trim_end());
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
        let (table, mut lines) = (
            self.of_edge.as_chunks().0,
            LineSet::with_capacity(self.places.len()),
        );
        for edge in fs_err::read(file.path())?.as_chunks().0 {
            let line = table.get(u32::from_le_bytes(*edge) as usize);
            match u32::from_le_bytes(*line.context("the target has changed since it started")?) {
                OUTSIDE_LANCE => {}
                line => lines.insert(line as usize),
            }
        }
        Ok((finding, lines))
    }
}
