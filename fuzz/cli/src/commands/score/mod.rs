// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `score`: measures the fuzzer and its triage against bugs whose causes are known.
//!
//! A case can only fail from a bug that it reaches. So the cases run once with all bugs off, to
//! record what each reaches, and then each bug runs only with those that reach it.

mod figures;
mod hunt;
mod pool;
mod search;
mod switches;
mod trial;

use std::sync::Arc;

use lance_fuzz_protocol::planted::{LIST_FILE, PlantedBug};
use parking_lot::Mutex;

use self::figures::Figures;
use self::pool::Passing;
use self::trial::Trial;
use crate::args::{SuiteArgs, parse_time};
use crate::cause::Locator;
use crate::console::counted;
use crate::out::{self, Out};
use crate::prelude::*;
use crate::target::locate;

/// A planted bug often hangs, and few ops take this long without one.
const OP_DEADLINE: Duration = Duration::from_secs(5);
/// A bug that fails one of so many cases is not timed by `--search`. It would hide the others.
const QUICK_CASES: u64 = 100;

#[derive(clap::Args)]
pub struct Args {
    /// Only this half of the bugs: tune on one, and report the other
    #[arg(long)]
    half: Option<Half>,
    /// Only the bug with this number
    #[arg(long, value_name = "N", conflicts_with = "half")]
    bug: Vec<usize>,
    /// How many cases to generate
    #[arg(long, value_name = "N", default_value_t = 1200)]
    cases: u64,
    /// Give a bug up when so many cases have reached it and passed
    #[arg(long, value_name = "N", default_value_t = 25)]
    tries: usize,
    /// The most failing cases of a bug that are triaged
    #[arg(long, value_name = "N", default_value_t = 6)]
    failures: usize,
    /// The most that the triage of one bug may take
    #[arg(long, value_name = "TIME", default_value = "90s", value_parser = parse_time)]
    triage_time: Duration,
    /// Only measure which bugs are found, and when
    #[arg(long, conflicts_with = "triage_time")]
    no_triage: bool,
    #[command(flatten)]
    search: search::Args,
    #[command(flatten)]
    suite: SuiteArgs,
    /// Where the figures and each bug's report go [default: fuzz/artifacts/score]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Half {
    /// The even numbers
    Tuning,
    /// The odd numbers
    HeldOut,
}

/// What all trials share.
struct Bench {
    /// With no bug on.
    target: Target,
    suite: Suite,
    pool: Vec<Passing>,
    locator: Arc<Locator>,
    out: Out,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let suite = args.suite.load()?;
    let out = Out::open(&home::folder(args.out.as_deref(), "artifacts/score")?)?;
    let path = locate::with_planted_bugs()?;
    let mut bugs: Vec<PlantedBug> = files::read_json(&path.with_file_name(LIST_FILE))?;
    if let Some(number) = args.bug.iter().find(|number| **number >= bugs.len()) {
        bail!("there is no bug {number}: the build has {}", bugs.len());
    }
    bugs.retain(|bug| args.half.is_none_or(|half| bug.number % 2 == half as usize));
    bugs.retain(|bug| args.bug.is_empty() || args.bug.contains(&bug.number));
    let mut target = Target::at(&path)?.announced()?;
    target.op_deadline = target.op_deadline.min(OP_DEADLINE);
    if args.search.search {
        (args.cases, args.failures, args.no_triage) = (QUICK_CASES, 1, true);
    }
    let args = &args;
    if args.search.search && !args.bug.is_empty() {
        return finish(
            "search.md",
            &search::compare(&args.search, &target, &suite, &bugs, 0)?,
            &out,
        );
    }
    note(format!("Finding which bugs {} cases reach", args.cases));
    let pool = pool::generate(&target, &suite, args.cases)?;
    let reaches_any = pool.iter().any(|case| !case.reached.is_empty());
    ensure!(
        reaches_any,
        "no case reaches a planted bug in {}",
        path.display()
    );
    let locator = Arc::new(Locator::new(&target, &suite));
    if !args.no_triage {
        locator
            .load(Deadline::NEVER)
            .context("suspects cannot be scored")?;
    }
    let bench = Bench {
        target,
        suite,
        pool,
        locator,
        out,
    };
    let waiting = Mutex::new(bugs.iter());
    let parts = rayon::broadcast(|_| -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        while let Some(bug) = { waiting.lock().next() } {
            let trial = Trial::run(bug, &bench, args)?;
            let Trial {
                failing,
                tried,
                reports,
                ..
            } = &trial;
            note(format!(
                "Bug {}: {failing} of {tried} cases fail, in {}",
                bug.number,
                counted(reports.len(), "report")
            ));
            trials.push(trial);
        }
        Ok(trials)
    });
    let mut trials: Vec<Trial> = parts.into_iter().flatten_ok().try_collect()?;
    clock::ensure_not_interrupted()?;
    trials.sort_by_key(|trial| trial.bug.number);
    if args.search.search {
        let slow = trials
            .into_iter()
            .filter(|trial| trial.failing == 0)
            .map(|trial| trial.bug)
            .collect_vec();
        let figures = search::compare(
            &args.search,
            &bench.target,
            &bench.suite,
            &slow,
            bugs.len() - slow.len(),
        )?;
        return finish("search.md", &figures, &bench.out);
    }
    let figures = Figures::of(&trials, bench.pool.len());
    finish("score.md", &figures, &bench.out)
}

fn finish(template: &str, figures: &impl Serialize, out: &Out) -> Result<ExitCode> {
    files::write(&out.join(out::JSON), serde_json::to_vec_pretty(figures)?)?;
    files::write(&out.join(out::MARKDOWN), render(template, figures)?)?;
    console::print_with(template, figures)?;
    Ok(ExitCode::SUCCESS)
}
