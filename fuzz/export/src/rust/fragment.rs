// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use lance_fuzz_model::expect::Misfit;

use crate::plan::Step;
use lance_fuzz_model::op::fragment::*;

pub fn write_columns(_: &Step, _: &WriteColumns) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn update_columns(_: &Step, _: &UpdateColumns) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn overlay(_: &Step, _: &Overlay) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fragment_append(_: &Step, _: &FragmentAppend) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fragment_delete(_: &Step, _: &FragmentDelete) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fragment_add_column(_: &Step, _: &FragmentAddColumn) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[];
