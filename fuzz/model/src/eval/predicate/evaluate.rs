// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Predicates in SQL's three-valued logic, where `None` is unknown.

use std::cmp::Ordering;

use super::{Comparison, Predicate, RESULT, apply, type_after};
use crate::base::prelude::*;
use crate::eval::Context;

impl Predicate {
    /// Whether a filter keeps the row. The predicate has passed [`Self::check`].
    pub fn keeps(&self, context: Context<'_>, row: &Row) -> bool {
        self.evaluate(context, row) == Some(true)
    }

    pub fn evaluate(&self, context: Context<'_>, row: &Row) -> Option<bool> {
        let Context { schema, release } = context;
        let side = |predicate: &Self| predicate.evaluate(context, row);
        let place = |name| resolve(schema, name).ok();
        let cell = |name| place(name).map(|place| place.get(row));
        match self {
            Self::Always(answer) => Some(*answer),
            Self::Not(inner) => side(inner).map(|answer| !answer),
            Self::And(left, right) => connect(false, side(left), side(right)),
            Self::Or(left, right) => connect(true, side(left), side(right)),
            Self::Bare(inner) => side(inner),
            Self::IsTrue(inner) => Some(side(inner) == Some(true)),
            Self::IsFalse(inner) => Some(side(inner) == Some(false)),
            Self::IsUnknown(inner) => Some(side(inner).is_none()),
            Self::Columns(left, comparison, right) => {
                Some(comparison.holds(order(cell(left)?, cell(right)?, release)?))
            }
            Self::Of(column, calls, test) => {
                let place = place(column)?;
                let schema = &[Field::new(RESULT, type_after(&place.field.ty, calls).ok()?)];
                let value = apply(calls, place.get(row), release).unwrap_or_default();
                test.evaluate(Context { schema, release }, &vec![value])
            }
            _ => {
                let place = self.leaf().and_then(|(column, _)| place(column))?;
                self.evaluate_leaf(self.operand(&place.field.ty)?, place.get(row), release)
            }
        }
    }

    fn evaluate_leaf(&self, operand: &Type, cell: &Value, release: Major) -> Option<bool> {
        let order = |literal| order_against(cell, literal, operand, release);
        let has = |item| (operand.admit(item)).is_ok_and(|item| cell.items().contains(&item));
        let text = || match cell {
            Value::Text(text) => Some(text),
            _ => None,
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
                let equalities = values.iter().map(|value| order(value).map(Ordering::is_eq));
                equalities.reduce(|a, b| connect(true, a, b))??
            }
            Self::Between(_, low, high) => order(low)?.is_ge() && order(high)?.is_le(),
            Self::Intersects(_, shape) => Bounds::of(cell)?.intersects(Bounds::of(shape)?),
            Self::Chain(_, Value::Int(first), terms) => {
                matches!(cell, Value::Int(number) if (0..i128::from(*terms)).contains(&(number - first)))
            }
            Self::HasAny(_, values) => values.iter().any(has),
            Self::HasAll(_, values) => values.iter().all(has),
            Self::Contains(_, Value::Text(part)) => text()?.contains(part),
            Self::StartsWith(_, Value::Text(part)) => text()?.starts_with(part),
            Self::Like(_, Value::Text(pattern)) => is_like(text()?, pattern),
            Self::HasTokens(_, Value::Text(words)) => {
                let present = tokens(text()?).collect_vec();
                tokens(words).all(|word| present.contains(&word))
            }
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

/// A false side decides an AND, and a true side decides an OR.
fn connect(decisive: bool, left: Option<bool>, right: Option<bool>) -> Option<bool> {
    match left == Some(decisive) || right == Some(decisive) {
        true => Some(decisive),
        false => left.and(right),
    }
}

/// How two cells compare in a filter.
pub fn order(left: &Value, right: &Value, release: Major) -> Option<Ordering> {
    let rank = |number: f64| match number {
        _ if number.is_nan() && !release.orders_negative_nan_lowest() => f64::NAN,
        _ if number == 0.0 && !release.tells_zeros_of_columns_apart() => 0.0,
        _ => number,
    };
    match (left, right) {
        (Value::Null, _) | (_, Value::Null) => None,
        (Value::Float(left), Value::Float(right)) => Some(rank(left.0).total_cmp(&rank(right.0))),
        _ => Some(left.cmp(right)),
    }
}

/// Both zeros equal a zero literal (`lance-datafusion/src/signed_zero.rs`).
fn order_against(cell: &Value, literal: &Value, ty: &Type, release: Major) -> Option<Ordering> {
    let Value::Float(number) = cell else {
        return order(cell, literal, release);
    };
    match ty.admit(literal).ok()? {
        Value::Float(literal) if literal.0 == 0.0 && number.0 == 0.0 => Some(Ordering::Equal),
        literal => order(cell, &literal, release),
    }
}

/// In the pattern, `%` is any run of characters and `_` is any one. A backslash makes the next
/// character literal, and is itself at the end.
fn is_like(text: &str, pattern: &str) -> bool {
    let text: Vec<_> = text.chars().collect();
    // Whether the pattern so far matches the first 0, 1, 2 and so on characters.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    let mut symbols = pattern.chars();
    while let Some(symbol) = symbols.next() {
        let wanted = match symbol {
            '%' => {
                let first = reached.iter().take_while(|flag| !**flag).count();
                reached[first..].fill(true);
                continue;
            }
            '_' => None,
            '\\' => symbols.next().or(Some('\\')),
            _ => Some(symbol),
        };
        for (at, letter) in text.iter().enumerate().rev() {
            reached[at + 1] = reached[at] && wanted.is_none_or(|wanted| wanted == *letter);
        }
        reached[0] = false;
    }
    reached[text.len()]
}

/// The runs of letters and digits, in their own case: `contains_tokens` splits at all else
/// (`lance-datafusion/src/udf.rs`).
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|letter: char| !letter.is_alphanumeric());
    pieces.filter(|piece| !piece.is_empty())
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("", "%", true)]
    #[case("", "_", false)]
    #[case("é\n", "__", true)]
    #[case("abab", "%ab", true)]
    #[case("abac", "a%b", false)]
    #[case("a%", r"a\%", true)]
    #[case("ab", r"a\%", false)]
    #[case(r"a\", r"a\", true)]
    #[case("ab", "x%", false)]
    fn like(#[case] text: &str, #[case] pattern: &str, #[case] is_match: bool) {
        assert_eq!(super::is_like(text, pattern), is_match);
    }
}
