// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's picture of a MemWAL: for each shard, the acknowledged writes that are not yet in
//! the base table. A read sees the last write of each key, and the base table's other rows.

mod view;

pub use self::view::{key_of, latest};
use crate::base::draw::{rare_size, seldom, unless_one_in};
use crate::base::prelude::*;
use crate::state::index::{Index, IndexKind};
use crate::state::lineage::CommitNumber;
use crate::state::storage::column_limits;
use crate::state::table::Table;

/// Opens a writer, which replays the shard's log and fences the writer before it.
#[options]
pub struct WalOpen {
    #[field(operand, hole)]
    pub shard: u8,
    /// A memtable is flushed when it has this many rows, and no write may have more.
    #[field(draw = rare_size)]
    pub max_memtable_rows: Option<u32>,
    /// With `false`, writes are acknowledged before they are durable.
    #[field(on, draw = unless_one_in(4))]
    pub durable_write: bool,
    /// Flushed memtables stay in memory, and are read in place of their SSTables.
    #[field(draw = seldom)]
    pub frozen_memtable_grace: bool,
}

impl WalOpen {
    /// Lance reserves memory for a full memtable, so its own default is too costly.
    pub const MOST_ROWS: u32 = 256;

    pub fn capacity(&self) -> usize {
        self.max_memtable_rows.unwrap_or(Self::MOST_ROWS) as usize
    }
}

pub const MOST_SHARDS: u8 = 4;

