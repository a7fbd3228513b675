// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::trial::{Failure, Trial};
use lance::dataset::transaction::Transaction;
use lance_fuzz_model::op::fragment::*;

pub fn write_columns(_: &mut Trial, _: &WriteColumns) -> Result<Option<Transaction>, Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn update_columns(_: &mut Trial, _: &UpdateColumns) -> Result<Option<Transaction>, Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn overlay(_: &mut Trial, _: &Overlay) -> Result<Option<Transaction>, Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn fragment_append(_: &mut Trial, _: &FragmentAppend) -> Result<Option<Transaction>, Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn fragment_delete(_: &mut Trial, _: &FragmentDelete) -> Result<Option<Transaction>, Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn fragment_add_column(
    _: &mut Trial,
    _: &FragmentAddColumn,
) -> Result<Option<Transaction>, Failure> {
    unimplemented!("PLACEHOLDER")
}
