// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Predicates and merge conditions in Lance's SQL dialect.

mod function;
mod statement;

use itertools::Itertools;

use self::function::calls;
pub use self::statement::{outputs, statement};
use super::{cast, list, literal, name};
use crate::expect::Misfit;
use crate::op::write::Condition;
use crate::predicate::{Predicate, RESULT, type_after};
use crate::table::resolve;
use crate::types::{Class, Field, Name, Type, Unit};
use crate::value::Value;

/// Where a predicate stands.
#[derive(Clone, Copy)]
struct Scope<'a> {
    schema: &'a [Field],
    side: &'a str,
    /// Inside `Of`, the calls that stand for the one column.
    subject: Option<&'a str>,
    /// DataFusion's parser will read it, not Lance's.
    is_in_statement: bool,
}

/// `side` goes before each column: `source.` or `target.` in a merge, else nothing.
pub fn predicate(tree: &Predicate, schema: &[Field], side: &str) -> Result<String, Misfit> {
    Scope {
        side,
        ..Scope::of(schema)
    }
    .tree(tree)
}

/// The condition of a merge's update.
pub fn condition(condition: &Condition, schema: &[Field]) -> Result<String, Misfit> {
    Ok(match condition {
        Condition::Source(tree) => predicate(tree, schema, "source.")?,
        Condition::Target(tree) => predicate(tree, schema, "target.")?,
        Condition::Greater(column) => format!("source.{0} > target.{0}", name(column)),
        Condition::Differs(column) => format!("source.{0} != target.{0}", name(column)),
    })
}

fn is_compound(tree: &Predicate) -> bool {
    match tree {
        Predicate::Of(_, _, test) => is_compound(test),
        _ => !tree.branches().is_empty(),
    }
}

impl<'a> Scope<'a> {
    fn of(schema: &'a [Field]) -> Self {
        Self {
            schema,
            side: "",
            subject: None,
            is_in_statement: false,
        }
    }

    fn tree(self, tree: &Predicate) -> Result<String, Misfit> {
        use Predicate::*;
        let branch = |inner| {
            let text = self.tree(inner)?;
            Ok::<_, Misfit>(match is_compound(inner) {
                true => format!("({text})"),
                false => text,
            })
        };
        Ok(match tree {
            Always(answer) => answer.to_string(),
            And(left, right) => format!("{} AND {}", branch(left)?, branch(right)?),
            Or(left, right) => format!("{} OR {}", branch(left)?, branch(right)?),
            Not(inner) => match **inner {
                IsNull(_) | In(..) | Like(..) | IsDistinct(..) => self.leaf(inner, "NOT ")?,
                IsTrue(_) | IsFalse(_) | IsUnknown(_) => self.truth(inner, "NOT ")?,
                _ => format!("NOT ({})", self.tree(inner)?),
            },
            IsTrue(_) | IsFalse(_) | IsUnknown(_) => self.truth(tree, "")?,
            Of(column, functions, test) => {
                let ty = &resolve(self.schema, column)?.field.ty;
                let scope = Scope {
                    schema: &[Field::new(RESULT, type_after(ty, functions)?)],
                    subject: Some(&calls(&self.column(column), ty, functions)?),
                    ..self
                };
                scope.tree(test)?
            }
            _ => self.leaf(tree, "")?,
        })
    }

    fn truth(self, test: &Predicate, not: &str) -> Result<String, Misfit> {
        let answer = match test {
            Predicate::IsTrue(_) => "TRUE",
            Predicate::IsFalse(_) => "FALSE",
            _ => "NULL",
        };
        Ok(match test.branches()[0] {
            Predicate::Flag(column) => format!("{} IS {not}{answer}", self.column(column)),
            inner => format!("({}) IS {not}{answer}", self.tree(inner)?),
        })
    }

    fn column(self, column: &Name) -> String {
        match self.subject {
            Some(subject) => subject.to_owned(),
            None => format!("{}{}", self.side, name(column)),
        }
    }

    fn leaf(self, test: &Predicate, not: &str) -> Result<String, Misfit> {
        use Predicate::*;
        let unfit = || Misfit(format!("{test:?} is no test on its column"));
        let (column, values) = test.leaf().ok_or_else(unfit)?;
        let operand = test.operand(&resolve(self.schema, column)?.field.ty);
        let operand = operand.ok_or_else(unfit)?;
        let column = self.column(column);
        if let HasAny(_, items) | HasAll(_, items) = test {
            return self.has_items(&column, items, operand, matches!(test, HasAll(..)));
        }
        let literals = values.iter().map(|it| self.literal(it, operand));
        let literals: Vec<_> = literals.try_collect()?;
        let joined = literals.join(", ");
        Ok(match test {
            Eq(..) => format!("{column} = {joined}"),
            Ne(..) => format!("{column} != {joined}"),
            Lt(..) => format!("{column} < {joined}"),
            Le(..) => format!("{column} <= {joined}"),
            Gt(..) => format!("{column} > {joined}"),
            Ge(..) => format!("{column} >= {joined}"),
            IsNull(_) => format!("{column} IS {not}NULL"),
            // The parser would take whatever follows for part of the right side.
            IsDistinct(..) => format!("({column} IS {not}DISTINCT FROM {joined})"),
            In(..) => format!("{column} {not}IN ({joined})"),
            Between(..) => format!("{column} BETWEEN {}", literals.join(" AND ")),
            Columns(_, comparison, other) => {
                format!("{column} {comparison} {}", self.column(other))
            }
            Flag(_) => column,
            Like(..) => format!("{column} {not}LIKE {joined}"),
            Contains(..) => format!("contains({column}, {joined})"),
            StartsWith(..) => format!("starts_with({column}, {joined})"),
            HasTokens(..) => format!("contains_tokens({column}, {joined})"),
            _ => return Err(unfit()),
        })
    }

    fn literal(self, value: &Value, ty: &Type) -> Result<String, Misfit> {
        match ty {
            // Only Lance's planner makes a Time32 of a bare number.
            Type::Time(Unit::Second | Unit::Millisecond) if self.is_in_statement => {
                cast(&cast(&value.to_string(), &Type::Int32)?, ty)
            }
            _ => literal(value, ty),
        }
    }

    /// With a literal of another type, DataFusion finds no common one, or casts the column, which
    /// keeps an index from answering.
    fn item(self, value: &Value, ty: &Type) -> Result<String, Misfit> {
        let text = self.literal(value, ty)?;
        match ty {
            Type::Int64 | Type::Float64 => Ok(text),
            Type::FixedSizeBinary(_) | Type::LargeBinary | Type::Float16 => cast(&text, ty),
            _ if matches!(ty.class(), Class::Integer | Class::Float) => {
                Ok(format!("CAST({text} AS {})", function::type_name(ty)))
            }
            _ => Ok(text),
        }
    }

    fn has_items(
        self,
        column: &str,
        items: &[Value],
        ty: &Type,
        has_all: bool,
    ) -> Result<String, Misfit> {
        let each: Vec<_> = items.iter().map(|it| self.item(it, ty)).try_collect()?;
        let is_bare = *ty == Type::Int64 || ty.class() == Class::String;
        let wanted = list(items, ty).ok().filter(|_| is_bare);
        let wanted = wanted.unwrap_or_else(|| format!("make_array({})", each.join(", ")));
        Ok(match (has_all, &each[..]) {
            (true, _) => format!("array_has_all({column}, {wanted})"),
            (false, [one]) => format!("array_has({column}, {one})"),
            (false, _) => format!("array_has_any({column}, {wanted})"),
        })
    }
}
