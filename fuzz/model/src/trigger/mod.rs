// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a shrunk case cannot lose, as a pattern that other cases can be matched against.
//!
//! Each step of a case is summed up as facts about the op and about the columns it touches. Only
//! what differs from the plainest choice is a fact, and the shrinker has made everything plain
//! that could be. So the facts of a shrunk case, with variables for its columns, are its trigger.
//! A case matches when it has those facts in that order, ending at its failing step.

mod facts;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::iter::repeat_n;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::facts::forms;
use crate::expect::Model;
use crate::op::Op;
use crate::{Case, is_default};

/// A bound on the search for which column each variable stands for.
const MOST_TRIES: usize = 5_000;

/// In a trigger, a fact may list alternatives: `file 2.0|file 2.1`.
type Facts = BTreeSet<String>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    #[serde(skip_serializing_if = "is_default")]
    pub has: Facts,
    /// By column in a trace, and by variable in a trigger.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: BTreeMap<String, Facts>,
}

/// The last step is the failing one. A trigger with no steps matches nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Trigger {
    pub steps: Vec<Step>,
}

/// The facts of every step of a case, the closing one included.
#[derive(Debug, Clone)]
pub struct Trace {
    steps: Vec<facts::Summary>,
}

impl Trace {
    /// Enough to match a finding at the step, and cheaper than the whole.
    pub fn through(case: &Case, step: usize) -> Self {
        Self::of(&Case {
            bug: None,
            settings: case.settings.clone(),
            ops: case.ops.iter().take(step + 1).cloned().collect(),
        })
    }

    pub fn of(case: &Case) -> Self {
        let states = Model::states(case);
        let tables = states.iter().map(|it| &it.table).collect_vec();
        // Most steps leave the table as it is, and its facts take a pass over every cell.
        let columns = tables.chunk_by(|a, b| a.shares_cells_with(b));
        let columns = columns.flat_map(|run| repeat_n(Rc::new(facts::of_table(run[0])), run.len()));
        let columns = columns.collect_vec();
        let ops = case.ops.iter().chain([&Op::Reopen]).enumerate();
        let steps = ops.map(|(at, op)| {
            let next = case.ops.len().min(at + 1);
            facts::summarize(
                op,
                &states[at],
                tables[next],
                [&columns[at], &columns[next]],
            )
        });
        let mut steps = steps.collect_vec();
        for (at, op) in case.ops.iter().enumerate() {
            if let Op::AlterColumn(op) = op
                && op.rename.is_some()
                && !Arc::ptr_eq(tables[at], tables[at + 1])
            {
                steps[..=at].iter_mut().for_each(|step| step.follow(op));
            }
        }
        Self { steps }
    }
}

type Binding<'a> = BTreeMap<&'a str, &'a str>;

impl Step {
    /// Variables that are not bound yet are left out of account.
    fn fits(&self, actual: &Self, binding: &Binding<'_>) -> bool {
        let holds = |wanted: &Facts, present: &Facts| {
            wanted
                .iter()
                .all(|fact| fact.split('|').any(|it| present.contains(it)))
        };
        holds(&self.has, &actual.has)
            && self.columns.iter().all(|(variable, wanted)| {
                binding.get(variable.as_str()).is_none_or(|column| {
                    actual
                        .columns
                        .get(*column)
                        .is_some_and(|present| holds(wanted, present))
                })
            })
    }
}

impl Trigger {
    pub fn derive(case: &Case, failing: usize) -> Self {
        let trace = Trace::of(case);
        let steps = trace.steps.iter().take(failing + 1).enumerate();
        let steps = steps.filter_map(|(at, summary)| summary.essence(at == failing));
        let mut steps = steps.collect_vec();
        // A column's own facts tell what is in it, so a field counts only if an op names it.
        let is_named = |name: &String| trace.steps.iter().any(|it| it.names(name));
        for step in &mut steps {
            step.columns
                .retain(|name, _| !name.contains('.') || is_named(name));
        }
        let mut variables = BTreeMap::new();
        for step in &mut steps {
            let columns = std::mem::take(&mut step.columns).into_iter();
            for (column, facts) in columns.filter(|(_, facts)| !facts.is_empty()) {
                let next = variable(variables.len());
                step.columns
                    .insert(variables.entry(column).or_insert(next).clone(), facts);
            }
        }
        Self { steps }
    }

    pub fn matches(&self, trace: &Trace, failing: usize) -> bool {
        let Some(history) = trace.steps.get(..=failing) else {
            return false;
        };
        let history = history.iter().map(|it| &it.all).collect_vec();
        if !self.embeds(&history, &Binding::new()) {
            return false;
        }
        let names = |step: &'_ Step| step.columns.keys().cloned().collect_vec();
        let variables = self.steps.iter().flat_map(names).unique().collect_vec();
        let columns = history
            .iter()
            .flat_map(|it| names(it))
            .unique()
            .collect_vec();
        let mut pending = vec![Binding::new()];
        for _ in 0..MOST_TRIES {
            let Some(binding) = pending.pop() else {
                break;
            };
            if !self.embeds(&history, &binding) {
                continue;
            }
            let Some(variable) = variables.get(binding.len()) else {
                return true;
            };
            for column in columns
                .iter()
                .filter(|it| !binding.values().contains(&it.as_str()))
            {
                let mut wider = binding.clone();
                wider.insert(variable, column);
                pending.push(wider);
            }
        }
        false
    }

    fn embeds(&self, history: &[&Step], binding: &Binding<'_>) -> bool {
        let (Some((last, earlier)), Some((failing, before))) =
            (self.steps.split_last(), history.split_last())
        else {
            return false;
        };
        let mut before = before.iter();
        last.fits(failing, binding)
            && earlier
                .iter()
                .all(|step| before.any(|actual| step.fits(actual, binding)))
    }
}

fn variable(number: usize) -> String {
    match ["X", "Y", "Z"].get(number) {
        Some(letter) => (*letter).to_owned(),
        None => format!("X{number}"),
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.steps.iter().map(|step| {
            let columns = step.columns.iter();
            let columns =
                columns.map(|(name, facts)| format!("{name} ({})", facts.iter().format(", ")));
            step.has.iter().cloned().chain(columns).join(", ")
        });
        write!(f, "{}", steps.format("; then "))
    }
}
