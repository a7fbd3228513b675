// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `run`: a time-bounded campaign, then triage and the report.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lance_fuzz_model::op::Family;
use lance_fuzz_model::protocol::{DEFAULT_FRESH_PERCENT, Task};
use strum::VariantNames;

use super::builds::{Builds, Sides};
use super::triage::{Known, finish};
use super::{Exit, Jobs, parse_time};
use crate::campaign::{Campaign, Plan};
use crate::console::{Console, counted, note};
use crate::out::Out;
use crate::target::MIN_FREE_MIB;
use crate::triage::hits::Hit;
use crate::triage::{Artifact, Triage};
use crate::{files, home, recheck};

const MIN_TRIAGE_TIME: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// How long to fuzz, such as 90s, 10m or 2h
    #[arg(long, default_value = "10m", value_parser = parse_time)]
    time: Duration,
    /// The most that triage may take afterwards [default: half of --time, at least 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    triage_time: Option<Duration>,
    #[command(flatten)]
    jobs: Jobs,
    /// Seeds the workers' choices. Lance itself is not deterministic [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Weight one family of ops
    #[arg(long, value_name = "AREA")]
    #[arg(value_parser = PossibleValuesParser::new(Family::VARIANTS).try_map(|it| it.parse::<Family>()))]
    focus: Option<Family>,
    /// The corpus to start from and add to [default: fuzz/corpus/grown]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// More cases to start from, only read [default: fuzz/corpus/dataset_ops, unless --corpus]
    #[arg(long, value_name = "DIR")]
    seeds: Vec<PathBuf>,
    #[command(flatten)]
    builds: Builds,
    #[command(flatten)]
    known: Known,
    /// Where the findings and the report go [default: fuzz/artifacts/run]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Generate every case afresh, and neither read nor add to the corpus
    #[arg(long)]
    blind: bool,
    /// The share of cases that are generated afresh, and not mutated from the corpus
    #[arg(long, value_name = "PERCENT", conflicts_with_all = ["blind", "pylance"])]
    #[arg(default_value_t = DEFAULT_FRESH_PERCENT, value_parser = clap::value_parser!(u8).range(..=100))]
    fresh: u8,
    /// Stop when a disk in use has less than this free
    #[arg(long, value_name = "MIB", default_value_t = MIN_FREE_MIB)]
    min_free: u64,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let (mut suite, mut memory) = args.known.read()?;
    let corpus = home::folder(args.corpus.as_deref(), home::CORPUS, "--corpus")?;
    files::create_folder(&corpus)?;
    let seeds = seeds(args)?;
    let out = home::folder(args.out.as_deref(), home::RUN_OUT, "--out")?;
    let Sides {
        mut target,
        build,
        mut baseline,
    } = args.builds.prepare()?;
    let sides = baseline.iter_mut().map(|baseline| &mut baseline.target);
    for side in sides.chain([&mut target]) {
        side.min_free_mib = args.min_free;
    }
    let out = Out::open(&out)?;
    let jobs = args.jobs.count();
    recheck::open_bugs(&mut suite, &target, jobs)?;
    memory.refresh(&suite, &target, jobs)?;
    let plan = Plan {
        build,
        time: args.time,
        jobs,
        seed: args.seed.unwrap_or_else(random_seed),
        focus: args.focus,
        // A wheel has no coverage to be guided by.
        task: match args.blind || args.builds.under_test.pylance.is_some() {
            true => Task::Blind,
            false => Task::Guided {
                fresh_percent: args.fresh,
            },
        },
        corpus,
        seeds,
    };
    let campaign = Campaign::new(&plan, &target, &suite, &out)?;
    note(format!(
        "Fuzzing for {} with {}, seed {} and {} muted",
        humantime::format_duration(plan.time),
        counted(plan.jobs, "worker"),
        plan.seed,
        counted(
            suite.entries.iter().filter(|entry| entry.mutes()).count(),
            "open bug"
        ),
    ));
    let mut fuzzing = campaign.run(|| false);
    let artifacts = Artifact::pending_in(&out)?;
    if fuzzing.stats.cases == 0 && artifacts.is_empty() {
        fuzzing.problems.push("no case was executed".to_owned());
    }
    let time = args
        .triage_time
        .unwrap_or((args.time / 2).max(MIN_TRIAGE_TIME));
    let triage = Triage {
        target: &target,
        baseline: baseline.as_ref(),
        suite: &suite,
        memory: &memory,
        jobs,
        // With a full disk or a broken target, what is pending had better wait for the next run.
        time: if fuzzing.problems.is_empty() {
            time
        } else {
            Duration::ZERO
        },
    };
    let summary = triage.report(artifacts, &Hit::all_of(&out)?, fuzzing, &out)?;
    finish(&summary, &out, console)
}

/// Small enough to type, and to survive a JSON reader that has only doubles.
pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

fn seeds(args: &Args) -> Result<Vec<PathBuf>> {
    for folder in &args.seeds {
        files::entries(folder)?;
    }
    if args.corpus.is_some() || !args.seeds.is_empty() {
        return Ok(args.seeds.clone());
    }
    let own = home::folder(None, home::SEEDS, "--seeds")?;
    let folders = home::shipped(home::SEEDS)?.into_iter().chain([own]);
    Ok(folders.filter(|folder| folder.is_dir()).collect())
}
