// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `score --search`: how soon blind, guided and aimed runs report the planted bugs.

use lance_fuzz_protocol::Task;
use lance_fuzz_protocol::planted::PlantedBug;
use rayon::prelude::*;

use super::hunt::hunt;
use crate::aim::index::Index;
use crate::aim::{Aim, Changes};
use crate::args::parse_time;
use crate::campaign::Plan;
use crate::prelude::*;
use crate::target::lines::Lines;

#[derive(clap::Args)]
#[group(id = "comparison")]
pub struct Args {
    /// Time blind, guided and aimed runs to their first report of each bug, and triage nothing
    #[arg(long, conflicts_with_all = ["cases", "tries", "failures", "triage_time", "no_triage"])]
    pub search: bool,
    /// With --search, how many seeds each kind of run gets
    #[arg(long, value_name = "N", default_value_t = 5, requires = "search", value_parser = clap::value_parser!(u64).range(1..))]
    repeats: u64,
    /// With --search, the length of each run
    #[arg(long, default_value = "6m", value_parser = parse_time, requires = "search")]
    time: Duration,
    /// With --search, how many bugs also get runs that are aimed at their file
    #[arg(long, value_name = "N", default_value_t = 20, requires = "search")]
    aimed: usize,
}

/// A bug that some run has found. For each seed, the CPU seconds to it, if that run found it.
#[derive(Serialize)]
struct Timed {
    #[serde(flatten)]
    bug: PlantedBug,
    blind: Vec<Option<f64>>,
    guided: Vec<Option<f64>>,
    aimed: Vec<Option<f64>>,
}

/// The runs of one kind on some bugs.
#[derive(Debug, PartialEq, Serialize)]
struct Row {
    tries: usize,
    found: usize,
    /// None if most tries did not find their bug.
    median_cpu_seconds: Option<f64>,
    /// A try that did not find its bug counts with the whole time.
    mean_cpu_seconds: f64,
}

impl Row {
    fn of<'a>(tries: impl Iterator<Item = &'a Option<f64>>, time: Duration) -> Self {
        let tries = tries.collect_vec();
        let found = tries
            .iter()
            .copied()
            .flatten()
            .copied()
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let total: f64 = tries
            .iter()
            .map(|seconds| seconds.unwrap_or(time.as_secs_f64()))
            .sum();
        Self {
            tries: tries.len(),
            found: found.len(),
            median_cpu_seconds: found.get(tries.len() / 2).copied(),
            mean_cpu_seconds: total / tries.len().max(1) as f64,
        }
    }
}

/// `quick` counts further bugs, which any run finds at once.
pub fn compare(
    args: &Args,
    target: &Target,
    suite: &Suite,
    bugs: &[PlantedBug],
    quick: usize,
) -> Result<minijinja::Value> {
    let scratch = target.scratch.subfolder()?;
    let plan = |task, seed| Plan {
        seed,
        ..Plan::new(task, args.time, PathBuf::new())
    };
    let seeds = home::shipped(home::SEEDS)?.map_or_else(|| home::folder(None, home::SEEDS), Ok)?;
    let entries = files::cases_under(&seeds)?;
    let lines = Lines::of(target)?;
    let numbers = bugs.iter().map(|bug| bug.number).collect_vec();

    let runs = (1..=args.repeats).cartesian_product([Task::Blind, Task::Guided]);
    let runs = in_turn(runs, |(seed, task)| {
        let entries = entries.clone();
        hunt(
            Plan {
                entries,
                ..plan(task, seed)
            },
            target,
            suite,
            &numbers,
        )
    })?;
    let timed = bugs.iter().map(|bug| {
        let seconds = runs.iter().map(|times| times.get(&bug.number).copied());
        let (blind, guided) = seconds.tuples::<(_, _)>().unzip();
        Timed {
            bug: bug.clone(),
            blind,
            guided,
            aimed: Vec::new(),
        }
    });
    let mut timed = timed
        .filter(|bug| bug.blind.iter().chain(&bug.guided).any(Option::is_some))
        .collect_vec();
    // Both kinds of run decide which bugs are slow, or the other would gain by chance alone.
    let mean =
        |bug: &Timed| Row::of(bug.blind.iter().chain(&bug.guided), args.time).mean_cpu_seconds;
    timed.sort_by(|a, b| mean(b).total_cmp(&mean(a)));

    let (count, mut index) = (args.aimed.min(timed.len()), Index::default());
    if count > 0 {
        index.extend(
            &entries,
            scratch.path(),
            (&target.muting(suite)?, &lines),
            Deadline::NEVER,
        )?;
    }
    let sample = (0..count).map(|nth| (2 * nth + 1) * timed.len() / (2 * count));
    let aimed = in_turn(sample.cartesian_product(1..=args.repeats), |(at, seed)| {
        let bug = &timed[at].bug;
        let aim = Aim::new(&lines, std::slice::from_ref(&bug.file), &Changes::default())?;
        let plan = Plan {
            entries: index.starts(&aim, &entries),
            aim: Some(&aim),
            ..plan(Task::Guided, seed)
        };
        Ok((
            at,
            hunt(plan, target, suite, &[bug.number])?.remove(&bug.number),
        ))
    })?;
    for (at, seconds) in aimed {
        timed[at].aimed.push(seconds);
    }

    let rows = |bugs: Vec<&Timed>| {
        let row = |tries: fn(&Timed) -> &Vec<Option<f64>>| {
            Row::of(bugs.iter().flat_map(|bug| tries(bug)), args.time)
        };
        context! { bugs => bugs.len(), blind => row(|bug| &bug.blind), guided => row(|bug| &bug.guided), aimed => row(|bug| &bug.aimed) }
    };
    Ok(context! {
        planted => bugs.len() + quick,
        quick,
        seconds => args.time.as_secs_f64(),
        repeats => args.repeats,
        slowest_third => rows(timed.iter().take((quick + timed.len()).div_ceil(3)).collect()),
        sample => rows(timed.iter().filter(|bug| !bug.aimed.is_empty()).collect()),
        bugs => timed,
    })
}

/// Each job takes the next item, so that runs of different kinds share the machine's state.
fn in_turn<T: Send, R: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let results = items
        .enumerate()
        .par_bridge()
        .map(|(at, item)| Ok((at, work(item)?)));
    let results = results.collect::<Result<BTreeMap<_, _>>>()?;
    Ok(results.into_values().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_try_that_finds_nothing_counts_as_the_slowest() {
        let row = |tries: &[Option<f64>]| Row::of(tries.iter(), Duration::from_secs(10));
        let mostly = row(&[None, Some(4.0), Some(1.0)]);
        assert_eq!(
            (mostly.median_cpu_seconds, mostly.mean_cpu_seconds),
            (Some(4.0), 5.0)
        );
        assert_eq!(row(&[None, None, Some(1.0)]).median_cpu_seconds, None);
    }
}
