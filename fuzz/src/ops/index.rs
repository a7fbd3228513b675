// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Creating, loading and dropping indices.

use lance::Dataset;
use lance::index::DatasetIndexExt;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::index::{Coverage, CreateIndex, DropIndex, IndexKind, Prewarm, Segments};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::types::Name;
use lance_index::scalar::ScalarIndexParams;
use lance_index::{FtsPrewarmOptions, IndexParams, IndexType, PrewarmOptions};
use lance_table::format::IndexMetadata;

use super::change;
use crate::trial::{Failure, Trial};

fn index_type(kind: IndexKind) -> IndexType {
    use IndexKind::*;
    match kind {
        BTree => IndexType::BTree,
        Bitmap => IndexType::Bitmap,
        ZoneMap => IndexType::ZoneMap,
        BloomFilter => IndexType::BloomFilter,
        NGram => IndexType::NGram,
        LabelList => IndexType::LabelList,
        Inverted => IndexType::Inverted,
        Fm => IndexType::Fm,
        MinHashLsh => IndexType::MinHashLsh,
        Json => IndexType::Scalar,
        IvfFlat | IvfPq | IvfSq | IvfRq | IvfHnswFlat | IvfHnswPq | IvfHnswSq => IndexType::Vector,
    }
}

fn params(trial: &mut Trial, op: &CreateIndex) -> Result<Box<dyn IndexParams>, Failure> {
    let (plain, knobs) = (ScalarIndexParams::new(op.kind.plugin()), op.knobs());
    Ok(match op.kind {
        #[cfg(feature = "text")]
        IndexKind::Inverted => Box::new(super::text::index_params(trial, op)?),
        #[cfg(feature = "vector")]
        kind if kind.is_vector() => Box::new(super::vector::index_params(trial, op)?),
        _ if knobs.is_empty() => Box::new(plain),
        _ => Box::new(plain.with_params(&serde_json::Value::from_iter(knobs))),
    })
}

pub fn create(trial: &mut Trial, op: &CreateIndex) -> Result<(), Failure> {
    if op.segments.is_some() {
        let segments = segments(trial, op)?;
        commit(trial, op, segments)?;
    } else {
        let params = params(trial, op)?;
        change(trial, async |dataset| {
            dataset
                .create_index_builder(&[&op.column], index_type(op.kind), &*params)
                .name(op.name.0.clone())
                .replace(op.replace)
                .train(!op.untrained)
                .await
        })?;
    }
    match op.coverage(&trial.model.table) {
        Some(expected) => check_coverage(trial, &op.name, expected),
        None => Ok(()),
    }
}

fn fragment_ids(dataset: &Dataset) -> Vec<u32> {
    let fragments = dataset.fragments().iter();
    fragments.map(|fragment| fragment.id as u32).collect()
}

/// Builds the op's segments, and commits none.
pub fn segments(trial: &mut Trial, op: &CreateIndex) -> Result<Vec<IndexMetadata>, Failure> {
    let (params, how) = (params(trial, op)?, op.segments);
    let how = how.ok_or_else(|| Mismatch::harness("the index is not built in segments"))?;
    change(trial, async |dataset| {
        build_in_segments(dataset, op, how, &*params).await
    })
}

pub fn commit(
    trial: &mut Trial,
    op: &CreateIndex,
    segments: Vec<IndexMetadata>,
) -> Result<(), Failure> {
    change(trial, async |dataset| {
        dataset
            .commit_existing_index_segments(&op.name, &op.column, segments)
            .await
    })
}

async fn build_in_segments(
    dataset: &mut Dataset,
    op: &CreateIndex,
    how: Segments,
    params: &dyn IndexParams,
) -> lance::Result<Vec<IndexMetadata>> {
    let (ids, mut segments) = (fragment_ids(dataset), Vec::new());
    let groups = ids.chunks(how.fragments as usize);
    for group in groups.step_by(1 + usize::from(how.partial)) {
        let segment = dataset
            .create_index_builder(&[&op.column], index_type(op.kind), params)
            .name(op.name.0.clone())
            .replace(op.replace)
            .fragments(group.to_vec())
            .execute_uncommitted()
            .await?;
        segments.push(segment);
    }
    if how.merged {
        segments = vec![dataset.merge_existing_index_segments(segments).await?];
    }
    Ok(segments)
}

/// Reads only the manifest: `index_statistics` would load the index before the first query does.
pub fn check_coverage(trial: &mut Trial, name: &Name, expected: Coverage) -> Result<(), Failure> {
    let staged = trial.model.rivals.committing.as_ref();
    if !trial.is_checked || staged.is_some_and(|it| !it.rivals.is_empty()) {
        // The index knows nothing of what the rivals wrote.
        return Ok(());
    }
    let dataset = trial.handle()?;
    let segments = trial.call(dataset.load_indices_by_name(name));
    let segments = segments.map_err(|it| it.in_check(Check::IndexList))?;
    let ids = fragment_ids(&dataset);
    let covered = ids.iter().filter(|id| {
        let mut bitmaps = segments.iter().flat_map(|it| &it.fragment_bitmap);
        bitmaps.any(|it| it.contains(**id))
    });
    let actual = trial.sabotage.count(covered.count() as u64);
    let expected = match expected {
        Coverage::Everything => ids.len() as u64,
        Coverage::Nothing => 0,
    };
    if actual == expected {
        return Ok(());
    }
    let mismatch = Mismatch::new(Check::IndexList, Symptom::WrongIndices, expected, actual);
    Err(mismatch.at(format!("fragments that {name} covers")).into())
}

pub fn drop(trial: &mut Trial, op: &DropIndex) -> Result<(), Failure> {
    change(trial, async |dataset| dataset.drop_index(&op.name).await)
}

pub fn prewarm(trial: &mut Trial, op: &Prewarm) -> Result<(), Failure> {
    let (dataset, name) = (trial.handle()?, &*op.name);
    let options = PrewarmOptions::Fts(FtsPrewarmOptions::new().with_position(true));
    trial.call(async {
        let segments = dataset.load_indices_by_name(name).await?;
        let last = segments.last().filter(|_| op.last_segment);
        match (last.map(|it| [it.uuid]), op.positions) {
            (None, false) => dataset.prewarm_index(name).await,
            (None, true) => dataset.prewarm_index_with_options(name, &options).await,
            (Some(ids), false) => dataset.prewarm_index_segments(name, &ids).await,
            (Some(ids), true) => {
                let request = dataset.prewarm_index_segments_with_options(name, &ids, &options);
                request.await
            }
        }
    })
}
