// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Creating, optimizing and dropping indices.

use lance::index::DatasetIndexExt;
use lance_fuzz_model::op::index::{
    CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode,
};
use lance_index::optimize::OptimizeOptions;
use lance_index::scalar::{BuiltinIndexType, ScalarIndexParams};
use lance_index::{IndexParams, IndexType};

use super::{change, text, vector};
use crate::trial::{Failure, Trial};

fn params(
    trial: &mut Trial,
    op: &CreateIndex,
) -> Result<(IndexType, Box<dyn IndexParams>), Failure> {
    let scalar = |builtin, size_knob: Option<&str>| {
        let params = ScalarIndexParams::for_builtin(builtin);
        Box::new(match size_knob.zip(op.size) {
            Some((knob, size)) => params.with_params(&serde_json::json!({ knob: size })),
            None => params,
        })
    };
    Ok(match op.kind {
        IndexKind::BTree => (
            IndexType::BTree,
            scalar(BuiltinIndexType::BTree, Some("zone_size")),
        ),
        IndexKind::Bitmap => (IndexType::Bitmap, scalar(BuiltinIndexType::Bitmap, None)),
        IndexKind::ZoneMap => (
            IndexType::ZoneMap,
            scalar(BuiltinIndexType::ZoneMap, Some("rows_per_zone")),
        ),
        IndexKind::BloomFilter => {
            let params = ScalarIndexParams::for_builtin(BuiltinIndexType::BloomFilter);
            let sized = op
                .size
                .map(|size| serde_json::json!({ "number_of_items": size, "probability": 0.01 }));
            (
                IndexType::BloomFilter,
                Box::new(sized.iter().fold(params, |it, json| it.with_params(json))),
            )
        }
        IndexKind::NGram => (IndexType::NGram, scalar(BuiltinIndexType::NGram, None)),
        IndexKind::LabelList => (
            IndexType::LabelList,
            scalar(BuiltinIndexType::LabelList, None),
        ),
        IndexKind::Inverted => (
            IndexType::Inverted,
            Box::new(text::index_params(trial, op)?),
        ),
        IndexKind::Fm | IndexKind::Json => {
            return Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into());
        }
        _ => (
            IndexType::Vector,
            Box::new(vector::index_params(trial, op)?),
        ),
    })
}

pub fn create(trial: &mut Trial, op: &CreateIndex) -> Result<(), Failure> {
    let (kind, params) = params(trial, op)?;
    change(trial, async |dataset| {
        let name = Some(op.name.0.clone());
        dataset
            .create_index(&[&op.column], kind, name, &*params, op.replace)
            .await
            .map(|_| ())
    })
}

pub fn optimize(trial: &mut Trial, op: &OptimizeIndices) -> Result<(), Failure> {
    let options = match op.mode {
        OptimizeMode::Auto => OptimizeOptions::new(),
        OptimizeMode::Append => OptimizeOptions::append(),
        OptimizeMode::Merge(segments) => OptimizeOptions::merge(segments.into()),
        OptimizeMode::Retrain => OptimizeOptions::retrain(),
    };
    change(trial, async |dataset| {
        dataset.optimize_indices(&options).await
    })
}

pub fn drop(trial: &mut Trial, op: &DropIndex) -> Result<(), Failure> {
    change(trial, async |dataset| dataset.drop_index(&op.name).await)
}

pub fn prewarm(_: &mut Trial, _: &lance_fuzz_model::op::index::Prewarm) -> Result<(), Failure> {
    Err(lance_fuzz_model::finding::Mismatch::harness("PLACEHOLDER").into())
}
