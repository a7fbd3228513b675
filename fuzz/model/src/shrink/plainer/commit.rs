// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer prefixes, commits and crowds.

use strum::IntoEnumIterator;

use super::{each, resets};
use crate::op::Op;
use crate::op::commit::{Commit, Crowd, Fault, Folder, Stage};

pub fn stage(op: &Stage) -> Vec<Op> {
    each(Op::Stage, resets!(op, held))
}

pub fn commit(op: &Commit) -> Vec<Op> {
    each(Op::Commit, resets!(op, late, detached))
}

pub fn fault(op: &Fault) -> Vec<Op> {
    let plainer = [
        Fault { after: 0, ..*op },
        Fault {
            after: op.after.saturating_sub(1),
            ..*op
        },
        Fault {
            effect: Default::default(),
            ..*op
        },
    ];
    // A folder says more than a count of requests, and holds in a reproducer with other caches.
    let folders = Folder::iter().filter(|it| op.files == Folder::Any && *it != Folder::Any);
    let placed = folders.flat_map(|files| {
        (0..=op.after.min(2)).map(move |after| Fault {
            files,
            after,
            ..*op
        })
    });
    each(Op::Fault, placed.chain(plainer).collect())
}

pub fn crowd(op: &Crowd) -> Vec<Op> {
    let mut plainer = resets!(op, filter);
    plainer.push(Crowd {
        scans: op.scans.min(2),
        ..op.clone()
    });
    each(Op::Crowd, plainer)
}
