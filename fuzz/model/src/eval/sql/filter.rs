// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Predicates, their functions, and merge conditions in Lance's SQL dialect.

use super::{Sql, bare_number, cast, list, literal, name};
use crate::base::prelude::*;
use crate::eval::expr::Condition;
use crate::eval::predicate::{Function, Predicate, RESULT, type_after};

/// Where a predicate stands.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub schema: &'a [Field],
    pub side: &'a str,
    /// Inside `Of`, the calls that stand for the one column.
    pub subject: Option<&'a str>,
    /// DataFusion's parser will read it, not Lance's.
    pub is_in_statement: bool,
    /// Inside `Bare`.
    pub is_bare: bool,
}

/// `side` goes before each column: `source.` or `target.` in a merge, else nothing.
pub fn predicate(tree: &Predicate, schema: &[Field], side: &str) -> Sql {
    let scope = Scope::of(schema);
    Scope { side, ..scope }.tree(tree)
}

/// The condition of a merge's update.
pub fn condition(condition: &Condition, schema: &[Field]) -> Sql {
    Ok(match condition {
        Condition::Source(tree) => predicate(tree, schema, "source.")?,
        Condition::Target(tree) => predicate(tree, schema, "target.")?,
        Condition::Greater(column) => format!("source.{0} > target.{0}", name(column)),
        Condition::Differs(column) => format!("source.{0} != target.{0}", name(column)),
    })
}

fn is_compound(tree: &Predicate) -> bool {
    match tree {
        Predicate::Of(_, _, test) | Predicate::Bare(test) => is_compound(test),
        Predicate::Chain(..) => true,
        _ => !tree.branches().is_empty(),
    }
}

impl<'a> Scope<'a> {
    pub fn of(schema: &'a [Field]) -> Self {
        Self {
            schema,
            side: "",
            subject: None,
            is_in_statement: false,
            is_bare: false,
        }
    }

