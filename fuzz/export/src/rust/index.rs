// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Index ops.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::{
    CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode, Prewarm,
};

use super::{full_text, text, vector};
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

pub fn create(step: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    let size_knob = match op.kind {
        IndexKind::BTree => Some("\"zone_size\""),
        IndexKind::ZoneMap => Some("\"rows_per_zone\""),
        IndexKind::BloomFilter => Some("\"probability\": 0.01, \"number_of_items\""),
        _ => None,
    };
    let sized = size_knob.zip(op.size);
    let sized =
        sized.map(|(knob, size)| format!("\n    .with_params(&json!({{ {knob}: {size} }}))"));
    let kind = format!("{:?}", op.kind);
    let (kind, params) = match op.kind {
        IndexKind::Inverted => (&*kind, full_text::index_params(step, op)?),
        _ if op.kind.is_vector() => ("Vector", vector::index_params(step, op)?),
        _ => (
            &*kind,
            format!(
                "let params = ScalarIndexParams::for_builtin(BuiltinIndexType::{kind}){};",
                sized.unwrap_or_default()
            ),
        ),
    };
    Ok(format!(
        "{params}\ndataset\n    \
         .create_index(&[{}], IndexType::{kind}, Some({}.into()), &params, {})\n    .await?;",
        text(&op.column),
        text(&op.name),
        op.replace
    ))
}

pub fn optimize(_: &Step, op: &OptimizeIndices) -> Result<String, Misfit> {
    let options = match op.mode {
        OptimizeMode::Auto => "new()".to_owned(),
        OptimizeMode::Append => "append()".to_owned(),
        OptimizeMode::Merge(segments) => format!("merge({segments})"),
        OptimizeMode::Retrain => "retrain()".to_owned(),
    };
    Ok(format!(
        "dataset.optimize_indices(&OptimizeOptions::{options}).await?;"
    ))
}

pub fn drop(_: &Step, op: &DropIndex) -> Result<String, Misfit> {
    Ok(format!("dataset.drop_index({}).await?;", text(&op.name)))
}

pub fn prewarm(_: &Step, _: &Prewarm) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
