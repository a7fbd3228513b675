// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of blob reads.

use super::Summary;
use crate::op::blob::{BlobCall, Selector, TakeBlobs};

impl Summary {
    pub(super) fn take_blobs(&mut self, op: &TakeBlobs) {
        self.on(&op.column, ["blobs taken"]);
        self.note("byte range", op.range.is_some());
        self.note("by row id", op.by == Selector::RowId);
        self.note("by address", op.by == Selector::Address);
        self.note("planned blob read", op.call == BlobCall::Planned);
    }
}
