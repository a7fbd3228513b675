// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Adding and dropping columns.

use std::sync::Arc;

use arrow::datatypes::Schema;
use lance::dataset::NewColumnTransform;
use lance_fuzz_model::op::schema::{AddColumn, DropColumn};
use lance_fuzz_model::sql;
use lance_fuzz_model::types::Field;

use super::change;
use crate::columnar::schema::to_fields;
use crate::trial::{Failure, Trial};

pub fn add_column(trial: &mut Trial, op: &AddColumn) -> Result<(), Failure> {
    let transform = match &op.sql {
        Some(definition) => {
            let text = sql::typed_expr(definition, &op.ty, &trial.model.table.schema)?;
            NewColumnTransform::SqlExpressions(vec![(op.name.0.clone(), text)])
        }
        None => {
            let fields = to_fields(&[Field::new(&op.name, op.ty.clone())]);
            NewColumnTransform::AllNulls(Arc::new(Schema::new(fields)))
        }
    };
    change(trial, async |dataset| {
        dataset.add_columns(transform, None, op.batch_rows).await
    })
}

pub fn drop_column(trial: &mut Trial, op: &DropColumn) -> Result<(), Failure> {
    change(trial, async |dataset| {
        dataset.drop_columns(&[&op.name]).await
    })
}

pub fn add_data(_: &mut Trial, _: &lance_fuzz_model::op::schema::AddData) -> Result<(), Failure> {
    Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into())
}

pub fn alter_column(
    _: &mut Trial,
    _: &lance_fuzz_model::op::schema::AlterColumn,
) -> Result<(), Failure> {
    Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into())
}
