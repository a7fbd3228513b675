// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::{Expectation, Misfit, Model};
use crate::op::lineage::*;

pub fn lineage(_: &Model, _: &Lineage) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn take_rows(_: &Model, _: &TakeRows) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn delta(_: &Model, _: &Delta) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn address(_: &Model, _: &Address) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
