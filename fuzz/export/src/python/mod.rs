// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A standalone pylance script, which exits with an error where the bug is present.

/// Implements [`ToPython`] for ops that pylance cannot run, each with the reason.
macro_rules! unsupported {
    ($($op:ty => $reason:literal,)+) => {
        $(impl ToPython for $op {
            fn code(&self, _: &Context) -> Code {
                refuse($reason)
            }
        })+
    };
}

mod commit;
mod compact;
mod damage;
mod fts;
mod index;
mod mem_wal;
mod namespace;
mod read;
mod refs;
mod schema;
mod size;
mod vector;
mod write;

mod arrow;
mod checks;
pub mod interactive;
mod module;
pub mod stepwise;
mod syntax;

use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::match_op;

use self::prelude::*;
use crate::plan::links::needs_memory;

mod prelude {
    pub(super) use super::checks::*;
    pub(super) use super::syntax::*;
    pub(super) use super::{ToPython, arrow};
    pub(super) use crate::answer;
    pub use crate::prelude::*;
}

/// Every op implements this in its area.
trait ToPython {
    /// The op's calls on the handle `ds`, and the assertions of its answer. Errors are not caught.
    /// It spells each of `step.options` or marks it as handled, and may refuse what pylance lacks.
    fn code(&self, step: &Context) -> Code;
}

/// The script, or the step that Python cannot express.
pub fn script(plan: &Plan) -> Code {
    let steps = pieces![code_of_steps(plan)?].join("\n\n");
    let blocks = vec![block("def reproduce(uri)", &steps), entry(plan)];
    Ok(module::around(plan, blocks))
}

fn code_of_steps(plan: &Plan) -> Result<Vec<String>> {
    if plan.settings.storage == Storage::S3 || plan.settings.external_manifest_store {
        return refuse("Python cannot express the case: its store is reached only from Rust");
    }
    let mut code = try_map(&plan.steps, |step| {
        checked(plan, step).or_else(|cause| {
            let step = format!("step {} ({})", step.number, step.op.kind());
            refuse(&format!("Python cannot express {step}: {cause}"))
        })
    })?;
    plan.note_versions(&mut code, interactive::note_version);
    Ok(code)
}

/// The dataset's URI, in terms of the variable `folder`.
fn uri(storage: Storage, needs_memory: bool) -> &'static str {
    match storage {
        _ if needs_memory => "\"shared-memory://bucket\" + folder",
        Storage::FileUri => "Path(folder).as_uri()",
        Storage::Memory | Storage::Path | Storage::S3 => "folder",
    }
}

fn entry(plan: &Plan) -> String {
    let (ops, attempts) = (plan.ops(), plan.attempts);
    let uri = uri(plan.storage(), needs_memory(&plan.settings, &ops));
    // A writer of a MemWAL may still be at work when the folder goes.
    let has_writer = ops.iter().any(|op| matches!(op, Op::WalOpen(_)));
    let option = only_if(has_writer, "ignore_cleanup_errors=True");
    let once =
        format!("with tempfile.TemporaryDirectory({option}) as folder:\n    reproduce({uri})");
    let repeat = format!("# The bug shows only in some runs.\nfor _ in range({attempts})");
    match attempts {
        1 => once,
        _ => block(&repeat, &once),
    }
}

/// The step's call, with all that is asserted around it.
fn checked(plan: &Plan, step: &Step) -> Code {
    let mut code = request(plan, step)?;
    if step.staging().is_none_or(commit::works_when_staged) {
        code = guarded(code, plan, &step.outcome);
    }
    let blocks = pieces![
        lines![code, commit::afterwards(step)?],
        try_map(&step.checks, |check| table_check(step, *check))?,
        mem_wal::assertion(step)?,
    ];
    refs::audited(plan, step, blocks.join("\n\n"))
}

/// The step's call, or as much of it as is staged, with nothing around it that catches an error.
fn request(plan: &Plan, step: &Step) -> Code {
    let work = step.staged_work();
    match step.staging() {
        Some(staging) if commit::works_when_staged(staging) => op_code(plan, step, Phase::Stage),
        Some(_) => Ok(format!("{work} = ds.checkout_version(ds.version)")),
        None => op_code(plan, step, Phase::Whole),
    }
}

fn op_code(plan: &Plan, step: &Step, phase: Phase) -> Code {
    plan.spell(step, phase, |step| {
        step.options.ensure_pylance_has_all()?;
        match_op!(&step.op, op => ToPython::code(op, step))
    })
}
