// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Indices change no row, so the model only lists them.

use super::{Expectation, Misfit, Model, fits, refusal, text, vector};
use crate::limits::MAX_NAME_BYTES;
use crate::op::index::{
    CreateIndex, DropIndex, IndexKind, JsonType, OptimizeIndices, OptimizeMode, Prewarm,
};
use crate::release;
use crate::table::{Index, Table};
use crate::types::{Class, Name, Type};

pub fn create(model: &Model, op: &CreateIndex) -> Result<Expectation, Misfit> {
    let (table, has_stable_ids) = (&*model.table, model.table.has_stable_row_ids);
    op.name.check()?;
    let ty = &table.field(&op.column)?.ty;
    fits!(
        op.kind.suits(ty),
        "a {:?} index does not suit {} {ty}",
        op.kind,
        op.column
    );
    check_scalar_options(op)?;
    // `replace` only replaces an index on the same column.
    let is_taken = (table.index(&op.name)).is_some_and(|it| !op.replace || it.column != op.column);
    let index = with_learned_type(table, op);
    let mut next = table.clone();
    next.indices.retain(|it| it.name != op.name);
    next.indices.push(index.clone());
    let expectation = training(table, &index, Expectation::becomes(next))?;
    Ok(in_segments(table, op, expectation)?
        .may_refuse(!is_promised(op.kind, ty), refusal::INDEX_TYPE)
        .may_refuse(op.size == Some(0), refusal::EMPTY_ZONE)
        .may_refuse(
            op.inferred && op.json_types(table).len() > 1,
            refusal::MIXED_JSON,
        )
        .may_refuse(
            has_stable_ids && op.json.is_some() && op.target == IndexKind::BTree,
            refusal::JSON_STABLE_IDS,
        )
        .may_refuse(
            has_stable_ids && table.has_deferred_remap,
            refusal::DEFERRED_STABLE_IDS,
        )
        .must_refuse(is_taken, refusal::INDEX_EXISTS))
}

fn check_scalar_options(op: &CreateIndex) -> Result<(), Misfit> {
    fits!(
        op.seeds.is_none() || op.kind == IndexKind::ZoneMap,
        "only a zone map has seeds"
    );
    let is_json = op.kind == IndexKind::Json;
    fits!(
        is_json == op.json.is_some(),
        "a JSON index has a path and a type, and no other index has"
    );
    let Some((path, _)) = &op.json else {
        let is_plain = !op.inferred && op.target == IndexKind::default();
        fits!(is_plain, "only a JSON index has a target or infers a type");
        return Ok(());
    };
    let is_key = |key: &str| {
        key.starts_with(|it: char| it.is_ascii_alphabetic())
            && key.chars().all(|it| it.is_ascii_alphanumeric())
    };
    let is_path = match path.strip_prefix("$.") {
        Some(keys) => keys.split('.').all(is_key),
        None => is_key(path),
    };
    fits!(
        is_path && path.len() <= MAX_NAME_BYTES,
        "a JSON index's path is a short ASCII key, or such keys after `$.`"
    );
    fits!(
        IndexKind::JSON_TARGETS.contains(&op.target),
        "a JSON index's target is one of {:?}",
        IndexKind::JSON_TARGETS
    );
    Ok(())
}

/// An inferred type is that of the first value, or text if there is none. Only a float admits a
/// second type, so the order of the rows matters only to whether Lance refuses.
fn with_learned_type(table: &Table, op: &CreateIndex) -> Index {
    let mut index = op.clone();
    if let Some((_, ty)) = index.json.as_mut().filter(|_| op.inferred) {
        *ty = match op.json_types(table)[..] {
            _ if op.untrained => JsonType::String,
            [] => JsonType::String,
            [Some(only)] => only,
            _ => JsonType::Float,
        };
    }
    index
}

fn in_segments(
    table: &Table,
    op: &CreateIndex,
    expectation: Expectation,
) -> Result<Expectation, Misfit> {
    let Some(segments) = op.segments else {
        return Ok(expectation);
    };
    fits!(segments.fragments > 0, "a segment has at least 1 fragment");
    fits!(!op.untrained, "an untrained index has no segments");
    fits!(!op.inferred, "segments could infer different types");
    fits!(
        !segments.partial || table.index(&op.name).is_none(),
        "a partial build would leave some of the old {} in place",
        op.name
    );
    let trains_apart = op.kind.is_vector() && !op.shares_model();
    // Each SQ segment takes its bounds from its own vectors, and from 15 on a merge compares them.
    let has_own_bounds =
        matches!(op.kind, IndexKind::IvfSq | IndexKind::IvfHnswSq) && release::has_refusals_of_15();
    let has_centroids = !op.vector.centroids.is_empty();
    Ok(expectation
        .may_refuse(table.rows.is_empty(), refusal::NO_SEGMENTS)
        .may_refuse(
            segments.merged && op.kind == IndexKind::Json,
            refusal::NO_SEGMENT_MERGE,
        )
        .may_refuse(trains_apart, refusal::SMALL_SEGMENT)
        .may_refuse(trains_apart && has_centroids, refusal::NO_CODEBOOK)
        .may_refuse(
            (trains_apart || has_own_bounds) && segments.merged,
            refusal::UNLIKE_SHARDS,
        ))
}

