// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cases on a target that was built without some of the driver's areas.

use lance_fuzz_model::Case;
use lance_fuzz_model::finding::{Finding, Mismatch};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::protocol::{LACKS_AREA, Stats};
use lance_fuzz_model::shrink::without_misfits;

use crate::{build_info, ops};

/// The area that the op needs, if this build lacks it.
fn lacking(op: &Op) -> Option<&'static str> {
    let area = match op {
        Op::CreateIndex(index) if index.kind.is_vector() => Some("vector"),
        Op::CreateIndex(index) if index.kind == IndexKind::Inverted => Some("text"),
        _ => ops::area(op),
    };
    area.filter(|area| build_info::lacks(area))
}

/// The fault of asking this build for an op that it does not have.
pub fn refusal(op: &Op) -> Mismatch {
    let area = lacking(op).unwrap_or_default();
    let kind = op.kind();
    Mismatch::harness(format!("{LACKS_AREA} the area {area}, which {kind} needs"))
}

/// The answer to a case that cannot be run as it is written.
pub fn refusal_of_case(case: &Case) -> Option<Finding> {
    let step = case.ops.iter().position(|op| lacking(op).is_some())?;
    Some(refusal(&case.ops[step]).in_step(case, step))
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
    without_misfits(case)
}
