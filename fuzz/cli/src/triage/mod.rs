// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Turns artifacts into a short list of distinct, minimal bugs, within a time budget.
//!
//! New findings come first, then the findings that known bugs muted. Each is compared with the
//! baseline, if there is one. Time that is left goes to shrinking muted findings: one that no
//! longer matches its bug's trigger once it is minimal was another bug all along.

mod artifact;
mod board;
mod conclude;
mod group;
pub mod hits;
mod memory;
mod session;

use std::time::{Duration, Instant};

use anyhow::Result;

pub use self::artifact::Artifact;
use self::board::Board;
use self::hits::Hit;
pub use self::memory::Memory;
use self::session::Session;
use crate::baseline::Baseline;
use crate::console::{counted, note};
use crate::out::{self, Out};
use crate::parallel;
use crate::report::{Fuzzing, Summary};
use crate::suite::Suite;
use crate::target::Target;

pub struct Triage<'a> {
    pub target: &'a Target,
    pub baseline: Option<&'a Baseline>,
    pub suite: &'a Suite,
    pub memory: &'a Memory,
    pub jobs: usize,
    pub time: Duration,
}

impl Triage<'_> {
    /// Triages artifacts that wait in `out`, and writes the bugs and the report there.
    pub fn report(
        &self,
        artifacts: Vec<Artifact>,
        hits: &[Hit],
        mut fuzzing: Fuzzing,
        out: &Out,
    ) -> Result<Summary> {
        let start = Instant::now();
        if artifacts.len() + hits.len() > 0 && !self.time.is_zero() {
            note(format!(
                "Triaging {} and {} on known bugs, for at most {}",
                counted(artifacts.len(), "finding"),
                counted(hits.len(), "hit"),
                humantime::format_duration(self.time)
            ));
        }
        let (has_baseline, pending) = (self.baseline.is_some(), out.join(out::PENDING));
        let mut board = Board::new(self.suite, has_baseline, pending, &self.memory.groups);
        for artifact in artifacts {
            board.add(artifact);
        }
        hits.iter().for_each(|hit| board.add_hit(hit.clone()));
        let session = Session::new(self, &fuzzing.build, board);
        let worked = parallel::on_threads(self.jobs, |_| session.work());
        let mut board = session.into_board();
        if let Err(error) = worked {
            fuzzing.problems.push(format!("triage failed: {error:#}"));
        }
        board.group_the_unshrunk();
        self.memory.write(board.groups.values())?;
        let summary = conclude::conclude(self, &board, fuzzing, start.elapsed(), out)?;
        hits::thin_out(hits)?;
        Ok(summary)
    }
}
