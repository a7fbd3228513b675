// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bugs`: the open bugs of the suite, as a page of the manual. Needs no target.

use lance_fuzz_model::ops::Family;

use crate::args::{SuiteArgs, family};
use crate::bug_list;
use crate::prelude::*;

#[derive(clap::Args)]
pub struct Args {
    /// Write fuzz/docs/bugs.md, instead of printing it
    #[arg(long)]
    write: bool,
    /// Only the bugs that have an op of this family
    #[arg(long, value_parser = family(), conflicts_with = "write")]
    area: Option<Family>,
    #[command(flatten)]
    suite: SuiteArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let suite = args.suite.load()?;
    if args.write {
        let page = bug_list::page_of(&suite.folder);
        let page = page.context("this suite has no manual beside it: leave out --write")?;
        let path = files::shown(&page);
        let is_free = !page.exists() || bug_list::is_generated(&page);
        ensure!(is_free, "{path} was not made by this command: move it");
        files::write(&page, bug_list::markdown(&suite)?)?;
        console::print(context! { path }, &format!("Wrote {path}"))?;
    } else {
        console::print_with("bugs.md", bug_list::list(&suite, args.area))?;
    }
    Ok(ExitCode::SUCCESS)
}
