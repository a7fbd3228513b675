// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The definition of an index, which is also the op that builds it.

mod kind;
mod plugin;
mod vector;

pub use self::kind::{IndexClass, IndexKind, Quantizer};
pub use self::plugin::{BANDS, HASHES};
pub use self::vector::{IndexVersion, Rotation, Streaming, VectorOptions};
use crate::base::draw::{any_size, seldom, unless_one_in};
use crate::base::prelude::*;
use crate::eval::distance::Metric;
use crate::eval::predicate::JsonType;
use crate::eval::tokens::TextOptions;
use crate::state::table::Table;

/// Builds an index. Of the seven options that size an index, it takes the one of its kind.
#[options]
pub struct Index {
    #[field(required)]
    pub name: Name,
    /// A column or a nested field.
    #[field(required)]
    pub column: Name,
    #[field(required)]
    pub kind: IndexKind,
    /// Rows in a page of a BTree.
    #[field(draw = any_size)]
    pub zone_size: Option<u32>,
    /// Rows in a zone of a zone map.
    #[field(hole)]
    pub rows_per_zone: Option<u32>,
    /// Rows in a block of a Bloom filter.
    #[field(hole)]
    pub number_of_items: Option<u32>,
    /// Segments of an FM index.
    #[field(hole)]
    pub num_segments: Option<u32>,
    /// Words in a shingle of a MinHash index.
    #[field(hole)]
    pub shingle_size: Option<u32>,
    /// Entries in a page of an RTree.
    #[field(hole)]
    pub page_size: Option<u32>,
    /// Partitions of a vector index.
    #[field(hole)]
    pub num_partitions: Option<u32>,
    pub metric: Metric,
    #[field(draw = seldom)]
    pub replace: bool,
    /// If not, only the definition is stored, for `OptimizeIndices` to fill.
    #[field(on, draw = unless_one_in(10))]
    pub train: bool,
    #[field(draw = segments)]
    pub segments: Option<Segments>,
    /// Whether later writes put a zone map's statistics into their data files.
    pub use_seeds: Option<bool>,
    /// The path inside each document that a JSON index holds, and its type.
    #[field(hole)]
    pub json: Option<(String, JsonType)>,
    /// The kind of index in which a JSON index keeps its values.
    pub target_index_type: IndexKind,
    /// A JSON index is not told its type, and learns it from the documents.
    pub infer_type: bool,
    #[field(group)]
    pub text: TextOptions,
    #[field(group)]
    pub vector: VectorOptions,
}

/// A distributed build: each group of fragments gets a segment, and one commit publishes them.
#[options(no_arbitrary)]
#[derive(Copy, Eq)]
pub struct Segments {
    /// Fragments in a group.
    #[field(required)]
    pub fragments_per_segment: u32,
    /// The segments are merged before the commit.
    pub merged: bool,
    /// If the op is staged, they are merged only when it is committed.
    pub merged_late: bool,
    /// Only every second group is built, from the first on.
    pub partial: bool,
}

fn segments(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Segments>> {
    let segments = Segments {
        fragments_per_segment: *u.choose(&[1, 1, 1, 2, 3])?,
        merged: u.arbitrary()?,
        merged_late: u.arbitrary()?,
        partial: seldom(u)?,
    };
    Ok(seldom::<bool>(u)?.then_some(segments))
}

/// By the name of the index.
pub type Drifts = BTreeMap<Name, Drift>;

/// How an index may differ from the rows since it was built.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drift {
    /// Some rows may not be indexed.
    pub is_behind: bool,
    /// Cells of rows that may have been deleted or rewritten since they were indexed.
    pub gone: Arc<BTreeSet<Value>>,
}

/// The fragments that an index must cover. Lance scans whatever an index leaves out, so no answer
/// shows an index that was never filled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Everything,
    Nothing,
}

impl Index {
    /// The one size that is set.
    pub fn size(&self) -> Option<u32> {
        let zones = [
            self.zone_size,
            self.rows_per_zone,
            self.number_of_items,
            self.page_size,
        ];
        let others = [self.num_segments, self.shingle_size, self.num_partitions];
        zones.into_iter().chain(others).flatten().next()
    }

    /// Gives the size to the option that the kind has for it.
    pub fn set_size(&mut self, size: Option<u32>) {
        (self.zone_size, self.rows_per_zone, self.number_of_items) = (None, None, None);
        (self.num_segments, self.shingle_size, self.num_partitions) = (None, None, None);
        self.page_size = None;
        let name = self.holder().size_option().unwrap_or("zone_size");
        let option = self.fields_mut().into_iter().find(|(own, _)| *own == name);
        if let Some(option) = option.and_then(|(_, option)| option.downcast_mut()) {
            *option = size;
        }
    }

    /// The same index with this size.
    pub fn with_size(mut self, size: Option<u32>) -> Self {
        self.set_size(size);
        self
    }

    /// Whether segments of a vector index that are built apart are given one and the same model.
    pub fn shares_model(&self) -> bool {
        let lacks_codebook = self.kind.has_codebook() && !self.vector.codebook;
        // Each RQ segment draws a rotation of its own.
        !self.vector.centroids.is_empty() && !lacks_codebook && self.kind != IndexKind::IvfRq
    }

    /// What the new index covers, where the op alone decides that.
    pub fn coverage(&self, table: &Table) -> Option<Coverage> {
        match self.segments {
            _ if !self.train => Some(Coverage::Nothing),
            Some(segments) if segments.partial => None,
            _ => self.trains(table).then_some(Coverage::Everything),
        }
    }

    /// With too little to train on, Lance stores only the definition (`should_train_index`).
    pub fn trains(&self, table: &Table) -> bool {
        let is_useful = |cell: &&Value| match self.kind.quantizer() {
            Some(Quantizer::Product) => !cell.items().is_empty(),
            Some(_) => !cell.is_null(),
            None => true,
        };
        // A codebook takes a vector for each of up to 256 codes (`pq_quantizer_minimum_rows`).
        let needed = if self.kind.has_codebook() { 256 } else { 1 };
        table
            .cells(&self.column)
            .filter(is_useful)
            .nth(needed - 1)
            .is_some()
    }
}
