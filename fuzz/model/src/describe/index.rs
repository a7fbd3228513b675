// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Index ops in words.

use itertools::Itertools;

use super::{flag, number, options, text, vector};
use crate::expect::Misfit;
use crate::op::index::{
    CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode, Prewarm, Segments, Stages,
};
use crate::table::Table;

pub fn create(op: &CreateIndex, _: &Table) -> Result<String, Misfit> {
    let mut all = match op.kind {
        IndexKind::Inverted => text::index_options(op),
        IndexKind::MinHashLsh => vec![number("shingle_size", op.size)],
        IndexKind::Fm => vec![number("num_segments", op.size)],
        kind if kind.is_vector() => vector::index_options(op),
        _ => vec![json(op), number("rows per zone", op.size)],
    };
    all.extend([
        op.seeds.map(|it| format!("use_seeds = {it}")),
        flag("untrained", op.untrained),
        flag("replace", op.replace),
    ]);
    all.extend(op.segments.into_iter().flat_map(segments));
    let (kind, options) = (op.kind, options(all));
    Ok(format!(
        "CREATE {kind:?} INDEX {} ON {}{options}",
        op.name, op.column
    ))
}

fn json(op: &CreateIndex) -> Option<String> {
    let (path, ty) = op.json.as_ref()?;
    let ty = match op.inferred {
        true => "its inferred type".to_owned(),
        false => format!("{ty:?}"),
    };
    Some(format!("{path:?} as {ty} in a {:?}", op.target))
}

fn segments(segments: Segments) -> [Option<String>; 3] {
    [
        number("fragments per segment", Some(segments.fragments)),
        flag("only every second segment", segments.partial),
        flag("merged before the commit", segments.merged),
    ]
}

pub fn optimize(op: &OptimizeIndices, _: &Table) -> Result<String, Misfit> {
    let mode = format!("{:?}", op.mode).to_lowercase();
    let options = options([
        flag(&mode, op.mode != OptimizeMode::Auto),
        number("max_rows_per_task", op.task_rows),
        number("max_rows_per_segment", op.segment_rows),
        flag("partition rebalancing", op.rebalance),
        flag("plan, execute and commit", op.stages != Stages::Together),
        flag("only every second task", op.stages == Stages::Partial),
    ]);
    let names = op.names.iter().map(|name| format!(" {name}")).join(",");
    Ok(format!("OPTIMIZE INDICES{names}{options}"))
}

pub fn drop(op: &DropIndex, _: &Table) -> Result<String, Misfit> {
    Ok(format!("DROP INDEX {}", op.name))
}

pub fn prewarm(op: &Prewarm, _: &Table) -> Result<String, Misfit> {
    let options = options([
        flag("its last segment", op.last_segment),
        flag("with positions", op.positions),
    ]);
    Ok(format!("PREWARM INDEX {}{options}", op.name))
}
