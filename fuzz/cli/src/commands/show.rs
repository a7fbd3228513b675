// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `show`: a case as a person would say it. Needs no target.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use lance_fuzz_model::bug::Bug;
use lance_fuzz_model::describe;
use serde_json::json;

use super::Exit;
use crate::console::Console;
use crate::files;

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file or a raw libFuzzer artifact
    case: PathBuf,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    let case = files::read_case(&args.case)?;
    let header = case.bug.as_ref().map(header).transpose()?;
    let text = format!("{}{}", header.unwrap_or_default(), describe::case(&case));
    let steps = describe::steps(&case);
    let value = json!({
        "path": args.case.to_string_lossy(),
        "bug": case.bug,
        "settings": describe::settings(&case),
        "steps": steps[..case.ops.len()],
        "case": case.to_text(),
    });
    console.result(&value, &text)?;
    Ok(Exit::Clean)
}

fn header(bug: &Bug) -> Result<String> {
    let mut text = format!("{}\n", bug.title);
    writeln!(text, "  status:   {}", bug.status)?;
    writeln!(text, "  origin:   {}", bug.origin)?;
    writeln!(text, "  rate:     {:.0}% of runs", bug.rate * 100.0)?;
    for (symptom, trigger) in bug.signatures() {
        writeln!(text, "  symptom:  {symptom}\n  trigger:  {trigger}")?;
    }
    if let Some(upstream) = &bug.upstream {
        writeln!(text, "  upstream: {upstream}")?;
    }
    if !bug.note.is_empty() {
        writeln!(text, "  note:     {}", bug.note)?;
    }
    writeln!(text)?;
    Ok(text)
}
