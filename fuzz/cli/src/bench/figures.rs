// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What `bench` reports, and the targets that it holds the figures to.

use std::collections::BTreeMap;

use lance_fuzz_model::protocol::{Build, Cost, Stats};
use serde::Serialize;

/// The larger bulk size is this many times the smaller.
pub const GROWTH: u32 = 10;
/// Growth that still counts as linear. Comparing rows sorts them, which adds a logarithm.
const MOST_GROWTH: f64 = 15.0;

#[derive(Debug, Serialize)]
pub struct Speed {
    pub ops: u64,
    pub cpu_seconds: f64,
    pub ops_per_cpu_second: f64,
    pub percent_outside_lance: f64,
}

#[derive(Debug, Serialize)]
pub struct OpSpeed {
    #[serde(flatten)]
    pub checked: Speed,
    /// A query has none.
    pub baseline: Option<Speed>,
}

/// One run of the bulk case.
#[derive(Debug, Serialize)]
pub struct Load {
    pub rows: u32,
    pub cpu_seconds_outside_lance: f64,
    /// Only glibc tells.
    pub model_bytes: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Repeats {
    pub runs: u64,
    pub kept: u64,
}

#[derive(Debug, Serialize)]
pub struct Goal {
    pub name: &'static str,
    pub value: f64,
    pub limit: f64,
    pub is_least: bool,
    pub is_met: bool,
}

#[derive(Debug, Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub build: Build,
    pub cases: u64,
    #[serde(flatten)]
    pub checked: Speed,
    pub baseline: Speed,
    pub by_op: BTreeMap<String, OpSpeed>,
    pub cut_short_by: BTreeMap<String, u64>,
    pub bulk: [Load; 2],
    pub repeats: Repeats,
    pub targets: Vec<Goal>,
}

impl Speed {
    fn of(cost: &Cost) -> Self {
        let seconds = cost.cpu_seconds.max(f64::MIN_POSITIVE);
        Self {
            ops: cost.ops,
            cpu_seconds: cost.cpu_seconds,
            ops_per_cpu_second: cost.ops as f64 / seconds,
            percent_outside_lance: 100.0 * (1.0 - cost.lance_cpu_seconds / seconds),
        }
    }

    /// Of the whole process, so with generation, set-up and feedback.
    fn of_all(stats: &Stats) -> Self {
        Self::of(&Cost {
            ops: stats.ops_checked,
            cpu_seconds: stats.cpu_seconds,
            lance_cpu_seconds: stats.lance_cpu_seconds,
        })
    }
}

impl Goal {
    fn at_most(name: &'static str, value: f64, limit: f64) -> Self {
        Self {
            name,
            value,
            limit,
            is_least: false,
            is_met: value <= limit,
        }
    }

    fn at_least(name: &'static str, value: f64, limit: f64) -> Self {
        Self {
            is_least: true,
            is_met: value >= limit,
            ..Self::at_most(name, value, limit)
        }
    }
}

impl Figures {
    pub fn new(build: Build, [stats, baseline, repeated]: [Stats; 3], bulk: [Load; 2]) -> Self {
        let by_op = stats.costs.iter().filter(|it| it.1.ops > 0);
        let by_op = by_op.map(|(op, cost)| {
            let speed = OpSpeed {
                checked: Speed::of(cost),
                baseline: baseline.costs.get(op).map(Speed::of),
            };
            (op.clone(), speed)
        });
        let mut figures = Self {
            build,
            cases: stats.cases,
            checked: Speed::of_all(&stats),
            baseline: Speed::of_all(&baseline),
            by_op: by_op.collect(),
            cut_short_by: stats.cut_short_by.clone(),
            bulk,
            repeats: Repeats {
                runs: repeated.cases - repeated.reruns,
                kept: repeated.kept,
            },
            targets: Vec::new(),
        };
        figures.targets = figures.goals(&stats);
        figures
    }

    fn goals(&self, stats: &Stats) -> Vec<Goal> {
        let (speed, [small, large]) = (&self.checked, &self.bulk);
        let cut_short = 100.0 * stats.cut_short_by_known as f64 / stats.cases.max(1) as f64;
        let slowing = large.cpu_seconds_outside_lance / small.cpu_seconds_outside_lance;
        let mut goals = vec![
            Goal::at_least("checked ops a CPU second", speed.ops_per_cpu_second, 80.0),
            Goal::at_most("% of CPU outside Lance", speed.percent_outside_lance, 15.0),
            Goal::at_most("% of cases cut short by known bugs", cut_short, 3.0),
            Goal::at_most("peak MiB", stats.peak_resident_mib as f64, 1024.0),
            Goal::at_most("runs of one case kept", self.repeats.kept as f64, 10.0),
            Goal::at_most("growth of CPU outside Lance", slowing, MOST_GROWTH),
        ];
        if let Some((small, large)) = small.model_bytes.zip(large.model_bytes) {
            let growth = large as f64 / small as f64;
            goals.push(Goal::at_most("growth of the model", growth, MOST_GROWTH));
        }
        goals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_past_its_limit_misses_its_target() {
        let stats = Stats {
            cases: 50,
            ops_checked: 790,
            cpu_seconds: 10.0,
            lance_cpu_seconds: 9.0,
            cut_short_by_known: 2,
            kept: 10,
            ..Stats::default()
        };
        let load = |seconds, bytes| Load {
            rows: 1,
            cpu_seconds_outside_lance: seconds,
            model_bytes: Some(bytes),
        };
        let build = Build::default();
        let runs = [stats.clone(), stats.clone(), stats];
        let figures = Figures::new(build, runs, [load(1.0, 10), load(100.0, 100)]);
        let missed = figures.targets.iter().filter(|it| !it.is_met);
        let missed: Vec<_> = missed.map(|it| it.value).collect();
        assert_eq!(missed, [79.0, 4.0, 100.0]);
    }
}
