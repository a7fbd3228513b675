// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Computed columns, aggregates and orders. What the model cannot work out, plain DataFusion does.

use lance_fuzz_model::ops::read::sql::{Order, Reference, outputs, statement};

use super::{ask, page, with_caches};
use crate::answer::{Rows, result_rows};
use crate::rust::prelude::*;

impl ToRust for Sql {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let assertion = assertion(&Reference::of(&step.before, self)?)?;
        let calls = step.options.handled("cache_size_bytes").calls("")?;
        let code = if self.scanner {
            ask(step, pieces![calls, scanner_calls(step, self)?], &assertion)?
        } else {
            let statement = text(&statement(self, &step.before.schema)?);
            let query = format!("let query = dataset.sql({statement}){};", calls.concat());
            let read = drain("actual", "query.build().await?.into_stream()");
            lines![query, read, assertion]
        };
        Ok(with_caches(step, &self.tuning, code))
    }
}

fn drain(variable: &str, stream: &str) -> String {
    let batch = "concat_batches(&stream.schema(), &stream.try_collect::<Vec<_>>().await?)?";
    format!("let stream = {stream}.await?;\nlet {variable} = {batch};")
}

fn scanner_calls(step: &Step, op: &Sql) -> Result<Vec<String>> {
    let columns = outputs(op, &step.before.schema)?;
    if !op.aggregates.is_empty() {
        return Ok(vec![aggregation(op, &columns)]);
    }
    let pair = |(alias, sql): &(String, String)| format!("({}, {})", text(alias), text(sql));
    let ordering = |key: &Order| {
        let direction = if key.descending { "desc" } else { "asc" };
        let nulls = if key.nulls_first { "first" } else { "last" };
        let column = owned(&key.column);
        format!("ColumnOrdering::{direction}_nulls_{nulls}({column})")
    };
    let (pairs, order) = (columns.iter().map(pair), op.order.iter().map(ordering));
    Ok(pieces![
        (!columns.is_empty()).then(|| group(".project_with_transform(&[", pairs, "])?")),
        (!op.order.is_empty()).then(|| group(".order_by(Some(vec![", order, "]))?")),
        page(op.limit, op.offset),
    ])
}

fn aggregation(op: &Sql, columns: &[(String, String)]) -> String {
    let keys = op.select.iter().map(|term| text(&term.column));
    let mut calls = keys.map(|key| format!(".group_by({key})")).collect_vec();
    for (aggregate, (alias, _)) in op.aggregates.iter().zip(&columns[op.select.len()..]) {
        let call = match aggregate.term() {
            Some(term) => format!("{}({})", aggregate.name(), text(&term.column)),
            None => "count_star()".to_owned(),
        };
        calls.push(format!(".{call}.alias({})", text(alias)));
    }
    let builder = chained!("AggregateExpr::builder()", calls, ".build()");
    format!("{}?", call!(".aggregate", builder))
}

fn assertion(reference: &Reference) -> Code {
    let (own, input) = (reference.own_answer(), &reference.input);
    let rows = result_rows(reference, own.as_deref());
    let expected = match (&own, &rows) {
        (Some(own), Rows::All) => return same_rows(&reference.outputs, own),
        (Some(own), _) => format!("let expected = {};", literal(&reference.outputs, own)?),
        (None, _) => {
            let statement = text(&statement(&reference.query, &input.schema)?);
            lines![
                "let plain = SessionContext::new();",
                format!("let input = {};", literal(&input.schema, &input.rows)?),
                "plain.register_batch(\"dataset\", input)?;",
                format!("let frame = plain.sql({statement}).await?;"),
                drain("expected", "frame.execute_stream()"),
            ]
        }
    };
    let comparison = match rows {
        Rows::All => "assert_eq!(sorted(rows(&actual)), sorted(rows(&expected)));".to_owned(),
        Rows::Exactly(page) => format!("assert_eq!(rows(&actual), rows(&expected)[{page:?}]);"),
        Rows::Tied(ties) => {
            let count = reference.page(input.rows.len()).len();
            let ties = list(ties.iter().map(|ranges| format!("{ranges:?}")));
            let sides = "&rows(&actual)[part], &rows(&expected)[tied]";
            lines![
                format!("assert_eq!(actual.num_rows(), {count});"),
                format!("// Rows that tie may come in any order.\nfor (tied, part) in {ties} {{"),
                format!("    assert_among({sides}, \"unexpected row\");\n}}"),
            ]
        }
    };
    Ok(lines![expected, comparison])
}
