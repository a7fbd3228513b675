// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `about`: what the target is made of.

use anyhow::Result;

use super::Exit;
use super::builds::Pylance;
use crate::console::Console;

pub fn run(args: &Pylance, console: Console) -> Result<Exit> {
    let (_, build) = args.prepare()?;
    let fuzzer = build.fuzzer.as_deref().unwrap_or("unknown");
    console.result(&build, &format!("Fuzzer: {fuzzer}"))?;
    Ok(Exit::Clean)
}
