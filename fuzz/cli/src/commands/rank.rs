// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `corpus rank`: orders cases so that a short run reaches the most lines for its time.

use crate::args::SuiteArgs;
use crate::prelude::*;
use crate::target::lines::{LineSet, Lines, Surveyed};

/// What a worker spends on a case besides running it.
const OVERHEAD_SECONDS: f64 = 0.02;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of cases, which is only read
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    suite: SuiteArgs,
}

#[derive(Serialize)]
struct Ranked {
    path: String,
    /// That no earlier case reaches.
    new_lines: usize,
    cpu_seconds: f64,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (cases, _) = files::read_cases(std::slice::from_ref(&args.folder), false)?;
    let (paths, suite) = (
        cases.into_iter().map(|(path, _)| path).collect_vec(),
        args.suite.load()?,
    );
    let (target, mut runs) = (Target::under_test(None)?.muting(&suite)?, Vec::new());
    Lines::of(&target)?.survey(&target, &paths, Deadline::NEVER, |path, run| {
        runs.push((files::shown(path), run))
    })?;
    clock::ensure_not_interrupted()?;
    let cases = ranked(runs);
    let text = cases.iter().map(|case| &case.path).join("\n");
    console::print(context! { cases }, &text)?;
    Ok(ExitCode::SUCCESS)
}

/// Each next case is the one with the most new lines for its time. One with a finding comes last.
fn ranked(runs: Vec<(String, Surveyed)>) -> Vec<Ranked> {
    let (mut reached, mut ranked) = (LineSet::new(), Vec::new());
    // A rate only falls, so one that was worked out earlier is a bound.
    let mut waiting = runs
        .into_iter()
        .map(|run| (f64::INFINITY, run))
        .collect_vec();
    while let Some((_, (path, run))) = waiting.pop() {
        let new_lines = run.reached.difference_count(&reached);
        let worth = if run.is_passed {
            new_lines as f64 + 0.5
        } else {
            0.0
        };
        let rate = worth / (run.cpu_seconds + OVERHEAD_SECONDS);
        let at = waiting.partition_point(|(bound, _)| *bound <= rate);
        if at < waiting.len() {
            waiting.insert(at, (rate, (path, run)));
            continue;
        }
        reached.union_with(&run.reached);
        ranked.push(Ranked {
            path,
            new_lines,
            cpu_seconds: run.cpu_seconds,
        });
    }
    ranked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_new_lines_for_the_time_come_first() {
        let run = |(name, lines, cpu_seconds): (&str, std::ops::Range<usize>, f64)| {
            let (reached, is_passed) = (lines.collect(), name != "failing");
            (
                name.to_owned(),
                Surveyed {
                    reached,
                    ops: 1,
                    cpu_seconds,
                    is_passed,
                },
            )
        };
        let runs = [
            ("failing", 0..99, 0.1),
            ("slow", 0..60, 9.0),
            ("wide", 0..40, 1.0),
            ("inside", 0..30, 1.0),
            ("other", 40..50, 1.0),
        ];
        let order = ranked(runs.map(run).into())
            .into_iter()
            .map(|case| format!("{} {}", case.path, case.new_lines));
        assert_eq!(
            order.collect_vec(),
            ["wide 40", "other 10", "slow 10", "inside 0", "failing 39"]
        );
    }
}
