// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Computed columns, aggregates and orders, where the model can state their answer.

use itertools::Itertools;
use lance_fuzz_model::check::read::Reference;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Order, Sql};
use lance_fuzz_model::sql::{outputs, statement};

use super::tuning;
use crate::answer::{Rows, rows_of};
use crate::layout::{call, group};
use crate::plan::Step;
use crate::python::rows::{literal, same_rows};
use crate::python::{keyword, text};

pub fn sql(step: &Step, op: &Sql) -> Result<String, Misfit> {
    let mut reference = Reference::of(&step.before, op)?;
    if op.terms().next().is_none() && op.aggregates.is_empty() {
        let names = step.before.names();
        (reference.outputs.iter_mut().zip(names)).for_each(|(field, name)| field.name = name);
    }
    let assertion = assertion(&reference)?;
    let code = match op.scanner {
        true => tuning::ask(step, &op.tuning, arguments(step, op)?, &assertion)?,
        false => {
            let sizes = op.tuning.sizes().into_iter();
            format!(
                "query = ds.sql({}){}\nactual = query.build().to_stream_reader().read_all()\n{assertion}",
                text(&statement(op, &step.before.schema)?),
                sizes
                    .map(|(name, size)| format!(".{name}({size})"))
                    .join("")
            )
        }
    };
    Ok(tuning::with_caches(step, &op.tuning, code))
}

fn arguments(step: &Step, op: &Sql) -> Result<Vec<Option<String>>, Misfit> {
    if !op.aggregates.is_empty() {
        return Err(Misfit(
            "pylance's scanner takes aggregates only as Substrait".to_owned(),
        ));
    }
    let columns = outputs(op, &step.before.schema)?;
    let pairs = columns
        .iter()
        .map(|(alias, sql)| format!("{}: {}", text(alias), text(sql)));
    let ordering = |key: &Order| {
        let arguments = [
            Some(text(&key.column)),
            keyword("ascending", key.descending.then_some("False")),
            keyword("nulls_first", key.nulls_first.then_some("True")),
        ];
        call("ColumnOrdering", arguments.into_iter().flatten())
    };
    Ok(vec![
        (!columns.is_empty()).then(|| group("columns={", pairs, "}")),
        (!op.order.is_empty()).then(|| group("order_by=[", op.order.iter().map(ordering), "]")),
        keyword("limit", op.limit),
        keyword("offset", op.offset),
    ])
}

fn assertion(reference: &Reference) -> Result<String, Misfit> {
    let own = reference.own_answer().ok_or_else(|| {
        Misfit("its answer is plain DataFusion's, which pylance does not offer".to_owned())
    })?;
    let comparison = match rows_of(reference, Some(&own)) {
        Rows::All => return same_rows(&reference.outputs, &own),
        Rows::Exactly(page) => format!(
            "assert rows(actual) == rows(expected)[{}:{}], rows(actual)",
            page.start, page.end
        ),
        Rows::Tied(ties) => {
            let pairs = ties.iter().map(|(tied, part)| {
                format!(
                    "(slice({}, {}), slice({}, {}))",
                    tied.start, tied.end, part.start, part.end
                )
            });
            format!(
                "assert actual.num_rows == {}, rows(actual)\n\
                 # Rows that tie may come in any order.\nfor tied, part in {}:\n    \
                 assert not Counter(rows(actual)[part]) - Counter(rows(expected)[tied]), rows(actual)",
                reference.page(own.len()).len(),
                group("[", pairs, "]")
            )
        }
    };
    Ok(format!(
        "expected = {}\n{comparison}",
        literal(&reference.outputs, &own)?
    ))
}
