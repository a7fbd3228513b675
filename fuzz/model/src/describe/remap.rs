// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering in words.

use super::{number, options};
use crate::op::remap::Recluster;

pub fn recluster(op: &Recluster) -> String {
    let options = options([
        number(
            "first fragments that stay",
            (op.skip > 0).then_some(op.skip.into()),
        ),
        number("rows per block of the map", op.block_rows),
    ]);
    format!(
        "RECLUSTER the rows in turn into {} fragments{options}",
        op.parts
    )
}
