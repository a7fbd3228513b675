// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Creating, loading and dropping indices.

use lance::index::DatasetIndexExt;
use lance_fuzz_model::ops::index::{CreateIndex, DropIndex, Prewarm};
use lance_fuzz_model::state::index::{Coverage, IndexClass, IndexKind};
use lance_index::scalar::ScalarIndexParams;
use lance_index::{FtsPrewarmOptions, IndexParams, IndexType, PrewarmOptions};
use lance_table::format::IndexMetadata;

use crate::prelude::*;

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
        RTree => IndexType::RTree,
        Json => IndexType::Scalar,
        IvfFlat | IvfPq | IvfSq | IvfRq | IvfHnswFlat | IvfHnswPq | IvfHnswSq => IndexType::Vector,
    }
}

fn params(harness: &mut Harness, op: &CreateIndex) -> Result<Box<dyn IndexParams>> {
    Ok(match op.kind.class() {
        IndexClass::Exact | IndexClass::Inexact => {
            let (plain, parameters) = (ScalarIndexParams::new(op.kind.plugin()), op.parameters());
            Box::new(match parameters.is_empty() {
                true => plain,
                false => plain.with_params(&serde_json::Value::from_iter(parameters)),
            })
        }
        #[cfg(feature = "full_text")]
        IndexClass::Text => Box::new(crate::ops::fts::full_text::index_params(harness, op)?),
        #[cfg(feature = "nearest")]
        IndexClass::Ivf(_) | IndexClass::Hnsw(_) => {
            Box::new(crate::ops::vector::nearest::index_params(harness, op)?)
        }
        #[cfg(not(all(feature = "full_text", feature = "nearest")))]
        _ => return Err(crate::areas::lacks_op(&op.clone().into()).into()),
    })
}

pub fn create(harness: &mut Harness, op: &CreateIndex) -> Result<()> {
    if op.segments.is_some() {
        let segments = segments(harness, op)?;
        commit(harness, op, segments)?;
    } else {
        let params = params(harness, op)?;
        harness.change(async |dataset| {
            dataset
                .create_index_builder(&[&op.column], index_type(op.kind), &*params)
                .name(op.name.0.clone())
                .replace(op.replace)
                .train(op.train)
                .await
        })?;
    }
    match op.coverage(&harness.model.table) {
        Some(expected) => check_coverage(harness, &op.name, expected),
        None => Ok(()),
    }
}

fn fragment_ids(dataset: &Dataset) -> Vec<u32> {
    let fragments = dataset.fragments().iter();
    fragments.map(|fragment| fragment.id as u32).collect()
}

/// Builds the op's segments, and commits none.
pub fn segments(harness: &mut Harness, op: &CreateIndex) -> Result<Vec<IndexMetadata>> {
    let (params, how) = (params(harness, op)?, op.segments);
    let how = how.ok_or_else(|| Mismatch::harness("the index is not built in segments"))?;
    harness.change(async |dataset| {
        let (ids, mut segments) = (fragment_ids(dataset), Vec::new());
        let groups = ids.chunks(how.fragments_per_segment as usize);
        for group in groups.step_by(1 + usize::from(how.partial)) {
            let segment = dataset
                .create_index_builder(&[&op.column], index_type(op.kind), &*params)
                .name(op.name.0.clone())
                .replace(op.replace)
                .fragments(group.to_vec())
                .execute_uncommitted()
                .await?;
            segments.push(segment);
        }
        if how.merged && !how.merged_late {
            segments = vec![dataset.merge_existing_index_segments(segments).await?];
        }
        Ok(segments)
    })
}

pub fn commit(
    harness: &mut Harness,
    op: &CreateIndex,
    mut segments: Vec<IndexMetadata>,
) -> Result<()> {
    harness.change(async |dataset| {
        if op.segments.is_some_and(|how| how.merged && how.merged_late) {
            segments = vec![dataset.merge_existing_index_segments(segments).await?];
        }
        let request = dataset.commit_existing_index_segments(&op.name, &op.column, segments);
        request.await
    })
}

/// Reads only the manifest: `index_statistics` would load the index before the first query does.
pub fn check_coverage(harness: &mut Harness, name: &Name, expected: Coverage) -> Result<()> {
    let staged = harness.model.concurrency.committing.as_ref();
    if !harness.is_checked || staged.is_some_and(|staged| !staged.landed.is_empty()) {
        // The index knows nothing of what the concurrent writers committed.
        return Ok(());
    }
    let dataset = harness.handle()?;
    let segments = harness.call(dataset.load_indices_by_name(name));
    let segments = segments.must_succeed(Check::IndexList)?;
    let ids = fragment_ids(&dataset);
    let covered = ids.iter().filter(|id| {
        let mut bitmaps = segments.iter().flat_map(|segment| &segment.fragment_bitmap);
        bitmaps.any(|bitmap| bitmap.contains(**id))
    });
    let actual = harness.sabotage.count(covered.count() as u64);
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

pub fn drop_index(harness: &mut Harness, op: &DropIndex) -> Result<()> {
    harness.change(async |dataset| dataset.drop_index(&op.name).await)
}

pub fn prewarm(harness: &mut Harness, op: &Prewarm) -> Result<()> {
    let (dataset, name) = (harness.handle()?, &*op.name);
    let options = PrewarmOptions::Fts(FtsPrewarmOptions::new().with_position(true));
    harness.call(async {
        let segments = dataset.load_indices_by_name(name).await?;
        let last = segments.last().filter(|_| op.last_segment);
        match (last.map(|segment| [segment.uuid]), op.with_position) {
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
