// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The rows, filters and columns that ops of many kinds carry.

use super::{Op, OpKind, data, fragment, schema, write};
use crate::predicate::Predicate;
use crate::value::Row;

impl Op {
    pub fn kind(&self) -> OpKind {
        self.into()
    }

    /// Whether the op only says how the next one runs.
    pub fn is_prefix(&self) -> bool {
        matches!(self, Self::Stage(_) | Self::Fault(_))
    }

    pub fn rows(&self) -> &[Row] {
        match self {
            Self::Create(op) | Self::Overwrite(op) => &op.rows,
            Self::Append(op) | Self::FragmentAppend(op) => &op.rows,
            Self::WriteColumns(op) | Self::UpdateColumns(op) | Self::Overlay(op) => &op.rows,
            Self::WalPut(op) | Self::WalDelete(op) => &op.rows,
            Self::WalLookup(op) => &op.rows,
            Self::MergeInsert(op) => &op.rows,
            Self::AddData(op) => &op.rows,
            _ => &[],
        }
    }

    pub fn rows_mut(&mut self) -> Option<&mut Vec<Row>> {
        match self {
            Self::Create(op) | Self::Overwrite(op) => Some(&mut op.rows),
            Self::Append(op) | Self::FragmentAppend(op) => Some(&mut op.rows),
            Self::WriteColumns(op) | Self::UpdateColumns(op) | Self::Overlay(op) => {
                Some(&mut op.rows)
            }
            Self::WalPut(op) | Self::WalDelete(op) => Some(&mut op.rows),
            Self::WalLookup(op) => Some(&mut op.rows),
            Self::MergeInsert(op) => Some(&mut op.rows),
            Self::AddData(op) => Some(&mut op.rows),
            _ => None,
        }
    }

    pub fn bulk(&self) -> Option<&data::Bulk> {
        match self {
            Self::Create(op) | Self::Overwrite(op) => op.bulk.as_ref(),
            Self::Append(op) | Self::FragmentAppend(op) => op.bulk.as_ref(),
            _ => None,
        }
    }

    pub fn bulk_mut(&mut self) -> Option<&mut data::Bulk> {
        match self {
            Self::Create(op) | Self::Overwrite(op) => op.bulk.as_mut(),
            Self::Append(op) | Self::FragmentAppend(op) => op.bulk.as_mut(),
            _ => None,
        }
    }

    /// The filter that a scan of the table evaluates for this op.
    pub fn filter(&self) -> Option<&Predicate> {
        match self {
            Self::Delete(op) => Some(&op.filter),
            Self::FragmentDelete(op) => Some(&op.filter),
            Self::Update(op) => op.filter.as_ref(),
            Self::Scan(op) => op.filter.as_ref(),
            Self::Count(op) => op.filter.as_ref(),
            Self::Crowd(op) => op.filter.as_ref(),
            Self::Lineage(op) => op.filter.as_ref(),
            Self::Address(op) => op.filter.as_ref(),
            Self::Nearest(op) => op.filter.as_ref(),
            Self::Match(op) | Self::WalMatch(op) => op.filter.as_ref(),
            Self::WalScan(op) => op.filter.as_ref(),
            Self::WalNearest(op) => op.filter.as_ref(),
            Self::Paging(op) => op.filter.as_ref(),
            Self::Partition(op) => op.filter.as_ref(),
            Self::Sql(op) => op.filter.as_ref(),
            Self::Search(op) | Self::WalSearch(op) => op.filter.as_ref(),
            Self::Similar(op) => op.filter.as_ref(),
            Self::Legacy(op) => op.scan.filter.as_ref(),
            _ => None,
        }
    }

    /// The columns of a vector or text search.
    pub fn searched(&self) -> Vec<&crate::types::Name> {
        match self {
            Self::Nearest(op) => vec![&op.column],
            Self::Match(op) => vec![&op.column],
            Self::Search(op) => op.columns(),
            _ => Vec::new(),
        }
    }

    /// Every predicate in the op: its filter, conditions and tests.
    pub fn predicates_mut(&mut self) -> Vec<&mut Predicate> {
        use crate::expr::Expr::Test;
        use write::{BySource, Condition, Matched};
        let mut found = Vec::new();
        match self {
            Self::Delete(op) => found.push(&mut op.filter),
            Self::FragmentDelete(op) => found.push(&mut op.filter),
            Self::Scan(op) => found.extend(&mut op.filter),
            Self::Count(op) => found.extend(&mut op.filter),
            Self::Crowd(op) => found.extend(&mut op.filter),
            Self::Lineage(op) => found.extend(&mut op.filter),
            Self::Address(op) => found.extend(&mut op.filter),
            Self::Nearest(op) => found.extend(&mut op.filter),
            Self::Match(op) | Self::WalMatch(op) => found.extend(&mut op.filter),
            Self::WalScan(op) => found.extend(&mut op.filter),
            Self::WalNearest(op) => found.extend(&mut op.filter),
            Self::Paging(op) => found.extend(&mut op.filter),
            Self::Partition(op) => found.extend(&mut op.filter),
            Self::Sql(op) => found.extend(&mut op.filter),
            Self::Search(op) | Self::WalSearch(op) => found.extend(&mut op.filter),
            Self::Similar(op) => found.extend(&mut op.filter),
            Self::Legacy(op) => found.extend(op.scan.filter.iter_mut().chain(&mut op.delete)),
            Self::Update(op) => {
                found.extend(&mut op.filter);
                for (_, value) in &mut op.set {
                    if let Test(test) = value {
                        found.push(test);
                    }
                }
            }
            Self::AddColumn(schema::AddColumn {
                sql: Some(Test(test)),
                ..
            })
            | Self::FragmentAddColumn(fragment::FragmentAddColumn {
                sql: Some(Test(test)),
                ..
            }) => found.push(test),
            Self::MergeInsert(op) => {
                if let Matched::UpdateIf(Condition::Source(test) | Condition::Target(test)) =
                    &mut op.matched
                {
                    found.push(test);
                }
                if let BySource::DeleteIf(test) = &mut op.by_source {
                    found.push(test);
                }
            }
            _ => {}
        }
        found
    }
}
