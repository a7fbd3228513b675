// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::{Expectation, Misfit, Model};
use crate::op::commit::*;

pub fn stage(_: &Model, _: &Stage) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn commit(_: &Model, _: &Commit) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fault(_: &Model, _: &Fault) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn crowd(_: &Model, _: &Crowd) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
