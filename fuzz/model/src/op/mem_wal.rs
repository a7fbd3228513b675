// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL: its set-up, the writers of its shards, and reads of it over the base table.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::data::Layout;
use super::vector::{Metric, Nearest};
use super::{projection, rare_size, seldom, small_size};
use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::Name;
use crate::value::Row;

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalInit {
    #[serde(skip_serializing_if = "is_default")]
    pub sharding: Sharding,
    /// Those that memtables maintain. With no list, all that they can, later ones too.
    #[arbitrary(with = index_names)]
    #[serde(skip_serializing_if = "is_default")]
    pub indices: Option<Vec<Name>>,
}

/// Lance only records this. Each write of a case names its own shard.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Sharding {
    #[default]
    Manual,
    Unsharded,
    /// So many buckets of the column.
    Bucket(Name, #[arbitrary(value = 2)] u32),
    Identity(Name),
}

impl Sharding {
    pub fn column(&self) -> Option<&Name> {
        match self {
            Self::Bucket(column, _) | Self::Identity(column) => Some(column),
            Self::Manual | Self::Unsharded => None,
        }
    }
}

fn index_names(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Vec<Name>>> {
    let count = u.choose(&[None, None, None, Some(0), Some(1), Some(1), Some(2)])?;
    Ok(count.map(|count| vec![Name::default(); count]))
}

/// Replaces the list of maintained indices. An open writer keeps its own until [`WalEvolve`].
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalMaintain {
    #[arbitrary(with = index_names)]
    #[serde(skip_serializing_if = "is_default")]
    pub indices: Option<Vec<Name>>,
}

/// Opens a writer, which replays the shard's log and fences the writer before it.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalOpen {
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub shard: u8,
    /// A memtable is flushed when it has this many rows, and no write may have more.
    #[arbitrary(with = rare_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub memtable_rows: Option<u32>,
    /// Writes are acknowledged before they are durable.
    #[arbitrary(with = seldom)]
    #[serde(skip_serializing_if = "is_default")]
    pub lazy: bool,
    /// Flushed memtables stay in memory, and are read in place of their SSTables.
    #[arbitrary(with = seldom)]
    #[serde(skip_serializing_if = "is_default")]
    pub linger: bool,
}

impl WalOpen {
    /// Lance reserves memory for a full memtable, so its own default is too costly.
    pub const MOST_ROWS: u32 = 256;

    pub fn capacity(&self) -> usize {
        self.memtable_rows.unwrap_or(Self::MOST_ROWS) as usize
    }
}

/// A put of whole rows, or a delete of keys.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalWrite {
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub shard: u8,
    /// Those of the table, or of its primary key, in their order.
    #[arbitrary(default)]
    pub columns: Vec<Name>,
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub rows: Vec<Row>,
    #[arbitrary(with = small_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub layout: Layout,
    /// Through the writer that the shard's last one has replaced.
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub fenced: bool,
}

/// Freezes the memtable, and waits until it is an SSTable.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalFlush {
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub shard: u8,
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub fenced: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalClose {
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub shard: u8,
    /// Nothing is flushed, as in a crash.
    #[serde(skip_serializing_if = "is_default")]
    pub abort: bool,
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub fenced: bool,
}

/// One merge_insert puts the shard's SSTables into the base table, and marks them as compacted.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalFold {
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub shard: u8,
}

/// Gives the writer the table's schema and maintained indices.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalEvolve {
    #[arbitrary(default)]
    #[serde(skip_serializing_if = "is_default")]
    pub shard: u8,
    #[serde(skip_serializing_if = "is_default")]
    pub indices_only: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalScan {
    /// Nested fields come back in their structs. The key's columns are always there.
    #[arbitrary(with = projection)]
    #[serde(skip_serializing_if = "is_default")]
    pub columns: Vec<Name>,
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
    #[arbitrary(with = rare_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    #[arbitrary(with = rare_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub offset: Option<u32>,
    /// Memtables answer the filter from their indices.
    #[serde(skip_serializing_if = "is_default")]
    pub indexed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WalLookup {
    /// The columns of the primary key.
    #[arbitrary(default)]
    pub on: Vec<Name>,
    /// Distinct keys.
    #[arbitrary(default)]
    pub rows: Vec<Row>,
    #[arbitrary(with = projection)]
    #[serde(skip_serializing_if = "is_default")]
    pub columns: Vec<Name>,
    /// All keys in one call, if the key is one column.
    #[serde(skip_serializing_if = "is_default")]
    pub together: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WalNearest {
    pub column: Name,
    #[arbitrary(default)]
    pub query: Vec<f32>,
    #[arbitrary(with = |u: &mut Unstructured<'_>| u.choose(&[1, 1, 2, 3, 5, 20]).copied())]
    pub k: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub metric: Metric,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

impl WalNearest {
    /// Each source is asked for this many times `k` rows, which are refined.
    pub const SURPLUS: u32 = 32;

    /// The same search of a plain table.
    pub fn plain(&self) -> Nearest {
        Nearest {
            column: self.column.clone(),
            query: self.query.clone(),
            k: self.k,
            metric: self.metric,
            filter: self.filter.clone(),
            ..Nearest::default()
        }
    }
}
