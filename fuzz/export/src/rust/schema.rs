// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Schema changes.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::schema::{AddColumn, AddData, AlterColumn, DropColumn, Source};
use lance_fuzz_model::sql;

use super::{arrow, text};
use crate::layout::{group, indent};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[("lance::dataset", "BatchUDF ColumnAlteration")];

const READER: &str =
    "let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), values.schema());";

/// Binds `transform`.
pub fn transform(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
    let transform = match &op.sql {
        Some(definition) => {
            let sql = sql::typed_expr(definition, &op.ty, &step.before.schema)?;
            format!(
                "SqlExpressions(vec![({}.into(), {}.into())])",
                text(&op.name),
                text(&sql)
            )
        }
        None => {
            let fields = arrow::fields(&[op.declared(&step.before.schema)?]);
            format!("AllNulls(Arc::new(Schema::new({fields})))")
        }
    };
    Ok(format!("let transform = NewColumnTransform::{transform};"))
}

pub fn add_column(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
    Ok(format!(
        "{}\ndataset.add_columns(transform, None, {:?}).await?;",
        transform(step, op)?,
        op.batch_rows
    ))
}

pub fn drop_column(_: &Step, op: &DropColumn) -> Result<String, Misfit> {
    Ok(format!(
        "dataset.drop_columns(&[{}]).await?;",
        text(&op.name)
    ))
}

pub fn add_data(step: &Step, op: &AddData) -> Result<String, Misfit> {
    let schema = &step.before.schema;
    let lookup = arrow::batch(&op.lookup(schema)?, &op.rows)?;
    let request = match op.from {
        Source::Join => format!(
            "let values = lookup;\n{}\n{READER}\ndataset.merge(reader, {on}, {on}).await?;",
            in_batches(op),
            on = text(&op.on)
        ),
        Source::Udf => format!("{}\n{}", compute(step, op)?, udf(op)),
        _ => format!("{}\n{}", compute(step, op)?, stream(op)),
    };
    Ok(format!("let lookup = {lookup};\n{request}"))
}

/// Binds `schema` to that of the new column, and `compute` to what gives it for some rows.
fn compute(step: &Step, op: &AddData) -> Result<String, Misfit> {
    let schema = &step.before.schema;
    let mut body = format!(
        "let (keys, known) = (&batch[{}], lookup.column(0));
let find = |row| (0..known.len()).find(|at| *known.slice(*at, 1) == *keys.slice(row, 1));
let found: UInt32Array = (0..keys.len()).map(|row| Some(find(row)? as u32)).collect();
let values = arrow::compute::take(lookup.column(1), &found, None)?;\n",
        text(&op.on)
    );
    if op.name.is_nested() {
        body += &format!(
            "let fields = lookup.schema().fields()[1..].into();
let nulls = batch[{}].nulls().cloned();
let values = Arc::new(StructArray::new(fields, vec![values], nulls));\n",
            text(&op.name.root())
        );
    }
    body += "Ok(RecordBatch::try_new(output.clone(), vec![values])?)";
    Ok(format!(
        "let schema = Arc::new(Schema::new({}));\nlet output = schema.clone();\n\
         let compute = move |batch: &RecordBatch| -> lance::Result<RecordBatch> {{\n{}\n}};",
        arrow::fields(&[op.declared(schema)?]),
        indent(&body)
    ))
}

fn udf(op: &AddData) -> String {
    let inputs = op.inputs().into_iter();
    format!(
        "let transform = NewColumnTransform::BatchUDF(BatchUDF {{
    mapper: Box::new(compute),
    output_schema: schema,
    result_checkpoint: None,
}});
let inputs = {};
dataset.add_columns(transform, Some(inputs), {:?}).await?;",
        group(
            "vec![",
            inputs.map(|it| format!("{}.into()", text(&it))),
            "]"
        ),
        op.batch_rows
    )
}

/// Cuts `values` into `batches`, none of them empty.
fn in_batches(op: &AddData) -> String {
    let first = usize::from(op.from == Source::ShortStream);
    let size = op.source_rows.unwrap_or(1 << 20);
    format!(
        "let cut = |at| values.slice(at, (values.num_rows() - at).min({size}));\n\
         let {}batches: Vec<_> = ({first}..values.num_rows()).step_by({size}).map(cut).collect();",
        if op.from == Source::LongStream {
            "mut "
        } else {
            ""
        }
    )
}

fn stream(op: &AddData) -> String {
    let lines = [
        "let values = compute(&dataset.scan().try_into_batch().await?)?;",
        &in_batches(op),
        match op.from {
            Source::LongStream => "batches.push(values.slice(0, 1));",
            _ => "",
        },
        "let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), schema);",
        "let transform = NewColumnTransform::Reader(Box::new(reader));",
        &format!(
            "dataset.add_columns(transform, None, {:?}).await?;",
            op.batch_rows
        ),
    ];
    lines.iter().filter(|line| !line.is_empty()).join("\n")
}

pub fn alter_column(_: &Step, op: &AlterColumn) -> Result<String, Misfit> {
    let chain = [
        Some(format!("ColumnAlteration::new({}.into())", text(&op.name))),
        (op.rename.as_ref()).map(|name| format!(".rename({}.into())", text(name))),
        op.required.map(|it| format!(".set_nullable({})", !it)),
        (op.cast.as_ref()).map(|ty| format!(".cast_to({})", arrow::data_type(ty))),
    ];
    Ok(format!(
        "let alteration = {};\ndataset.alter_columns(&[alteration]).await?;",
        chain.iter().flatten().join("\n    ")
    ))
}
