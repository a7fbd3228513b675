// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay --written-by RELEASE PATH...`: runs cases across an upgrade from that pylance release.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use lance_fuzz_model::Case;

use super::Exit;
use super::replay::status_of;
use crate::bisect::release::{Cache, Release};
use crate::console::{Console, Progress};
use crate::releases::course::default_split;
use crate::releases::crossing::{Sides, cross};
use crate::releases::older::Older;
use crate::releases::report::{Report, Row, Verdict};
use crate::suite::Suite;
use crate::target::Target;
use crate::{home, parallel};

#[derive(clap::Args)]
#[group(id = "across")]
pub struct Args {
    /// Let this older pylance write each case's first part, and read the result
    #[arg(long, value_name = "RELEASE", requires = "paths")]
    pub written_by: Option<Release>,
    /// The number of ops in the first part [default: up to the middle of the case's writes]
    #[arg(long, value_name = "N", requires = "written_by")]
    split: Option<NonZeroUsize>,
    /// Run only this many of the cases, picked at random
    #[arg(long, value_name = "N", requires = "written_by")]
    sample: Option<NonZeroUsize>,
}

/// What `replay` has made of its own arguments.
pub struct Replay {
    pub cases: Vec<(PathBuf, Case)>,
    pub suite: Option<Suite>,
    pub runs: u32,
    pub jobs: usize,
}

pub fn run(args: &Args, release: Release, replay: Replay, console: Console) -> Result<Exit> {
    let mut cases = replay.cases;
    if let Some(size) = args.sample {
        let random = RandomState::new();
        cases.sort_by_cached_key(|(path, _)| random.hash_one(path));
        cases.truncate(size.get());
        cases.sort_by(|a, b| a.0.cmp(&b.0));
    }
    let (target, build) = Target::prepare()?;
    let numbers = build.lance_version.split(['-', '+']).next();
    let ours: Release = numbers.unwrap_or_default().parse()?;
    ensure!(
        release <= ours,
        "pylance {release} is newer than the Lance under test, {}",
        build.lance_version
    );
    let python = Cache::locate()?.python(release);
    let older = Older {
        release,
        python: python.with_context(|| format!("cannot install pylance {release}"))?,
        scratch: target.scratch.clone(),
    };
    let sides = Sides {
        older: &older,
        target: &target,
        major: ours.0[0],
        suite: replay.suite.as_ref(),
        runs: replay.runs,
    };
    let progress = Mutex::new((Progress::start(), 0));
    let rows = parallel::map(&cases, replay.jobs, |(path, case)| {
        let split = (args.split).map_or_else(|| default_split(case), NonZeroUsize::get);
        let crossed = cross(&sides, case, split).with_context(|| path.display().to_string())?;
        if let Ok((progress, done)) = progress.lock().as_deref_mut() {
            *done += 1;
            progress.show(format!("{done} of {} cases", cases.len()));
        }
        let command = format!("replay --written-by {release} --split {split}");
        Ok(Row {
            path: path.to_string_lossy().into_owned(),
            status: status_of(case),
            reproduced: matches!(crossed.verdict, Verdict::Finding(_)),
            split,
            command: home::command_line(&command, path),
            crossed,
        })
    })?;
    drop(progress);
    let report = Report::new(build.lance_version, release, rows);
    console.result(&report, &report.text()?)?;
    let totals = &report.totals;
    ensure!(
        totals.findings > 0 || totals.harness_faults == 0,
        "the fuzzer itself failed, which says nothing about Lance"
    );
    ensure!(totals.crossed > 0, "no case crossed, so nothing was tested");
    Ok(Exit::findings_if(totals.findings > 0))
}
