// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer blob reads.

use super::{each, resets, thinned};
use crate::op::Op;
use crate::op::blob::TakeBlobs;

pub fn take_blobs(op: &TakeBlobs) -> Vec<Op> {
    let mut variants = resets!(op, range, by, call);
    variants.extend(thinned(&op.offsets).map(|offsets| TakeBlobs {
        offsets,
        ..op.clone()
    }));
    each(Op::TakeBlobs, variants)
}
