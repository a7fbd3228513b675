// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use lance_fuzz_model::expect::Misfit;

use crate::plan::Step;
use lance_fuzz_model::op::metadata::*;

pub fn set_metadata(_: &Step, _: &SetMetadata) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn upgrade(_: &Step, _: &Upgrade) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[];
