// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Whole queries, for `Dataset::sql` and for the plain DataFusion that is its reference.

use itertools::Itertools;

use super::{Scope, calls};
use crate::expect::Misfit;
use crate::op::read::{Sql, Term};
use crate::sql::name;
use crate::table::resolve;
use crate::types::Field;

pub fn term(term: &Term, schema: &[Field]) -> Result<String, Misfit> {
    let ty = &resolve(schema, &term.column)?.field.ty;
    calls(&name(&term.column), ty, &term.calls)
}

/// The name and the SQL of each column that the query writes out.
pub fn outputs(op: &Sql, schema: &[Field]) -> Result<Vec<(String, String)>, Misfit> {
    let selected = op.select.iter().map(|it| term(it, schema));
    let aggregated = op.aggregates.iter().map(|aggregate| {
        let input = aggregate.term().map(|it| term(it, schema)).transpose()?;
        Ok(format!(
            "{}({})",
            aggregate.name(),
            input.as_deref().unwrap_or("*")
        ))
    });
    let texts = selected.chain(aggregated).zip(1..);
    texts
        .map(|(text, number)| Ok((format!("o{number}"), text?)))
        .collect()
}

/// The query over a table named `dataset`.
pub fn statement(op: &Sql, schema: &[Field]) -> Result<String, Misfit> {
    let scope = Scope {
        is_in_statement: true,
        ..Scope::of(schema)
    };
    let outputs = outputs(op, schema)?;
    let outputs = match &outputs[..] {
        [] => "*".to_owned(),
        all => all
            .iter()
            .map(|(alias, text)| format!("{text} AS {alias}"))
            .join(", "),
    };
    let groups = if op.aggregates.is_empty() {
        0
    } else {
        op.select.len()
    };
    let order = op.order.iter().map(|it| {
        let direction = if it.descending { " DESC" } else { "" };
        let nulls = if it.nulls_first { "FIRST" } else { "LAST" };
        format!("{}{direction} NULLS {nulls}", name(&it.column))
    });
    let filter = op.filter.as_ref().map(|it| scope.tree(it)).transpose()?;
    let clauses = [
        ("SELECT", outputs),
        ("FROM", "dataset".to_owned()),
        ("WHERE", filter.unwrap_or_default()),
        ("GROUP BY", (1..=groups).join(", ")),
        ("ORDER BY", order.collect_vec().join(", ")),
        ("LIMIT", op.limit.iter().join("")),
        ("OFFSET", op.offset.iter().join("")),
    ];
    let present = clauses.iter().filter(|(_, text)| !text.is_empty());
    Ok(present
        .map(|(word, text)| format!("{word} {text}"))
        .join(" "))
}
