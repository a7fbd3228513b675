// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Schema changes.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::schema::{AddColumn, AddData, AlterColumn, DropColumn, Source};
use lance_fuzz_model::sql;

use super::{arrow, keyword, text, texts};
use crate::layout::{call, group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[("pc", "import pyarrow.compute as pc")];

pub fn definition(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
    Ok(match &op.sql {
        Some(definition) => {
            let sql = sql::typed_expr(definition, &op.ty, &step.before.schema)?;
            format!("{{{}: {}}}", text(&op.name), text(&sql))
        }
        None => arrow::field(&op.declared(&step.before.schema)?)?,
    })
}

pub fn add_column(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
    Ok(call(
        "ds.add_columns",
        [definition(step, op)?]
            .into_iter()
            .chain(keyword("batch_size", op.batch_rows)),
    ))
}

pub fn drop_column(_: &Step, op: &DropColumn) -> Result<String, Misfit> {
    Ok(format!("ds.drop_columns([{}])", text(&op.name)))
}

pub fn add_data(step: &Step, op: &AddData) -> Result<String, Misfit> {
    let schema = &step.before.schema;
    let lookup = arrow::table(&op.lookup(schema)?, &op.rows)?;
    let reader = |table: &str| match op.source_rows {
        Some(size) => format!("{table}.to_reader({size})"),
        None => table.to_owned(),
    };
    if op.from == Source::Join {
        let request = call("ds.merge", [reader("lookup"), text(&op.on)]);
        return Ok(format!("lookup = {lookup}\n{request}"));
    }
    let (set_up, arguments) = match op.from {
        Source::Udf => {
            let inputs = texts(op.inputs().iter().map(|it| &**it));
            let udf = "udf = lance.batch_udf(schema)(compute)".to_owned();
            (
                udf,
                vec!["udf".to_owned(), format!("read_columns={inputs}")],
            )
        }
        _ => (stream(op.from), vec![reader("values")]),
    };
    let arguments = arguments.into_iter();
    Ok(format!(
        "lookup = {lookup}\nschema = {}\n\ndef compute(batch):\n{}\n\n{set_up}\n{}",
        arrow::schema(&[op.declared(schema)?])?,
        indent(&compute(op)),
        call(
            "ds.add_columns",
            arguments.chain(keyword("batch_size", op.batch_rows))
        )
    ))
}

fn compute(op: &AddData) -> String {
    let mut body = format!(
        "found = pc.index_in(batch[{}], lookup.column(0))\n\
         values = lookup.column(1).chunk(0).take(found)\n",
        text(&op.on)
    );
    if op.name.is_nested() {
        body += &format!(
            "fields, mask = [lookup.field(1)], batch[{}].is_null()\n\
             values = pa.StructArray.from_arrays([values], fields=fields, mask=mask)\n",
            text(&op.name.root())
        );
    }
    format!("{body}return pa.record_batch([values], schema=schema)")
}

fn stream(source: Source) -> String {
    let spoiled = match source {
        Source::ShortStream => "\nvalues = values[1:]",
        Source::LongStream => "\nvalues = pa.concat_tables([values, values[:1]])",
        _ => "",
    };
    format!("values = pa.Table.from_batches(map(compute, ds.to_batches()), schema){spoiled}")
}

pub fn alter_column(_: &Step, op: &AlterColumn) -> Result<String, Misfit> {
    if op.rename.is_none() && op.required.is_none() && op.cast.is_none() {
        return Err(Misfit("pylance takes no empty alteration".to_owned()));
    }
    let nullable = |is_required| if is_required { "False" } else { "True" };
    let ty = op.cast.as_ref().map(arrow::data_type).transpose()?;
    let entries = [
        Some(format!("\"path\": {}", text(&op.name))),
        (op.rename.as_ref()).map(|name| format!("\"name\": {}", text(name))),
        op.required
            .map(|it| format!("\"nullable\": {}", nullable(it))),
        ty.map(|ty| format!("\"data_type\": {ty}")),
    ];
    let entries = entries.into_iter().flatten();
    Ok(group("ds.alter_columns({", entries, "})"))
}
