// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates.

use itertools::Itertools;
use lance_fuzz_model::check::alike::similar::candidates;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::alike::{Duplicates, Similar};

use super::read::{ALL, either_way, index_switch, prefilter, scanning, without_score};
use super::rows::literal;
use super::text;
use crate::answer;
use crate::layout::group;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    (
        "lance::index::vector::dedup",
        "DuplicatePairsOptions find_duplicate_pairs_with_options",
    ),
    ("lance_index::scalar::minhash_lsh", "MinHashQuery"),
];

pub const HELPERS: &[(&str, &str)] = &[("pairs_within", PAIRS_WITHIN)];

const PAIRS_WITHIN: &str = r#"/// The distance of each pair, by its row ids in rising order.
async fn pairs_within(dataset: &Dataset, column: &str, most: f32, spill: bool) -> lance::Result<HashMap<(u64, u64), f32>> {
    let options = DuplicatePairsOptions::default();
    let options = if spill { options.with_memory_limit(0) } else { options };
    let stream = find_duplicate_pairs_with_options(Arc::new(dataset.clone()), column, most, options).await?;
    let mut pairs = HashMap::new();
    for batch in stream.try_collect::<Vec<_>>().await? {
        for at in 0..batch.num_rows() {
            let [a, b] = [0, 1].map(|side| batch.column(side).as_primitive::<UInt64Type>().value(at));
            let distance = batch["distance"].as_primitive::<Float32Type>().value(at);
            assert!(a != b && pairs.insert((a.min(b), a.max(b)), distance).is_none());
        }
    }
    Ok(pairs)
}"#;

const HITS: &str = r#"assert!(distances.is_sorted(), "{distances:?}");
for (row, distance) in rows(&actual).iter().zip(&distances) {
    let at = allowed.iter().position(|it| it.0 == *row);
    let (_, (least, most, _)) = allowed.remove(at.unwrap_or_else(|| panic!("unexpected row: {row}")));
    assert!((least..=most).contains(distance), "{row} at {distance}");
}
assert!(allowed.iter().all(|(_, (_, _, is_owed))| !is_owed), "{allowed:?}");"#;

const DISTANCES: &str = "[\"_distance\"].as_primitive::<Float32Type>().values().to_vec()";

pub fn similar(step: &Step, op: &Similar) -> Result<String, Misfit> {
    let (table, candidates) = (&*step.before, candidates(&step.before, op)?);
    let search = |variable, limit: usize| {
        let query = format!(
            ".minhash_search(MinHashQuery::new({}, {}))?",
            text(&op.text),
            text(&op.column)
        );
        let limit = format!(".limit(Some({limit}), None)?");
        scanning(
            step,
            variable,
            vec![
                prefilter(step),
                Some(query),
                Some(limit),
                index_switch(step),
                Some(ALL.to_owned()),
            ],
        )
    };
    let bounds =
        (candidates.iter()).map(|it| format!("({:.4}, {:.4}, {})", it.least, it.most, it.is_owed));
    let allowed = candidates.iter().map(|it| it.row.clone()).collect_vec();
    let mut code = format!(
        "{}\nlet distances = actual{DISTANCES};\n{}\n\
         // The rows that may be hits, the bounds on their distances, and whether they must be.\n\
         let allowed = {};\nlet bounds: Vec<(f32, f32, bool)> = {};\n\
         let mut allowed: Vec<_> = rows(&allowed).into_iter().zip(bounds).collect();\n{HITS}",
        search("actual", table.rows.len() + 1)?,
        without_score(step),
        literal(&table.schema, &allowed)?,
        group("vec![", bounds, "]"),
    );
    if let Some(limit) = op.limit {
        code += &format!(
            "\n{}\nassert_eq!(best{DISTANCES}, distances[..distances.len().min({limit})]);",
            search("best", limit as usize)?
        );
    }
    Ok(either_way(step, code))
}

const DISTANCE_BOUNDS: &str = r#"let ids = scanned["_rowid"].as_primitive::<UInt64Type>().values().iter().copied();
let cells = ids.zip(rows(&scanned.project(&[0])?)).filter(|(_, cell)| cell != "NULL");
let live: HashMap<_, _> = cells.map(|(id, cell)| (id, vectors.iter().position(|it| *it == cell))).collect();
for ((a, b), distance) in &all {
    let (a, b) = (live[a].min(live[b]), live[a].max(live[b]));
    let bound = bounds.iter().find(|it| (Some(it.0), Some(it.1)) == (a, b));
    assert!(bound.is_none_or(|it| (it.2..=it.3).contains(distance)), "{bound:?}: {distance}");
}"#;

const GROUPS: &str = r#"// The rows of each partition are all paired.
let usable: BTreeSet<u64> = live.iter().filter(|it| it.1.is_some()).map(|it| *it.0).collect();
let group = |id: u64| Vec::from_iter(usable.iter().filter(|it| **it == id || all.contains_key(&(id.min(**it), id.max(**it)))));
let groups: BTreeSet<_> = usable.iter().map(|id| group(*id)).collect();
assert_eq!(groups.iter().flatten().count(), usable.len(), "{groups:?}");
let segments = statistics["segments"].as_array().unwrap().iter();
assert!(groups.len() as u64 <= segments.filter_map(|it| it["num_partitions"].as_u64()).sum::<u64>(), "{groups:?}");"#;

pub fn duplicates(step: &Step, op: &Duplicates) -> Result<String, Misfit> {
    let (right, column, within) = (answer::paired(step, op)?, text(&op.column), op.within);
    let mut code = format!(
        "let all = pairs_within(&dataset, {column}, f32::MAX, false).await?;\n\
         let near = pairs_within(&dataset, {column}, {within:?}, {}).await?;\n\
         assert_eq!(near, HashMap::from_iter(all.clone().into_iter().filter(|it| it.1 <= {within:?})));\n\
         // Two of these vectors, by their positions, and the bounds on their distance.\n\
         let vectors = rows(&{});\nlet bounds: Vec<(usize, usize, f32, f32)> = {};\n\
         let scanned = dataset.scan().project(&[{column}])?.with_row_id().try_into_batch().await?;\n\
         {DISTANCE_BOUNDS}",
        op.spill,
        literal(std::slice::from_ref(&right.field), &right.vectors)?,
        group(
            "vec![",
            right.bounds.iter().map(|it| format!("{it:?}")),
            "]"
        ),
    );
    if right.is_complete {
        code += &format!(
            "\nlet statistics: serde_json::Value = dataset.index_statistics({}).await?.parse().unwrap();\n{GROUPS}",
            text(&right.index)
        );
    }
    Ok(code)
}
