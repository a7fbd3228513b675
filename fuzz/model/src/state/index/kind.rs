// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The kinds of index, one row each.

use crate::base::prelude::*;
use crate::eval::distance::Shape;

/// What an index answers, and how.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexClass {
    /// It finds just the rows that pass a filter.
    Exact,
    /// Lance checks again the rows that it finds.
    Inexact,
    Text,
    /// Partitions of vectors, each searched whole.
    Ivf(Quantizer),
    /// Partitions of vectors, each with a graph.
    Hnsw(Quantizer),
}

/// How a vector index stores its vectors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantizer {
    Flat,
    Product,
    Scalar,
    RaBitQ,
}

macro_rules! index_kinds {
    ($($kind:ident: $class:expr, $suits:expr, $size:expr, $rust:expr, $python:expr, $weight:expr, $column:expr;)+) => {
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Arbitrary, Serialize, Deserialize, EnumIter)]
        pub enum IndexKind {
            #[default]
            $($kind),+
        }

        impl IndexKind {
            fn row(self) -> KindRow {
                use {Class::*, IndexClass::*, Quantizer::*};
                match self {
                    $(Self::$kind => KindRow {
                        class: $class,
                        suits: $suits,
                        size_option: $size,
                        rust_type: $rust,
                        python_type: $python,
                        weight: $weight,
                        column: $column,
                    }),+
                }
            }
        }
    };
}

struct KindRow {
    class: IndexClass,
    suits: fn(&Type) -> bool,
    /// The field of [`Index`](super::Index) that sizes it, or the empty string.
    size_option: &'static str,
    /// The variant of Lance's `IndexType`.
    rust_type: &'static str,
    /// pylance's `index_type`.
    python_type: &'static str,
    /// How often a generated case is built around this kind.
    weight: u32,
    /// The class of column that such a case needs.
    column: Option<Class>,
}

index_kinds! {
    BTree:       Exact,         is_flat,   "zone_size",       "BTree",       "BTREE",         6, None;
    Bitmap:      Exact,         is_flat,   "",                "Bitmap",      "BITMAP",        4, None;
    ZoneMap:     Inexact,       is_flat,   "rows_per_zone",   "ZoneMap",     "ZONEMAP",       4, None;
    BloomFilter: Inexact,       is_flat,   "number_of_items", "BloomFilter", "BLOOMFILTER",   2, None;
    NGram:       Inexact,       is_string, "",                "NGram",       "NGRAM",         4, Some(String);
    LabelList:   Exact,         is_labels, "",                "LabelList",   "LABEL_LIST",    3, Some(List);
    Inverted:    Text,          is_text,   "",                "Inverted",    "INVERTED",      6, Some(String);
    IvfFlat:     Ivf(Flat),     is_vector, "num_partitions",  "Vector",      "IVF_FLAT",      3, Some(FixedSizeList);
    IvfPq:       Ivf(Product),  is_floats, "num_partitions",  "Vector",      "IVF_PQ",        1, Some(FixedSizeList);
    IvfSq:       Ivf(Scalar),   is_floats, "num_partitions",  "Vector",      "IVF_SQ",        1, Some(FixedSizeList);
    IvfRq:       Ivf(RaBitQ), fits_rq,   "num_partitions",  "Vector",      "IVF_RQ",        1, Some(FixedSizeList);
    IvfHnswFlat: Hnsw(Flat),    is_vector, "num_partitions",  "Vector",      "IVF_HNSW_FLAT", 1, Some(FixedSizeList);
    IvfHnswPq:   Hnsw(Product), is_floats, "num_partitions",  "Vector",      "IVF_HNSW_PQ",   1, Some(FixedSizeList);
    IvfHnswSq:   Hnsw(Scalar),  is_floats, "num_partitions",  "Vector",      "IVF_HNSW_SQ",   1, Some(FixedSizeList);
    Fm:          Inexact,       is_bytes,  "num_segments",    "Fm",          "FM",            4, Some(String);
    Json:        Exact,         is_json,   "",                "Scalar",      "JSON",          5, Some(Json);
    MinHashLsh:  Inexact,       is_string, "shingle_size",    "MinHashLsh",  "MINHASHLSH",    2, Some(String);
    RTree:       Inexact,       is_shape,  "page_size",       "RTree",       "RTREE",         2, Some(Geometry);
}

impl IndexKind {
    /// The kinds that take a value of every `JsonType`.
    pub const JSON_TARGETS: [Self; 3] = [Self::BTree, Self::Bitmap, Self::ZoneMap];

    pub fn class(self) -> IndexClass {
        self.row().class
    }

    /// Whether it takes a column of this type.
    pub fn suits(self, ty: &Type) -> bool {
        (self.row().suits)(ty)
    }

    pub fn size_option(self) -> Option<&'static str> {
        Some(self.row().size_option).filter(|name| !name.is_empty())
    }

    pub fn rust_type(self) -> &'static str {
        self.row().rust_type
    }

    pub fn python_type(self) -> &'static str {
        self.row().python_type
    }

    /// The name of a scalar kind's plugin.
    pub fn plugin(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(crate) fn weight(self) -> u32 {
        self.row().weight
    }

    pub(crate) fn column_class(self) -> Option<Class> {
        self.row().column
    }

    pub fn quantizer(self) -> Option<Quantizer> {
        match self.class() {
            IndexClass::Ivf(quantizer) | IndexClass::Hnsw(quantizer) => Some(quantizer),
            IndexClass::Exact | IndexClass::Inexact | IndexClass::Text => None,
        }
    }

    pub fn is_vector(self) -> bool {
        self.quantizer().is_some()
    }

    /// Whether a vector index keeps only an approximation of each vector.
    pub fn is_quantized(self) -> bool {
        self.quantizer() != Some(Quantizer::Flat)
    }

    /// Lance's `can_remap`. An index of another kind loses the fragments that are compacted.
    pub fn can_remap(self) -> bool {
        !matches!(
            self,
            Self::ZoneMap | Self::BloomFilter | Self::Fm | Self::RTree
        )
    }

    pub fn has_codebook(self) -> bool {
        self.quantizer() == Some(Quantizer::Product)
    }

    pub fn has_graph(self) -> bool {
        matches!(self.class(), IndexClass::Hnsw(_))
    }
}

fn is_flat(ty: &Type) -> bool {
    ty.is_comparable()
}

fn is_string(ty: &Type) -> bool {
    ty.class() == Class::String
}

fn is_bytes(ty: &Type) -> bool {
    is_string(ty) || matches!(ty, Type::Binary | Type::LargeBinary)
}

fn is_json(ty: &Type) -> bool {
    *ty == Type::Json
}

fn is_shape(ty: &Type) -> bool {
    *ty == Type::Geometry
}

fn is_labels(ty: &Type) -> bool {
    ty.class() == Class::List && ty.item().is_some_and(is_flat)
}

/// A string, or lists of them to any depth.
fn is_text(ty: &Type) -> bool {
    is_string(ty) || (ty.class() == Class::List && ty.item().is_some_and(is_text))
}

fn is_vector(ty: &Type) -> bool {
    Shape::of(ty).is_some_and(|shape| !(shape.is_binary() && shape.is_multi))
}

fn is_floats(ty: &Type) -> bool {
    Shape::of(ty).is_some_and(|shape| !shape.is_binary())
}

/// Vectors of floats whose one-bit codes fill whole bytes.
fn fits_rq(ty: &Type) -> bool {
    is_floats(ty) && Shape::of(ty).is_some_and(|shape| shape.dimension.is_multiple_of(8))
}
