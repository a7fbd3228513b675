// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Index ops in words.

use super::{flag, number, options, text, vector};
use crate::expect::Misfit;
use crate::op::index::{CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode, Prewarm};
use crate::table::Table;

pub fn create(op: &CreateIndex, _: &Table) -> Result<String, Misfit> {
    let own = match op.kind {
        IndexKind::Inverted => text::index_options(op),
        kind if kind.is_vector() => vector::index_options(op),
        _ => vec![number("rows per zone", op.size)],
    };
    let options = options(own.into_iter().chain([flag("replace", op.replace)]));
    Ok(format!(
        "CREATE {:?} INDEX {} ON {}{options}",
        op.kind, op.name, op.column
    ))
}

pub fn optimize(op: &OptimizeIndices, _: &Table) -> Result<String, Misfit> {
    Ok(match op.mode {
        OptimizeMode::Auto => "OPTIMIZE INDICES".to_owned(),
        mode => format!("OPTIMIZE INDICES [{}]", format!("{mode:?}").to_lowercase()),
    })
}

pub fn drop(op: &DropIndex, _: &Table) -> Result<String, Misfit> {
    Ok(format!("DROP INDEX {}", op.name))
}

pub fn prewarm(op: &Prewarm, _: &Table) -> Result<String, Misfit> {
    // PLACEHOLDER
    Ok(format!("{op:?}"))
}
