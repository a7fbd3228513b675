// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Filters as trees, evaluated by the model in SQL's three-valued logic.

use std::cmp::Ordering;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use crate::expect::{Misfit, fits};
use crate::limits::MAX_NESTING;
use crate::sql;
use crate::table::locate;
use crate::types::{Class, Field, Name, Type};
use crate::value::{Row, Value};

#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Predicate {
    Eq(Name, Value),
    Ne(Name, Value),
    Lt(Name, Value),
    Le(Name, Value),
    Gt(Name, Value),
    Ge(Name, Value),
    IsNull(Name),
    In(Name, #[arbitrary(with = holes)] Vec<Value>),
    Between(Name, Value, Value),
    /// The string has this substring.
    Contains(Name, Value),
    /// The list has one of these items.
    HasAny(Name, #[arbitrary(with = holes)] Vec<Value>),
    HasAll(Name, #[arbitrary(with = holes)] Vec<Value>),
    #[arbitrary(skip)]
    Always(bool),
    #[arbitrary(skip)]
    And(Box<Self>, Box<Self>),
    #[arbitrary(skip)]
    Or(Box<Self>, Box<Self>),
    #[arbitrary(skip)]
    Not(Box<Self>),
}

fn holes(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Value>> {
    Ok(vec![Value::Null; u.int_in_range(1..=5)?])
}

/// An arbitrary tree over arbitrary leaves.
pub fn tree(u: &mut Unstructured<'_>) -> arbitrary::Result<Predicate> {
    fn grow(u: &mut Unstructured<'_>, depth: usize) -> arbitrary::Result<Predicate> {
        let branch = |u: &mut Unstructured<'_>| grow(u, depth + 1).map(Box::new);
        Ok(match u.int_in_range(0..=49)? {
            49 => Predicate::Always(u.arbitrary()?),
            31..=36 if depth < 3 => Predicate::And(branch(u)?, branch(u)?),
            37..=41 if depth < 3 => Predicate::Or(branch(u)?, branch(u)?),
            42..=48 if depth < 3 => Predicate::Not(branch(u)?),
            _ => u.arbitrary()?,
        })
    }
    grow(u, 0)
}

/// A tree four times in five.
pub fn usual_tree(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Predicate>> {
    u.ratio(4, 5)?.then(|| tree(u)).transpose()
}

/// A tree one time in three.
pub fn rare_tree(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Predicate>> {
    u.ratio(1, 3)?.then(|| tree(u)).transpose()
}

/// The column and the literals of a leaf, borrowed either way.
macro_rules! leaf_parts {
    ($predicate:expr, $iterate:ident) => {
        match $predicate {
            Self::Eq(column, value)
            | Self::Ne(column, value)
            | Self::Lt(column, value)
            | Self::Le(column, value)
            | Self::Gt(column, value)
            | Self::Ge(column, value)
            | Self::Contains(column, value) => Some((column, vec![value])),
            Self::IsNull(column) => Some((column, vec![])),
            Self::Between(column, low, high) => Some((column, vec![low, high])),
            Self::In(column, values)
            | Self::HasAny(column, values)
            | Self::HasAll(column, values) => Some((column, values.$iterate().collect())),
            Self::Always(_) | Self::And(..) | Self::Or(..) | Self::Not(_) => None,
        }
    };
}

impl Predicate {
    pub fn leaf(&self) -> Option<(&Name, Vec<&Value>)> {
        leaf_parts!(self, iter)
    }

    pub fn leaf_mut(&mut self) -> Option<(&mut Name, Vec<&mut Value>)> {
        leaf_parts!(self, iter_mut)
    }

    pub fn branches(&self) -> Vec<&Self> {
        match self {
            Self::And(left, right) | Self::Or(left, right) => vec![left, right],
            Self::Not(inner) => vec![inner],
            _ => vec![],
        }
    }

    pub fn branches_mut(&mut self) -> Vec<&mut Self> {
        match self {
            Self::And(left, right) | Self::Or(left, right) => vec![left, right],
            Self::Not(inner) => vec![inner],
            _ => vec![],
        }
    }

    /// This node and all beneath it.
    pub fn nodes(&self) -> Vec<&Self> {
        let beneath = self.branches().into_iter().flat_map(Self::nodes);
        std::iter::once(self).chain(beneath).collect()
    }

    pub fn columns(&self) -> Vec<&Name> {
        let leaves = self.nodes().into_iter().filter_map(Self::leaf);
        leaves.map(|(column, _)| column).collect()
    }

    pub fn depth(&self) -> usize {
        let inner = self.branches().into_iter().map(Self::depth).max();
        1 + inner.unwrap_or(0)
    }

    /// The type of this leaf's literals on a column of the given type, if it applies to one.
    pub fn operand<'a>(&self, column: &'a Type) -> Option<&'a Type> {
        match self {
            Self::IsNull(_) => Some(column),
            Self::Contains(..) => (column.class() == Class::String).then_some(column),
            Self::HasAny(..) | Self::HasAll(..) => column.item().filter(|item| {
                column.class() == Class::List
                    && matches!(item.class(), Class::Integer | Class::String)
            }),
            _ => column.is_comparable().then_some(column),
        }
    }

    pub fn check(&self, schema: &[Field]) -> Result<(), Misfit> {
        fits!(
            self.depth() <= MAX_NESTING,
            "a predicate nests at most {MAX_NESTING} deep"
        );
        let mut nodes = self.nodes().into_iter();
        nodes.try_for_each(|node| node.check_leaf(schema))
    }

    fn check_leaf(&self, schema: &[Field]) -> Result<(), Misfit> {
        let Some((column, values)) = self.leaf() else {
            return Ok(());
        };
        let ty = &locate(schema, column)?.1.ty;
        let operand = self.operand(ty);
        let operand =
            operand.ok_or_else(|| Misfit(format!("this test does not apply to {column} {ty}")))?;
        fits!(
            matches!(self, Self::IsNull(_)) || !values.is_empty(),
            "the test on {column} has no values"
        );
        for value in values {
            fits!(
                !value.is_null(),
                "{column} is compared with NULL: use IsNull"
            );
            operand.admit(value)?;
        }
        sql::predicate(self, schema, "").map(drop)
    }

    /// Whether a filter keeps the row. The predicate has passed [`Self::check`].
    pub fn keeps(&self, schema: &[Field], row: &Row) -> bool {
        self.evaluate(schema, row) == Some(true)
    }

    /// `None` is SQL's unknown.
    pub fn evaluate(&self, schema: &[Field], row: &Row) -> Option<bool> {
        let side = |it: &Self| it.evaluate(schema, row);
        match self {
            Self::Always(answer) => Some(*answer),
            Self::Not(inner) => side(inner).map(|answer| !answer),
            Self::And(left, right) => settle(false, side(left), side(right)),
            Self::Or(left, right) => settle(true, side(left), side(right)),
            _ => {
                let (position, field) = locate(schema, self.leaf()?.0).ok()?;
                self.evaluate_leaf(&field.ty, &row[position])
            }
        }
    }

    fn evaluate_leaf(&self, ty: &Type, cell: &Value) -> Option<bool> {
        if matches!(self, Self::IsNull(_)) {
            return Some(cell.is_null());
        }
        if cell.is_null() {
            return None;
        }
        let order = |literal| compare(cell, literal, ty);
        Some(match self {
            Self::Eq(_, value) => order(value).is_eq(),
            Self::Ne(_, value) => order(value).is_ne(),
            Self::Lt(_, value) => order(value).is_lt(),
            Self::Le(_, value) => order(value).is_le(),
            Self::Gt(_, value) => order(value).is_gt(),
            Self::Ge(_, value) => order(value).is_ge(),
            Self::In(_, values) => values.iter().any(|value| order(value).is_eq()),
            Self::Between(_, low, high) => order(low).is_ge() && order(high).is_le(),
            Self::Contains(_, part) => {
                matches!((cell, part), (Value::Text(text), Value::Text(part)) if text.contains(part))
            }
            Self::HasAny(_, values) => values.iter().any(|it| cell.items().contains(it)),
            Self::HasAll(_, values) => values.iter().all(|it| cell.items().contains(it)),
            _ => return None,
        })
    }
}

/// AND is settled by a false side, and OR by a true one.
fn settle(by: bool, left: Option<bool>, right: Option<bool>) -> Option<bool> {
    match left == Some(by) || right == Some(by) {
        true => Some(by),
        false => left.and(right),
    }
}

/// Total order, except that both zeros equal a zero literal (`lance-datafusion/src/signed_zero.rs`).
fn compare(cell: &Value, literal: &Value, ty: &Type) -> Ordering {
    let Value::Float(number) = cell else {
        return cell.cmp(literal);
    };
    match ty.admit(literal) {
        Ok(Value::Float(literal)) if literal.0 == 0.0 && number.0 == 0.0 => Ordering::Equal,
        Ok(literal) => cell.cmp(&literal),
        Err(_) => cell.cmp(literal),
    }
}
