// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::{Expectation, Misfit, Model};
use crate::op::fragment::*;

pub fn write_columns(_: &Model, _: &WriteColumns) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn update_columns(_: &Model, _: &UpdateColumns) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn overlay(_: &Model, _: &Overlay) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fragment_append(_: &Model, _: &FragmentAppend) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fragment_delete(_: &Model, _: &FragmentDelete) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fragment_add_column(_: &Model, _: &FragmentAddColumn) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
