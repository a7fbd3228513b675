// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Turns artifacts into a short list of distinct, minimal bugs, within a time budget.
//!
//! New findings come first, then the findings that known bugs muted. Each is compared with the
//! baseline, if there is one. Time that is left goes to shrinking muted findings: one that no
//! longer matches its bug's trigger once it is minimal was another bug all along.

mod artifact;
mod candidate;
mod hits;
mod jobs;
mod memory;
mod merge;
mod results;
mod worklist;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

pub use self::artifact::Artifact;
pub use self::candidate::Candidate;
pub use self::memory::Memory;
use self::worklist::Worklist;
use crate::args::{BuildArgs, SuiteArgs};
use crate::baseline::Baseline;
use crate::cause::Locator;
use crate::console::counted;
use crate::out::Out;
use crate::prelude::*;
use crate::recheck;
use crate::report::{Figures, Summary};
use crate::target::MIN_FREE_MIB;

/// The options that `run` and `triage` share.
#[derive(clap::Args)]
pub struct TriageArgs {
    #[command(flatten)]
    pub builds: BuildArgs,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Report open bugs too, as if none were filed
    #[arg(long, conflicts_with = "crashes")]
    no_mute: bool,
    /// Remember findings here for later runs: a regression stays red, and backlog is new only once
    #[arg(long, value_name = "FILE")]
    memory: Option<PathBuf>,
    /// Stop when a disk in use has less than this free
    #[arg(long, value_name = "MIB", default_value_t = MIN_FREE_MIB)]
    min_free: u64,
}

pub struct Triage {
    pub target: Target,
    pub baseline: Option<Baseline>,
    pub suite: Suite,
    pub memory: Memory,
    pub locator: Arc<Locator>,
    pub out: Out,
}

impl Triage {
    /// Readies the builds and the output folder, and checks which known bugs the target has.
    pub fn prepare(args: &TriageArgs, out: &Path) -> Result<Self> {
        let suite = (!args.no_mute).then(|| args.suite.load()).transpose()?;
        let mut suite = suite.unwrap_or_default();
        let mut memory = Memory::read(args.memory.as_deref())?;
        let (mut target, mut baseline) = args.builds.prepare()?;
        target.min_free_mib = args.min_free;
        if let Some(baseline) = &mut baseline {
            baseline.target.min_free_mib = args.min_free;
        }
        let out = Out::open(out)?;
        recheck::open_bugs(&mut suite, &target)?;
        memory.refresh(&suite, &target)?;
        Ok(Self {
            locator: Locator::new(&target, &suite).into(),
            target,
            baseline,
            suite,
            memory,
            out,
        })
    }

    /// Triages these artifacts, which wait in `pending/`, and a campaign's hits on known bugs. Then
    /// it writes the bugs and the report.
    pub fn run(&self, found: Vec<Artifact>, mut run: Figures, time: Duration) -> Result<Summary> {
        let (start, deadline) = (Instant::now(), Deadline::after(time));
        let hits = hits::all_of(&self.out)?;
        if found.len() + hits.len() > 0 && !time.is_zero() {
            let (found, hits) = (counted(found.len(), "finding"), counted(hits.len(), "hit"));
            let time = humantime::format_duration(time);
            note(format!(
                "Triaging {found} and {hits} on known bugs, for at most {time}"
            ));
        }
        let worklist = Mutex::new(Worklist::new(self, found, &hits));
        let results = rayon::broadcast(|_| jobs::work(self, &worklist, deadline));
        if let Some(error) = results.into_iter().find_map(Result::err) {
            run.problems.push(format!("triage failed: {error:#}"));
        }
        let mut worklist = worklist.into_inner();
        worklist.group_the_unshrunk();
        self.memory.write(worklist.groups.values())?;
        let summary = results::write(&worklist, run, start.elapsed())?;
        hits::keep_a_few(&hits)?;
        Ok(summary)
    }
}
