// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Generator;
use crate::op::Op;

pub fn race(generator: &mut Generator<'_>) -> Vec<Op> {
    vec![generator.op()]
}

pub fn fault(generator: &mut Generator<'_>) -> Vec<Op> {
    vec![generator.op()]
}
