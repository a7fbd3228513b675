// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right-hand side of an assignment, or the definition of a computed column.

use super::{Context, predicate, sql};
use crate::base::prelude::*;
use crate::eval::predicate::Predicate;

#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Expr {
    Literal(Value),
    Column(Name),
    /// An integer column plus a literal. It wraps, as DataFusion's arithmetic does.
    Add(Name, Value),
    /// A string column followed by a literal.
    Concat(Name, Value),
    /// The column, or the literal where it is NULL.
    Coalesce(Name, Value),
    /// A predicate's answer as a boolean.
    Test(#[arbitrary(with = predicate::tree)] Predicate),
}

impl Expr {
    pub fn columns(&self) -> Vec<&Name> {
        match self {
            Self::Literal(_) => vec![],
            Self::Test(predicate) => predicate.columns(),
            Self::Column(name) => vec![name],
            Self::Add(name, _) | Self::Concat(name, _) | Self::Coalesce(name, _) => vec![name],
        }
    }

    /// Whether an expression of this form can have the type.
    pub fn suits(&self, ty: &Type) -> bool {
        match self {
            Self::Literal(_) | Self::Column(_) => true,
            Self::Add(..) => ty.class() == Class::Integer,
            Self::Concat(..) => *ty == Type::Utf8,
            Self::Coalesce(..) => matches!(ty, Type::Int64 | Type::Utf8 | Type::Boolean),
            Self::Test(_) => *ty == Type::Boolean,
        }
    }

    /// Checks that the expression has the type, over the given columns.
    pub fn check(&self, ty: &Type, schema: &[Field]) -> Result<(), InvalidOp> {
        ensure!(self.suits(ty), "this expression cannot have the type {ty}");
        if let Self::Test(predicate) = self {
            return predicate.check(schema);
        }
        for column in self.columns() {
            let (_, Field { ty: found, .. }) = locate(schema, column)?;
            ensure!(
                !found.has_blob(),
                "an expression cannot read the blob {column}"
            );
            // Whether a computed column keeps the metadata that makes it one is not said.
            let is_shape = *found == Type::Geometry;
            ensure!(!is_shape, "an expression cannot read the geometry {column}");
            ensure!(found == ty, "{column} has the type {found}, not {ty}");
        }
        if let Self::Add(_, value) | Self::Concat(_, value) | Self::Coalesce(_, value) = self {
            ensure!(!value.is_null(), "the operand of an expression is NULL");
        }
        if let Self::Add(_, value) = self {
            let is_small = matches!(value, Value::Int(0..=127));
            ensure!(is_small, "a column is increased by 0 to 127, not {value}");
        }
        sql::expr(self, ty, schema).map(drop)
    }

    /// The value for one row. The expression has passed [`Self::check`].
    pub fn evaluate(&self, ty: &Type, context: Context<'_>, row: &Row) -> Result<Value, InvalidOp> {
        let cell = |name| locate(context.schema, name).map(|(at, _)| row[at].clone());
        Ok(match self {
            Self::Literal(value) => ty.admit(value)?,
            Self::Column(name) => cell(name)?,
            Self::Add(name, value) => match (cell(name)?, value, ty.range()) {
                (Value::Int(left), Value::Int(right), Some(range)) => {
                    let (least, most) = range.into_inner();
                    Value::Int((left + right - least).rem_euclid(most - least + 1) + least)
                }
                _ => Value::Null,
            },
            Self::Concat(name, value) => match (cell(name)?, value) {
                (Value::Text(left), Value::Text(right)) => Value::Text(format!("{left}{right}")),
                _ => Value::Null,
            },
            Self::Coalesce(name, value) => match cell(name)? {
                Value::Null => value.clone(),
                present => present,
            },
            Self::Test(predicate) => {
                (predicate.evaluate(context, row)).map_or(Value::Null, Value::Bool)
            }
        })
    }

    /// A guess at whether Lance declares a column computed by this expression not nullable.
    pub fn is_never_null(&self, schema: &[Field]) -> bool {
        let is_required = |name| locate(schema, name).is_ok_and(|(_, field)| field.is_required());
        match self {
            Self::Literal(value) => !value.is_null(),
            Self::Coalesce(..) | Self::Test(Predicate::IsNull(_)) => true,
            _ => self.columns().into_iter().all(is_required),
        }
    }
}

/// When a merge updates a row that it has matched.
#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Condition {
    Source(#[arbitrary(with = predicate::tree)] Predicate),
    Target(#[arbitrary(with = predicate::tree)] Predicate),
    /// `source.x > target.x`
    Greater(Name),
    /// `source.x != target.x`
    Differs(Name),
}
