// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `run`: a time-bounded campaign, then triage and the report.

mod around;

use lance_fuzz_model::ops::Family;
use lance_fuzz_protocol::Task;

use self::around::Around;
use crate::aim::index::Index;
use crate::aim::{Aim, Changes};
use crate::args::{CorpusArgs, family, parse_time};
use crate::campaign::{Campaign, Plan};
use crate::console::counted;
use crate::prelude::*;
use crate::target::lines::Lines;
use crate::triage::{Triage, TriageArgs};

const MIN_TRIAGE_TIME: Duration = Duration::from_secs(30);
/// An aimed run spends at most one part in this many on the corpus entries that its index lacks.
const INDEXING_ONE_IN: u32 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// How long to fuzz, such as 90s, 10m or 2h
    #[arg(long, default_value = "10m", value_parser = parse_time)]
    time: Duration,
    /// Stop fuzzing after about this many cases, if that comes before --time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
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
    /// Spend the time on this file or folder of Lance, or on one function in it
    #[arg(long, value_name = "PATH[:FUNCTION]", conflicts_with_all = ["blind", "pylance"])]
    aim: Vec<String>,
    /// Spend the time on the functions of Lance that have changed since the branch left this ref
    #[arg(long, value_name = "GIT_REF", conflicts_with_all = ["blind", "pylance"])]
    changed: Option<String>,
    /// Run only neighbours of this case or bug, or cases on a sample of this local dataset
    #[arg(long, value_name = "CASE|DATASET", value_parser = crate::args::case_or_bug())]
    #[arg(conflicts_with_all = ["aim", "changed", "blind", "pylance", "corpus", "seeds"])]
    around: Option<PathBuf>,
    #[command(flatten)]
    corpus: CorpusArgs,
    #[command(flatten)]
    triage: TriageArgs,
    /// Where the findings and the report go [default: fuzz/artifacts/run]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Generate every case afresh, and neither read nor add to the corpus
    #[arg(long)]
    blind: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let is_damage = args.focus == Some(Family::Damage);
    let can_copy_store = !args.s3 && args.triage.builds.target.pylance.is_none();
    ensure!(
        !is_damage || can_copy_store,
        "--focus damage needs the store in memory, so it goes with neither --s3 nor --pylance"
    );
    // Bad input is refused before Lance is compiled.
    let corpus = args.corpus.open(is_damage)?;
    let around = args.around.as_deref().map(Around::open).transpose()?;
    let changes = args.changed.as_deref().map(|name| {
        Changes::since(name).with_context(|| format!("cannot tell what has changed since {name}"))
    });
    let changes = changes.transpose()?.unwrap_or_default();
    let out = home::folder(args.out.as_deref(), "artifacts/run")?;
    let triage = Triage::prepare(&args.triage, &out)?;
    let mut plan = Plan::new(Task::Guided, args.time, corpus.folder.clone());
    (plan.seed, plan.focus) = (args.seed.unwrap_or(plan.seed), args.focus);
    plan.cases = args.cases;
    (plan.is_on_s3, plan.entries) = (args.s3, corpus.entries(plan.seed)?);
    // A wheel has no coverage to be guided by.
    if args.blind || args.triage.builds.target.pylance.is_some() {
        plan.task = Task::Blind;
    }
    if let Some(around) = around {
        around.set_up(&mut plan, &triage.target)?;
    }
    let has_aim = !args.aim.is_empty() || !changes.0.is_empty();
    let lines = has_aim.then(|| Lines::of(&triage.target)).transpose()?;
    let aim = lines
        .as_ref()
        .map(|lines| Aim::new(lines, &args.aim, &changes))
        .transpose()?;
    if let Some((aim, lines)) = aim.as_ref().zip(lines.as_ref()) {
        let (end, mut index) = (Deadline::after(args.time), Index::read(&plan.corpus));
        let target = triage.target.muting(&triage.suite)?.without_sabotage();
        let most = args.time / INDEXING_ONE_IN;
        index.extend(
            &plan.entries,
            &plan.corpus,
            (&target, lines),
            end.within(most),
        )?;
        plan.time =
            Duration::from_secs(end.left().max(args.time - most).as_secs_f64().ceil() as u64);
        (plan.entries, plan.aim) = (index.starts(aim, &plan.entries), Some(aim));
        note(format!(
            "Aiming at {}",
            counted(aim.functions.len(), "function")
        ));
    }
    let campaign = Campaign::new(&plan, &triage)?;
    note(format!(
        "Fuzzing for {} with {}, seed {} and {} muted",
        humantime::format_duration(plan.time),
        counted(plan.jobs, "worker"),
        plan.seed,
        counted(triage.suite.muting().count(), "open bug"),
    ));
    let mut figures = campaign.run(None);
    if args.changed.is_some() {
        figures.aim.get_or_insert_default();
    }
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