/// Whether Lance says that the index takes the type. On others it may refuse, or else be right.
fn is_promised(kind: IndexKind, ty: &Type) -> bool {
    let is_hashed = match ty.class() {
        Class::Integer | Class::String | Class::Binary => !matches!(ty, Type::FixedSizeBinary(_)),
        Class::Float | Class::Temporal => !matches!(ty, Type::Float16 | Type::Duration(_)),
        _ => false,
    };
    kind != IndexKind::BloomFilter || is_hashed
}

fn training(table: &Table, index: &Index, expectation: Expectation) -> Result<Expectation, Misfit> {
    match index.kind {
        IndexKind::Inverted => text::training(table, index, expectation),
        IndexKind::MinHashLsh => {
            Ok(expectation.must_refuse(index.size == Some(0), refusal::EMPTY_SHINGLE))
        }
        kind if kind.is_vector() => vector::training(table, index, expectation),
        _ => Ok(expectation.may_refuse(!index.holds_its_path(table), refusal::MIXED_JSON)),
    }
}

pub fn optimize(model: &Model, op: &OptimizeIndices) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    for name in &op.names {
        existing(table, name)?;
    }
    let mut expectation = Expectation::becomes(table.clone());
    for index in table.indices.iter().filter(|it| op.takes(it)) {
        let is_vector = index.kind.is_vector();
        let merges = matches!(op.mode, OptimizeMode::Merge(1..));
        let is_split_by_name = op.is_bounded() && !op.names.is_empty();
        let is_stuck =
            index.vector.legacy && table.has_stable_row_ids && release::has_refusals_of_15();
        let may_merge = merges || op.mode == OptimizeMode::Auto;
        expectation = training(table, index, expectation)?
            .may_refuse(is_stuck && may_merge, refusal::LEGACY_MERGE)
            .may_refuse(
                is_vector && index.segments.is_some() && merges,
                refusal::UNLIKE_SEGMENTS,
            )
            .may_refuse(index.target != IndexKind::BTree, refusal::JSON_UPDATE)
            .may_refuse(
                is_split_by_name && (is_vector || table.has_deferred_remap),
                refusal::NO_SPLIT_BUILD,
            );
    }
    let appends = matches!(op.mode, OptimizeMode::Append | OptimizeMode::Merge(0));
    Ok(expectation.must_refuse(
        op.rebalance && (appends || op.is_bounded()),
        refusal::NO_REBALANCING,
    ))
}

pub fn existing<'a>(table: &'a Table, name: &Name) -> Result<&'a Index, Misfit> {
    let missing = || Misfit(format!("there is no index {name} at this step"));
    table.index(name).ok_or_else(missing)
}

pub fn drop(table: &Table, op: &DropIndex) -> Result<Expectation, Misfit> {
    op.name.check()?;
    let mut next = table.clone();
    next.indices.retain(|index| index.name != op.name);
    let is_missing = table.index(&op.name).is_none();
    Ok(Expectation::becomes(next).must_refuse(is_missing, refusal::NO_SUCH_INDEX))
}

/// Loading an index changes no answer, which the queries that follow show.
pub fn prewarm(table: &Table, op: &Prewarm) -> Result<Expectation, Misfit> {
    op.name.check()?;
    if op.last_segment || op.positions {
        let is_inverted = existing(table, &op.name)?.kind == IndexKind::Inverted;
        fits!(
            is_inverted || !op.positions,
            "only an inverted index has positions"
        );
    }
    let index = table.index(&op.name);
    let lacks_positions = op.positions && index.is_some_and(|it| !it.text.positions);
    Ok(Expectation::unchanged()
        .may_refuse(lacks_positions, refusal::NO_POSITIONS_TO_LOAD)
        .must_refuse(index.is_none(), refusal::NO_SUCH_INDEX))
}
