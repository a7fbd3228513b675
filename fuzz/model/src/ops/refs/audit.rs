// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which versions are read with cold caches after an op, and with which queries.

use crate::ops::index::{Prewarm, query_about};
use crate::ops::prelude::*;
use crate::state::history::{At, Version};

/// A version that must read in full.
pub struct AuditedVersion {
    pub version: Version,
    /// How to ask its dataset for it: by its branch or by a tag.
    pub at: At,
    /// Queries that make Lance read the files of its indices.
    pub probes: Vec<Op>,
}

/// `after` is the state that the op leaves.
pub fn audited(after: &Model, op: &Op) -> Vec<AuditedVersion> {
    let history = &after.history;
    let removes_files = matches!(op, Op::Cleanup(_) | Op::DropBranch(_));
    let commits = history.all_branches().iter().flat_map(|(name, branch)| {
        branch.kept().map(|(back, table)| {
            let (branch, table) = (name.clone(), table.clone());
            (At::Branch(name.clone(), back), Version { branch, table })
        })
    });
    let tags = history.tags.iter();
    let tags = tags.map(|((_, name), version)| (At::Tag(name.clone()), version.clone()));
    let is_wanted = |(at, _): &(At, Version)| match (op, at) {
        (Op::Tag(op), At::Tag(name)) => op.name == *name,
        (Op::Branch(op), At::Branch(name, _)) => op.name == *name,
        (Op::CloneTable(op), At::Branch(name, _)) => op.name == *name,
        (Op::Reopen(_), At::Branch(name, back)) => *back == 0 && *name != *history.current(),
        (Op::Reopen(_), _) => true,
        // An op that neither names a version nor removes files cannot harm an older one.
        _ => removes_files,
    };
    let audit = |(at, version): (At, Version)| AuditedVersion {
        probes: match removes_files {
            true => probes(after, &version.table),
            false => Vec::new(),
        },
        version,
        at,
    };
    commits.chain(tags).filter(is_wanted).map(audit).collect()
}

/// For each index a query about a value in its column, and a request to load all of it.
pub fn probes(model: &Model, table: &Arc<Table>) -> Vec<Op> {
    let mut model = Model::new(&model.settings);
    model.table = table.clone();
    let ops = table.indices.iter().flat_map(|index| {
        let load = Op::Prewarm(Prewarm {
            name: index.name.clone(),
            ..Prewarm::default()
        });
        let cell = table.cells(&index.column).find(|cell| !cell.is_null());
        cell.and_then(|cell| query_about(index, cell))
            .into_iter()
            .chain([load])
    });
    let succeeds = |op: &Op| model.expect(op).is_ok_and(|own| own.success.is_some());
    ops.filter(succeeds).collect()
}
