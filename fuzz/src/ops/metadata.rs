// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Reported;
use crate::trial::{Failure, Trial};
use lance_fuzz_model::op::metadata::*;

pub fn set_metadata(_: &mut Trial, _: &SetMetadata) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn upgrade(_: &mut Trial, _: &Upgrade) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}
