// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Assertions on indices and on what they answer, and a cache for them.

use super::*;

async fn stored_indices(dataset: &Dataset) -> lance::Result<Vec<IndexMetadata>> {
    let store = dataset.object_store(None).await?;
    read_manifest_indexes(&store, dataset.manifest_location(), dataset.manifest()).await
}

/// Lance's own indices are left out.
fn names_of_indices(indices: &[IndexMetadata]) -> BTreeSet<&str> {
    let names = indices.iter().map(|index| &*index.name);
    names.filter(|name| !name.starts_with("__lance_")).collect()
}

fn assert_indices_have_columns(dataset: &Dataset, indices: &[IndexMetadata]) {
    for id in indices.iter().flat_map(|index| &index.fields) {
        let field = dataset.schema().field_by_id(*id);
        assert!(field.is_some(), "an index is on no column");
    }
}

async fn assert_described(
    dataset: &Dataset,
    name: &str,
    kind: &str,
    column: &str,
    num_rows: u64,
) -> lance::Result<()> {
    let statistics: serde_json::Value = dataset.index_statistics(name).await?.parse().unwrap();
    let all = dataset.describe_indices(None).await?;
    let described = all.iter().find(|index| index.name() == name).unwrap();
    assert_eq!(described.index_type().to_lowercase().replace('_', ""), kind);
    let field = dataset.schema().field(column).unwrap();
    assert_eq!(described.field_ids(), [field.id as u32]);
    described.details()?.parse::<serde_json::Value>().unwrap();
    let counts = ["num_indexed_rows", "num_unindexed_rows"].map(|key| &statistics[key]);
    let [indexed, unindexed] = counts.map(|count| count.as_u64().unwrap());
    assert_eq!(indexed + unindexed, num_rows);
    Ok(())
}

/// No cell lies outside the range that the column's zone map gives.
async fn assert_value_range(dataset: &Dataset, column: &str) -> lance::Result<()> {
    let Some((least, most)) = dataset.statistics().column_value_range(column).await? else {
        return Ok(());
    };
    let scanned = dataset.scan().project(&[column])?.try_into_batch().await?;
    let cells = cast(scanned.column(0), &least.data_type())?;
    for at in 0..scanned.num_rows() {
        let cell = ScalarValue::try_from_array(&cells, at)?;
        let is_zero = |value: &ScalarValue| value.to_string().parse::<f64>() == Ok(0.0);
        let is_below = |a, b| a < b && !(is_zero(a) && is_zero(b));
        let is_outside = is_below(&cell, &least) || is_below(&most, &cell);
        assert!(cell.is_null() || !is_outside, "{cell}");
    }
    Ok(())
}

/// Plans, builds, merges and commits apart. Of each `stride` tasks, only the first runs.
async fn optimize_in_stages(
    dataset: &mut Dataset,
    options: &OptimizeOptions,
    stride: usize,
) -> lance::Result<()> {
    let plan = plan_optimize_indices(dataset, options).await?;
    let (mut built, mut merged) = (Vec::new(), Vec::new());
    for task in plan.tasks.iter().step_by(stride) {
        built.extend(task.execute(dataset).await?);
    }
    for merge in &plan.merges {
        merged.extend(merge.execute(dataset, &built).await?);
    }
    commit_optimize_indices(dataset, merged, options).await?;
    Ok(())
}

fn assert_close(found: &[f32], right: &[f32], tolerance: f32) {
    for (a, b) in found.iter().zip(right) {
        let is_close = (a - b).abs() <= tolerance * (1.0 + b.abs());
        assert!(is_close, "{found:?}, {right:?}");
    }
}

/// `bm25` has the score of each hit by its position, or NaN where that is not known.
fn assert_memtable_hits(
    index: &FtsMemIndex,
    query: &FtsQueryExpr,
    limit: Option<usize>,
    bm25: &HashMap<u64, f32>,
    tolerance: f32,
) {
    let is_far = |a: f32, b: f32| (a - b).abs() > tolerance * (1.0 + b.abs());
    let all = index.search_with_options(query, SearchOptions::new());
    let mut positions: Vec<_> = all.iter().map(|hit| &hit.row_position).collect();
    positions.sort();
    assert_eq!(positions, Vec::from_iter(BTreeSet::from_iter(bm25.keys())));
    for hit in &all {
        assert!(!is_far(hit.score, bm25[&hit.row_position]), "{all:?}");
    }
    let Some(limit) = limit else { return };
    let best = index.search_with_options(query, SearchOptions::new().with_limit(limit));
    let distinct: BTreeSet<_> = best.iter().map(|hit| hit.row_position).collect();
    assert_eq!(distinct.len(), all.len().min(limit));
    for (hit, right) in best.iter().zip(&all) {
        assert!(!is_far(hit.score, right.score), "{best:?}");
        assert!(!is_far(hit.score, bm25[&hit.row_position]), "{best:?}");
    }
}

