// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The plainest query that goes through an index.

use crate::ops::fts::corpus::joined;
use crate::ops::fts::{Match, MinHashSearch};
use crate::ops::prelude::*;
use crate::ops::read::Count;
use crate::ops::vector::Nearest;

/// It may be invalid, and some kinds of index may leave it to a scan.
pub fn query_about(index: &Index, cell: &Value) -> Option<Op> {
    let column = index.column.clone();
    let item = cell.items().first();
    let count = |filter| {
        Op::Count(Count {
            filter: Some(filter),
        })
    };
    Some(match index.kind {
        IndexKind::Inverted => {
            let Value::Text(terms) = item.unwrap_or(cell).clone() else {
                return None;
            };
            Op::Match(Match {
                column,
                terms,
                ..Match::default()
            })
        }
        IndexKind::MinHashLsh => Op::MinHashSearch(MinHashSearch {
            column,
            text: joined(cell),
            ..MinHashSearch::default()
        }),
        kind if kind.is_vector() => {
            let vector = item.filter(|item| !item.items().is_empty()).unwrap_or(cell);
            Op::Nearest(Nearest {
                column,
                query: vec![1.0; vector.items().len()],
                k: 1,
                metric: index.metric,
                ..Nearest::default()
            })
        }
        IndexKind::NGram | IndexKind::Fm => count(Predicate::Contains(column, cell.clone())),
        IndexKind::RTree => count(Predicate::Intersects(column, cell.clone())),
        IndexKind::LabelList => count(Predicate::HasAny(column, vec![item?.clone()])),
        _ => count(Predicate::Eq(column, cell.clone())),
    })
}
