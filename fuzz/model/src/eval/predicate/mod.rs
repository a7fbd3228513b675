// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Filters as trees. The model evaluates them, unless they call a function that it leaves to Lance.

mod evaluate;
mod function;
mod json;
pub mod json_path;

pub use self::evaluate::{order, tokens};
pub use self::function::{Function, JsonType, apply, type_after};
use super::sql;
use crate::base::prelude::*;

/// What the test inside [`Predicate::Of`] calls the functions' result.
pub const RESULT: &str = "it";

/// A name may be dotted, for a nested field.
#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Predicate {
    Eq(Name, Value),
    Ne(Name, Value),
    Lt(Name, Value),
    Le(Name, Value),
    Gt(Name, Value),
    Ge(Name, Value),
    IsNull(Name),
    /// The one test whose literals may be NULL.
    In(Name, #[arbitrary(with = holes)] Vec<Value>),
    Between(Name, Value, Value),
    /// The string has this substring.
    Contains(Name, Value),
    /// The list has one of these items.
    HasAny(Name, #[arbitrary(with = holes)] Vec<Value>),
    HasAll(Name, #[arbitrary(with = holes)] Vec<Value>),
    /// `IS DISTINCT FROM`, which is never unknown.
    IsDistinct(Name, Value),
    Columns(Name, Comparison, Name),
    #[arbitrary(skip)]
    StartsWith(Name, Value),
    #[arbitrary(skip)]
    Like(Name, Value),
    /// `contains_tokens`: the string has every word of this one.
    HasTokens(Name, Value),
    /// A boolean column by itself.
    #[arbitrary(skip)]
    Flag(Name),
    /// A test on what the functions, applied in order, make of the column. It calls that `it`.
    #[arbitrary(skip)]
    Of(Name, Vec<Function>, Box<Self>),
    #[arbitrary(skip)]
    Always(bool),
    #[arbitrary(skip)]
    And(Box<Self>, Box<Self>),
    #[arbitrary(skip)]
    Or(Box<Self>, Box<Self>),
    #[arbitrary(skip)]
    Not(Box<Self>),
    #[arbitrary(skip)]
    IsTrue(Box<Self>),
    #[arbitrary(skip)]
    IsFalse(Box<Self>),
    #[arbitrary(skip)]
    IsUnknown(Box<Self>),
    /// `st_intersects`: the geometry shares a point with this one.
    #[arbitrary(skip)]
    Intersects(Name, Value),
    /// So many equalities, joined by OR, for the integers from this one on. Under `Not`, they are
    /// inequalities joined by AND.
    #[arbitrary(skip)]
    Chain(Name, Value, u32),
    /// The same test with its numbers as people type them: `2.50` for a decimal, `2` for a float.
    #[arbitrary(skip)]
    Bare(Box<Self>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Arbitrary, Serialize, Deserialize, Display)]
pub enum Comparison {
    #[strum(to_string = "=")]
    Eq,
    #[strum(to_string = "!=")]
    Ne,
    #[strum(to_string = "<")]
    Lt,
    #[strum(to_string = "<=")]
    Le,
    #[strum(to_string = ">")]
    Gt,
    #[strum(to_string = ">=")]
    Ge,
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
            28 if depth < 3 => Predicate::IsUnknown(branch(u)?),
            29 if depth < 3 => Predicate::IsTrue(branch(u)?),
            30 if depth < 3 => Predicate::IsFalse(branch(u)?),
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

/// The column and the literals of a leaf, as shared or as mutable references.
macro_rules! leaf_parts {
    ($predicate:expr, $iterate:ident) => {{
        use Predicate::*;
        Some(match $predicate {
            Eq(column, value) | Ne(column, value) | Lt(column, value) => (column, vec![value]),
            Le(column, value) | Gt(column, value) | Ge(column, value) => (column, vec![value]),
            IsDistinct(column, value) | Contains(column, value) => (column, vec![value]),
            StartsWith(column, value) | Like(column, value) => (column, vec![value]),
            HasTokens(column, value) | Intersects(column, value) => (column, vec![value]),
            Chain(column, value, _) => (column, vec![value]),
            IsNull(column) | Flag(column) | Columns(column, ..) | Of(column, ..) => {
                (column, vec![])
            }
            Between(column, low, high) => (column, vec![low, high]),
            In(column, values) | HasAny(column, values) | HasAll(column, values) => {
                (column, values.$iterate().collect())
            }
            Always(_) | And(..) | Or(..) | Not(_) => return None,
            IsTrue(_) | IsFalse(_) | IsUnknown(_) | Bare(_) => return None,
        })
    }};
}

/// The trees directly beneath a node, as shared or as mutable references.
macro_rules! branches {
    ($predicate:expr) => {
        match $predicate {
            Self::And(left, right) | Self::Or(left, right) => vec![left, right],
            Self::Not(inner) | Self::IsTrue(inner) | Self::IsFalse(inner) => vec![inner],
            Self::IsUnknown(inner) | Self::Bare(inner) => vec![inner],
            _ => vec![],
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

    /// `Of` has none: its test is not about the table's columns.
    pub fn branches(&self) -> Vec<&Self> {
        branches!(self)
    }

    pub fn branches_mut(&mut self) -> Vec<&mut Self> {
        branches!(self)
    }

    /// This node and all beneath it.
    pub fn nodes(&self) -> Vec<&Self> {
        let beneath = self.branches().into_iter().flat_map(Self::nodes);
        std::iter::once(self).chain(beneath).collect()
    }

    pub fn columns(&self) -> Vec<&Name> {
        let mut columns = Vec::new();
        for node in self.nodes() {
            columns.extend(node.leaf().map(|(column, _)| column));
            if let Self::Columns(_, _, other) = node {
                columns.push(other);
            }
        }
        columns
    }

    /// Each column that functions are applied to, with those.
    pub fn calls(&self) -> Vec<(&Name, &[Function])> {
        let calls = self.nodes().into_iter().filter_map(|node| match node {
            Self::Of(column, calls, _) => Some((column, &calls[..])),
            _ => None,
        });
        calls.collect()
    }

    pub fn depth(&self) -> usize {
        1 + match self {
            Self::Of(_, _, test) => test.depth(),
            _ => (self.branches().into_iter().map(Self::depth).max()).unwrap_or(0),
        }
    }

    /// The type of this leaf's literals on a column of the given type, if it applies to one.
    pub fn operand<'a>(&self, column: &'a Type) -> Option<&'a Type> {
        let applies = match self {
            Self::IsNull(_) | Self::Of(..) => !column.has_blob(),
            Self::Flag(_) => *column == Type::Boolean,
            Self::Intersects(..) => *column == Type::Geometry,
            Self::Chain(..) => column.class() == Class::Integer,
            Self::Contains(..) | Self::StartsWith(..) | Self::Like(..) | Self::HasTokens(..) => {
                column.plain().class() == Class::String
            }
            Self::HasAny(..) | Self::HasAll(..) => {
                let is_label = |ty: &&Type| ty.is_comparable() && ty.class() != Class::Dictionary;
                return column.item().filter(is_label);
            }
            _ => column.is_comparable(),
        };
        applies.then_some(column)
    }

    /// Checks that the predicate fits the columns, and that the model can evaluate it.
    pub fn check(&self, schema: &[Field]) -> Result<(), InvalidOp> {
        ensure!(
            !self.nodes().into_iter().any(Self::seeks_odd_item),
            "Lance does not say which items of a list equal NULL, a zero or NaN, so only TernaryPartition can look for one"
        );
        let mut calls = self.calls().into_iter().flat_map(|(_, calls)| calls);
        match calls.find(|call| !call.is_evaluated()) {
            Some(call) => Err(invalid!(
                "the model does not evaluate {call:?}, so only TernaryPartition can filter by it"
            )),
            None => self.check_fit(schema),
        }
    }

    pub fn check_fit(&self, schema: &[Field]) -> Result<(), InvalidOp> {
        let is_shallow = self.depth() <= MAX_NESTING;
        ensure!(is_shallow, "a predicate nests at most {MAX_NESTING} deep");
        let mut nodes = self.nodes().into_iter();
        nodes.try_for_each(|node| node.check_leaf(schema))
    }

    fn check_leaf(&self, schema: &[Field]) -> Result<(), InvalidOp> {
        let Some((column, values)) = self.leaf() else {
            return Ok(());
        };
        let ty = &resolve(schema, column)?.field.ty;
        let unfit = || invalid!("this test does not apply to {column} {ty}");
        let operand = self.operand(ty).ok_or_else(unfit)?;
        match self {
            Self::Of(_, calls, test) => {
                ensure!(!calls.is_empty(), "no function is applied to {column}");
                ensure!(test.calls().is_empty(), "the test inside Of has another Of");
                return test.check_fit(&[Field::new(RESULT, type_after(ty, calls)?)]);
            }
            Self::Columns(_, _, other) => {
                let theirs = &resolve(schema, other)?.field.ty;
                let fits = are_comparable(ty, theirs);
                ensure!(
                    fits,
                    "{column} {ty} cannot be compared with {other} {theirs}"
                );
            }
            Self::Chain(_, _, terms) => {
                ensure!(
                    (1..=MAX_TERMS).contains(terms),
                    "a chain has 1 to {MAX_TERMS} terms"
                );
            }
            Self::In(_, values) | Self::HasAny(_, values) | Self::HasAll(_, values) => {
                ensure!(!values.is_empty(), "the test on {column} has no values");
            }
            _ => {}
        }
        let takes_null = matches!(self, Self::In(..) | Self::HasAny(..) | Self::HasAll(..));
        for value in values {
            let is_allowed = !operand.admit(value)?.is_null() || takes_null;
            ensure!(is_allowed, "{column} is compared with NULL: use IsNull");
        }
        sql::predicate(self, schema, "").map(drop)
    }

    fn seeks_odd_item(&self) -> bool {
        matches!(self, Self::HasAny(_, items) | Self::HasAll(_, items) if items.iter().any(is_odd_item))
    }
}

/// Whether DataFusion finds a common type for the two that loses nothing.
pub fn are_comparable(left: &Type, right: &Type) -> bool {
    let (left, right) = (left.plain(), right.plain());
    let is_wide = matches!(left.class(), Class::Integer | Class::Float | Class::String);
    left.is_comparable() && (left == right || (is_wide && left.class() == right.class()))
}

impl Default for Predicate {
    fn default() -> Self {
        Self::Always(true)
    }
}

/// Whether Lance may choose which items of a list equal this one.
pub fn is_odd_item(item: &Value) -> bool {
    item.is_null() || matches!(item, Value::Float(number) if number.0 == 0.0 || number.0.is_nan())
}