/// Each row that may be a hit has bounds on its distance, and says whether it must be one.
fn assert_near_duplicates(
    actual: &RecordBatch,
    distances: &[f32],
    allowed: &RecordBatch,
    bounds: &[(f32, f32, bool)],
) {
    assert!(distances.is_sorted(), "{distances:?}");
    let mut left: Vec<_> = rows(allowed).into_iter().zip(bounds).collect();
    for (row, distance) in rows(actual).iter().zip(distances) {
        let at = left.iter().position(|(other, _)| other == row);
        let at = at.unwrap_or_else(|| panic!("unexpected row: {row}"));
        let (_, &(least, most, _)) = left.remove(at);
        assert!((least..=most).contains(distance), "{row} at {distance}");
    }
    assert!(left.iter().all(|(_, (.., is_owed))| !is_owed), "{left:?}");
}

/// The distances of a search's result with NaN for NULL, and those of them that are numbers.
fn ranked_distances(batch: &RecordBatch) -> (Vec<f32>, Vec<f32>) {
    let cells = batch["_distance"].as_primitive::<Float32Type>().iter();
    let found: Vec<_> = cells.map(|cell| cell.unwrap_or(f32::NAN)).collect();
    let ranked = found.iter().copied().filter(|distance| !distance.is_nan());
    (found.clone(), ranked.collect())
}

/// Each row is at the distance that `right` has for it, or at infinity if it may go unscored.
fn assert_true_distances(
    actual: &RecordBatch,
    found: &[f32],
    known: &[String],
    right: &[f32],
    tolerance: f32,
    may_not_score: bool,
) {
    for (row, distance) in rows(actual).iter().zip(found) {
        let at = known.iter().position(|other| other == row).unwrap();
        let is_wrong = (distance - right[at]).abs() > tolerance;
        let is_unscored = may_not_score && *distance == f32::INFINITY;
        assert!(!is_wrong || is_unscored, "{row} is at {distance}");
    }
}

/// No distance is beyond the limit for its rank. If the limits are exact, none is below it either.
fn assert_nearest(ranked: &[f32], limits: &[f32], tolerance: f32, is_exact: bool) {
    for (rank, limit) in limits.iter().enumerate() {
        let excess = ranked[rank] - limit;
        let error = if is_exact { excess.abs() } else { excess };
        assert!(error <= tolerance, "{ranked:?}");
    }
}

/// The distance of each pair, by its row ids in rising order.
type Pairs = HashMap<(u64, u64), f32>;

async fn pairs_within(of: &Dataset, column: &str, most: f32, spill: bool) -> lance::Result<Pairs> {
    let (dataset, mut options) = (Arc::new(of.clone()), DuplicatePairsOptions::default());
    if spill {
        options = options.with_memory_limit(0);
    }
    let stream = find_duplicate_pairs_with_options(dataset, column, most, options).await?;
    let mut pairs = HashMap::new();
    for batch in stream.try_collect::<Vec<_>>().await? {
        let ids = [0, 1].map(|side| batch.column(side).as_primitive::<UInt64Type>());
        for at in 0..batch.num_rows() {
            let [a, b] = ids.map(|side| side.value(at));
            let distance = batch["distance"].as_primitive::<Float32Type>().value(at);
            assert!(a != b && pairs.insert((a.min(b), a.max(b)), distance).is_none());
        }
    }
    Ok(pairs)
}

