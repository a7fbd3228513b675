// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bugs`: the open bugs of the suite, as a page of the manual. Needs no target.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Exit;
use crate::bug_list::{self, List};
use crate::console::Console;
use crate::suite::Suite;
use crate::{files, home};

#[derive(clap::Args)]
pub struct Args {
    /// Write fuzz/docs/bugs.md, instead of printing it
    #[arg(long)]
    write: bool,
    /// The crash suite [default: fuzz/crashes/dataset_ops]
    #[arg(long, value_name = "DIR")]
    crashes: Option<PathBuf>,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let suite = Suite::load(args.crashes.as_deref())?;
    let list = List::of(&suite);
    if !args.write {
        console.result(&list, &list.markdown()?)?;
        return Ok(Exit::Clean);
    }
    let page = bug_list::page_of(&suite.folder).with_context(|| {
        let (folder, usual) = (suite.folder.display(), home::CRASHES);
        format!("{folder} is no {usual} beside a manual: leave out --write to print the list")
    })?;
    ensure!(
        !page.exists() || bug_list::is_generated(&page),
        "{} was not made by this command: move it, or leave out --write to print the list",
        page.display()
    );
    files::write(&page, list.markdown()?)?;
    let words = format!("Wrote {}", page.display());
    console.result(&json!({ "path": page.to_string_lossy() }), &words)?;
    Ok(Exit::Clean)
}
