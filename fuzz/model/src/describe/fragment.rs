// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::expect::Misfit;
use crate::op::fragment::*;
use crate::table::Table;

pub fn write_columns(op: &WriteColumns, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn update_columns(op: &UpdateColumns, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn overlay(op: &Overlay, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn fragment_append(op: &FragmentAppend, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn fragment_delete(op: &FragmentDelete, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn fragment_add_column(op: &FragmentAddColumn, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}
