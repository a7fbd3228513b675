// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops of the MemWAL that commit to the base table.

use super::flush;
use crate::ops::prelude::*;
use crate::ops::write::{BySource, MergeInsert, merged};
use crate::state::wal::{self, MOST_SHARDS, Spec, Wal, key_of, latest};

const MOST_BUCKETS: u32 = 1024;

/// Attaches a MemWAL to the table.
#[options]
pub struct WalInit {
    /// How rows are assigned to shards.
    pub sharding: Sharding,
    /// The indices that memtables maintain. With no list, all that they can, later ones too.
    #[field(draw = index_names)]
    pub maintained_indexes: Option<Vec<Name>>,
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

impl Operation for WalInit {
    const PROPERTIES: Properties = Properties::write(0, Some(Staging::Handle));

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let (table, is_bad) = (binder.table(), binder.wants_bad_request());
        let column = binder.column(&table.schema, |field| is_bad || suits_sharding(&field.ty));
        let counts: &[u32] = if is_bad { &[0, 1025] } else { &[1, 2, 4, 1024] };
        self.sharding = match (self.sharding, column) {
            (Sharding::Bucket(..), Some(field)) => {
                Sharding::Bucket(field.name, one_of(binder.rng, counts))
            }
            (Sharding::Identity(_), Some(field)) => Sharding::Identity(field.name),
            (Sharding::Manual, _) => Sharding::Manual,
            _ => Sharding::Unsharded,
        };
        binder.maintained_names(&mut self.maintained_indexes);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, key) = (&*model.table, model.table.primary_key());
        ensure!(!table.was_reclustered, "a reclustered table gets no MemWAL");
        let is_nested = key.iter().any(Name::is_nested);
        ensure!(!is_nested, "the key of a MemWAL has no nested field");
        let is_hashed = |name| (table.field(name)).is_ok_and(|field| wal::suits_key(&field.ty));
        let column = (self.sharding.column()).map(|column| locate(&table.schema, column));
        let is_odd = (column.transpose()?).is_some_and(|(_, field)| !suits_sharding(&field.ty));
        let shards = match self.sharding {
            Sharding::Unsharded => 1,
            Sharding::Bucket(_, count) => count,
            Sharding::Manual | Sharding::Identity(_) => MOST_SHARDS.into(),
        };
        let usable = shards.min(MOST_SHARDS.into()) as u8;
        Ok(maintaining(table, usable, &self.maintained_indexes)?
            .may_refuse(!key.iter().all(is_hashed), errors::WAL_KEY_TYPE)
            .may_refuse(is_odd, errors::SHARD_KEY_TYPE)
            .must_refuse(!(1..=MOST_BUCKETS).contains(&shards), errors::BUCKET_COUNT)
            .must_refuse(table.has_mem_wal, errors::WAL_EXISTS))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("ATTACH a MemWAL".to_owned())
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Sharding, self.sharding != Sharding::Manual);
        if let Some(column) = self.sharding.column() {
            facts.on(column, [Fact::ShardKey]);
        }
        facts.maintains(self.maintained_indexes.as_deref(), table);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let fewer = thinned(self.maintained_indexes.as_deref().unwrap_or_default());
        vary!(self, maintained_indexes = fewer.map(Some))
    }
}

/// Replaces the list of maintained indices. An open writer keeps its own until a `WalEvolve`.
#[options]
pub struct WalMaintain {
    /// The indices that memtables maintain. With no list, all that they can, later ones too.
    #[field(draw = index_names)]
    pub maintained_indexes: Option<Vec<Name>>,
}

impl Operation for WalMaintain {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.maintained_names(&mut self.maintained_indexes);
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        // Lance checks nothing if the list is the same.
        if table.has_mem_wal && table.wal_spec.indices == self.maintained_indexes {
            return Ok(Expectation::unchanged());
        }
        let expectation = maintaining(table, table.wal_spec.shards, &self.maintained_indexes)?;
        Ok(expectation.must_refuse(!table.has_mem_wal, errors::NO_WAL))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("SET the indices that the MemWAL maintains".to_owned())
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.maintains(self.maintained_indexes.as_deref(), table);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let fewer = thinned(self.maintained_indexes.as_deref().unwrap_or_default());
        vary!(self, maintained_indexes = fewer.map(Some))
    }
}

/// Merges a shard's SSTables into the base table by one merge_insert, and marks them as compacted.
#[options]
pub struct WalCompact {
    /// The number of the shard, from 0.
    #[field(operand, hole)]
    pub shard: u8,
}

