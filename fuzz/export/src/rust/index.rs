// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Index ops.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::commit::Staging;
use lance_fuzz_model::op::index::{
    Coverage, CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode, Prewarm, Segments,
    Stages,
};
use lance_fuzz_model::types::Name;

use super::{full_text, text, vector};
use crate::layout::{call, group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    (
        "lance::index",
        "create_index_builder=DatasetIndexExt index_statistics=DatasetIndexExt \
         prewarm_index=DatasetIndexExt prewarm_index_with_options=DatasetIndexExt \
         load_indices_by_name=DatasetIndexExt",
    ),
    (
        "lance::index::optimize",
        "commit_optimize_indices plan_optimize_indices",
    ),
    ("lance_index", "FtsPrewarmOptions PrewarmOptions"),
];

const POSITIONS: &str =
    "let options = PrewarmOptions::Fts(FtsPrewarmOptions::new().with_position(true));\n";

pub fn create(step: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    let (kind, params) = match op.kind {
        IndexKind::Inverted => ("Inverted".to_owned(), full_text::index_params(step, op)?),
        IndexKind::Json => ("Scalar".to_owned(), scalar_params(op)),
        kind if kind.is_vector() => ("Vector".to_owned(), vector::index_params(step, op)?),
        kind => (format!("{kind:?}"), scalar_params(op)),
    };
    let (name, replace) = (text(&op.name), op.replace);
    let subject = format!("&[{}], IndexType::{kind}", text(&op.column));
    let builder = format!(
        "dataset\n    .create_index_builder({subject}, &params)\n    .name({name}.into()){}",
        if replace { "\n    .replace(true)" } else { "" }
    );
    let request = match op.segments {
        Some(how)
            if step
                .staging()
                .is_some_and(|(_, it)| it == Staging::Segments) =>
        {
            in_segments(how, &builder)
        }
        Some(how) => format!(
            "{}\n{}",
            in_segments(how, &builder),
            commit_segments(op, "segments")
        ),
        None if op.untrained => format!("{builder}\n    .train(false)\n    .await?;"),
        None => format!(
            "dataset\n    .create_index({subject}, Some({name}.into()), &params, {replace})\n    \
             .await?;"
        ),
    };
    let covered = op.coverage(&step.before);
    let covered = covered.map(|it| coverage(step, &op.name, it));
    Ok(format!(
        "{params}\n{request}{}",
        covered.unwrap_or_default()
    ))
}

fn scalar_params(op: &CreateIndex) -> String {
    let plain = match op.kind {
        IndexKind::Json => "new(\"json\".into())".to_owned(),
        kind => format!("for_builtin(BuiltinIndexType::{kind:?})"),
    };
    let knobs = op.knobs().into_iter();
    // A number in `json!` is an `i32` unless it says otherwise.
    let knobs = knobs.map(|(knob, value)| match value.as_u64() {
        Some(0x8000_0000..) => format!("\"{knob}\": {value}_u32"),
        _ => format!("\"{knob}\": {value}"),
    });
    let knobs = match knobs.collect_vec() {
        none if none.is_empty() => String::new(),
        some => {
            let call = group(".with_params(&json!({ ", some, " }))");
            format!(
                "\n{}",
                indent(&call.replace(" \n", "\n").replace("\n }", "\n}"))
            )
        }
    };
    format!("let params = ScalarIndexParams::{plain}{knobs};")
}

fn every_second(is_partial: bool) -> &'static str {
    if is_partial { ".step_by(2)" } else { "" }
}

pub fn commit_segments(op: &CreateIndex, segments: &str) -> String {
    let (name, column) = (text(&op.name), text(&op.column));
    format!("dataset.commit_existing_index_segments({name}, {column}, {segments}).await?;")
}