/// A bound has the positions of two of the vectors, and their least and greatest distance.
/// Returns the ids of the rows that have one of the vectors.
fn assert_pair_distances(
    pairs: &Pairs,
    scanned: &RecordBatch,
    vectors: &[String],
    bounds: &[(usize, usize, f32, f32)],
) -> BTreeSet<u64> {
    let ids = scanned["_rowid"].as_primitive::<UInt64Type>().values();
    let mut live = HashMap::new();
    for (id, cell) in ids.iter().zip(rows(&scanned.project(&[0]).unwrap())) {
        if cell != "NULL" {
            live.insert(*id, vectors.iter().position(|vector| *vector == cell));
        }
    }
    for ((a, b), distance) in pairs {
        let pair = (live[a].min(live[b]), live[a].max(live[b]));
        let bound = (bounds.iter()).find(|(a, b, ..)| (Some(*a), Some(*b)) == pair);
        let is_within = bound.is_none_or(|&(.., least, most)| (least..=most).contains(distance));
        assert!(is_within, "{bound:?}: {distance}");
    }
    live.retain(|_, position| position.is_some());
    live.into_keys().collect()
}

/// The pairs join all usable rows of each partition.
fn assert_partitions_paired(pairs: &Pairs, usable: &BTreeSet<u64>, statistics: &serde_json::Value) {
    let is_paired = |a: u64, b: u64| a == b || pairs.contains_key(&(a.min(b), a.max(b)));
    let group = |a: &u64| Vec::from_iter(usable.iter().filter(|b| is_paired(*a, **b)));
    let groups: BTreeSet<_> = usable.iter().map(group).collect();
    assert_eq!(groups.iter().flatten().count(), usable.len(), "{groups:?}");
    let segments = statistics["segments"].as_array().unwrap().iter();
    let partitions = segments.filter_map(|segment| segment["num_partitions"].as_u64());
    assert!(groups.len() as u64 <= partitions.sum::<u64>(), "{groups:?}");
}

/// An index cache as a persistent one works: each hit that has a codec is decoded anew from bytes.
#[derive(Debug, Default)]
struct ByteCache(Mutex<HashMap<InternalCacheKey, Result<Vec<u8>, CacheEntry>>>);

#[async_trait::async_trait]
impl CacheBackend for ByteCache {
    async fn get(&self, key: &InternalCacheKey, codec: Option<CacheCodec>) -> Option<CacheEntry> {
        match self.0.lock().unwrap().get(key)?.clone() {
            Ok(bytes) => codec?.deserialize(&bytes.into()).hit(),
            Err(whole) => Some(whole),
        }
    }

    async fn insert(
        &self,
        key: &InternalCacheKey,
        entry: CacheEntry,
        _: usize,
        codec: Option<CacheCodec>,
    ) {
        let mut bytes = Vec::new();
        let is_encoded = codec.is_some_and(|codec| codec.serialize(&entry, &mut bytes).is_ok());
        let stored = is_encoded.then_some(bytes).ok_or(entry);
        self.0.lock().unwrap().insert(*key, stored);
    }

    async fn get_or_insert<'a>(
        &self,
        key: &InternalCacheKey,
        loader: futures::future::BoxFuture<'a, lance::Result<(CacheEntry, usize)>>,
        codec: Option<CacheCodec>,
    ) -> lance::Result<(CacheEntry, bool)> {
        if let Some(entry) = self.get(key, codec).await {
            return Ok((entry, true));
        }
        let (entry, size) = loader.await?;
        self.insert(key, entry.clone(), size, codec).await;
        Ok((self.get(key, codec).await.unwrap_or(entry), false))
    }

    async fn clear(&self) {
        self.0.lock().unwrap().clear();
    }

    async fn num_entries(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    async fn size_bytes(&self) -> usize {
        let entries = self.0.lock().unwrap();
        entries.values().flatten().map(Vec::len).sum()
    }
}

/// `truths` has the id and the distance of each row that may be found, nearest first.
fn assert_recall(actual: &RecordBatch, truths: &[(i32, f32)], k: usize, floor: usize, error: f32) {
    let ids = actual["id"].as_primitive::<Int32Type>().values();
    let distances = actual["_distance"].as_primitive::<Float32Type>().values();
    assert_eq!(ids.len(), k);
    for (id, distance) in ids.iter().zip(distances) {
        let (_, truth) = truths
            .iter()
            .find(|(own, _)| own == id)
            .expect("an unexpected row");
        assert!(
            (distance - truth).abs() <= error,
            "row {id} is at {truth}, not {distance}"
        );
    }
    let found = truths[..k]
        .iter()
        .filter(|(id, _)| ids.contains(id))
        .count();
    assert!(found >= floor, "only {found} of the {k} nearest");
}
