// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::{Expectation, Misfit, Model};
use crate::op::metadata::*;

pub fn set_metadata(_: &Model, _: &SetMetadata) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn upgrade(_: &Model, _: &Upgrade) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
