// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that builds an index.

use strum::IntoEnumIterator;

use super::{index_facts, training};
use crate::eval::predicate::JsonType;
use crate::eval::tokens::Tokenizer;
use crate::ops::prelude::*;
use crate::ops::vector::simpler_vector_indices;
use crate::state::index::{IndexClass, Quantizer};

/// Builds an index.
pub type CreateIndex = Index;

/// The keys of the pool's documents, with the type that they mostly have.
const JSON_KEYS: [(&str, JsonType); 4] = [
    ("i", JsonType::Int),
    ("f", JsonType::Float),
    ("b", JsonType::Bool),
    ("s", JsonType::String),
];

/// Each fragment gets a filter of this many items, whether or not it has the rows.
const MOST_BLOOM_ITEMS: u32 = 1 << 18;

/// How often the options of merged vector segments are drawn, until they share a model.
const MODEL_DRAWS: usize = 8;

impl Operation for CreateIndex {
    const PROPERTIES: Properties = Properties::write(10, Some(Staging::Segments));

    /// Takes the op's own kind if the swarm has it and a column suits it, or else another.
    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let mut kinds: Vec<_> = IndexKind::iter().collect();
        kinds.shuffle(binder.rng);
        kinds.sort_by_key(|kind| (!binder.swarm.index_kinds.contains(kind), *kind != self.kind));
        let mut indices = kinds
            .iter()
            .filter_map(|kind| binder.index_of(*kind, &self));
        indices.next().unwrap_or_else(|| binder.plain_scan(None))
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, has_stable_ids) = (&*model.table, model.table.has_stable_row_ids);
        let (kind, column) = (self.kind, &self.column);
        self.name.check()?;
        let ty = &table.field(column)?.ty;
        ensure!(
            kind.suits(ty),
            "a {kind:?} index does not suit {column} {ty}"
        );
        check_scalar_options(self)?;
        // `replace` only replaces an index on the same column.
        let old = table.index(&self.name);
        let is_taken = old.is_some_and(|old| !self.replace || old.column != *column);
        let index = with_learned_type(table, self);
        let mut next = table.clone();
        next.indices.retain(|index| index.name != self.name);
        next.indices.push(index.clone());
        let expectation = training(table, &index, Expectation::becomes(next))?;
        let is_mixed = self.infer_type && self.json_types(table).len() > 1;
        let is_json_btree = self.json.is_some() && self.target_index_type == IndexKind::BTree;
        let is_deferred = has_stable_ids && table.has_deferred_remap;
        Ok(in_segments(table, self, expectation)?
            .may_refuse(!is_promised(kind, ty), errors::INDEX_TYPE)
            .may_refuse(self.size() == Some(0), errors::EMPTY_ZONE)
            .may_refuse(
                self.page_size.is_some_and(|size| size < 2),
                errors::SMALL_PAGE,
            )
            .may_refuse(is_mixed, errors::MIXED_JSON)
            .may_refuse(has_stable_ids && is_json_btree, errors::JSON_STABLE_IDS)
            .may_refuse(is_deferred, errors::DEFERRED_STABLE_IDS)
            .must_refuse(is_taken, errors::INDEX_EXISTS))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (kind, name, column) = (self.kind, &self.name, &self.column);
        Ok(format!("CREATE {kind:?} INDEX {name} ON {column}"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        let (size, target) = (self.size(), self.target_index_type);
        let gets_index = index_facts(self, Fact::GetsIndex, Fact::GetsExactIndex);
        let exists = table.index(&self.name).is_some();
        facts.on(&self.column, gets_index);
        facts.note(Fact::SmallZones, size.is_some());
        facts.note(Fact::Replaces, self.replace && exists);
        facts.note(Fact::SizeZero, size == Some(0));
        facts.note(Fact::HugeSize, size > Some(u16::MAX.into()));
        facts.note(Fact::Untrained, !self.train);
        facts.note(Fact::NestedIndex, self.column.is_nested());
        facts.note(Fact::Seeds, self.use_seeds == Some(true));
        facts.note(Fact::NoSeeds, self.use_seeds == Some(false));
        facts.note(Fact::InferredType, self.infer_type);
        facts.note(Fact::Target(target), target != IndexKind::default());
        let mut others = table.indices_on(&self.column);
        let has_another = others.any(|other| other.name != self.name);
        facts.imply(Fact::AnotherIndex, has_another);
        if let Some(segments) = self.segments {
            facts.note(Fact::Segments, true);
            facts.note(Fact::MergedSegments, segments.merged);
            facts.note(
                Fact::Sets("merged_late".to_owned()),
                segments.merged && segments.merged_late,
            );
            facts.note(Fact::PartialSegments, segments.partial);
            // The summary of a run then shows the distributed builds of each kind.
            facts.imply(Fact::SegmentsOf(self.kind), true);
        }
        match self.kind.class() {
            IndexClass::Text => facts.text_index(&self.text),
            IndexClass::Ivf(_) | IndexClass::Hnsw(_) => facts.vector_index(self),
            IndexClass::Exact | IndexClass::Inexact => {}
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        // The size has another name in a BTree, so a reset of either kind alone would be invalid.
        let btree = [IndexKind::BTree];
        let mut simpler: Vec<Self> = vary!(self, kind = btree, target_index_type = btree);
        for index in &mut simpler {
            index.set_size(self.size());
        }
        if let Some(own) = self.segments {
            let segments = [own.resets(), vary!(own, fragments_per_segment = [1])].concat();
            simpler.append(&mut vary!(self, segments = segments.into_iter().map(Some)));
        }
        // A degenerate size stays only where a small one will not do.
        if matches!(self.size(), Some(0 | 17..)) {
            simpler.push(self.clone().with_size(Some(2)));
        }
        if let Tokenizer::Prefixes(least, most) = self.text.base_tokenizer {
            let ngram = Tokenizer::Ngram(least, most);
            simpler.append(&mut vary!(self, text.base_tokenizer = [ngram]));
        }
        simpler.extend(simpler_vector_indices(self));
        into_ops(simpler)
    }
}

fn check_scalar_options(op: &CreateIndex) -> Result<(), InvalidOp> {
    let may_seed = op.use_seeds.is_none() || op.kind == IndexKind::ZoneMap;
    ensure!(may_seed, "only a zone map has seeds");
    let own = op.holder().size_option().unwrap_or("zone_size");
    let has_own_size = *op == op.clone().with_size(op.size());
    ensure!(has_own_size, "the size of this index is its {own}");
    let is_json = op.kind == IndexKind::Json;
    ensure!(
        is_json == op.json.is_some(),
        "a JSON index has a path and a type, and no other index has"
    );
    let Some((path, _)) = &op.json else {
        let is_plain = !op.infer_type && op.target_index_type == IndexKind::default();
        ensure!(is_plain, "only a JSON index has a target or infers a type");
        return Ok(());
    };
    let is_key = |key: &str| {
        key.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && key.chars().all(|letter| letter.is_ascii_alphanumeric())
    };
    let is_path = match path.strip_prefix("$.") {
        Some(keys) => keys.split('.').all(is_key),
        None => is_key(path),
    };
    ensure!(
        is_path && path.len() <= MAX_NAME_BYTES,
        "a JSON index's path is a short ASCII key, or such keys after `$.`"
    );
    let (target, targets) = (op.target_index_type, IndexKind::JSON_TARGETS);
    let is_target = targets.contains(&target);
    ensure!(is_target, "a JSON index's target is one of {targets:?}");
    Ok(())
}

/// An inferred type is that of the first value, or text if there is none. Only a float admits a
/// second type, so the order of the rows matters only to whether Lance refuses.
fn with_learned_type(table: &Table, op: &CreateIndex) -> Index {
    let mut index = op.clone();
    if let Some((_, ty)) = index.json.as_mut().filter(|_| op.infer_type) {
        *ty = match op.json_types(table)[..] {
            _ if !op.train => JsonType::String,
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
) -> Result<Expectation, InvalidOp> {
    let Some(segments) = op.segments else {
        return Ok(expectation);
    };
    let has_fragments = segments.fragments_per_segment > 0;
    ensure!(has_fragments, "a segment has at least 1 fragment");
    ensure!(op.train, "an untrained index has no segments");
    ensure!(!op.infer_type, "segments could infer different types");
    ensure!(
        !segments.partial || table.index(&op.name).is_none(),
        "a partial build would leave some of the old {} in place",
        op.name
    );
    let trains_apart = op.kind.is_vector() && !op.shares_model();
    // Each SQ segment takes its bounds from its own vectors, and from 15 on a merge compares them.
    let has_own_bounds =
        op.kind.quantizer() == Some(Quantizer::Scalar) && table.release.has_errors_of_15();
    let has_centroids = !op.vector.centroids.is_empty();
    let merges_json = segments.merged && op.kind == IndexKind::Json;
    let merges_unlike = segments.merged && (trains_apart || has_own_bounds);
    Ok(expectation
        .may_refuse(table.rows.is_empty(), errors::NO_SEGMENTS)
        .may_refuse(merges_json, errors::NO_SEGMENT_MERGE)
        .may_refuse(trains_apart, errors::SMALL_SEGMENT)
        .may_refuse(trains_apart && has_centroids, errors::NO_CODEBOOK)
        .may_refuse(merges_unlike, errors::UNLIKE_SHARDS))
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

impl Binder<'_> {
    /// An index of the kind, with the options of `like`, if a column or a nested field suits it.
    pub(crate) fn index_of(&mut self, kind: IndexKind, like: &CreateIndex) -> Option<Op> {
        let table = self.table();
        let field = self.column(&paths(&table.schema), |field| kind.suits(&field.ty))?;
        let is_name_reused = like.replace || self.wants_bad_request();
        let reused = table.indices_on(&field.name).find(|_| is_name_reused);
        let mut op = CreateIndex {
            name: reused.map_or_else(|| self.new_index_name(), |index| index.name.clone()),
            column: field.name.clone(),
            kind,
            replace: like.replace,
            train: like.train,
            segments: like.segments.filter(|_| like.train),
            ..CreateIndex::default()
        };
        op.set_size(like.size().filter(|_| kind.size_option().is_some()));
        if let Some(segments) = &mut op.segments {
            segments.partial &= reused.is_none();
        }
        match kind {
            IndexKind::ZoneMap => op.use_seeds = like.use_seeds,
            IndexKind::BloomFilter => op.set_size(op.size().min(Some(MOST_BLOOM_ITEMS))),
            IndexKind::Json => self.json_index(&mut op, like),
            IndexKind::Inverted => self.text_index(&mut op),
            _ if kind.is_vector() => {
                (op.metric, op.vector) = (like.metric, like.vector.clone());
                self.vector_index(&mut op);
                self.vector_segments(&mut op);
            }
            // The other kinds have no option but their size.
            _ => {}
        }
        Some(Op::CreateIndex(op))
    }

    /// Segments merge only if they share a model, so the options are drawn until they do.
    fn vector_segments(&mut self, op: &mut CreateIndex) {
        let Some(mut segments) = op.segments else {
            return;
        };
        for _ in 0..if segments.merged { MODEL_DRAWS } else { 1 } {
            if !op.shares_model() {
                self.vector_index(op);
            }
        }
        segments.merged &= op.shares_model() || self.wants_bad_request();
        op.segments = Some(segments);
    }

    /// Draws the options of a JSON index. Lance takes them, unless the request is to be bad.
    fn json_index(&mut self, op: &mut CreateIndex, like: &CreateIndex) {
        let (table, is_bad) = (self.table(), self.wants_bad_request());
        let mut keys = JSON_KEYS;
        keys.shuffle(self.rng);
        for (key, ty) in keys {
            op.json = Some((key.to_owned(), ty));
            if is_bad || op.holds_its_path(&table) {
                break;
            }
        }
        // Mostly a BTree, since Lance optimizes no other target.
        if (self.model.table.has_stable_row_ids && !is_bad) || self.chance(0.25) {
            op.target_index_type = one_of(self.rng, &[IndexKind::Bitmap, IndexKind::ZoneMap]);
        }
        let has_size = op.target_index_type.size_option().is_some();
        op.set_size(like.size().filter(|_| has_size));
        op.infer_type = like.infer_type && op.segments.is_none();
        if let Some(segments) = &mut op.segments {
            segments.merged &= is_bad;
        }
    }
}