/// Binds `segments`.
fn in_segments(how: Segments, builder: &str) -> String {
    let build = format!(
        "let segment = {builder}\n    .fragments(group.to_vec())\n    .execute_uncommitted()\n    \
         .await?;\nsegments.push(segment);"
    );
    let merge = match how.merged {
        true => "\nlet segments = vec![dataset.merge_existing_index_segments(segments).await?];",
        false => "",
    };
    format!(
        "let ids: Vec<_> = dataset.fragments().iter().map(|it| it.id as u32).collect();\n\
         let mut segments = Vec::new();\nfor group in ids.chunks({}){} {{\n{}\n}}{merge}",
        how.fragments,
        every_second(how.partial),
        indent(&build)
    )
}

/// Asserted where the indices are.
fn coverage(step: &Step, name: &Name, expected: Coverage) -> String {
    let Some(none) = step.zero_statistic(expected) else {
        return String::new();
    };
    format!(
        "\nlet statistics = dataset.index_statistics({}).await?;\n\
         let statistics: serde_json::Value = statistics.parse().unwrap();\n\
         assert_eq!(statistics[\"{none}\"], 0);",
        text(name)
    )
}

pub fn optimize(step: &Step, op: &OptimizeIndices) -> Result<String, Misfit> {
    let request = match (op.stages, &options(op)[..]) {
        (Stages::Together, [plain]) => format!("dataset.optimize_indices(&{plain}).await?;"),
        (stages, chain) => {
            let request = match stages {
                Stages::Together => "dataset.optimize_indices(&options).await?;".to_owned(),
                _ => in_stages(stages == Stages::Partial),
            };
            format!("let options = {};\n{request}", chain.join("\n    "))
        }
    };
    let completed = op.completed(&step.before).into_iter();
    let mut covered = completed.map(|name| coverage(step, name, Coverage::Everything));
    Ok([request, covered.join("")].concat())
}

fn options(op: &OptimizeIndices) -> Vec<String> {
    let mode = match op.mode {
        OptimizeMode::Auto => "new()".to_owned(),
        OptimizeMode::Append => "append()".to_owned(),
        OptimizeMode::Merge(segments) => format!("merge({segments})"),
        OptimizeMode::Retrain => "retrain()".to_owned(),
    };
    let names = op.names.iter().map(|it| format!("{}.into()", text(it)));
    let bound = |name, rows: Option<u32>| rows.map(|it| format!(".{name}(Some({it}))"));
    let chain = [
        Some(format!("OptimizeOptions::{mode}")),
        (!op.names.is_empty()).then(|| call(".index_names", [group("vec![", names, "]")])),
        bound("max_rows_per_task", op.task_rows),
        bound("max_rows_per_segment", op.segment_rows),
        (op.rebalance).then(|| ".with_partition_rebalancing()".to_owned()),
    ];
    chain.into_iter().flatten().collect()
}

fn in_stages(is_partial: bool) -> String {
    format!(
        "let plan = plan_optimize_indices(&dataset, &options).await?;
let (mut built, mut merged) = (Vec::new(), Vec::new());
for task in plan.tasks.iter(){} {{
    built.extend(task.execute(&dataset).await?);
}}
for merge in &plan.merges {{
    merged.extend(merge.execute(&dataset, &built).await?);
}}
commit_optimize_indices(&mut dataset, merged, &options).await?;",
        every_second(is_partial)
    )
}

pub fn drop(_: &Step, op: &DropIndex) -> Result<String, Misfit> {
    Ok(format!("dataset.drop_index({}).await?;", text(&op.name)))
}

pub fn prewarm(_: &Step, op: &Prewarm) -> Result<String, Misfit> {
    let (mut set_up, mut arguments) = (String::new(), vec![text(&op.name)]);
    let mut method = "dataset.prewarm_index".to_owned();
    if op.last_segment {
        set_up += &format!(
            "let segments = dataset.load_indices_by_name({}).await?;\n\
             let last = segments.last().unwrap().uuid;\n",
            text(&op.name)
        );
        method += "_segments";
        arguments.push("&[last]".to_owned());
    }
    if op.positions {
        set_up += POSITIONS;
        method += "_with_options";
        arguments.push("&options".to_owned());
    }
    Ok(format!("{set_up}{}.await?;", call(&method, arguments)))
}
