// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer index ops.

use super::{each, resets, text, thinned, vector};
use crate::op::Op;
use crate::op::index::{CreateIndex, OptimizeIndices, OptimizeMode, Prewarm, Segments, Stages};
use crate::table::Table;

pub fn create(op: &CreateIndex, _: &Table) -> Vec<Op> {
    let mut variants = resets!(
        op, segments, untrained, size, seeds, metric, replace, kind, target, inferred
    );
    if let Some(segments) = &op.segments {
        let mut plainer = resets!(segments, merged, partial);
        plainer.push(Segments {
            fragments: 1,
            ..*segments
        });
        variants.extend(plainer.into_iter().map(|it| CreateIndex {
            segments: Some(it),
            ..op.clone()
        }));
    }
    // A degenerate size stays only where a small one will not do.
    if matches!(op.size, Some(0 | 17..)) {
        variants.push(CreateIndex {
            size: Some(2),
            ..op.clone()
        });
    }
    variants.extend(text::index(op));
    variants.extend(vector::index(op));
    each(Op::CreateIndex, variants)
}

pub fn optimize(op: &OptimizeIndices, _: &Table) -> Vec<Op> {
    let mut variants = resets!(op, stages, names, task_rows, segment_rows, rebalance, mode);
    let edited = |edit: &dyn Fn(&mut OptimizeIndices)| {
        let mut copy = op.clone();
        edit(&mut copy);
        copy
    };
    variants.extend(thinned(&op.names).map(|names| edited(&|it| it.names.clone_from(&names))));
    if op.stages == Stages::Partial {
        variants.push(edited(&|it| it.stages = Stages::Apart));
    }
    if matches!(op.mode, OptimizeMode::Merge(3..)) {
        variants.push(edited(&|it| it.mode = OptimizeMode::Merge(2)));
    }
    if op.is_bounded() {
        variants.push(edited(&|it| {
            (it.task_rows, it.segment_rows) = (Some(1), None)
        }));
    }
    each(Op::OptimizeIndices, variants)
}

pub fn prewarm(op: &Prewarm, _: &Table) -> Vec<Op> {
    each(Op::Prewarm, resets!(op, last_segment, positions))
}
