// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Staged ops and their commits. What waits in between is named by the number of its step.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::{Commit, Crowd, Staging};
use lance_fuzz_model::op::read::Scan;

use super::rows::{literal, same_rows};
use super::{TableCheck, compact, ending, fragment, index, read, request, table_check, write};
use crate::answer;
use crate::layout::indent;
use crate::plan::{Outcome, Plan, Step};

pub const IMPORTS: &[(&str, &str)] = &[
    ("futures::future", "try_join_all"),
    (
        "lance::dataset",
        "CommitBuilder DeleteBuilder InsertBuilder",
    ),
    ("lance::dataset::index", "DatasetIndexRemapperOptions"),
    (
        "lance::dataset::optimize",
        "commit_compaction plan_compaction",
    ),
    (
        "lance::index",
        "commit_existing_index_segments=DatasetIndexExt",
    ),
    ("futures", "try_next=TryStreamExt"),
];

const BUILDER: &str = "CommitBuilder::new(Arc::new(dataset.clone()))";
const REWRITE: &str = "let mut rewrites = Vec::new();
for task in plan_compaction(&dataset, &options).await?.compaction_tasks() {
    rewrites.push(task.execute(&dataset).await?);
}";

/// Binds `transaction`, or `done` where the op [reports its rows](reports_rows).
fn transaction(step: &Step) -> Result<String, Misfit> {
    match &step.op {
        Op::WriteColumns(op) => fragment::write_columns(step, op),
        Op::UpdateColumns(op) => fragment::update_columns(step, op),
        Op::Overlay(op) => fragment::overlay(step, op),
        Op::FragmentAppend(op) => fragment::fragment_append(step, op),
        Op::FragmentDelete(op) => fragment::fragment_delete(step, op),
        Op::FragmentAddColumn(op) => fragment::fragment_add_column(step, op),
        _ => write::uncommitted(step),
    }
}

fn reports_rows(op: &Op) -> bool {
    matches!(op, Op::Delete(_) | Op::MergeInsert(_))
}

pub fn at_once(step: &Step) -> Result<String, Misfit> {
    Ok(format!(
        "{}\ndataset = {BUILDER}.execute(transaction).await?;",
        transaction(step)?
    ))
}

pub fn stage(plan: &Plan, step: &Step, staging: Staging) -> Result<String, Misfit> {
    let (number, commit) = (step.number, plan.commit_of(step));
    let is_held = commit.is_some_and(|it| it.needs_old_handle(staging));
    let hold = is_held.then(|| format!("let old_{number} = dataset.clone();"));
    let (code, value) = match (staging, &step.op) {
        (Staging::Transaction, op) if reports_rows(op) => (transaction(step)?, "done"),
        (Staging::Transaction, _) => (transaction(step)?, "transaction"),
        (Staging::Rewrites, Op::Compact(op)) => (
            format!("{}\n{REWRITE}", compact::options(op)),
            "(rewrites, options)",
        ),
        (Staging::Segments, _) => (
            format!(
                "let mut dataset = dataset.clone();\n{}",
                request(plan, step)?
            ),
            "segments",
        ),
        (Staging::Stream, Op::Scan(op)) => (read::start_scan(step, op)?, "(first, stream)"),
        _ => return Ok(hold.unwrap_or_default()),
    };
    let name = format!("{}staged_{number}", if commit.is_some() { "" } else { "_" });
    let work = match &step.outcome {
        Outcome::MayEndHere(refusals) => format!(
            "let result: lance::Result<_> = async {{\n{}\n    Ok({value})\n}}\n.await;\n{}\nlet {name} = result?;",
            indent(&code),
            ending(refusals)
        ),
        _ => format!("let {name} = {{\n{}\n    {value}\n}};", indent(&code)),
    };
    Ok(hold.into_iter().chain([work]).join("\n"))
}

