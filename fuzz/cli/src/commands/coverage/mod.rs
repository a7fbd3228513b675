// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `coverage`: replays a corpus, and reports which of Lance's lines it reaches.
//!
//! Every figure is a count of source lines, each taken once however many closures or instances of a
//! generic function share it. LLVM's own summaries count a line again for each of those.

mod report;
mod source;

use minijinja::Value;
use rayon::prelude::*;

use self::report::Totals;
use self::source::Source;
use super::HARNESS_FAILED;
use crate::args::{SuiteArgs, parse_time};
use crate::clock::unless_stopped;
use crate::console::{Progress, counted};
use crate::home::Home;
use crate::prelude::*;
use crate::target::locate;
use crate::{process, target};

const JSON: &str = "coverage.json";
const INDEX: &str = "index.html";
const SUMMARY: &str = "summary.md";
const LCOV: &str = "lcov.info";
/// The folder of `llvm-cov`'s page for each source file.
const PAGES: &str = "files";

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
    #[command(flatten)]
    suite: SuiteArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let paths = match args.paths.is_empty() {
        // A bare `cargo fuzz run` adds other files beside the committed seeds.
        true => files::ron_files(&Home::find()?.root()?.join(home::SEEDS))?,
        false => args.paths.clone(),
    };
    let (mut cases, unreadable) = files::read_cases(&paths, true)?;
    ensure!(!cases.is_empty(), "there is no case to replay");
    // Other environment variables need another process. The paths keep the order that they were given in.
    cases.sort_by_cached_key(|(path, case)| {
        let given = args.paths.iter().position(|given| path.starts_with(given));
        (given, case.settings.env.clone())
    });
    let suite = args.suite.load()?;
    let out = home::folder(args.out.as_deref(), "artifacts/coverage")?;
    let last = last_report(&out)?;
    let since = args.since.as_deref().map(read_report).transpose();
    let since = since.context("--since needs a report of this command")?;
    fs_err::create_dir_all(&out)?;

    let (program, llvm) = locate::with_counters()?;
    for tool in ["llvm-profdata", "llvm-cov"] {
        ensure!(llvm.join(tool).is_file(), "no {tool} in {}", llvm.display());
    }
    let (target, counters) = counting_target(&program, &suite)?;
    let cases = context! { unreadable, ..replay(&target, &cases, args.time)? };
    clock::ensure_not_interrupted()?;
    note("Reading the counters");
    let profile = counters.with_extension("profdata");
    let mut merge = Command::new(llvm.join("llvm-profdata"));
    merge.args(["merge", "-sparse", "-o"]).arg(&profile);
    process::output(merge.args(files::entries(&counters)?)).context("is it of rustc's LLVM?")?;
    let llvm_cov = |options: &[&str]| {
        let mut command = Command::new(llvm.join("llvm-cov"));
        command.args(options).arg(&program);
        command.arg("-instr-profile").arg(&profile);
        command
    };
    let lcov = process::output(&mut llvm_cov(&[
        "export",
        "-format=lcov",
        "-skip-functions",
    ]))?;
    let sources = source::from_lcov(&lcov)?;
    clock::ensure_not_interrupted()?;

    let report = report::of(&sources, since.or(last).as_ref(), args.top);
    let run = context! { cases, ..Value::from_serialize(&target.build) };
    let report = context! { ..run, ..report };
    // This file comes first, since it marks the others as ours.
    files::write(&out.join(JSON), serde_json::to_vec_pretty(&report)?)?;
    let lcov = sources.iter().map(Source::to_lcov).join("");
    files::write(&out.join(LCOV), lcov)?;
    let mut show = llvm_cov(&["show", "-format=html", "-show-instantiations=false"]);
    show.arg("-output-dir").arg(out.join(PAGES));
    process::output(show.args(sources.iter().map(|file| &file.path)))?;
    let path = |file: &Source| (file.name.clone(), files::shown(&file.path));
    let paths = Value::from_iter(sources.iter().map(path));
    let (top, index) = (args.top, files::shown(&out.join(INDEX)));
    let page = context! { report, paths, index, top };
    files::write(&out.join(SUMMARY), render("coverage/summary.md", &page)?)?;
    files::write(&out.join(INDEX), render("coverage/index.html", &page)?)?;
    console::print(report, &render("coverage/summary.txt", page)?)?;
    Ok(ExitCode::SUCCESS)
}

fn read_report(path: &Path) -> Result<Totals> {
    let in_folder = path.is_dir().then(|| path.join(JSON));
    files::read_json(in_folder.as_deref().unwrap_or(path))
}

/// The report in `folder`, if there is one. Fails if a new one would replace files of the user's.
fn last_report(folder: &Path) -> Result<Option<Totals>> {
    let (last, shown) = (files::read_json(&folder.join(JSON)).ok(), folder.display());
    for name in [JSON, INDEX, SUMMARY, LCOV, PAGES] {
        let is_ours = last.is_some() || !folder.join(name).exists();
        ensure!(is_ours, "the {name} in {shown} is not ours: change --out");
    }
    Ok(last)
}

/// The target that counts lines, and the folder of its counters. It steps over the open bugs, as
/// the campaign that kept a case did.
fn counting_target(program: &Path, suite: &Suite) -> Result<(Target, PathBuf)> {
    let mut target = Target::at(program)?;
    // Unoptimised, Lance is several times slower, and its futures need a larger stack.
    target.op_deadline = target::op_deadline(300.0)?;
    let counters = target.scratch.path().join("counters");
    // All processes map one file (`%m`) and count straight into it (`%c`), so none has anything to
    // lose by dying. The path starts at a job's folder, since `TMPDIR` may hold a `%`.
    let target = target
        .with_env("LLVM_PROFILE_FILE", "../counters/%m%c.profraw")
        .with_env("RUST_MIN_STACK", (16 << 20).to_string())
        .muting(suite)?
        .announced()?;
    let counts = !files::entries_if_any(&counters)?.is_empty();
    ensure!(counts, "{program:?} counts no lines");
    Ok((target, counters))
}

fn replay(target: &Target, cases: &[(PathBuf, Case)], time: Option<Duration>) -> Result<Value> {
    note(format!("Replaying {}", counted(cases.len(), "case")));
    let deadline = time.map_or(Deadline::NEVER, Deadline::after);
    let (progress, start) = (Progress::start(), || target.reused(deadline));
    let queue = cases.iter().par_bridge();
    let results = queue.map_init(start, |runner, (path, case)| {
        let result = unless_stopped(runner.reproduce(case, 1)).context(files::shown(path));
        target.ensure_room()?;
        progress.count_case(cases.len());
        Ok(result?.map(|failure| (path, failure)))
    });
    let results = results.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    let (mut replayed, mut failed) = (0, Vec::new());
    for (path, failure) in results.sorted_by_key(|(path, _)| *path) {
        replayed += 1;
        if let Some(failure) = failure {
            let (path, finding) = (files::shown(path), &failure.finding);
            let is_fault = finding.kind == Kind::HarnessFault;
            ensure!(!is_fault, "{path}: {HARNESS_FAILED}: {}", finding.actual);
            failed.push(context! { path, title => failure.title() });
        }
    }
    Ok(context! { replayed, failed, not_reached => cases.len() - replayed })
}
