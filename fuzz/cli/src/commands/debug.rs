// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `debug`: one run of a case, with Lance's log, the stack of a panic, and the dataset kept.

use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_protocol::{DEBUG_VAR, MEMORY_VAR, TABLE_DIR};

use super::{HARNESS_FAILED, exit_code};
use crate::args::case_or_bug;
use crate::prelude::*;

/// Reading the target's debug information for a stack takes this much more time and memory.
const STACK_TIME: Duration = Duration::from_secs(60);
const MEMORY_MIB: &str = "6144";

#[derive(clap::Args)]
pub struct Args {
    /// A case, a crash file, a bug's name or a raw libFuzzer artifact
    #[arg(value_parser = case_or_bug())]
    case: PathBuf,
    /// Make the dataset in DIR/table, and leave it there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Run only the steps before this one, as `show` numbers them
    #[arg(long, value_name = "STEP")]
    stop_before: Option<usize>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut case = files::read_case(&args.case)?;
    if let Some(step) = args.stop_before {
        let last = case.ops.len();
        ensure!(
            (2..=last).contains(&step),
            "--stop-before takes a step after the first, and the case has {last}"
        );
        case.ops.truncate(step - 1);
    }
    let dataset = args.keep.as_ref().map(|folder| folder.join(TABLE_DIR));
    if let Some(folder) = &args.keep {
        let is_empty = !folder.exists() || fs_err::read_dir(folder)?.next().is_none();
        ensure!(
            is_empty,
            "{} is not empty: choose another --keep",
            folder.display()
        );
        if !case.settings.storage.is_local() {
            note(
                "The dataset is on disk, not in memory, so faults, races and damage are left out.",
            );
            case.settings.move_to(Storage::Path);
            case = case.without_invalid_ops();
        }
    }
    let filter = home::variable("LANCE_LOG").or_else(|| home::variable("RUST_LOG"));
    let mut target = Target::under_test(None)?
        .with_env(DEBUG_VAR, "1")
        .with_env(MEMORY_VAR, MEMORY_MIB);
    target = target.with_env("RUST_LOG", filter.unwrap_or_else(|| "warn".into()));
    target.op_deadline += STACK_TIME;
    let mut runner = target.fresh(Deadline::NEVER);
    runner.log = Some(String::new());
    if let Some(folder) = &args.keep {
        fs_err::create_dir_all(folder)?;
        runner.request.keep_in = Some(std::path::absolute(folder)?);
    }
    let finding = runner.run(&case)?;
    runner.log.iter().flat_map(|log| log.lines()).for_each(note);
    let debugger = [&target.path, &args.case]
        .map(|path| home::quoted(path))
        .join(" ");
    let dataset = dataset.map(|path| files::shown(&path));
    console::print_with("debug.txt", context! { finding, dataset, debugger })?;
    ensure!(
        finding
            .as_ref()
            .is_none_or(|seen| seen.kind != Kind::HarnessFault),
        HARNESS_FAILED
    );
    Ok(exit_code(finding.is_some()))
}
