// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Computed columns, aggregates and orders, where the model can state their answer.

use lance_fuzz_model::ops::read::sql::{Order, Reference, outputs, statement};

use super::{ask_tuned, page, with_caches};
use crate::answer::{Rows, result_rows};
use crate::python::prelude::*;

impl ToPython for Sql {
    fn code(&self, step: &Context) -> Code {
        let mut reference = Reference::of(&step.before, self)?;
        if self.terms().next().is_none() && self.aggregates.is_empty() {
            for (field, name) in reference.outputs.iter_mut().zip(step.before.names()) {
                field.name = name;
            }
        }
        let assertion = assertion(&reference)?;
        let code = if self.scanner {
            ask_tuned(step, &self.tuning, arguments(step, self)?, &assertion)?
        } else {
            let statement = text(&statement(self, &step.before.schema)?);
            let calls = step.options.handled("cache_size_bytes").builder_calls()?;
            let query = format!("query = ds.sql({statement}){}", calls.concat());
            let read = "actual = query.build().to_stream_reader().read_all()";
            lines![query, read, assertion]
        };
        Ok(with_caches(step, &self.tuning, code))
    }
}

fn arguments(step: &Step, op: &Sql) -> Result<Vec<String>> {
    if !op.aggregates.is_empty() {
        return refuse("pylance's scanner takes aggregates only as Substrait");
    }
    let columns = outputs(op, &step.before.schema)?;
    let entries = columns.iter().map(|(alias, sql)| entry(alias, text(sql)));
    let ordering = |key: &Order| {
        let direction = only_if(key.descending, "ascending=False");
        let nulls = only_if(key.nulls_first, "nulls_first=True");
        call!("ColumnOrdering", text(&key.column), direction, nulls)
    };
    let order = group("order_by=[", op.order.iter().map(ordering), "]");
    Ok(pieces![
        only_if(!columns.is_empty(), group("columns={", entries, "}")),
        only_if(!op.order.is_empty(), order),
        page(op.limit, op.offset),
    ])
}

fn assertion(reference: &Reference) -> Code {
    let Some(own) = reference.own_answer() else {
        return refuse("its answer is plain DataFusion's, which pylance does not offer");
    };
    let comparison = match result_rows(reference, Some(&own)) {
        Rows::All => return same_rows(&reference.outputs, &own),
        Rows::Exactly(page) => {
            let (start, end) = (page.start, page.end);
            format!("assert rows(actual) == rows(expected)[{start}:{end}], rows(actual)")
        }
        Rows::Tied(ties) => {
            let slices = ties.iter().map(|(tied, part)| {
                let [tied, part] = [tied, part].map(|run| (run.start, run.end));
                format!("(slice{tied:?}, slice{part:?})")
            });
            let count = reference.page(own.len()).len();
            let surplus = "Counter(rows(actual)[part]) - Counter(rows(expected)[tied])";
            lines![
                format!("assert actual.num_rows == {count}, rows(actual)"),
                "# Rows that tie may come in any order.",
                format!("for tied, part in {}:", list(slices)),
                format!("    assert not {surplus}, rows(actual)"),
            ]
        }
    };
    let expected = literal(&reference.outputs, &own)?;
    Ok(format!("expected = {expected}\n{comparison}"))
}
