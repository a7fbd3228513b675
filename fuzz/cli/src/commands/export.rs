// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `export`: a case as a Rust test, a Python script, or a report in Lance's bug form.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use lance_fuzz_export::plan::Plan;
use lance_fuzz_export::{python, rust};
use lance_fuzz_model::Case;
use serde_json::json;

use super::Exit;
use super::replay::Replayed;
use super::shrink::does_not_fail;
use crate::console::{Console, note};
use crate::files;
use crate::home::{self, Home};
use crate::report::form::Form;
use crate::report::render;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file or a raw libFuzzer artifact
    case: PathBuf,
    #[command(flatten)]
    format: Format,
    /// With --issue: name this version and go by the crash file, instead of running the case
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["rust", "python"])]
    lance_version: Option<String>,
    /// Expect what this release means, such as 15.0.0 or newest. --issue runs the case on its wheel
    #[arg(long, value_name = "RELEASE")]
    pylance: Option<String>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Format {
    /// A #[tokio::test] that uses only Lance's public API
    #[arg(long)]
    rust: bool,
    /// A standalone pylance script
    #[arg(long)]
    python: bool,
    /// A Markdown report in Lance's bug form, with both reproducers
    #[arg(long)]
    issue: bool,
}

pub fn run(args: &Args, console: Console) -> Result<Exit> {
    if let Some(name) = &args.pylance {
        lance_fuzz_model::release::declare(&crate::wheel::resolve(name)?.to_string());
    }
    let case = files::read_case(&args.case)?;
    let path = args.case.to_string_lossy();
    let plan = Plan::of(&case).with_context(|| path.to_string())?;
    let (format, text) = match &args.format {
        Format { rust: true, .. } => ("rust", rust::test(&plan)),
        Format { python: true, .. } => ("python", python::script(&plan)),
        _ => ("issue", Ok(issue(args, &case)?)),
    };
    let text = text.with_context(|| path.to_string())?;
    console.result(
        &json!({ "path": path, "format": format, "text": text }),
        &text,
    )?;
    Ok(Exit::Clean)
}

/// A crash file keeps only the symptom, so what Lance really answers comes from a replay.
fn issue(args: &Args, case: &Case) -> Result<String> {
    if let Some(version) = &args.lance_version {
        let path = args.case.display();
        ensure!(
            case.bug.is_some(),
            "{path}: --lance-version needs a crash file, which `add` writes"
        );
        return render::form(&Form::new(case, None, version.clone())?);
    }
    if args.pylance.is_none() && !is_target_built() {
        if let Some(bug) = &case.bug {
            note(
                "Lance is not built yet, so the text goes by the crash file. After `replay` has built it, \
                  the text also has what Lance answers.",
            );
            let version = match bug.pylance.span() {
                Some(span) => format!("pylance {}", span.last_buggy),
                None => {
                    note("warning: the crash file names no release: pass --lance-version");
                    "not recorded".to_owned()
                }
            };
            return render::form(&Form::new(case, None, version)?);
        }
        note(format!(
            "{} has no `bug` section, so only a run can say what goes wrong, and Lance must be built \
             first. --python and --rust need no build.",
            args.case.display()
        ));
    }
    let (target, build) = Target::prepare_for(args.pylance.as_deref())?;
    let replayed = Replayed::of(&target, &args.case, case, None)?;
    replayed.ensure_no_harness_fault()?;
    let finding = replayed.finding.as_ref();
    ensure!(
        finding.is_some() || case.bug.is_some(),
        does_not_fail(&args.case)
    );
    let mut form = Form::of_build(case, finding, &build)?;
    form.passes_now = finding.is_none();
    render::form(&form)
}

/// Whether a target is at hand, or has been built once, so that bringing it up to date is quick.
fn is_target_built() -> bool {
    let own = home::own_folder().unwrap_or_default();
    if home::variable("LANCE_FUZZ_TARGET").is_some() || own.join("dataset_ops").is_file() {
        return true;
    }
    let builds = match (home::variable("CARGO_TARGET_DIR"), Home::find()) {
        (Some(named), _) => vec![named],
        // The launcher builds this command into the same folder, wherever Cargo's settings put that.
        (None, Ok(Home::Checkout(fuzz))) => vec![fuzz.join("target"), own.join("..")],
        (None, _) => Vec::from_iter(home::cache().map(|cache| cache.join("target"))),
    };
    let mut platforms = builds
        .iter()
        .flat_map(|build| files::entries(build).unwrap_or_default());
    platforms.any(|platform| platform.join("release/dataset_ops").is_file())
}
