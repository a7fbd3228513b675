// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `coverage`: replays a corpus, and reports which of Lance's lines it reaches.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lance_fuzz_model::Case;
use lance_fuzz_model::finding::Kind;

use super::{Exit, Jobs, parse_time};
use crate::clock::{self, Deadline};
use crate::console::{Console, Progress, counted, note};
use crate::coverage::llvm::Llvm;
use crate::coverage::report::{Cases, Failed, Report};
use crate::coverage::{lcov, pages};
use crate::home::{self, Home};
use crate::suite::{Suite, default_title};
use crate::target::{Outcome, Server, Target, locate};
use crate::{corpus, files, parallel};

#[derive(clap::Args)]
pub struct Args {
    /// Cases, or folders of them [default: the seeds, fuzz/corpus/dataset_ops/*.ron]
    paths: Vec<PathBuf>,
    /// Where the reports go [default: fuzz/artifacts/coverage]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// An earlier coverage.json, or its folder, to compare with [default: the one in --out]
    #[arg(long, value_name = "REPORT")]
    since: Option<PathBuf>,
    /// How many files and functions to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// Stop replaying after this long, and report what was reached
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
    /// The suite whose open bugs are stepped over [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Default)]
struct Corpus {
    cases: Vec<(PathBuf, Case)>,
    unreadable: usize,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let corpus = read_corpus(&args.paths)?;
    let suite = Suite::load_or_empty(args.crashes.as_deref())?;
    let out = home::folder(args.out.as_deref(), home::COVERAGE_OUT, "--out")?;
    let last = pages::last_report(&out)?;
    let since = args.since.as_deref().map(read_report).transpose()?;
    files::create_folder(&out)?;

    let (program, tools) = locate::with_counters()?;
    let llvm = Llvm::in_folder(tools)?;
    let (target, build) = Target::prepare_counting(&program, &suite)?;
    let cases = replay(&target, &corpus, args)?;
    clock::ensure_not_interrupted()?;
    note("Reading the counters");
    let exported = llvm.export(&program, &target.counters());
    clock::ensure_not_interrupted()?;
    let sources = lcov::read(&exported?)?;

    let mut report = Report::of(build, cases, &sources, args.top);
    let earlier = since.as_ref().or(last.as_ref());
    report.change = earlier.map(|earlier| report.change_since(earlier));
    last.iter()
        .try_for_each(|last| pages::remove_file_pages(&out, last))?;
    let text = pages::write(&out, &report, &sources, args.top)?;
    console.result(&report, &text)?;
    Ok(Exit::Clean)
}

fn read_report(path: &Path) -> Result<Report> {
    let report = match path.is_dir() {
        true => files::read_json(&path.join(pages::JSON)),
        false => files::read_json(path),
    };
    report.context("--since needs a report of this command")
}

fn read_corpus(named: &[PathBuf]) -> Result<Corpus> {
    let mut corpus = Corpus::default();
    if named.is_empty() {
        // A bare `cargo fuzz run` adds files beside the committed ones.
        let mut seeds = files::cases_under(&Home::find()?.root()?.join(home::SEEDS))?;
        seeds.retain(|path| files::has_extension(path, "ron"));
        corpus.add(seeds)?;
    }
    for path in named {
        match path.is_dir() {
            true => corpus.add(files::cases_under(path)?)?,
            false => corpus.add(vec![path.clone()])?,
        }
    }
    ensure!(!corpus.cases.is_empty(), "there is no case to replay");
    Ok(corpus)
}

impl Corpus {
    fn add(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        let start = self.cases.len();
        for path in paths {
            match corpus::read_unless_stale(&path)? {
                Some(case) => self.cases.push((path, case)),
                None => self.unreadable += 1,
            }
        }
        // Other knobs need another process.
        self.cases[start..].sort_by(|(_, a), (_, b)| a.settings.knobs.cmp(&b.settings.knobs));
        Ok(())
    }
}

fn replay(target: &Target, corpus: &Corpus, args: &Args) -> Result<Cases> {
    let total = corpus.cases.len();
    note(format!("Replaying {}", counted(total, "case")));
    let deadline = args.time.map_or(Deadline::NEVER, Deadline::after);
    let (next, replayed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let progress = Mutex::new(Progress::start());
    let failed = parallel::on_threads(args.jobs.count().min(total), |_| {
        let (mut server, mut failed) = (Server::new(target), Vec::new());
        while let Some((path, case)) = corpus.cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            let path = path.to_string_lossy().into_owned();
            let outcome = server.run(case, deadline);
            target.ensure_room_in(target.scratch.path())?;
            match outcome.context(path.clone())? {
                Outcome::Passed => {}
                Outcome::Failed(finding) if finding.kind == Kind::HarnessFault => {
                    bail!("{path}: the fuzzer itself failed: {}", finding.actual)
                }
                Outcome::Failed(finding) => {
                    let title = default_title(case, &finding);
                    failed.push(Failed { path, title });
                }
                Outcome::Stopped => break,
            }
            let done = replayed.fetch_add(1, Ordering::Relaxed) + 1;
            if let Ok(mut progress) = progress.lock() {
                progress.show(format!("{done} of {total} cases"));
            }
        }
        Ok(failed)
    })?;
    let mut failed: Vec<_> = failed.into_iter().flatten().collect();
    failed.sort_by(|a, b| a.path.cmp(&b.path));
    let replayed = replayed.into_inner();
    Ok(Cases {
        replayed,
        not_reached: total - replayed,
        unreadable: corpus.unreadable,
        failed,
    })
}
