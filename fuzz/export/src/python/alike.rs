// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates.

use itertools::Itertools;
use lance_fuzz_model::check::alike::similar::candidates;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::alike::{Duplicates, Similar};

use super::read::{either_way, filter, index_switch, scanning};
use super::rows::literal;
use super::{keyword, text};
use crate::answer;
use crate::layout::group;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[("MinHashQuery", "from lance.query import MinHashQuery")];

pub const HELPERS: &[(&str, &str)] = &[("pairs_within", PAIRS_WITHIN)];

const PAIRS_WITHIN: &str = r#"def pairs_within(ds, column, most, **options):
    """The distance of each pair, by its row ids in rising order."""
    # lance.vector.find_duplicate_pairs makes this call, but its module needs tqdm.
    found = ds._ds.find_duplicate_pairs(column, most, **options).read_all().to_pydict()
    pairs = {(min(a, b), max(a, b)): d for a, b, d in zip(*found.values()) if a != b}
    assert len(pairs) == len(found["distance"]), found
    return pairs"#;

const HITS: &str = r#"distances = actual["_distance"].to_pylist()
assert distances == sorted(distances), distances
for row, distance in zip(rows(actual.drop_columns("_distance")), distances):
    matches = [it for it in allowed if it[0] == row]
    assert matches and matches[0][1][0] <= distance <= matches[0][1][1], (row, distance)
    allowed.remove(matches[0])
assert not any(is_owed for _, (_, _, is_owed) in allowed), allowed"#;

pub fn similar(step: &Step, op: &Similar) -> Result<String, Misfit> {
    let (table, candidates) = (&*step.before, candidates(&step.before, op)?);
    let search = |variable, limit: usize| {
        let arguments = vec![
            Some(format!(
                "nearest=MinHashQuery({}, {})",
                text(&op.text),
                text(&op.column)
            )),
            keyword("limit", Some(limit)),
            filter(step)?,
            keyword("prefilter", op.filter.as_ref().map(|_| "True")),
            index_switch(step),
        ];
        Ok::<_, Misfit>(scanning(
            step,
            &format!("{variable} = ds.to_table"),
            arguments,
        ))
    };
    let bounds = candidates.iter().map(|it| {
        let is_owed = if it.is_owed { "True" } else { "False" };
        format!("({:.4}, {:.4}, {is_owed})", it.least, it.most)
    });
    let allowed = candidates.iter().map(|it| it.row.clone()).collect_vec();
    let mut code = format!(
        "{}\n# The rows that may be hits, the bounds on their distances, and whether they must be.\n\
         allowed = {}\nbounds = {}\nallowed = list(zip(rows(allowed), bounds))\n{HITS}",
        search("actual", table.rows.len() + 1)?,
        literal(&table.schema, &allowed)?,
        group("[", bounds, "]"),
    );
    if let Some(limit) = op.limit {
        code += &format!(
            "\n{}\nassert best[\"_distance\"].to_pylist() == distances[:{limit}], best",
            search("best", limit as usize)?
        );
    }
    Ok(either_way(step, code))
}

const DISTANCE_BOUNDS: &str = r#"cells = zip(scanned["_rowid"].to_pylist(), scanned[0].to_pylist())
live = {id: vectors.index(it) if it in vectors else -1 for id, it in cells if it is not None}
for (a, b), distance in pairs.items():
    assert a in live and b in live, (a, b)
    least, most = bounds.get(tuple(sorted([live[a], live[b]])), (-inf, inf))
    assert least <= distance <= most, (a, b, distance)"#;

const GROUPS: &str = r#"# The rows of each partition are all paired.
usable = [id for id in live if live[id] >= 0]
groups = {tuple(b for b in usable if a == b or (min(a, b), max(a, b)) in pairs) for a in usable}
assert sum(map(len, groups)) == len(usable), groups
assert len(groups) <= sum(it.get("num_partitions", 0) for it in statistics["segments"]), groups"#;

pub fn duplicates(step: &Step, op: &Duplicates) -> Result<String, Misfit> {
    let (right, column, within) = (answer::paired(step, op)?, text(&op.column), op.within);
    let bounds = (right.bounds.iter()).map(|(a, b, least, most)| {
        format!(
            "({a}, {b}): ({:?}, {:?})",
            f64::from(*least),
            f64::from(*most)
        )
    });
    let mut code = format!(
        "pairs = pairs_within(ds, {column}, 3.4e38)\nnear = pairs_within(ds, {column}, {within:?}{})\n\
         assert near == {{pair: it for pair, it in pairs.items() if it <= {:?}}}, near\n\
         # Two of these vectors, by their positions, and the bounds on their distance.\n\
         vectors = {}[0].to_pylist()\nbounds = {}\n\
         scanned = ds.to_table([{column}], with_row_id=True)\n{DISTANCE_BOUNDS}",
        if op.spill { ", memory_limit=0" } else { "" },
        f64::from(within),
        literal(std::slice::from_ref(&right.field), &right.vectors)?,
        group("{", bounds, "}"),
    );
    if right.is_complete {
        code += &format!(
            "\nstatistics = ds.stats.index_stats({})\n{GROUPS}",
            text(&right.index)
        );
    }
    Ok(code)
}