impl Operation for WalCompact {
    const PROPERTIES: Properties = Properties::write(0, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let (table, wal) = (binder.table(), binder.model.wal.clone());
        let is_ready = |shard: &u8| wal.compaction(&table, *shard).is_ok();
        match wal.shards.keys().copied().find(is_ready) {
            Some(shard) => Self { shard }.into(),
            None => binder.with_writer(self.shard, |_, shard| flush(shard)),
        }
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let merge = model.wal.compaction(&model.table, self.shard)?;
        let expectation = merged(&model.table, &merge)?;
        let mut wal = model.wal.clone();
        let shard = wal.shards_mut().entry(self.shard).or_default();
        shard.log.drain(..shard.flushed);
        (shard.durable, shard.flushed) = (shard.durable - shard.flushed, 0);
        Ok(expectation.with_wal(wal))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let sstables = format!("the SSTables of shard {}", self.shard);
        Ok(format!("COMPACT {sstables} into the table"))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.imply(Fact::Op(OpKind::MergeInsert), true);
        MergeInsert::upsert(table).facts(table, facts);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

fn index_names(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Vec<Name>>> {
    let count = u.choose(&[None, None, None, Some(0), Some(1), Some(1), Some(2)])?;
    Ok(count.map(|count| vec![Name::default(); count]))
}

/// Whether both `Bucket` and `Identity` take a column of this type.
fn suits_sharding(ty: &Type) -> bool {
    matches!(ty.class(), Class::Integer | Class::String | Class::Boolean)
}

fn maintaining(
    table: &Table,
    shards: u8,
    indices: &Option<Vec<Name>>,
) -> Result<Expectation, InvalidOp> {
    let names = indices.as_deref().unwrap_or_default();
    names.iter().try_for_each(Name::check)?;
    check_distinct(names)?;
    let (mut next, indices) = (table.clone(), indices.clone());
    (next.has_mem_wal, next.wal_spec) = (true, Spec { shards, indices });
    let is_odd = wal::lists_unmaintainable(&next);
    let is_missing = names.iter().any(|name| table.index(name).is_none());
    Ok(Expectation::becomes(next)
        .may_refuse(is_odd, errors::UNMAINTAINABLE)
        .must_refuse(is_missing, errors::NO_MAINTAINED_INDEX))
}

impl Binder<'_> {
    /// Mostly indices that a memtable can maintain, and often vector indices of any element type.
    fn maintained_names(&mut self, names: &mut Option<Vec<Name>>) {
        let Some(names) = names else { return };
        let (table, is_bad, is_bold) = (self.table(), self.wants_bad_request(), self.chance(0.3));
        let indices = table.indices.iter().filter(|index| {
            is_bad || wal::can_maintain(&table, index) || (is_bold && index.kind.is_vector())
        });
        let mut all = indices.map(|index| index.name.clone()).collect_vec();
        all.extend(is_bad.then(|| "missing".into()));
        all.shuffle(self.rng);
        all.truncate(names.len());
        *names = all;
    }
}

impl StepFacts {
    fn maintains(&mut self, indices: Option<&[Name]>, table: &Table) {
        self.note(Fact::ListsIndices, indices.is_some());
        for name in indices.unwrap_or_default() {
            self.on_index(name, Fact::Maintained, table);
        }
    }
}

impl Wal {
    /// What the shard's SSTables hold, as an upsert that also deletes.
    pub fn compaction(&self, table: &Table, number: u8) -> Result<MergeInsert, InvalidOp> {
        let (shard, on, key_of) = (self.shard(number)?, table.primary_key(), key_of(table));
        ensure!(!on.is_empty(), "a compaction needs a primary key");
        ensure!(
            shard.flushed > 0 && !shard.may_have_flushed,
            "shard {number} must be flushed before it is compacted"
        );
        let writes = latest(table, &shard.log[..shard.flushed]).into_iter();
        let (deletes, puts): (Vec<_>, Vec<_>) =
            writes.partition(|(at, _)| shard.log[*at].is_delete);
        let live: BTreeSet<_> = table.rows.iter().map(&key_of).collect();
        let deleted = deletes.iter().map(|(_, row)| key_of(row));
        let deleted = any_key(&on, deleted.filter(|key| live.contains(key)).collect());
        Ok(MergeInsert {
            rows: puts.into_iter().map(|(_, row)| row.clone()).collect(),
            when_not_matched_by_source: deleted.map_or(BySource::Keep, BySource::DeleteIf),
            ..MergeInsert::upsert(table)
        })
    }
}

fn any_key(columns: &[Name], keys: Vec<Row>) -> Option<Predicate> {
    if let ([column], false) = (columns, keys.is_empty()) {
        return Some(Predicate::In(column.clone(), keys.concat()));
    }
    let is_key = |key: Row| {
        let tests = columns.iter().cloned().zip(key);
        let tests = tests.map(|(column, value)| Predicate::Eq(column, value));
        tests.tree_reduce(|a, b| Predicate::And(a.into(), b.into()))
    };
    let tests = keys.into_iter().filter_map(is_key);
    tests.tree_reduce(|a, b| Predicate::Or(a.into(), b.into()))
}
