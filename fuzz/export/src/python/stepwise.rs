// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A script for a caller that watches each step, on a dataset that outlives it.
//!
//! It defines `reproduce(uri, step)`. `step(number)` is a context manager around a step's code, and
//! gives a function that is called with the handle once the step has passed. A step that leaves
//! without an error and without that call met a refusal, or another outcome, that the model allows.

use std::collections::BTreeMap;

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::mark::Tick;

use super::{code_of_steps, module, step};
use crate::layout::indent;
use crate::plan::{Plan, Step, version};

/// Why Python cannot express the step, if so.
pub fn obstacle(plan: &Plan, it: &Step) -> Option<Misfit> {
    step(plan, it).err()
}

/// `versions` has the numbers of the commits that were made before the plan's first step.
pub fn script(plan: &Plan, versions: &BTreeMap<Tick, u64>) -> Result<String, Misfit> {
    let numbers = versions.iter();
    let numbers = numbers.map(|(tick, number)| format!("{} = {number}", version(*tick)));
    let steps = plan.steps.iter().zip(code_of_steps(plan)?);
    let steps = steps.map(|(it, code)| {
        let code = indent(&format!("{code}\npassed(ds)"));
        format!("with step({}) as passed:\n{code}", it.number)
    });
    let lines: Vec<_> = numbers.chain(steps).collect();
    let body = format!("def reproduce(uri, step):\n{}", indent(&lines.join("\n")));
    Ok(module(plan, vec![body]))
}
