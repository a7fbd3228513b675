// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::expect::Misfit;
use crate::op::lineage::*;
use crate::table::Table;

pub fn lineage(op: &Lineage, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn take_rows(op: &TakeRows, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn delta(op: &Delta, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn address(op: &Address, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}
