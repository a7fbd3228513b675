// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `corpus index`: notes which cases reach which functions, for aimed runs to start from.

use crate::aim::index::{FILE, Index};
use crate::args::{CorpusArgs, SuiteArgs, parse_time};
use crate::console::counted;
use crate::prelude::*;
use crate::target::lines::Lines;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: CorpusArgs,
    /// Stop after this long. An aimed run takes up the cases that are left
    #[arg(long, default_value = "30m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    suite: SuiteArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (corpus, suite) = (args.corpus.open(false)?, args.suite.load()?);
    let target = Target::under_test(None)?.muting(&suite)?;
    let (entries, mut index) = (corpus.entries(0)?, Index::default());
    ensure!(
        !entries.is_empty(),
        "{} holds no cases",
        corpus.folder.display()
    );
    let (lines, end) = (Lines::of(&target)?, Deadline::after(args.time));
    index.extend(&entries, &corpus.folder, (&target, &lines), end)?;
    clock::ensure_not_interrupted()?;
    let (indexed, file) = (index.len(), files::shown(&corpus.folder.join(FILE)));
    let text = format!("{file} has {indexed} of {}", counted(entries.len(), "case"));
    console::print(context! { file, indexed, cases => entries.len() }, &text)?;
    Ok(ExitCode::SUCCESS)
}
