// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Predicates and merge conditions in Lance's SQL dialect.

use itertools::Itertools;

use super::{list, literal, name};
use crate::expect::Misfit;
use crate::op::write::Condition;
use crate::predicate::Predicate;
use crate::table::locate;
use crate::types::{Field, Type};
use crate::value::Value;

/// `side` goes before each column: `source.` or `target.` in a merge, else nothing.
pub fn predicate(tree: &Predicate, schema: &[Field], side: &str) -> Result<String, Misfit> {
    let branch = |inner: &Predicate| {
        let text = predicate(inner, schema, side)?;
        Ok::<_, Misfit>(match inner {
            Predicate::And(..) | Predicate::Or(..) | Predicate::Not(_) => format!("({text})"),
            _ => text,
        })
    };
    Ok(match tree {
        Predicate::Always(answer) => answer.to_string(),
        Predicate::And(left, right) => format!("{} AND {}", branch(left)?, branch(right)?),
        Predicate::Or(left, right) => format!("{} OR {}", branch(left)?, branch(right)?),
        Predicate::Not(inner) => match **inner {
            Predicate::IsNull(_) | Predicate::In(..) => leaf(inner, schema, side, "NOT ")?,
            _ => format!("NOT ({})", predicate(inner, schema, side)?),
        },
        _ => leaf(tree, schema, side, "")?,
    })
}

fn leaf(test: &Predicate, schema: &[Field], side: &str, not: &str) -> Result<String, Misfit> {
    let unfit = || Misfit(format!("{test:?} is no test on its column"));
    let (column, values) = test.leaf().ok_or_else(unfit)?;
    let operand = test.operand(&locate(schema, column)?.1.ty);
    let operand = operand.ok_or_else(unfit)?;
    let column = format!("{side}{}", name(column));
    if let Predicate::HasAny(_, items) | Predicate::HasAll(_, items) = test {
        return has_items(
            &column,
            items,
            operand,
            matches!(test, Predicate::HasAll(..)),
        );
    }
    let literals: Vec<_> = values.iter().map(|it| literal(it, operand)).try_collect()?;
    let joined = literals.join(", ");
    Ok(match test {
        Predicate::Eq(..) => format!("{column} = {joined}"),
        Predicate::Ne(..) => format!("{column} != {joined}"),
        Predicate::Lt(..) => format!("{column} < {joined}"),
        Predicate::Le(..) => format!("{column} <= {joined}"),
        Predicate::Gt(..) => format!("{column} > {joined}"),
        Predicate::Ge(..) => format!("{column} >= {joined}"),
        Predicate::IsNull(_) => format!("{column} IS {not}NULL"),
        Predicate::In(..) => format!("{column} {not}IN ({joined})"),
        Predicate::Between(..) => format!("{column} BETWEEN {}", literals.join(" AND ")),
        Predicate::Contains(..) => format!("contains({column}, {joined})"),
        _ => return Err(unfit()),
    })
}

fn has_items(column: &str, items: &[Value], ty: &Type, has_all: bool) -> Result<String, Misfit> {
    let mut wanted = list(items, ty)?;
    let mut first = literal(&items[0], ty)?;
    // DataFusion finds no common type for these items and a bare number, which is signed.
    if *ty == Type::UInt64 {
        let typed = |item: &Value| format!("CAST({item} AS bigint unsigned)");
        wanted = format!("make_array({})", items.iter().map(typed).format(", "));
        first = typed(&items[0]);
    }
    Ok(match (has_all, items.len()) {
        (true, _) => format!("array_has_all({column}, {wanted})"),
        (false, 1) => format!("array_has({column}, {first})"),
        (false, _) => format!("array_has_any({column}, {wanted})"),
    })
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