pub fn commit(plan: &Plan, step: &Step, op: &Commit) -> Result<String, Misfit> {
    let staged = plan.staged_for(step, &op.name)?;
    let staging = staged.staging().map_or(Staging::Handle, |(_, it)| it);
    let work = format!("staged_{}", staged.number);
    let mut code = match (staging, &staged.op) {
        (Staging::Transaction, _) => land(step, &staged, op, &work)?,
        (Staging::Rewrites, _) => format!(
            "let (rewrites, options) = {work};\nlet remapper = Arc::new(DatasetIndexRemapperOptions::default());\n\
             commit_compaction(&mut dataset, rewrites, remapper, &options).await?;"
        ),
        (Staging::Segments, Op::CreateIndex(op)) => index::commit_segments(op, &work),
        (Staging::Stream, Op::Scan(op)) => format!(
            "let (first, stream) = {work};\nlet mut batches: Vec<_> = stream.try_collect().await?;\n\
             batches.splice(..0, first);\n{}",
            same_batches(&staged, op)?
        ),
        _ => request(plan, &staged)?,
    };
    if op.late {
        code = format!("store.hide_versions_after(&dataset);\n{code}");
    }
    let old = format!("dataset = old_{};\n{code}", staged.number);
    Ok(match op.needs_old_handle(staging) {
        true if op.detached || staged.op.kind().is_query() => {
            format!("{{\n{}\n}}", indent(&format!("let {old}")))
        }
        true => old,
        false => code,
    })
}

fn land(step: &Step, staged: &Step, op: &Commit, work: &str) -> Result<String, Misfit> {
    let (set_up, builder, transaction) = match reports_rows(&staged.op) {
        true => (
            format!(
                "let mut builder = {BUILDER};\nif let Some(rows) = {work}.affected_rows {{\n    \
                 builder = builder.with_affected_rows(rows);\n}}\n"
            ),
            "builder",
            format!("{work}.transaction"),
        ),
        false => (String::new(), BUILDER, work.to_owned()),
    };
    if !op.detached {
        return Ok(format!(
            "{set_up}dataset = {builder}.execute({transaction}).await?;"
        ));
    }
    let own = step
        .model
        .rivals
        .committing
        .as_ref()
        .and_then(|it| it.own.success.as_ref());
    let after = own
        .and_then(|it| it.table.clone())
        .unwrap_or_else(|| staged.before.clone());
    Ok(format!(
        "{set_up}let dataset = {builder}.with_detached(true).execute({transaction}).await?;\n{}",
        table_check(
            &Step {
                after,
                ..staged.clone()
            },
            TableCheck::Rows
        )?
    ))
}

/// Asserts that `batches` hold what the scan must return.
fn same_batches(step: &Step, op: &Scan) -> Result<String, Misfit> {
    let (all, _) = answer::scan(step, op)?;
    Ok(match all.rows.is_empty() {
        true => "assert!(batches.iter().all(|it| it.num_rows() == 0));".to_owned(),
        false => format!(
            "let actual = concat_batches(&batches[0].schema(), &batches)?;\n{}",
            same_rows(&all.schema, &all.rows)?
        ),
    })
}

/// The reproducer goes on from the latest version, unless that is another allowed outcome.
pub fn afterwards(step: &Step) -> Result<String, Misfit> {
    let mut code = "\ndataset.checkout_latest().await?;".to_owned();
    for other in &step.others {
        code.push_str(&format!(
            "\n// The write may also have been rebased, or run again.\n{}\nlet other = {};\n\
             if sorted(rows(&actual)) == sorted(rows(&other)) {{\n    return Ok(());\n}}",
            super::scan_of(other),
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
    let one = read::scanning(step, "batch", vec![Some(read::ALL.to_owned())])?;
    Ok(format!(
        "let scans = (0..{}).map(async |_| {{\n{}\n    lance::Result::Ok(batch)\n}});\n\
         for actual in try_join_all(scans).await? {{\n{}\n}}",
        op.scans,
        indent(&one),
        indent(&same_rows(&all.schema, &all.rows)?)
    ))
}
