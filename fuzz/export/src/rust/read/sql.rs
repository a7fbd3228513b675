// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Computed columns, aggregates and orders. What the model cannot work out, plain DataFusion does.

use itertools::Itertools;
use lance_fuzz_model::check::read::Reference;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Order, Sql};
use lance_fuzz_model::sql::{outputs, statement};

use super::{ALL, ask, limit, tuning};
use crate::answer::{Rows, rows_of};
use crate::layout::{call, group, indent};
use crate::plan::Step;
use crate::rust::rows::{literal, same_rows};
use crate::rust::text;

pub fn sql(step: &Step, op: &Sql) -> Result<String, Misfit> {
    let assertion = assertion(&Reference::of(&step.before, op)?)?;
    let mut calls = tuning::calls(&op.tuning);
    let code = match op.scanner {
        true => {
            calls.extend(scanner_calls(step, op)?);
            ask(step, calls, ALL, &assertion)?
        }
        false => format!(
            "let query = dataset.sql({}){};\n{}\n{assertion}",
            text(&statement(op, &step.before.schema)?),
            calls.into_iter().flatten().join(""),
            drain("actual", "query.build().await?.into_stream()"),
        ),
    };
    Ok(tuning::with_caches(step, &op.tuning, code))
}

fn drain(variable: &str, stream: &str) -> String {
    format!(
        "let stream = {stream}.await?;\n\
         let {variable} = concat_batches(&stream.schema(), &stream.try_collect::<Vec<_>>().await?)?;"
    )
}

fn scanner_calls(step: &Step, op: &Sql) -> Result<Vec<Option<String>>, Misfit> {
    let columns = outputs(op, &step.before.schema)?;
    if !op.aggregates.is_empty() {
        return Ok(vec![Some(aggregation(op, &columns))]);
    }
    let pairs = columns
        .iter()
        .map(|(alias, sql)| format!("({}, {})", text(alias), text(sql)));
    let ordering = |key: &Order| {
        let direction = if key.descending { "desc" } else { "asc" };
        let nulls = if key.nulls_first { "first" } else { "last" };
        let column = text(&key.column);
        format!("ColumnOrdering::{direction}_nulls_{nulls}({column}.into())")
    };
    let order = op.order.iter().map(ordering);
    Ok(vec![
        (!columns.is_empty()).then(|| group(".project_with_transform(&[", pairs, "])?")),
        (!op.order.is_empty()).then(|| group(".order_by(Some(vec![", order, "]))?")),
        limit(op.limit, op.offset),
    ])
}

fn aggregation(op: &Sql, columns: &[(String, String)]) -> String {
    let keys = op
        .select
        .iter()
        .map(|it| format!(".group_by({})", text(&it.column)));
    let aliases = columns[op.select.len()..]
        .iter()
        .map(|(alias, _)| text(alias));
    let aggregates =
        op.aggregates
            .iter()
            .zip(aliases)
            .map(|(aggregate, alias)| match aggregate.term() {
                Some(it) => format!(".{}({}).alias({alias})", aggregate.name(), text(&it.column)),
                None => format!(".count_star().alias({alias})"),
            });
    let calls = keys
        .chain(aggregates)
        .chain([".build()".to_owned()])
        .join("\n");
    let builder = format!("AggregateExpr::builder()\n{}", indent(&calls));
    format!("{}?", call(".aggregate", [builder]))
}

fn assertion(reference: &Reference) -> Result<String, Misfit> {
    let (own, input) = (reference.own_answer(), &reference.input);
    let rows = rows_of(reference, own.as_deref());
    let expected = match (&own, &rows) {
        (Some(own), Rows::All) => return same_rows(&reference.outputs, own),
        (Some(own), _) => format!("let expected = {};", literal(&reference.outputs, own)?),
        (None, _) => format!(
            "let plain = SessionContext::new();\nlet input = {};\n\
             plain.register_batch(\"dataset\", input)?;\nlet frame = plain.sql({}).await?;\n{}",
            literal(&input.schema, &input.rows)?,
            text(&statement(&reference.query, &input.schema)?),
            drain("expected", "frame.execute_stream()")
        ),
    };
    let comparison = match rows {
        Rows::All => "assert_eq!(sorted(rows(&actual)), sorted(rows(&expected)));".to_owned(),
        Rows::Exactly(page) => format!("assert_eq!(rows(&actual), rows(&expected)[{page:?}]);"),
        Rows::Tied(ties) => format!(
            "assert_eq!(actual.num_rows(), {});\n\
             // Rows that tie may come in any order.\n\
             for (tied, part) in {} {{\n    \
                 let mut allowed = rows(&expected)[tied].to_vec();\n    \
                 for row in &rows(&actual)[part] {{\n        \
                     let at = allowed.iter().position(|it| it == row);\n        \
                     allowed.remove(at.unwrap_or_else(|| panic!(\"unexpected row: {{row}}\")));\n    \
                 }}\n}}",
            reference.page(input.rows.len()).len(),
            group("[", ties.iter().map(|it| format!("{it:?}")), "]")
        ),
    };
    Ok(format!("{expected}\n{comparison}"))
}
