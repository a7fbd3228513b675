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
use lance_fuzz_model::types::{Class, Name};

use super::{full_text, keyword, text, texts, vector};
use crate::layout::{call, group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

pub fn create(step: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    let mut arguments = vec![text(&op.column)];
    match op.kind.is_vector() {
        true => arguments.extend(vector::index_arguments(step, op)?),
        false => arguments.push(index_type(step, op)?),
    }
    arguments.push(format!("name={}", text(&op.name)));
    if step.before.index(&op.name).is_some() {
        arguments.push(format!("replace={}", boolean(op.replace)));
    }
    arguments.extend(keyword("train", op.untrained.then_some("False")));
    if op.kind == IndexKind::Inverted {
        arguments.extend(full_text::index_arguments(step, op)?);
    }
    let is_dictionary = step.before.field(&op.column)?.ty.class() == Class::Dictionary;
    if is_dictionary && op.kind == IndexKind::Bitmap && op.segments.is_some() {
        let cause = "pylance indexes a dictionary only with parameters, which make a bitmap's segments shards";
        return Err(Misfit(cause.to_owned()));
    }
    let request = match op.segments {
        Some(how)
            if step
                .staging()
                .is_some_and(|(_, it)| it == Staging::Segments) =>
        {
            in_segments(op, how, arguments)?
        }
        Some(how) => format!(
            "{}\n{}",
            in_segments(op, how, arguments)?,
            commit_segments(op, "segments")
        ),
        None if op.kind.is_vector() => call("ds.create_index", arguments),
        None => call("ds.create_scalar_index", arguments),
    };
    let covered = op.coverage(&step.before);
    let covered = covered.map(|it| coverage(step, &op.name, it));
    Ok([request, covered.unwrap_or_default()].concat())
}

fn boolean(flag: bool) -> &'static str {
    if flag { "True" } else { "False" }
}

/// pylance passes some kinds, and any dictionary column, on to Lance only with an `IndexConfig`.
fn index_type(step: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    if op.kind == IndexKind::Fm && op.size.is_some_and(|it| it > 1) {
        return Err(Misfit(
            "pylance builds an FM index as one segment".to_owned(),
        ));
    }
    let is_dictionary = step.before.field(&op.column)?.ty.class() == Class::Dictionary;
    let knobs = op
        .knobs()
        .into_iter()
        .map(|(knob, value)| match value.as_bool() {
            Some(flag) => format!("\"{knob}\": {}", boolean(flag)),
            None => format!("\"{knob}\": {value}"),
        });
    let (plugin, knobs) = (op.kind.plugin(), knobs.collect_vec());
    Ok(match op.kind {
        IndexKind::LabelList => text("LABEL_LIST"),
        kind if kind == IndexKind::Fm || is_dictionary || !knobs.is_empty() => {
            call("IndexConfig", [text(&plugin), group("{", knobs, "}")])
        }
        _ => text(&plugin.to_uppercase()),
    })
}

pub fn commit_segments(op: &CreateIndex, segments: &str) -> String {
    let (name, column) = (text(&op.name), text(&op.column));
    format!("ds.commit_existing_index_segments({name}, {column}, {segments})")
}

/// Binds `segments`.
fn in_segments(
    op: &CreateIndex,
    how: Segments,
    mut arguments: Vec<String>,
) -> Result<String, Misfit> {
    if matches!(op.kind, IndexKind::Fm | IndexKind::Json) {
        return Err(Misfit(format!("pylance builds no {:?} segments", op.kind)));
    }
    let size = u64::from(how.fragments);
    let stride = size * (1 + u64::from(how.partial));
    arguments.push(format!("fragment_ids=ids[at : at + {size}]"));
    let build = call("ds.create_index_uncommitted", arguments);
    let merge = match how.merged {
        true => "\nsegments = [ds.merge_existing_index_segments(segments)]",
        false => "",
    };
    Ok(format!(
        "ids = [fragment.fragment_id for fragment in ds.get_fragments()]\n\
         segments = [\n{}\n    for at in range(0, len(ids), {stride})\n]{merge}",
        indent(&build)
    ))
}

/// Asserted where the indices are.
fn coverage(step: &Step, name: &Name, expected: Coverage) -> String {
    let Some(none) = step.zero_statistic(expected) else {
        return String::new();
    };
    format!(
        "\nassert ds.stats.index_stats({})[\"{none}\"] == 0",
        text(name)
    )
}

pub fn optimize(step: &Step, op: &OptimizeIndices) -> Result<String, Misfit> {
    if op.is_bounded() || op.rebalance || op.stages != Stages::Together {
        let cause = "pylance's optimize_indices has no bounds, rebalancing or stages";
        return Err(Misfit(cause.to_owned()));
    }
    let mode = match op.mode {
        OptimizeMode::Auto => None,
        OptimizeMode::Append => keyword("num_indices_to_merge", Some(0)),
        OptimizeMode::Merge(segments) => keyword("num_indices_to_merge", Some(segments)),
        OptimizeMode::Retrain => keyword("retrain", Some("True")),
    };
    let names = (!op.names.is_empty()).then(|| texts(op.names.iter().map(|it| &**it)));
    let arguments = mode.into_iter().chain(keyword("index_names", names));
    let completed = op.completed(&step.before).into_iter();
    let mut covered = completed.map(|name| coverage(step, name, Coverage::Everything));
    Ok([
        call("ds.optimize.optimize_indices", arguments),
        covered.join(""),
    ]
    .concat())
}

pub fn drop(_: &Step, op: &DropIndex) -> Result<String, Misfit> {
    Ok(format!("ds.drop_index({})", text(&op.name)))
}

pub fn prewarm(_: &Step, op: &Prewarm) -> Result<String, Misfit> {
    let name = text(&op.name);
    let set_up = match op.last_segment {
        true => format!("[index] = [it for it in ds.describe_indices() if it.name == {name}]\n"),
        false => String::new(),
    };
    let last = op.last_segment.then_some("[index.segments[-1].uuid]");
    let arguments = [
        Some(name),
        keyword("with_position", op.positions.then_some("True")),
        keyword("index_segments", last),
    ];
    Ok([
        set_up,
        call("ds.prewarm_index", arguments.into_iter().flatten()),
    ]
    .concat())
}
