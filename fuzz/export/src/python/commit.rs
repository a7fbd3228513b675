// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use lance_fuzz_model::expect::Misfit;

use crate::plan::Step;
use lance_fuzz_model::op::commit::*;

pub fn stage(_: &Step, _: &Stage) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn commit(_: &Step, _: &Commit) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn fault(_: &Step, _: &Fault) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn crowd(_: &Step, _: &Crowd) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[];

/// `staging` binds `operation`.
pub fn at_once(staging: &str) -> String {
    format!("{staging}\nds = lance.LanceDataset.commit(ds, operation, read_version=ds.version)")
}
