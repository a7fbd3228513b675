// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cases on a target that was built without some of its cargo features, which reports call areas.

use lance_fuzz_model::state::index::IndexClass;
use lance_fuzz_model::triage::finding::LACKS_AREA;

use crate::prelude::*;
use crate::{build_info, ops};

/// The area that the op needs, if this build lacks it.
fn lacking(op: &Op) -> Option<&'static str> {
    let area = match op {
        Op::CreateIndex(index) => match index.kind.class() {
            IndexClass::Exact | IndexClass::Inexact => ops::area(op),
            IndexClass::Text => Some("full_text"),
            IndexClass::Ivf(_) | IndexClass::Hnsw(_) => Some("nearest"),
        },
        _ => ops::area(op),
    };
    area.filter(|area| build_info::lacks(area))
}

/// The harness fault for an op that this build lacks.
pub fn lacks_op(op: &Op) -> Mismatch {
    let area = lacking(op).unwrap_or_default();
    let kind = op.kind();
    Mismatch::harness(format!("{LACKS_AREA} the area {area}, which {kind} needs"))
}

/// The same fault for the first such op of a case.
pub fn first_lacking(case: &Case) -> Option<Finding> {
    let step = case.ops.iter().position(|op| lacking(op).is_some())?;
    Some(lacks_op(&case.ops[step]).in_step(case, step))
}

/// Takes out the ops that this build lacks, which count as skipped, and those that built on them.
pub fn strip(mut case: Case, stats: &mut Stats) -> Case {
    let removed = case.ops.extract_if(.., |op| lacking(op).is_some());
    let removed: Vec<_> = removed.map(|op| op.kind().to_string()).collect();
    if removed.is_empty() {
        return case;
    }
    for kind in removed {
        stats.ops.entry(kind).or_default().skipped += 1;
    }
    case.without_invalid_ops()
}
