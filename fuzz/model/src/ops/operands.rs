// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The rows, predicates and columns of any op. They are found by the names and types of its
//! fields, so that mutation and shrinking reach those of a new op by themselves.

use std::any::Any;

use crate::ops::prelude::*;
use crate::ops::write::{Bulk, BySource, Matched};

impl Op {
    /// The op's field of this name, if it has one of this type.
    pub fn field<T: 'static>(&self, name: &str) -> Option<&T> {
        self.fields().field(name)?.downcast_ref()
    }

    /// The op's field of this name, if it has one of this type.
    pub fn field_mut<T: 'static>(&mut self, name: &str) -> Option<&mut T> {
        let mut fields = self.fields_mut().into_iter();
        let (_, field) = fields.find(|(own, _)| *own == name)?;
        field.downcast_mut()
    }

    pub fn rows(&self) -> &[Row] {
        self.field::<Vec<Row>>("rows").map_or(&[], Vec::as_slice)
    }

    pub fn rows_mut(&mut self) -> Option<&mut Vec<Row>> {
        self.field_mut("rows")
    }

    /// The columns of [`Self::rows`]: the op's `schema`, or else its `on`, `name` and `columns`.
    pub fn row_columns(&self) -> Vec<Name> {
        if let Some(schema) = self.field::<Vec<Field>>("schema") {
            return schema.iter().map(|field| field.name.clone()).collect();
        }
        let one = |name| self.field::<Name>(name).into_iter();
        let list = |name| self.field::<Vec<Name>>(name).into_iter().flatten();
        match self {
            // Its `columns` are those that it returns.
            Self::WalLookup(op) => op.on.clone(),
            _ => (one("on").chain(one("name")).chain(list("columns")).cloned()).collect(),
        }
    }

    pub fn bulk(&self) -> Option<&Bulk> {
        self.field::<Option<Bulk>>("bulk")?.as_ref()
    }

    pub fn bulk_mut(&mut self) -> Option<&mut Bulk> {
        self.field_mut::<Option<Bulk>>("bulk")?.as_mut()
    }

    /// The filter that a scan of the table evaluates for this op.
    pub fn filter(&self) -> Option<&Predicate> {
        let optional = || self.field::<Option<Predicate>>("filter")?.as_ref();
        self.field("filter").or_else(optional)
    }

    /// The columns of a vector or text search of the base table. They only help the generator to
    /// tell one state from another, so an op that is not listed loses no check.
    pub fn searched(&self) -> Vec<&Name> {
        match self {
            Self::Nearest(op) => vec![&op.column],
            Self::Match(op) => vec![&op.column],
            Self::Search(op) => op.columns(),
            _ => Vec::new(),
        }
    }

    /// Every predicate in the op: its filter, its conditions, and the tests in its expressions.
    pub fn predicates_mut(&mut self) -> Vec<&mut Predicate> {
        let fields = self.fields_mut().into_iter();
        fields.flat_map(|(_, field)| predicates_in(field)).collect()
    }
}

/// Whether the row passes the filter, if there is one.
pub fn passes(table: &Table, filter: Option<&Predicate>, row: &Row) -> bool {
    filter.is_none_or(|filter| filter.keeps(table.context(), row))
}

pub fn has_blob(field: &Field) -> bool {
    field.ty.has_blob()
}

fn predicates_in(field: &mut dyn Any) -> Vec<&mut Predicate> {
    use Condition::{Source, Target};
    fn test(expr: &mut Expr) -> Option<&mut Predicate> {
        match expr {
            Expr::Test(test) => Some(test),
            _ => None,
        }
    }
    /// Returns what the body finds, if the field has the type.
    macro_rules! if_it_is {
        ($ty:ty, $value:pat => $found:expr) => {
            if field.is::<$ty>() {
                return match field.downcast_mut::<$ty>() {
                    Some($value) => Vec::from_iter($found),
                    _ => Vec::new(),
                };
            }
        };
    }
    if_it_is!(Predicate, filter => [filter]);
    if_it_is!(Option<Predicate>, filter => filter);
    if_it_is!(Option<Expr>, Some(expr) => test(expr));
    if_it_is!(Vec<(Name, Expr)>, set => set.iter_mut().filter_map(|(_, expr)| test(expr)));
    if_it_is!(Matched, Matched::UpdateIf(Source(test) | Target(test)) => [test]);
    if_it_is!(BySource, BySource::DeleteIf(test) => [test]);
    Vec::new()
}
