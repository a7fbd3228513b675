// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a shrunk case cannot lose, as a pattern that other cases can be matched against.
//!
//! Each step of a case is summed up as facts about the op and about the columns it touches. Only
//! what differs from the simplest choice is a fact, and the shrinker has made everything simple
//! that could be. So the facts of a shrunk case, with variables for its columns, are its trigger.
//! A case matches when it has those facts in that order, ending at its failing step. That step
//! also has what the finding adds: the check, the column that differs, and whether an index answered.

use std::iter::repeat_n;
use std::rc::Rc;

use crate::base::prelude::*;
use crate::format::bug::Trigger;
use crate::format::case::Case;
use crate::ops::Op;
use crate::ops::facts::{Fact, Facts, Step, StepFacts, of_table};
use crate::triage::finding::Finding;

/// A bound on the search for which column each variable stands for.
const MOST_TRIES: usize = 5_000;

/// The facts of every step of a case, the closing one included.
#[derive(Debug, Clone)]
pub struct Trace {
    steps: Vec<StepFacts>,
    /// It has the facts of a finding. Without them, those of a trigger are left out of account.
    is_observed: bool,
}

impl Trace {
    /// The steps up to the finding.
    pub fn of_finding(case: &Case, finding: &Finding) -> Self {
        let mut trace = Self::of(&Case {
            bug: None,
            settings: case.settings.clone(),
            ops: case.ops.iter().take(finding.step + 1).cloned().collect(),
        });
        if let Some((used_index, step)) = finding.used_index.zip(trace.steps.get_mut(finding.step))
        {
            let step = &mut step.all;
            step.has
                .extend([Fact::Check(finding.check), Fact::UsedIndex(used_index)]);
            // A column that only the answer has, such as an aggregate, tells no bugs apart.
            let column = finding
                .column
                .as_ref()
                .and_then(|name| step.columns.get_mut(&name.0));
            if let Some(facts) = column {
                facts.insert(Fact::Differs);
            }
            trace.is_observed = true;
        }
        trace
    }

    pub fn of(case: &Case) -> Self {
        let states = case.states();
        let tables = states.iter().map(|model| &model.table).collect_vec();
        // Most steps leave the table as it is, and its facts take a pass over every cell.
        let columns = tables.chunk_by(|a, b| a.shares_cells_with(b));
        let columns = columns.flat_map(|run| repeat_n(Rc::new(of_table(run[0])), run.len()));
        let columns = columns.collect_vec();
        let ops = case.ops.iter().chain([&Op::REOPEN]).enumerate();
        let steps = ops.map(|(at, op)| {
            let next = case.ops.len().min(at + 1);
            let columns = [&*columns[at], &*columns[next]];
            StepFacts::of(op, &states[at], tables[next], columns)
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
        Self {
            steps,
            is_observed: false,
        }
    }
}

type Binding<'a> = BTreeMap<&'a str, &'a str>;

impl Step {
    /// Variables that are not bound yet are left out of account.
    fn fits(&self, actual: &Self, binding: &Binding<'_>, trace: &Trace) -> bool {
        let holds = |wanted: &Facts, present: &Facts| {
            let mut wanted = wanted
                .iter()
                .filter(|fact| trace.is_observed || !fact.is_observed());
            wanted.all(|fact| fact.is_among(present))
        };
        let column_fits = |(variable, wanted): (&String, _)| {
            let Some(column) = binding.get(&**variable) else {
                return true;
            };
            (actual.columns.get(*column)).is_some_and(|present| holds(wanted, present))
        };
        holds(&self.has, &actual.has) && self.columns.iter().all(column_fits)
    }
}

impl Trigger {
    pub fn derive(trace: &Trace, failing: usize) -> Self {
        let steps = trace.steps.iter().take(failing + 1).enumerate();
        let steps = steps.filter_map(|(at, summary)| summary.essence(at == failing));
        let mut steps = steps.collect_vec();
        // A column's own facts tell what is in it, so a field counts only if an op names it.
        let is_named = |name: &String| trace.steps.iter().any(|facts| facts.names(name));
        let mut variables = BTreeMap::new();
        for step in &mut steps {
            for (column, facts) in std::mem::take(&mut step.columns) {
                if !facts.is_empty() && (!column.contains('.') || is_named(&column)) {
                    let next = variable(variables.len());
                    let variable = variables.entry(column).or_insert(next);
                    step.columns.insert(variable.clone(), facts);
                }
            }
        }
        Self { steps }
    }

    pub fn matches(&self, trace: &Trace, failing: usize) -> bool {
        let Some(history) = trace.steps.get(..=failing) else {
            return false;
        };
        let history = history.iter().map(|facts| &facts.all).collect_vec();
        if !self.embeds(&history, &Binding::new(), trace) {
            return false;
        }
        let variables = column_names(&self.steps);
        let columns = column_names(history.iter().copied());
        let mut pending = vec![Binding::new()];
        for _ in 0..MOST_TRIES {
            let Some(binding) = pending.pop() else { break };
            if !self.embeds(&history, &binding, trace) {
                continue;
            }
            let Some(variable) = variables.get(binding.len()) else {
                return true;
            };
            let is_free = |column: &&&String| !binding.values().contains(&column.as_str());
            for column in columns.iter().filter(is_free) {
                let mut wider = binding.clone();
                wider.insert(variable, column);
                pending.push(wider);
            }
        }
        false
    }

    /// Whether the steps occur in the history in their order, with the last one at its end.
    fn embeds(&self, history: &[&Step], binding: &Binding<'_>, trace: &Trace) -> bool {
        let ends = self.steps.split_last().zip(history.split_last());
        let Some(((last, earlier), (failing, before))) = ends else {
            return false;
        };
        let mut before = before.iter();
        last.fits(failing, binding, trace)
            && (earlier.iter()).all(|step| before.any(|actual| step.fits(actual, binding, trace)))
    }
}

fn column_names<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<&'a String> {
    let names = steps.into_iter().flat_map(|step| step.columns.keys());
    names.unique().collect()
}

fn variable(number: usize) -> String {
    match ["X", "Y", "Z"].get(number) {
        Some(letter) => (*letter).to_owned(),
        None => format!("X{number}"),
    }
}
