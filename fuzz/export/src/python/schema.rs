// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Schema changes.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::schema::{AddColumn, AddData, AlterColumn, DropColumn};
use lance_fuzz_model::sql;
use lance_fuzz_model::types::Field;

use super::{arrow, keyword, text};
use crate::layout::call;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

pub fn add_column(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
    let column = match &op.sql {
        Some(definition) => {
            let sql = sql::typed_expr(definition, &op.ty, &step.before.schema)?;
            format!("{{{}: {}}}", text(&op.name), text(&sql))
        }
        None => arrow::field(&Field::new(&op.name, op.ty.clone()))?,
    };
    Ok(call(
        "ds.add_columns",
        [column]
            .into_iter()
            .chain(keyword("batch_size", op.batch_rows)),
    ))
}

pub fn drop_column(_: &Step, op: &DropColumn) -> Result<String, Misfit> {
    Ok(format!("ds.drop_columns([{}])", text(&op.name)))
}

pub fn add_data(_: &Step, _: &AddData) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn alter_column(_: &Step, _: &AlterColumn) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
