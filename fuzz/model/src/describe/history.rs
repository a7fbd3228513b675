// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::expect::Misfit;
use crate::op::history::*;
use crate::table::Table;

pub fn drop_tag(op: &DropTag, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn visit(op: &Visit, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn branch(op: &Branch, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn drop_branch(op: &DropBranch, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn clone_table(op: &CloneTable, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn switch(op: &Switch, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn age(op: &Age, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn cleanup(op: &Cleanup, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn auto_cleanup(op: &AutoCleanup, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn tag(op: &Tag, _: &Table) -> Result<String, Misfit> {
    Ok(format!("TAG this version as {}", op.name))
}

pub fn restore(op: &Restore, _: &Table) -> Result<String, Misfit> {
    Ok(format!("RESTORE the version tagged {}", op.tag))
}

pub fn migrate(op: &Migrate, _: &Table) -> Result<String, Misfit> {
    Ok(format!(
        "OVERWRITE with the same rows, in file version {}",
        op.version
    ))
}