    pub fn tree(self, tree: &Predicate) -> Sql {
        use Predicate::*;
        let branch = |inner| match is_compound(inner) {
            true => self.tree(inner).map(|text| format!("({text})")),
            false => self.tree(inner),
        };
        Ok(match tree {
            Always(answer) => answer.to_string(),
            And(left, right) => format!("{} AND {}", branch(left)?, branch(right)?),
            Or(left, right) => format!("{} OR {}", branch(left)?, branch(right)?),
            Bare(inner) => Self {
                is_bare: true,
                ..self
            }
            .tree(inner)?,
            Not(inner) => match **inner {
                IsNull(_) | In(..) | Like(..) | IsDistinct(..) | Chain(..) => {
                    self.leaf(inner, "NOT ")?
                }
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

    fn truth(self, test: &Predicate, not: &str) -> Sql {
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

    fn leaf(self, test: &Predicate, not: &str) -> Sql {
        use Predicate::*;
        let unfit = || invalid!("{test:?} is no test on its column");
        let (column, values) = test.leaf().ok_or_else(unfit)?;
        let operand = test.operand(&resolve(self.schema, column)?.field.ty);
        let operand = operand.ok_or_else(unfit)?;
        let column = self.column(column);
        if let HasAny(_, items) | HasAll(_, items) = test {
            return self.has_items(test, &column, items, operand);
        }
        if let Chain(_, Value::Int(first), terms) = test {
            let (sign, joint) = if not.is_empty() {
                ("=", " OR ")
            } else {
                ("!=", " AND ")
            };
            let term = |number| {
                Ok(format!(
                    "{column} {sign} {}",
                    literal(&Value::Int(number), operand)?
                ))
            };
            let terms: Vec<_> = (*first..).take(*terms as usize).map(term).try_collect()?;
            return Ok(terms.join(joint));
        }
        let literals = values.iter().map(|value| self.literal(value, operand));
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
            Intersects(..) => format!("st_intersects({column}, {joined})"),
            _ => return Err(unfit()),
        })
    }

    fn literal(self, value: &Value, ty: &Type) -> Sql {
        if let Some(text) = bare_number(value, ty).filter(|_| self.is_bare) {
            return Ok(text);
        }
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
    fn item(self, value: &Value, ty: &Type) -> Sql {
        let text = self.literal(value, ty)?;
        match ty {
            Type::Int64 | Type::Float64 => Ok(text),
            Type::FixedSizeBinary(_) | Type::LargeBinary | Type::Float16 => cast(&text, ty),
            Type::Binary if value.is_null() => cast(&text, ty),
            _ if matches!(ty.class(), Class::Integer | Class::Float) => {
                Ok(format!("CAST({text} AS {})", type_name(ty)))
            }
            _ => Ok(text),
        }
    }

    fn has_items(self, test: &Predicate, column: &str, items: &[Value], ty: &Type) -> Sql {
        let each: Vec<_> = items.iter().map(|item| self.item(item, ty)).try_collect()?;
        let is_bare = *ty == Type::Int64 || ty.class() == Class::String;
        let wanted = list(items, ty).ok().filter(|_| is_bare);
        let wanted = wanted.unwrap_or_else(|| format!("make_array({})", each.join(", ")));
        Ok(match (test, &each[..]) {
            (Predicate::HasAll(..), _) => format!("array_has_all({column}, {wanted})"),
            (_, [one]) => format!("array_has({column}, {one})"),
            _ => format!("array_has_any({column}, {wanted})"),
        })
    }
}

/// The calls, applied in order to a column of the type. Lance's planner and DataFusion's must read
/// the text in the same way.
pub fn calls(column: &str, ty: &Type, calls: &[Function]) -> Result<String, InvalidOp> {
    let mut text = column.to_owned();
    for (done, call) in calls.iter().enumerate() {
        text = one_call(&text, &type_after(ty, &calls[..done])?, call);
    }
    Ok(text)
}

fn one_call(input: &str, ty: &Type, call: &Function) -> String {
    use Function::*;
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let with_text = |name: &str, text: &str| format!("{name}({input}, {})", quoted(text));
    // Lance gives a bare number the column's type, and DataFusion widens the column instead.
    let arithmetic = |sign, number| match ty {
        Type::Int64 | Type::Float64 => format!("({input} {sign} {number})"),
        _ => format!("({input} {sign} CAST({number} AS {}))", type_name(ty)),
    };
    match call {
        Json(key, ty) => with_text(&format!("json_get_{ty:?}").to_lowercase(), key),
        JsonGet(key) => with_text("json_get", key),
        JsonExists(path) => with_text("json_exists", path),
        JsonExtract(path) => with_text("json_extract", path),
        JsonLength(path) => with_text("json_array_length", path),
        JsonHas(path, item) => {
            let (path, item) = (quoted(path), quoted(item));
            format!("json_array_contains({input}, {path}, {item})")
        }
        Plus(number) => arithmetic('+', number),
        Times(number) => arithmetic('*', number),
        Divide(number) => arithmetic('/', number),
        Modulo(number) => arithmetic('%', number),
        Negate => format!("(-{input})"),
        Abs => format!("abs({input})"),
        IsNan => format!("isnan({input})"),
        Cast(to) if cannot_fail(ty, to) => format!("CAST({input} AS {})", type_name(to)),
        Cast(to) => format!("TRY_CAST({input} AS {})", type_name(to)),
        Lower => format!("lower({input})"),
        Upper => format!("upper({input})"),
        Trim => format!("btrim({input})"),
        Reverse => format!("reverse({input})"),
        Left(count) => format!("left({input}, {count})"),
        Append(text) => format!("({input} || {})", quoted(text)),
        Length => format!("length({input})"),
        Matches(pattern) => with_text("regexp_like", pattern),
        ILike(pattern) => format!("({input} ILIKE {})", quoted(pattern)),
        EndsWith(text) => with_text("ends_with", text),
        Year => format!("date_part('year', {input})"),
        Size => format!("array_length({input})"),
        Item(position) => format!("array_element({input}, {position})"),
    }
}

fn cannot_fail(from: &Type, to: &Type) -> bool {
    let ranges = from.range().zip(to.range());
    from.class() == Class::Integer
        && ranges.is_none_or(|(from, to)| to.contains(from.start()) && to.contains(from.end()))
}

/// The SQL name of a type that functions may cast to.
fn type_name(ty: &Type) -> &'static str {
    match ty {
        Type::Boolean => "boolean",
        Type::Int8 => "tinyint",
        Type::Int16 => "smallint",
        Type::Int32 => "int",
        Type::Int64 => "bigint",
        Type::UInt8 => "tinyint unsigned",
        Type::UInt16 => "smallint unsigned",
        Type::UInt32 => "int unsigned",
        Type::UInt64 => "bigint unsigned",
        Type::Float32 => "float",
        Type::Float64 => "double",
        _ => "string",
    }
}
