// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer legacy copies.

use super::{each, read, resets, scan_of};
use crate::op::Op;
use crate::op::legacy::Legacy;
use crate::table::Table;

/// A bug that the table itself shows is not about the format, so its own reads come first.
pub fn legacy(op: &Legacy, table: &Table) -> Vec<Op> {
    let mut variants = resets!(op, take, scan, delete, compact, file_rows, group_rows);
    let takes = op.take.iter().flat_map(|it| read::take(it, table));
    for read in read::scan(&op.scan, table).into_iter().chain(takes) {
        let mut copy = op.clone();
        match read {
            Op::Scan(scan) => copy.scan = scan,
            Op::Take(take) => copy.take = Some(take),
            _ => continue,
        }
        variants.push(copy);
    }
    let own = op.reads().chain([scan_of(op.delete.as_ref())]);
    own.chain(each(Op::Legacy, variants)).collect()
}
