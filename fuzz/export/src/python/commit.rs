// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Staged ops and their commits.
//!
//! pylance cannot hand the rows of a staged delete or merge to a commit. So those, like inserts and
//! scans, run whole at their commit, on a handle of the version that they were staged on.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::{Commit, Crowd, Staging};
use lance_fuzz_model::op::read::Scan;

use super::rows::{literal, same_rows};
use super::{compact, fragment, index, read, request, scan_of};
use crate::answer;
use crate::layout::indent;
use crate::plan::{Plan, Step};

pub const IMPORTS: &[(&str, &str)] = &[("Compaction", "from lance.optimize import Compaction")];

/// Binds `operation`, if the op is one on fragments.
fn operation(step: &Step) -> Option<Result<String, Misfit>> {
    Some(match &step.op {
        Op::WriteColumns(op) => fragment::write_columns(step, op),
        Op::UpdateColumns(op) => fragment::update_columns(step, op),
        Op::Overlay(op) => fragment::overlay(step, op),
        Op::FragmentAppend(op) => fragment::fragment_append(step, op),
        Op::FragmentDelete(op) => fragment::fragment_delete(step, op),
        Op::FragmentAddColumn(op) => fragment::fragment_add_column(step, op),
        _ => return None,
    })
}

pub fn at_once(step: &Step) -> Result<String, Misfit> {
    let staging = operation(step).transpose()?.unwrap_or_default();
    Ok(format!(
        "{staging}\nds = lance.LanceDataset.commit(ds, operation, read_version=ds.version)"
    ))
}

/// Whether any of the op's work is done when it is staged.
pub fn calls_lance(staging: Staging) -> bool {
    matches!(staging, Staging::Rewrites | Staging::Segments)
}

pub fn stage(plan: &Plan, step: &Step, staging: Staging) -> Result<String, Misfit> {
    let work = format!("staged_{}", step.number);
    Ok(match (staging, &step.op) {
        (Staging::Rewrites, Op::Compact(op)) => format!(
            "{}\n{work} = [task.execute(ds) for task in Compaction.plan(ds, options).tasks], options",
            compact::with_options("options = dict", op)?
        ),
        (Staging::Segments, _) => format!("{}\n{work} = segments", request(plan, step)?),
        _ => format!("{work} = ds.checkout_version(ds.version)"),
    })
}

pub fn commit(plan: &Plan, step: &Step, op: &Commit) -> Result<String, Misfit> {
    if op.late || op.detached {
        return Err(Misfit(
            "a late or detached commit is written only in Rust".to_owned(),
        ));
    }
    let mut staged = plan.staged_for(step, &op.name)?;
    if let Op::Scan(scan) = &mut staged.op {
        // Caches of its own would need a new handle, which would be on the latest version.
        scan.tuning.cache_bytes = None;
    }
    let work = format!("staged_{}", staged.number);
    Ok(match (staged.staging(), &staged.op) {
        (Some((_, Staging::Rewrites)), _) => format!("Compaction.commit(ds, *{work})"),
        (Some((_, Staging::Segments)), Op::CreateIndex(op)) => index::commit_segments(op, &work),
        _ => format!("ds = {work}\n{}", request(plan, &staged)?),
    })
}

/// The reproducer goes on from the latest version, unless that is another allowed outcome.
pub fn afterwards(step: &Step) -> Result<String, Misfit> {
    let mut code = "\nds.checkout_latest()".to_owned();
    for other in &step.others {
        code.push_str(&format!(
            "\n# The write may also have been rebased, or run again.\n{}\nother = {}\n\
             if sorted(rows(actual)) == sorted(rows(other)):\n    return",
            scan_of(other),
            literal(&other.schema, &other.rows)?
        ));
    }
    Ok(code)
}

pub fn crowd(step: &Step, op: &Crowd) -> Result<String, Misfit> {
    let scan = Scan {
        filter: op.filter.clone(),
        ..Scan::default()
    };
    let (all, _) = answer::scan(step, &scan)?;
    let one = read::scanning(step, "ds.to_table", vec![read::filter(step)?]);
    Ok(format!(
        "with ThreadPoolExecutor({0}) as pool:\n    scans = list(pool.map(lambda _: {one}, range({0})))\n\
         for actual in scans:\n{1}",
        op.scans,
        indent(&same_rows(&all.schema, &all.rows)?)
    ))
}
