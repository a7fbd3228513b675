// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Reported;
use crate::trial::{Failure, Trial};
use lance_fuzz_model::op::lineage::*;

pub fn lineage(_: &mut Trial, _: &Lineage) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn take_rows(_: &mut Trial, _: &TakeRows) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn delta(_: &mut Trial, _: &Delta) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn address(_: &mut Trial, _: &Address) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}
