// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! This executable as a target that runs cases on a published pylance wheel.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::bisect::release::{Cache, Release};

/// The release. If it is set, this executable is a target and not the command.
const RELEASE_VAR: &str = "LANCE_FUZZ_WHEEL";
/// The interpreter that has the release.
const PYTHON_VAR: &str = "LANCE_FUZZ_WHEEL_PYTHON";

/// Installs a release, or the `newest`, and returns the variables under which this executable is
/// a target for it.
pub fn environment(release: &str) -> Result<(Release, Vec<(&'static str, OsString)>)> {
    let cache = Cache::locate()?;
    let release = match release {
        "newest" => *(cache.published()?.last()).context("pip lists no pylance release")?,
        text => (text.parse()).with_context(|| format!("{text:?} is not `newest` or a release"))?,
    };
    let python = cache.python(release);
    let python = python.with_context(|| format!("cannot install pylance {release}"))?;
    let variables = vec![
        (RELEASE_VAR, release.to_string().into()),
        // The target runs in another folder.
        (PYTHON_VAR, std::path::absolute(python)?.into()),
    ];
    Ok((release, variables))
}
