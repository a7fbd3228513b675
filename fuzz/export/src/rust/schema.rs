// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Schema changes.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::schema::{AddColumn, AddData, AlterColumn, DropColumn};
use lance_fuzz_model::sql;
use lance_fuzz_model::types::Field;

use super::{arrow, text};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

pub fn add_column(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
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
            let fields = arrow::fields(&[Field::new(&op.name, op.ty.clone())]);
            format!("AllNulls(Arc::new(Schema::new({fields})))")
        }
    };
    Ok(format!(
        "let transform = NewColumnTransform::{transform};\n\
         dataset.add_columns(transform, None, {:?}).await?;",
        op.batch_rows
    ))
}

pub fn drop_column(_: &Step, op: &DropColumn) -> Result<String, Misfit> {
    Ok(format!(
        "dataset.drop_columns(&[{}]).await?;",
        text(&op.name)
    ))
}

pub fn add_data(_: &Step, _: &AddData) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn alter_column(_: &Step, _: &AlterColumn) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
