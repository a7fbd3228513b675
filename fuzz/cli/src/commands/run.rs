// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `run`: a time-bounded campaign, then triage and the report.

use std::hash::{BuildHasher, RandomState};

use lance_fuzz_model::ops::Family;
use lance_fuzz_protocol::{DEFAULT_FRESH_PERCENT, Task};

use crate::args::{family, parse_time};
use crate::campaign::{Campaign, Plan};
use crate::console::counted;
use crate::prelude::*;
use crate::triage::{Triage, TriageArgs};

const MIN_TRIAGE_TIME: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    /// How long to fuzz, such as 90s, 10m or 2h
    #[arg(long, default_value = "10m", value_parser = parse_time)]
    time: Duration,
    /// The most that triage may take afterwards [default: half of --time, at least 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    triage_time: Option<Duration>,
    /// Seeds the workers' choices. Lance itself is not deterministic [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Weight one family of ops. With damage, the cases are those of the target read_from_bytes
    #[arg(long, value_name = "AREA", value_parser = family())]
    focus: Option<Family>,
    /// Store every case in an S3 server, which is started on 127.0.0.1. It needs SeaweedFS
    #[arg(long, conflicts_with = "pylance")]
    s3: bool,
    /// The corpus to start from and add to [default: fuzz/corpus/grown, or read_from_bytes beside it]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// More cases to start from, only read [default: fuzz/corpus/dataset_ops, unless --corpus]
    #[arg(long, value_name = "DIR")]
    seeds: Vec<PathBuf>,
    #[command(flatten)]
    triage: TriageArgs,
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
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let is_damage = args.focus == Some(Family::Damage);
    let can_copy_store = !args.s3 && args.triage.builds.target.pylance.is_none();
    ensure!(
        !is_damage || can_copy_store,
        "--focus damage needs the store in memory, so it goes with neither --s3 nor --pylance"
    );
    if args.corpus.is_none() && args.seeds.is_empty() && !is_damage {
        args.seeds.extend(home::shipped(home::SEEDS)?);
        args.seeds.push(home::folder(None, home::SEEDS)?);
        args.seeds.retain(|folder| folder.is_dir());
    }
    // Bad folders are refused before Lance is compiled.
    for folder in &args.seeds {
        files::entries(folder)?;
    }
    let own = if is_damage { home::DAMAGE } else { "grown" };
    let corpus = home::folder(args.corpus.as_deref(), &format!("corpus/{own}"))?;
    fs_err::create_dir_all(&corpus)?;
    let out = home::folder(args.out.as_deref(), "artifacts/run")?;
    let triage = Triage::prepare(&args.triage, &out)?;
    let (fresh_percent, seed) = (args.fresh, args.seed.unwrap_or_else(random_seed));
    let plan = Plan {
        time: args.time,
        seed,
        focus: args.focus,
        is_on_s3: args.s3,
        // A wheel has no coverage to be guided by.
        task: match args.blind || args.triage.builds.target.pylance.is_some() {
            true => Task::Blind,
            false => Task::Guided { fresh_percent },
        },
        corpus,
        seeds: args.seeds,
    };
    let campaign = Campaign::new(&plan, &triage)?;
    note(format!(
        "Fuzzing for {} with {}, seed {seed} and {} muted",
        humantime::format_duration(plan.time),
        counted(rayon::current_num_threads(), "worker"),
        counted(triage.suite.muting().count(), "open bug"),
    ));
    let mut figures = campaign.run(|| false);
    let found = Artifact::pending_in(&triage.out)?;
    if figures.stats.cases == 0 && found.is_empty() {
        figures.problems.push("no case was executed".to_owned());
    }
    let time = match args.triage_time {
        // With a full disk or a broken target, what is pending had better wait for the next run.
        _ if !figures.problems.is_empty() => Duration::ZERO,
        named => named.unwrap_or((args.time / 2).max(MIN_TRIAGE_TIME)),
    };
    triage.run(found, figures, time)?.finish(&triage.out)
}

/// Small enough to type, and to survive a JSON reader that has only doubles.
pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}
