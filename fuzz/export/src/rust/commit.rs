// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Staged ops and their commits, and faults, which come from a wrapper around the test's store.

use super::prelude::*;
use super::{op_code, read};

pub const BUILDER: &str = "CommitBuilder::new(Arc::new(dataset.clone()))";

pub const WRAP_STORE: &str =
    "dataset = dataset.with_object_store_wrappers([Arc::new(store.clone()) as _]);";

const NO_PANIC: &str = r#"// Any error will do under a fault, except that of a task that panicked.
if let Err(error) = &result {
    assert!(!error.to_string().contains("panicked"), "{error}");
}"#;

const RETRY: &str = "if store.disarm() && result.is_err() {
    dataset.checkout_latest().await?;
    if dataset.version().version == start {
        continue;
    }
    break;
}";

/// Staged work is committed once. Where that leaves no version, the old one must read in full.
const NO_RETRY: &str = "if !store.disarm() || result.is_ok() {
    result?;
} else if dataset.latest_version_id().await? == start {
    dataset.checkout_latest().await?;
    dataset.scan().try_into_batch().await?;
    return Ok(());
}";

/// Puts the wrapper around a handle that was just opened. Those made from it keep it.
pub fn wrapping(plan: &Plan) -> String {
    only_if(plan.needs_faulty_store(), WRAP_STORE)
}

/// If the step has a fault: the code that arms it, and one try that leaves its `result`.
pub fn under_fault(step: &Step, request: &str) -> Option<(String, String)> {
    let fault = step.fault()?;
    let (kind, folder) = (fault.request, text(fault.files.marker()));
    let (after, effect) = (
        format!("{}{}", only_if(fault.sweep, "nth + "), fault.after),
        fault.effect,
    );
    let after = after.trim_end_matches(" + 0");
    let arm = format!("store.arm(\"{kind}\", {folder}, {after}, \"{effect:?}\");");
    Some((arm, lines![attempt(request, "()"), NO_PANIC]))
}

/// The request under the step's fault. If it fails and leaves no version, it is made again.
/// `on_result` may leave the loop before the result is unwrapped.
pub fn retrying(step: &Step, request: String, on_result: &str) -> String {
    under_fault(step, &request).map_or(request, |(arm, once)| {
        let body = lines![once, RETRY, on_result, "break result?;"];
        let start = "let start = dataset.version().version;";
        lines![start, arm, block("loop", &body)]
    })
}

/// Whether the op's transaction comes with the rows that it affects, by which Lance rebases it.
fn reports_rows(step: &Step) -> bool {
    step.op.kind().properties().is_retried
}

/// The part of the op that runs when it is staged.
pub fn stage(plan: &Plan, step: &Step, staging: Staging) -> Code {
    if step.model.concurrency.is_client(&step.op) {
        return Ok(String::new());
    }
    let commit = plan.commit_of(step);
    let keeps_handle = commit.is_some_and(|commit| commit.needs_old_handle(staging));
    let handle = format!("let old_{} = dataset.clone();", step.number);
    let handle = only_if(keeps_handle, handle);
    // The variables that the op binds in this phase.
    let value = match staging {
        Staging::Transaction if reports_rows(step) => "done",
        Staging::Transaction => "transaction",
        Staging::Rewrites => "(rewrites, options)",
        Staging::Segments => "segments",
        Staging::Stream => "(first, stream)",
        Staging::Handle | Staging::Retrying => return Ok(handle),
    };
    let code = op_code(plan, step, Phase::Stage)?;
    let name = [only_if(commit.is_none(), "_"), step.staged_work()].concat();
    let work = match &step.outcome {
        Outcome::MayEndHere(errors) => {
            let unwrap = format!("let {name} = result?;");
            lines![attempt(&code, value), if_refused(errors, true), unwrap]
        }
        _ => format!("let {name} = {};", block("", &lines![code, value])),
    };
    Ok(lines![handle, work])
}

impl ToRust for Stage {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("stale_handle racing");
        Ok(String::new())
    }
}

impl ToRust for Fault {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("sweep");
        Ok(String::new())
    }
}

impl ToRust for Commit {
    const USAGE: Usage = Usage::MUTABLE.with_own_retry();
    fn code(&self, step: &Context) -> Code {
        step.options.handled("conflict_at_put detached");
        let (staged, staging) = step.plan.staged_for(step, &self.name)?;
        let rest = |phase| op_code(step.plan, &staged, phase);
        let code = match staging {
            Staging::Transaction => transaction(step, &staged, self)?,
            Staging::Rewrites | Staging::Segments | Staging::Stream => rest(Phase::Commit)?,
            Staging::Handle | Staging::Retrying => rest(Phase::Whole)?,
        };
        let hide = only_if(self.conflict_at_put, "store.hide_versions_after(&dataset);");
        let mut code = lines![hide, code];
        if self.needs_old_handle(staging) {
            let old = format!("old_{}", staged.number);
            code = match self.detached || staged.op.kind().is_query() {
                true => block("", &format!("let dataset = {old};\n{code}")),
                // An assignment would leave the handle of the step before unread, with a warning.
                false => format!("dataset.clone_from(&{old});\n{code}"),
            };
        }
        let start = "let start = dataset.latest_version_id().await?;";
        Ok(under_fault(step, &code).map_or(code, |(arm, once)| lines![start, arm, once, NO_RETRY]))
    }
}

fn transaction(step: &Step, staged: &Step, op: &Commit) -> Code {
    let (mut work, mut builder, mut set_up) = (staged.staged_work(), BUILDER, String::new());
    if reports_rows(staged) {
        set_up = lines![
            format!("let mut builder = {BUILDER};"),
            format!("if let Some(rows) = {work}.affected_rows {{"),
            "    builder = builder.with_affected_rows(rows);\n}",
        ];
        (work, builder) = (format!("{work}.transaction"), "builder");
    }
    if !op.detached {
        let commit = format!("dataset = {builder}.execute({work}).await?;");
        return Ok(lines![set_up, commit]);
    }
    let committing = step.model.concurrency.committing.as_ref();
    let after = committing.and_then(|staged| staged.own.success.as_ref()?.table.as_ref());
    let commit = format!("let dataset = {builder}.with_detached(true).execute({work}).await?;");
    let check = same_table(after.unwrap_or(&staged.before))?;
    Ok(lines![set_up, commit, check])
}

/// After a commit the test goes on from the latest version, unless it has another allowed outcome.
pub fn afterwards(step: &Step) -> Code {
    let others = try_map(&step.others, |other| {
        Ok(lines![
            "// The write may also have been rebased, or run again.",
            scan_of(other),
            format!("let other = {};", literal(&other.schema, &other.rows)?),
            "if sorted(rows(&actual)) == sorted(rows(&other)) {\n    return Ok(());\n}",
        ])
    })?;
    let code = lines!["dataset.checkout_latest().await?;", others];
    Ok(only_if(matches!(step.op, Op::Commit(_)), code))
}

impl ToRust for ConcurrentScans {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let (all, count) = (answer::filtered(step, &[])?, self.scans);
        let scan = read::filtered(step, "batch", Vec::new())?;
        let scan = block("async |_|", &lines![scan, "lance::Result::Ok(batch)"]);
        let assertion = same_rows(&all.schema, &all.rows)?;
        let each = block("for actual in try_join_all(scans).await?", &assertion);
        Ok(format!("let scans = (0..{count}).map({scan});\n{each}"))
    }
}
