// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What Lance says about an index, and a handle that caches indices as bytes.

mod cache;

use std::sync::Arc;

use lance::index::DatasetIndexExt;
use lance::session::Session;
use lance_fuzz_model::check::inspect::{self, Description};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::op::inspect::DescribeIndex;
use lance_fuzz_model::symptom::{Site, Symptom};
use lance_fuzz_model::table::Index;
use serde_json::Value as Json;

use self::cache::ByteCache;
use crate::columnar::decode;
use crate::sabotage::Sabotage;
use crate::store::CACHE_BYTES;
use crate::trial::{Failure, Trial};

fn parsed(text: &str) -> Result<Json, Mismatch> {
    let symptom = || Symptom::Invalid(Site::of_error("an index is described in no JSON"));
    text.parse()
        .map_err(|_| Mismatch::new(Check::Description, symptom(), "JSON", text))
}

pub fn statistics(trial: &mut Trial, name: &str) -> Result<Json, Failure> {
    let dataset = trial.handle()?;
    Ok(parsed(&trial.call(dataset.index_statistics(name))?)?)
}

pub fn describe(trial: &mut Trial, op: &DescribeIndex) -> Result<(), Failure> {
    let (dataset, table) = (trial.handle()?, trial.model.table.clone());
    let index = table.index(&op.name);
    let index = index.ok_or_else(|| Mismatch::harness("there is no index to describe"))?;
    let statistics = statistics(trial, &op.name)?;
    let mut described = Vec::new();
    for entry in trial.call(dataset.describe_indices(None))? {
        if entry.name() != &*op.name {
            continue;
        }
        parsed(&trial.call(async { entry.details() })?)?;
        let ids = entry.field_ids().iter();
        let fields = ids.filter_map(|id| dataset.schema().field_ancestry_by_id(*id as i32));
        let names: Vec<_> = fields.flatten().map(|it| it.name.as_str()).collect();
        described.push(Description {
            column: names.join("."),
            kind: entry.index_type().to_owned(),
        });
    }
    inspect::description(index, &trial.sabotage.indices(described))?;
    let counts = ["num_indexed_rows", "num_unindexed_rows"].map(|it| statistics[it].as_u64());
    inspect::rows(&table, trial.sabotage.count(counts.iter().flatten().sum()))?;
    match index.kind {
        IndexKind::ZoneMap => check_range(trial, index),
        _ => Ok(()),
    }
}

fn check_range(trial: &mut Trial, index: &Index) -> Result<(), Failure> {
    let dataset = trial.handle()?;
    let range = trial.call(async {
        let range = Box::pin(dataset.statistics().column_value_range(&index.column)).await?;
        let arrays = range.map(|(least, most)| Ok([least.to_array()?, most.to_array()?]));
        arrays.transpose()
    })?;
    let Some(mut ends) = range.map(|it| it.map(|array| decode::values(&array).remove(0))) else {
        return Ok(());
    };
    if trial.sabotage == Sabotage::Misorder {
        ends.reverse();
    }
    Ok(inspect::range(
        &trial.model.table,
        index,
        &ends[0],
        &ends[1],
    )?)
}

pub fn serialize_cache(trial: &mut Trial) -> Result<(), Failure> {
    let cache = Arc::new(ByteCache::new(trial.sabotage == Sabotage::MixUpCache));
    let session = Session::with_index_cache_backend(cache, CACHE_BYTES, Arc::default());
    let (store, handle) = (trial.store.clone(), trial.handle()?);
    trial.dataset = Some(trial.call(store.open_in(&handle, session.into()))?);
    Ok(())
}
