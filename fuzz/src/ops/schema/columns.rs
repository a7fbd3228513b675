// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Adding, changing and dropping columns and nested fields.

use std::collections::BTreeMap;

use arrow::array::{ArrayRef, RecordBatchIterator, StructArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use lance::dataset::{BatchUDF, ColumnAlteration, NewColumnTransform};
use lance_fuzz_model::ops::schema::{AddColumn, AddData, AlterColumn, DropColumn, Source};

use crate::columnar::schema::{to_arrow, to_fields};
use crate::ops::write::reader;
use crate::prelude::*;

fn schema_of(field: Field) -> SchemaRef {
    Arc::new(Schema::new(to_fields(&[field])))
}

pub fn transform(op: &AddColumn, schema: &[Field]) -> Result<NewColumnTransform> {
    Ok(match &op.sql {
        Some(definition) => {
            let text = sql::typed_expr(definition, &op.ty, schema)?;
            NewColumnTransform::SqlExpressions(vec![(op.name.0.clone(), text)])
        }
        None => NewColumnTransform::AllNulls(schema_of(op.declared(schema)?)),
    })
}

pub fn add_column(harness: &mut Harness, op: &AddColumn) -> Result<()> {
    let transform = transform(op, &harness.model.table.schema)?;
    harness.change(async |dataset| dataset.add_columns(transform, None, op.batch_size).await)
}

pub fn drop_column(harness: &mut Harness, op: &DropColumn) -> Result<()> {
    harness.change(async |dataset| dataset.drop_columns(&[&op.name]).await)
}

pub fn alter_column(harness: &mut Harness, op: &AlterColumn) -> Result<()> {
    let alteration = ColumnAlteration {
        path: op.path.0.clone(),
        rename: op.rename.as_ref().map(|name| name.0.clone()),
        nullable: op.nullable,
        data_type: op.data_type.as_ref().map(to_arrow),
    };
    harness.change(async |dataset| dataset.alter_columns(&[alteration]).await)
}

/// Computes the new column for rows of the table.
struct Lookup {
    on: Name,
    /// The struct that gains a field.
    parent: Option<Name>,
    positions: BTreeMap<Value, u32>,
    /// The last is the NULL for a key that has no position.
    values: ArrayRef,
    output: SchemaRef,
}

impl Lookup {
    fn new(op: &AddData, schema: &[Field]) -> Result<Self> {
        let values = op.rows.iter().map(|row| vec![row[1].clone()]);
        let values: Vec<Row> = values.chain([vec![Value::Null]]).collect();
        let encoded = encode::batches(&[Field::new("value", op.ty.clone())], &values, None)?;
        Ok(Self {
            on: op.on.clone(),
            parent: op.name.is_nested().then(|| op.name.root()),
            positions: op.rows.iter().map(|row| row[0].clone()).zip(0..).collect(),
            values: encoded[0].column(0).clone(),
            output: schema_of(op.declared(schema)?),
        })
    }

    fn compute(&self, rows: &RecordBatch) -> lance::Result<RecordBatch> {
        let column = |name: &Name| rows.schema().index_of(name).map(|at| rows.column(at));
        let missing = self.positions.len() as u32;
        let position = |key: &Value| self.positions.get(key).copied().unwrap_or(missing);
        let keys = decode::values(column(&self.on)?);
        let positions = UInt32Array::from_iter_values(keys.iter().map(position));
        let mut values = take(&self.values, &positions, None)?;
        if let (Some(parent), DataType::Struct(fields)) =
            (&self.parent, self.output.field(0).data_type())
        {
            let nulls = column(parent)?.nulls().cloned();
            values = Arc::new(StructArray::try_new(fields.clone(), vec![values], nulls)?);
        }
        Ok(RecordBatch::try_new(self.output.clone(), vec![values])?)
    }
}

pub fn add_data(harness: &mut Harness, op: &AddData) -> Result<()> {
    if op.from == Source::Join {
        return join(harness, op);
    }
    let lookup = Lookup::new(op, &harness.model.table.schema)?;
    let (transform, inputs) = match op.from {
        Source::Udf => {
            let udf = BatchUDF {
                output_schema: lookup.output.clone(),
                mapper: Box::new(move |rows| lookup.compute(rows)),
                result_checkpoint: None,
            };
            let inputs = op.inputs().into_iter().map(|name| name.0).collect();
            (NewColumnTransform::BatchUDF(udf), Some(inputs))
        }
        _ => (stream(harness, op, &lookup)?, None),
    };
    harness.change(async |dataset| dataset.add_columns(transform, inputs, op.batch_size).await)
}

/// The values in scan order, in batches that need not end where the fragments do.
fn stream(harness: &mut Harness, op: &AddData, lookup: &Lookup) -> Result<NewColumnTransform> {
    let scanner = harness.scanner()?;
    let rows = harness.call(scanner.try_into_batch())?;
    let values = lookup.compute(&rows).map_err(Mismatch::harness)?;
    let size = size_or(op.source_batch_size, usize::MAX);
    let starts = (usize::from(op.from == Source::ShortStream)..values.num_rows()).step_by(size);
    let slice = |start| values.slice(start, size.min(values.num_rows() - start));
    let mut batches: Vec<_> = starts.map(slice).collect();
    if op.from == Source::LongStream {
        batches.push(values.slice(0, 1));
    }
    let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), values.schema());
    Ok(NewColumnTransform::Reader(Box::new(reader)))
}

fn join(harness: &mut Harness, op: &AddData) -> Result<()> {
    let fields = op.lookup(&harness.model.table.schema)?;
    let rows = reader(encode::batches(&fields, &op.rows, op.source_batch_size)?);
    harness.change(async |dataset| dataset.merge(rows, &op.on, &op.on).await)
}
