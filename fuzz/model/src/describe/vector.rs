// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches in words.

use super::{filter, number};
use crate::expect::Misfit;
use crate::op::index::CreateIndex;
use crate::op::vector::Nearest;
use crate::table::Table;

pub fn index_options(op: &CreateIndex) -> Vec<Option<String>> {
    vec![
        number("partitions", op.size),
        Some(format!("{:?}", op.metric)),
    ]
}

pub fn nearest(op: &Nearest, table: &Table) -> Result<String, Misfit> {
    let only = filter(op.filter.as_ref(), table)?;
    Ok(format!(
        "SELECT the {} nearest to {:?} in {} by {:?}{only}",
        op.k, op.query, op.column, op.metric
    ))
}
