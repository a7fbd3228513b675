// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Staging, commits, faults and crowds.

use super::{filter, flag, options};
use crate::expect::Misfit;
use crate::op::commit::{Blow, Commit, Crowd, Fault, Folder, Stage};
use crate::table::Table;

pub fn stage(op: &Stage) -> String {
    match op.held {
        true => format!(
            "HOLD this handle, and run the next step on it at COMMIT {}",
            op.name
        ),
        false => format!("STAGE the next step, and end it at COMMIT {}", op.name),
    }
}

pub fn commit(op: &Commit) -> String {
    let late = flag("rivals land just before its manifest is put", op.late);
    format!(
        "COMMIT {}{}",
        op.name,
        options([late, flag("detached", op.detached)])
    )
}

pub fn fault(op: &Fault) -> String {
    let place = match op.files {
        Folder::Any => String::new(),
        files => format!(" under {}/", files.in_path().trim_start_matches('/')),
    };
    let effect = match op.effect {
        Blow::Fail => "fails",
        Blow::LoseReply => "is carried out, but reported as failed",
        Blow::Outage => "fails, as do all such requests after it",
        Blow::Crash => "fails, and nothing is written after it",
    };
    let number = u64::from(op.after) + 1;
    format!(
        "FAULT in the next step: {} number {number}{place} {effect}",
        op.request
    )
}

pub fn crowd(op: &Crowd, table: &Table) -> Result<String, Misfit> {
    let filter = filter(op.filter.as_ref(), table)?;
    Ok(format!(
        "SELECT *{filter} [{} scans at once, over shared cold caches]",
        op.scans
    ))
}
