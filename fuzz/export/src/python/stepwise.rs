// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A script for a caller that watches each step, on a dataset that outlives it.
//!
//! It defines `reproduce(uri, step)`. `step(number)` is a context manager around a step's code, and
//! gives a function that is called with the handle once the step has passed. A step that leaves
//! without an error and without that call met an expected error, or another allowed outcome.

use std::collections::BTreeMap;

use lance_fuzz_model::state::lineage::CommitNumber;

use super::prelude::*;
use super::{checked, code_of_steps, module};

/// Why Python cannot express the step, if so.
pub fn obstacle(plan: &Plan, step: &Step) -> Option<InvalidOp> {
    checked(plan, step).err()
}

/// `versions` has the numbers of the commits that were made before the plan's first step.
pub fn script(plan: &Plan, versions: &BTreeMap<CommitNumber, u64>) -> Code {
    let note = |(commit, number): (&_, _)| format!("{} = {number}", version(*commit));
    let mut body = versions.iter().map(note).collect_vec();
    for (step, code) in plan.steps.iter().zip(code_of_steps(plan)?) {
        let head = format!("with step({}) as passed", step.number);
        body.push(block(&head, &lines![code, "passed(ds)"]));
    }
    let function = block("def reproduce(uri, step)", &body.join("\n"));
    Ok(module::around(plan, vec![function]))
}
