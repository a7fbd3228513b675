// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Follows a case through Lance's lines, step by step, and tells the search what it reached.

use std::path::Path;
use std::sync::{LazyLock, Mutex};

use lance_fuzz_model::generate::feedback::Taken;
use lance_fuzz_model::generate::search::{Search, StepTrace};
use lance_fuzz_protocol::lines::{Aim, Table};

use super::mode::mode;
use super::{counters, or_give_up, usage};
use crate::prelude::*;

pub static GUIDE: LazyLock<Mutex<Guide>> = LazyLock::new(|| Guide::load().into());

#[derive(Default)]
pub struct Guide {
    pub search: Search,
    /// Without it, nothing is followed.
    table: Option<Table>,
    aim: Aim,
}

/// What one run of a case has reached so far.
#[derive(Default)]
pub struct Trail {
    taken: Taken,
    /// Those of each step. The first list is of the time before the first step.
    pub edges: Vec<Vec<usize>>,
    /// For each list, the step that came next, and the CPU time then.
    starts: Vec<(usize, f64)>,
}

impl Trail {
    /// Call it before each step, and after the last with any number.
    pub fn mark(&mut self, next_step: usize) {
        self.edges.push(counters::new_edges(&mut self.taken));
        self.starts.push((next_step, usage::cpu_seconds()));
    }
}

impl Guide {
    fn load() -> Self {
        let worker = mode().worker.as_ref();
        let Some((worker, lines)) = worker.zip(worker.and_then(|worker| worker.lines.as_ref()))
        else {
            return Self::default();
        };
        let read = |path: &Path| or_give_up(path.display(), std::fs::read(path));
        let table = Table::from_bytes(&read(lines));
        let aim = (worker.aim.as_deref())
            .map(|path| or_give_up(path.display(), serde_json::from_slice::<Aim>(&read(path))));
        let interest = |line| match &aim {
            Some(aim) => aim.interests.get(&line).copied().unwrap_or(0.0),
            None => 1.0,
        };
        Self {
            search: Search::new((0..table.line_count()).map(interest), mode().focus),
            table: Some(table),
            aim: aim.unwrap_or_default(),
        }
    }

    pub fn follows_steps(&self) -> bool {
        self.table.is_some()
    }

    /// Takes in a run, and counts it for each aimed function that it reached. `passed` is the case
    /// as it ran, unless it had a finding.
    pub fn record(
        &mut self,
        passed: Option<&Case>,
        trail: &Trail,
        seconds: f64,
        totals: &mut Stats,
    ) {
        let Some(table) = &self.table else { return };
        let mut steps: Vec<StepTrace> = Vec::new();
        for (times, edges) in trail.starts.windows(2).zip(&trail.edges[1..]) {
            // A step that met a known bug has left the case, so the next has its number too.
            let (step, start) = times[0];
            steps.resize_with(step + 1, StepTrace::default);
            steps[step].cpu_seconds += times[1].1 - start;
            table.add_lines(edges, &mut steps[step].lines);
        }
        self.search.record(passed, &steps, seconds);
        totals.aim_cases.resize(self.aim.functions.len(), 0);
        for (lines, cases) in self.aim.functions.iter().zip(&mut totals.aim_cases) {
            *cases += u64::from(self.search.has_just_reached(lines));
        }
    }
}