/// What a version of the base table says of its MemWAL.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Spec {
    pub shards: u8,
    /// The maintained indices. `None` means all.
    pub indices: Option<Vec<Name>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wal {
    /// How often the case has given up its shards for new ones.
    pub era: u32,
    pub shards: Arc<BTreeMap<u8, Shard>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shard {
    /// Oldest first.
    pub log: Vec<Write>,
    /// So many of the writes are in SSTables.
    pub flushed: usize,
    /// So many of them must survive a crash.
    pub durable: usize,
    /// Lance may have flushed more on its own.
    pub may_have_flushed: bool,
    pub writer: Option<Writer>,
    /// The durable writer that a later one has replaced.
    pub fenced: Option<Writer>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Write {
    /// In the table's layout. Those of a delete hold only their key.
    pub rows: Vec<Row>,
    pub is_delete: bool,
    /// The indices of the memtable that took it. `None` if it may be in one of several.
    pub indices: Option<Vec<Index>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Writer {
    pub options: WalOpen,
    pub indices: Vec<Index>,
    /// The table's schema has changed since the writer got it.
    pub is_stale: bool,
    /// The version of the table on which it was opened.
    pub commit: CommitNumber,
}

impl Wal {
    /// The UUID of a shard, as a number.
    pub fn id(&self, shard: u8) -> u128 {
        u128::from(self.era) * 10 + u128::from(shard) + 1
    }

    /// The UUID of a shard that is opened, but never written.
    pub fn spare_id(&self) -> u128 {
        self.id(MOST_SHARDS)
    }

    pub fn shards_mut(&mut self) -> &mut BTreeMap<u8, Shard> {
        Arc::make_mut(&mut self.shards)
    }

    /// No shard of the old ones is written or read again.
    pub fn abandoned(&self) -> Self {
        Self {
            era: self.era + u32::from(!self.shards.is_empty()),
            shards: Arc::default(),
        }
    }

    pub fn shard(&self, shard: u8) -> Result<&Shard, InvalidOp> {
        let found = self.shards.get(&shard);
        found.ok_or_else(|| invalid!("shard {shard} has not been opened"))
    }

    pub fn writer(&self, shard: u8, is_fenced: bool) -> Result<&Writer, InvalidOp> {
        let (writer, what) = match (self.shard(shard)?, is_fenced) {
            (shard, true) => (&shard.fenced, "fenced"),
            (shard, false) => (&shard.writer, "open"),
        };
        (writer.as_ref()).ok_or_else(|| invalid!("shard {shard} has no {what} writer"))
    }

    /// The rows of the base table and of every write, replaced ones too.
    pub fn stored_rows(&self, table: &Table) -> usize {
        let writes = self.shards.values().flat_map(|shard| &shard.log);
        table.rows.len() + writes.map(|write| write.rows.len()).sum::<usize>()
    }

    pub fn is_readable(&self) -> bool {
        !self.shards.is_empty() && self.stranded().is_none()
    }

    /// A shard with writes that only its log holds. No read sees them until a writer replays it.
    pub fn stranded(&self) -> Option<u8> {
        let is_stranded = |shard: &Shard| shard.writer.is_none() && shard.flushed < shard.log.len();
        let found = self.shards.iter().find(|(_, shard)| is_stranded(shard));
        found.map(|(number, _)| *number)
    }
}

impl Shard {
    pub fn flush(&mut self) {
        (self.flushed, self.durable) = (self.log.len(), self.log.len());
        self.may_have_flushed = false;
    }

    /// Whether it surely has no SSTable that is not in the base table.
    pub fn is_compacted(&self) -> bool {
        self.flushed == 0 && !self.may_have_flushed
    }

    /// Whether a crash could lose an acknowledged write.
    pub fn is_at_risk(&self) -> bool {
        self.durable < self.log.len()
    }

    fn unflushed_rows(&self) -> usize {
        let unflushed = &self.log[self.flushed..];
        unflushed.iter().map(|write| write.rows.len()).sum()
    }

    /// A replay splits no generation, and fails once it has claimed the shard if its memtable is
    /// too small for one (`replay_memtable_from_wal`).
    pub fn fits_in(&self, options: &WalOpen) -> bool {
        let old = self.writer.as_ref().map(|writer| writer.options.capacity());
        let most = old.unwrap_or(WalOpen::MOST_ROWS as usize);
        self.unflushed_rows().min(most) <= options.capacity()
    }

    /// A full memtable is flushed unasked.
    pub fn note_if_full(&mut self) {
        let rows = self.unflushed_rows();
        self.may_have_flushed |=
            (self.writer.iter()).any(|writer| rows >= writer.options.capacity());
    }

    /// The new writer replays what is not flushed into a memtable with its own indices.
    pub fn open(&mut self, options: &WalOpen, table: &Table) {
        let indices = maintained(table);
        for write in &mut self.log[self.flushed..] {
            let is_known = !self.may_have_flushed || write.indices.as_ref() == Some(&indices);
            write.indices = is_known.then(|| indices.clone());
        }
        let old = self.writer.replace(Writer {
            options: options.clone(),
            indices,
            is_stale: false,
            commit: table.commit,
        });
        self.fenced = old.filter(|writer| writer.options.durable_write);
        self.note_if_full();
    }
}

/// `is_supported_pk_type` in `lance/src/dataset/mem_wal/scanner/exec/pk.rs`.
pub fn suits_key(ty: &Type) -> bool {
    use Type::*;
    ty.class() == Class::Integer || matches!(ty, Boolean | Utf8 | LargeUtf8 | Binary | LargeBinary)
}

/// The plugins in `lance/src/dataset/mem_wal/index`.
pub fn can_maintain(table: &Table, index: &Index) -> bool {
    let ty = table.field(&index.column).map(|field| &field.ty);
    let is_float_vector = matches!(ty, Ok(Type::FixedSizeList(item, _)) if **item == Type::Float32);
    match index.kind {
        IndexKind::Inverted => true,
        _ if index.column.is_nested() => false,
        kind => kind == IndexKind::BTree || (kind.is_vector() && is_float_vector),
    }
}

/// Whether a listed index cannot be maintained. Lance refuses such a list, and refuses to open a
/// writer once a listed index has been replaced by such an index (`OnUnsupportedIndex::Reject`).
pub fn lists_unmaintainable(table: &Table) -> bool {
    let names = table.wal_spec.indices.iter().flatten();
    (names.filter_map(|name| table.index(name))).any(|index| !can_maintain(table, index))
}

/// The indices that a writer gets now.
pub fn maintained(table: &Table) -> Vec<Index> {
    let listed = table.wal_spec.indices.as_ref();
    let is_named = |index: &Index| listed.is_none_or(|names| names.contains(&index.name));
    let mut indices = table.indices.clone();
    indices.retain(|index| is_named(index) && can_maintain(table, index));
    indices
}

/// A read of the MemWAL returns only the descriptors of blobs.
pub fn suits_column(field: &Field, version: FileVersion) -> bool {
    !field.ty.has_blob() && column_limits(field, version).is_empty()
}

/// Checks that a case may write and read a MemWAL of this table.
pub fn check_table(table: &Table) -> Result<(), InvalidOp> {
    let is_nested = table.primary_key().iter().any(Name::is_nested);
    ensure!(!is_nested, "the key of a MemWAL has no nested field");
    for field @ Field { name, .. } in &table.schema {
        let suits = suits_column(field, table.version);
        ensure!(suits, "{name} is a blob, or an SSTable may not store it");
    }
    Ok(())
}
