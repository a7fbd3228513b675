// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Creating, optimizing and dropping indices.

use lance::index::DatasetIndexExt;
use lance::index::vector::VectorIndexParams;
use lance_fuzz_model::op::index::{
    CreateIndex, DropIndex, IndexKind, Metric, OptimizeIndices, OptimizeMode,
};
use lance_index::optimize::OptimizeOptions;
use lance_index::scalar::{BuiltinIndexType, InvertedIndexParams, ScalarIndexParams};
use lance_index::{IndexParams, IndexType};
use lance_linalg::distance::DistanceType;

use super::change;
use crate::trial::{Failure, Trial};

pub fn distance_type(metric: Metric) -> DistanceType {
    match metric {
        Metric::L2 => DistanceType::L2,
        Metric::Cosine => DistanceType::Cosine,
        Metric::Dot => DistanceType::Dot,
    }
}

fn params(op: &CreateIndex) -> (IndexType, Box<dyn IndexParams>) {
    let scalar = |builtin, size_knob: Option<&str>| {
        let params = ScalarIndexParams::for_builtin(builtin);
        Box::new(match size_knob.zip(op.size) {
            Some((knob, size)) => params.with_params(&serde_json::json!({ knob: size })),
            None => params,
        })
    };
    match op.kind {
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
        IndexKind::Inverted => {
            let params = InvertedIndexParams::default()
                .base_tokenizer("whitespace".to_owned())
                .max_token_length(None)
                .lower_case(false)
                .stem(false)
                .remove_stop_words(false)
                .ascii_folding(false);
            (IndexType::Inverted, Box::new(params))
        }
        IndexKind::IvfFlat => {
            let partitions = op.size.unwrap_or(1) as usize;
            (
                IndexType::Vector,
                Box::new(VectorIndexParams::ivf_flat(
                    partitions,
                    distance_type(op.metric),
                )),
            )
        }
    }
}

pub fn create(trial: &mut Trial, op: &CreateIndex) -> Result<(), Failure> {
    let (kind, params) = params(op);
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
