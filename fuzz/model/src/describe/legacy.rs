// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A legacy copy and its reads in words.

use super::{filter, number, options, sentence};
use crate::expect::Misfit;
use crate::op::legacy::Legacy;
use crate::table::Table;

pub fn legacy(op: &Legacy, table: &Table) -> Result<String, Misfit> {
    let sizes = options([
        number("rows per file", op.file_rows),
        number("rows per group", op.group_rows),
    ]);
    let (left, mut steps) = (op.left(table), Vec::new());
    if op.delete.is_some() {
        steps.push(format!("DELETE{}", filter(op.delete.as_ref(), &left)?));
    }
    steps.extend(op.compact.then(|| "COMPACT".to_owned()));
    for read in op.reads() {
        steps.push(sentence(&read, &left)?);
    }
    Ok(format!(
        "on a copy in the legacy format{sizes}: {}",
        steps.join("; ")
    ))
}
