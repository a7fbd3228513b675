// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Generator;
use crate::op::Op;

pub fn round(generator: &mut Generator<'_>) -> Vec<Op> {
    vec![generator.op()]
}
