// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::expect::Misfit;
use crate::op::commit::*;
use crate::table::Table;

pub fn stage(op: &Stage, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn commit(op: &Commit, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn fault(op: &Fault, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn crowd(op: &Crowd, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}
