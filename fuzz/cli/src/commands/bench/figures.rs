// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What `bench` reports, and the goals that it holds the figures to.

use lance_fuzz_protocol::{Build, Cost, Stats};
use minijinja::Value;

use crate::prelude::*;

/// The growth for ten times the rows that still counts as linear. Comparing rows sorts them, which
/// adds a logarithm.
const MAX_GROWTH: f64 = 15.0;

#[derive(Default)]
pub struct Measured {
    pub checked: Stats,
    /// The writes of the same cases, with no checks.
    pub unchecked: Stats,
    pub bulk: [Bulk; 2],
    pub repeated: Stats,
}

/// One run of the bulk case.
#[derive(Default, Serialize)]
pub struct Bulk {
    pub rows: u32,
    pub cpu_seconds_outside_lance: f64,
    /// Known only with glibc.
    pub model_bytes: Option<usize>,
}

#[derive(Serialize)]
struct Speed {
    ops: u64,
    cpu_seconds: f64,
    ops_per_cpu_second: f64,
    percent_outside_lance: f64,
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

    /// This includes generation, set-up and feedback.
    fn of_process(stats: &Stats) -> Self {
        Self::of(&Cost {
            ops: stats.ops_checked,
            cpu_seconds: stats.cpu_seconds,
            lance_cpu_seconds: stats.lance_cpu_seconds,
        })
    }
}

#[derive(Serialize)]
pub struct Goal {
    name: &'static str,
    value: f64,
    limit: f64,
    is_least: bool,
    pub is_met: bool,
}

impl Measured {
    pub fn report(&self, build: &Build) -> Value {
        let (checked, repeated) = (&self.checked, &self.repeated);
        let speed = Value::from_serialize(Speed::of_process(checked));
        let costs = checked.costs.iter().filter(|(_, cost)| cost.ops > 0);
        let by_op = costs.map(|(op, cost)| {
            let baseline = self.unchecked.costs.get(op).map(Speed::of);
            let speed = Value::from_serialize(Speed::of(cost));
            (op.as_str(), context! { baseline, ..speed })
        });
        context! {
            cases => checked.cases,
            baseline => Speed::of_process(&self.unchecked),
            by_op => Value::from_iter(by_op),
            cut_short_by => checked.cut_short_by,
            bulk => self.bulk,
            repeats => context! { runs => repeated.cases - repeated.reruns, kept => repeated.kept },
            targets => self.goals(),
            ..context! { ..speed, ..Value::from_serialize(build) }
        }
    }

    pub fn goals(&self) -> Vec<Goal> {
        let goal = |is_least, name, value, limit| Goal {
            name,
            value,
            limit,
            is_least,
            is_met: is_least && value >= limit || !is_least && value <= limit,
        };
        let at_least = |name, value: f64, limit| goal(true, name, value, limit);
        let at_most = |name, value: f64, limit| goal(false, name, value, limit);
        let (stats, [small, large]) = (&self.checked, &self.bulk);
        let speed = Speed::of_process(stats);
        let cut_short = 100.0 * stats.cut_short_by_known as f64 / stats.cases.max(1) as f64;
        let slowing = large.cpu_seconds_outside_lance / small.cpu_seconds_outside_lance;
        let mut goals = vec![
            at_least("checked ops a CPU second", speed.ops_per_cpu_second, 80.0),
            at_most("% of CPU outside Lance", speed.percent_outside_lance, 10.0),
            at_most("% of cases cut short by known bugs", cut_short, 3.0),
            at_most("peak MiB", stats.peak_resident_mib as f64, 1024.0),
            at_most("runs of one case kept", self.repeated.kept as f64, 10.0),
            at_most("growth of CPU outside Lance", slowing, MAX_GROWTH),
        ];
        if let Some((small, large)) = small.model_bytes.zip(large.model_bytes) {
            let growth = large as f64 / small as f64;
            goals.push(at_most("growth of the model", growth, MAX_GROWTH));
        }
        goals
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_figure_past_its_limit_misses_its_goal() {
        let mut measured = super::Measured::default();
        let (stats, [small, large]) = (&mut measured.checked, &mut measured.bulk);
        (stats.cases, stats.cut_short_by_known, stats.ops_checked) = (50, 2, 790);
        (stats.cpu_seconds, stats.lance_cpu_seconds) = (10.0, 9.5);
        (small.cpu_seconds_outside_lance, small.model_bytes) = (1.0, Some(10));
        (large.cpu_seconds_outside_lance, large.model_bytes) = (100.0, Some(100));
        measured.repeated.kept = 10;
        let missed = measured.goals().into_iter().filter(|goal| !goal.is_met);
        let missed: Vec<_> = missed.map(|goal| goal.value).collect();
        assert_eq!(missed, [79.0, 4.0, 100.0]);
    }
}
