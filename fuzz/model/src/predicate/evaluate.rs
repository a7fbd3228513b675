// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Predicates in SQL's three-valued logic, where `None` is unknown.

use std::cmp::Ordering;

use super::{Comparison, Predicate, RESULT, apply, text, type_after};
use crate::release;
use crate::table::resolve;
use crate::types::{Field, Type};
use crate::value::{Row, Value};

impl Predicate {
    /// Whether a filter keeps the row. The predicate has passed [`Self::check`].
    pub fn keeps(&self, schema: &[Field], row: &Row) -> bool {
        self.evaluate(schema, row) == Some(true)
    }

    pub fn evaluate(&self, schema: &[Field], row: &Row) -> Option<bool> {
        let side = |it: &Self| it.evaluate(schema, row);
        let cell = |name| {
            resolve(schema, name)
                .ok()
                .map(|it| (it.get(row), &it.field.ty))
        };
        match self {
            Self::Always(answer) => Some(*answer),
            Self::Not(inner) => side(inner).map(|answer| !answer),
            Self::And(left, right) => settle(false, side(left), side(right)),
            Self::Or(left, right) => settle(true, side(left), side(right)),
            Self::IsTrue(inner) => Some(side(inner) == Some(true)),
            Self::IsFalse(inner) => Some(side(inner) == Some(false)),
            Self::IsUnknown(inner) => Some(side(inner).is_none()),
            Self::Columns(left, comparison, right) => {
                Some(comparison.holds(order(cell(left)?.0, cell(right)?.0)?))
            }
            Self::Of(column, calls, test) => {
                let (cell, ty) = cell(column)?;
                let result = Field::new(RESULT, type_after(ty, calls).ok()?);
                test.evaluate(&[result], &vec![apply(calls, cell).unwrap_or_default()])
            }
            _ => {
                let (cell, ty) = cell(self.leaf()?.0)?;
                self.evaluate_leaf(self.operand(ty)?, cell)
            }
        }
    }

    fn evaluate_leaf(&self, operand: &Type, cell: &Value) -> Option<bool> {
        let order = |literal| order_against(cell, literal, operand);
        let has = |item| {
            operand
                .admit(item)
                .is_ok_and(|it| cell.items().contains(&it))
        };
        Some(match self {
            Self::IsNull(_) => cell.is_null(),
            Self::IsDistinct(_, value) => order(value).is_none_or(Ordering::is_ne),
            _ if cell.is_null() => return None,
            Self::Flag(_) => *cell == Value::Bool(true),
            Self::Eq(_, value) => order(value)?.is_eq(),
            Self::Ne(_, value) => order(value)?.is_ne(),
            Self::Lt(_, value) => order(value)?.is_lt(),
            Self::Le(_, value) => order(value)?.is_le(),
            Self::Gt(_, value) => order(value)?.is_gt(),
            Self::Ge(_, value) => order(value)?.is_ge(),
            Self::In(_, values) => {
                let equalities = values.iter().map(|it| order(it).map(Ordering::is_eq));
                equalities.reduce(|a, b| settle(true, a, b))??
            }
            Self::Between(_, low, high) => order(low)?.is_ge() && order(high)?.is_le(),
            Self::HasAny(_, values) => values.iter().any(has),
            Self::HasAll(_, values) => values.iter().all(has),
            _ => return self.evaluate_text(cell),
        })
    }

    fn evaluate_text(&self, cell: &Value) -> Option<bool> {
        let Value::Text(whole) = cell else {
            return None;
        };
        Some(match self {
            Self::Contains(_, Value::Text(part)) => whole.contains(part),
            Self::StartsWith(_, Value::Text(part)) => whole.starts_with(part),
            Self::Like(_, Value::Text(pattern)) => text::is_like(whole, pattern),
            Self::HasTokens(_, Value::Text(words)) => text::has_tokens(whole, words),
            _ => return None,
        })
    }
}

impl Comparison {
    fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        }
    }
}

/// AND is settled by a false side, and OR by a true one.
fn settle(by: bool, left: Option<bool>, right: Option<bool>) -> Option<bool> {
    match left == Some(by) || right == Some(by) {
        true => Some(by),
        false => left.and(right),
    }
}

/// How two cells compare in a filter.
pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    let rank = |number: f64| match number {
        _ if number.is_nan() && !release::orders_negative_nan_lowest() => f64::NAN,
        _ if number == 0.0 && !release::tells_zeros_of_columns_apart() => 0.0,
        _ => number,
    };
    match (left, right) {
        (Value::Null, _) | (_, Value::Null) => None,
        (Value::Float(left), Value::Float(right)) => Some(rank(left.0).total_cmp(&rank(right.0))),
        _ => Some(left.cmp(right)),
    }
}

/// Both zeros equal a zero literal (`lance-datafusion/src/signed_zero.rs`).
fn order_against(cell: &Value, literal: &Value, ty: &Type) -> Option<Ordering> {
    let Value::Float(number) = cell else {
        return order(cell, literal);
    };
    match ty.admit(literal).ok()? {
        Value::Float(literal) if literal.0 == 0.0 && number.0 == 0.0 => Some(Ordering::Equal),
        literal => order(cell, &literal),
    }
}
