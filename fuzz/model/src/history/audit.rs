// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which versions are read from cold after an op, and with which queries.

use std::sync::Arc;

use super::Version;
use crate::expect::Model;
use crate::full_text::corpus::joined;
use crate::op::Op;
use crate::op::alike::Similar;
use crate::op::history::At;
use crate::op::index::{IndexKind, Prewarm};
use crate::op::read::Count;
use crate::op::text::Match;
use crate::op::vector::Nearest;
use crate::predicate::Predicate;
use crate::table::{Index, Table};
use crate::value::Value;

/// A version that must read in full.
pub struct Held {
    pub version: Version,
    /// How to ask its dataset for it: by its line or by a tag.
    pub at: At,
    /// Queries that make Lance read the files of its indices.
    pub probes: Vec<Op>,
}

/// `after` is the state that the op leaves.
pub fn audited(after: &Model, op: &Op) -> Vec<Held> {
    let history = &after.history;
    let removes_files = matches!(op, Op::Cleanup(_) | Op::DropBranch(_));
    let commits = history.lines.iter().flat_map(|(name, line)| {
        line.kept().map(|(back, table)| {
            let (line, table) = (name.clone(), table.clone());
            (At::Line(name.clone(), back), Version { line, table })
        })
    });
    let tags = history.tags.iter();
    let tags = tags.map(|((_, name), version)| (At::Tag(name.clone()), version.clone()));
    let is_wanted = |(at, _): &(At, Version)| match (op, at) {
        (Op::Tag(op), At::Tag(name)) => op.name == *name,
        (Op::Branch(op), At::Line(name, _)) => op.name == *name,
        (Op::Clone(op), At::Line(name, _)) => op.name == *name,
        (Op::Reopen, At::Line(name, back)) => *back == 0 && *name != history.current,
        (Op::Reopen, _) => true,
        _ => removes_files,
    };
    let held = |(at, version): (At, Version)| Held {
        probes: match removes_files {
            true => probes(after, &version.table),
            false => Vec::new(),
        },
        version,
        at,
    };
    commits.chain(tags).filter(is_wanted).map(held).collect()
}

/// For each index a query about a value in its column, and a request to load all of it.
pub fn probes(model: &Model, table: &Arc<Table>) -> Vec<Op> {
    let model = Model {
        table: table.clone(),
        ..Model::new(&model.settings)
    };
    let ops = table.indices.iter().flat_map(|index| {
        let load = Op::Prewarm(Prewarm {
            name: index.name.clone(),
            ..Prewarm::default()
        });
        query(table, index).into_iter().chain([load])
    });
    let is_valid = |op: &Op| model.expect(op).is_ok_and(|it| it.success.is_some());
    ops.filter(is_valid).collect()
}

fn query(table: &Table, index: &Index) -> Option<Op> {
    let column = index.column.clone();
    let cell = table.cells(&column).find(|it| !it.is_null())?;
    let item = cell.items().first();
    let filter = match index.kind {
        IndexKind::Inverted => {
            let Value::Text(words) = item.unwrap_or(cell).clone() else {
                return None;
            };
            return Some(Op::Match(Match {
                column,
                words,
                ..Match::default()
            }));
        }
        IndexKind::MinHashLsh => {
            return Some(Op::Similar(Similar {
                column,
                text: joined(cell),
                ..Similar::default()
            }));
        }
        kind if kind.is_vector() => {
            let vector = item.filter(|it| !it.items().is_empty()).unwrap_or(cell);
            return Some(Op::Nearest(Nearest {
                column,
                query: vec![1.0; vector.items().len()],
                k: 1,
                metric: index.metric,
                ..Nearest::default()
            }));
        }
        IndexKind::NGram | IndexKind::Fm => Predicate::Contains(column, cell.clone()),
        IndexKind::LabelList => Predicate::HasAny(column, vec![item?.clone()]),
        _ => Predicate::Eq(column, cell.clone()),
    };
    Some(Op::Count(Count {
        filter: Some(filter),
    }))
}
