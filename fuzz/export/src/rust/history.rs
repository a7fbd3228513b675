// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use lance_fuzz_model::expect::Misfit;

use crate::plan::Step;
use lance_fuzz_model::op::history::*;

pub fn drop_tag(_: &Step, _: &DropTag) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn visit(_: &Step, _: &Visit) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn branch(_: &Step, _: &Branch) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn drop_branch(_: &Step, _: &DropBranch) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn clone_table(_: &Step, _: &CloneTable) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn switch(_: &Step, _: &Switch) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn age(_: &Step, _: &Age) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn cleanup(_: &Step, _: &Cleanup) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn auto_cleanup(_: &Step, _: &AutoCleanup) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[];

pub fn tag(_: &Step, op: &Tag) -> Result<String, Misfit> {
    Ok(format!(
        "dataset.tags().create({}, dataset.version().version).await?;",
        super::text(&op.name)
    ))
}

pub fn restore(_: &Step, op: &Restore) -> Result<String, Misfit> {
    Ok(format!(
        "dataset = dataset.checkout_version({}).await?;\ndataset.restore().await?;",
        super::text(&op.tag)
    ))
}
