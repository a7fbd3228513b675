// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Adding, changing and dropping columns and nested fields.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchIterator, StructArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use lance::dataset::{BatchUDF, ColumnAlteration, NewColumnTransform};
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::schema::{AddColumn, AddData, AlterColumn, DropColumn, Source};
use lance_fuzz_model::sql;
use lance_fuzz_model::types::{Field, Name};
use lance_fuzz_model::value::{Row, Value};

use super::change;
use crate::columnar::schema::{to_arrow, to_fields};
use crate::columnar::{decode, encode};
use crate::trial::{Failure, Trial};

fn schema_of(field: Field) -> SchemaRef {
    Arc::new(Schema::new(to_fields(&[field])))
}

pub fn transform(op: &AddColumn, schema: &[Field]) -> Result<NewColumnTransform, Failure> {
    Ok(match &op.sql {
        Some(definition) => {
            let text = sql::typed_expr(definition, &op.ty, schema)?;
            NewColumnTransform::SqlExpressions(vec![(op.name.0.clone(), text)])
        }
        None => NewColumnTransform::AllNulls(schema_of(op.declared(schema)?)),
    })
}

pub fn add_column(trial: &mut Trial, op: &AddColumn) -> Result<(), Failure> {
    let transform = transform(op, &trial.model.table.schema)?;
    change(trial, async |dataset| {
        dataset.add_columns(transform, None, op.batch_rows).await
    })
}

pub fn drop_column(trial: &mut Trial, op: &DropColumn) -> Result<(), Failure> {
    change(trial, async |dataset| {
        dataset.drop_columns(&[&op.name]).await
    })
}

pub fn alter_column(trial: &mut Trial, op: &AlterColumn) -> Result<(), Failure> {
    let alteration = ColumnAlteration {
        path: op.name.0.clone(),
        rename: op.rename.as_ref().map(|name| name.0.clone()),
        nullable: op.required.map(|is_required| !is_required),
        data_type: op.cast.as_ref().map(to_arrow),
    };
    change(trial, async |dataset| {
        dataset.alter_columns(&[alteration]).await
    })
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
    fn new(op: &AddData, schema: &[Field]) -> Result<Self, Failure> {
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

pub fn add_data(trial: &mut Trial, op: &AddData) -> Result<(), Failure> {
    if op.from == Source::Join {
        return join(trial, op);
    }
    let lookup = Lookup::new(op, &trial.model.table.schema)?;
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
        _ => (stream(trial, op, &lookup)?, None),
    };
    change(trial, async |dataset| {
        dataset.add_columns(transform, inputs, op.batch_rows).await
    })
}

/// The values in scan order, in batches that need not end where the fragments do.
fn stream(trial: &mut Trial, op: &AddData, lookup: &Lookup) -> Result<NewColumnTransform, Failure> {
    let scanner = trial.scanner()?;
    let rows = trial.call(scanner.try_into_batch())?;
    let values = lookup.compute(&rows).map_err(Mismatch::harness)?;
    let size = op.source_rows.map_or(usize::MAX, |size| size as usize);
    let starts = (usize::from(op.from == Source::ShortStream)..values.num_rows()).step_by(size);
    let mut batches: Vec<_> = starts
        .map(|start| values.slice(start, size.min(values.num_rows() - start)))
        .collect();
    if op.from == Source::LongStream {
        batches.push(values.slice(0, 1));
    }
    let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), values.schema());
    Ok(NewColumnTransform::Reader(Box::new(reader)))
}

fn join(trial: &mut Trial, op: &AddData) -> Result<(), Failure> {
    let fields = op.lookup(&trial.model.table.schema)?;
    let batches = encode::batches(&fields, &op.rows, op.source_rows)?;
    let schema = batches[0].schema();
    let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), schema);
    change(trial, async |dataset| {
        dataset.merge(reader, &op.on, &op.on).await
    })
}
