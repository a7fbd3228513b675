// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes ops concrete against the model's state: real names, literal rows, literal predicates.
//!
//! An op that fits the table at its step is kept as it is, so binding twice changes nothing. Any
//! other has its holes filled and its stale names retargeted. It becomes an op that does apply
//! when the table lacks what it needs, and is dropped as a last resort.

mod alike;
mod blob;
mod bulk;
mod commit;
mod compact;
mod encodings;
mod filter;
mod fragment;
mod history;
mod index;
mod legacy;
mod lineage;
mod mem_wal;
mod metadata;
mod names;
pub mod pool;
mod read;
mod remap;
mod schema;
mod text;
mod types;
mod values;
mod vector;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::Rng as _;
use rand::seq::IndexedRandom;

use crate::case::FileVersion;
use crate::expect::Model;
use crate::op::Op;
use crate::op::fragment::Via;
use crate::op::write::Fill;
use crate::swarm::{Rng, Swarm};
use crate::table::Table;
use crate::types::{Field, Name, Type};
use crate::value::Value;
use crate::{Case, Settings};

/// Repairs draw at random, so a second try often fits where the first did not.
const ATTEMPTS: usize = 3;

/// Values from outside the pool. The driver supplies `lance-datagen` as one.
pub trait ValueSource {
    /// A value of the type, if the source has any.
    fn draw(&self, ty: &Type, seed: u64) -> Option<Value>;
}

/// For callers that have only the pool.
pub struct NoSource;

impl ValueSource for NoSource {
    fn draw(&self, _: &Type, _: u64) -> Option<Value> {
        None
    }
}

struct Binder<'a> {
    rng: &'a mut Rng,
    swarm: &'a Swarm,
    source: &'a dyn ValueSource,
    model: Model,
    /// Values that each column has held, deleted and overwritten ones included.
    seen: BTreeMap<Name, Vec<Value>>,
    last_key: i128,
}

pub fn bind(
    settings: Settings,
    ops: Vec<Op>,
    rng: &mut Rng,
    swarm: &Swarm,
    source: &dyn ValueSource,
) -> Case {
    let mut binder = Binder {
        rng,
        swarm,
        source,
        model: Model::new(&settings),
        seen: BTreeMap::new(),
        last_key: 0,
    };
    let create = (!matches!(ops.first(), Some(Op::Create(_)))).then(|| Op::Create(Fill::default()));
    let ops = create
        .into_iter()
        .chain(ops)
        .filter_map(|op| binder.bind(op));
    Case {
        bug: None,
        ops: ops.collect(),
        settings,
    }
}

impl Binder<'_> {
    fn bind(&mut self, op: Op) -> Option<Op> {
        let before = self.table();
        let bound = match self.model.assume(&op) {
            Ok(()) => op,
            Err(_) => (0..ATTEMPTS).find_map(|_| {
                let settled = self.model.settled(&op);
                let unsettled = std::mem::replace(&mut self.model, settled);
                let repaired = self.echo(&op).or_else(|| self.repair(op.clone()));
                self.model = unsettled;
                let repaired = repaired?;
                self.model.assume(&repaired).is_ok().then_some(repaired)
            })?,
        };
        if !before.shares_cells_with(&self.model.table) {
            self.remember_values();
        }
        Some(bound)
    }

    fn repair(&mut self, op: Op) -> Option<Op> {
        let exists = self.model.table.exists();
        Some(match op {
            Op::Create(op) | Op::Overwrite(op) if exists => Op::Overwrite(self.fill(op)),
            Op::Create(op) => Op::Create(self.fill(op)),
            _ if !exists => return None,
            Op::Overwrite(op) => Op::Overwrite(self.fill(op)),
            Op::Append(op) => Op::Append(self.append(op)),
            Op::Delete(op) => Op::Delete(self.delete(op)),
            Op::Update(op) => Op::Update(self.update(op)),
            Op::MergeInsert(op) => self.merge_insert(op),
            Op::AddColumn(op) => Op::AddColumn(self.add_column(op)),
            Op::DropColumn(_) => self.drop_column(),
            Op::OptimizeIndices(op) => self.optimize_indices(op),
            Op::Scan(op) => Op::Scan(self.scan(op)),
            Op::Count(op) => Op::Count(self.count(op)),
            Op::Take(op) => Op::Take(self.take(op)),
            Op::CreateIndex(op) => self.create_index(op),
            Op::DropIndex(_) => self.drop_index(),
            Op::Nearest(op) => self.nearest(op),
            Op::Match(op) => self.text_match(op),
            Op::AddData(op) => self.add_data(op),
            Op::AlterColumn(op) => self.alter_column(op),
            Op::Sql(op) => self.sql(op),
            Op::Partition(op) => self.partition(op),
            Op::Paging(op) => self.paging(op),
            Op::Prewarm(op) => self.prewarm(op),
            Op::Search(op) => self.search(op),
            Op::TakeBlobs(op) => self.take_blobs(op),
            Op::Compact(op) => Op::Compact(self.compact(op)),
            Op::Reopen | Op::Migrate(_) => return None,

            Op::Tag(op) => self.tag(op),
            Op::Restore(_) => self.restore(),
            Op::DropTag(_) => self.drop_tag(),
            Op::Visit(_) => self.visit(),
            Op::Branch(op) => self.branch(op),
            Op::DropBranch(op) => self.drop_branch(op),
            Op::Clone(op) => self.clone_table(op),
            Op::Switch(_) => self.switch(),
            Op::Age(_) | Op::AutoCleanup(_) => return None,
            Op::Cleanup(op) => self.cleanup(op),

            Op::Lineage(op) => self.lineage(op),
            Op::TakeRows(op) => self.take_rows(op),
            Op::Delta(op) => self.delta(op),
            Op::Address(op) => self.address(op),

            Op::SetMetadata(op) => self.set_metadata(op),
            Op::Upgrade(_) => return None,

            Op::WriteColumns(op) => self.patch(op, Via::Replacement),
            Op::UpdateColumns(op) => self.patch(op, Via::Join),
            Op::Overlay(op) => self.patch(op, Via::Overlay),
            Op::FragmentAppend(op) => self.fragment_append(op),
            Op::FragmentDelete(op) => self.fragment_delete(op),
            Op::FragmentAddColumn(op) => self.fragment_add_column(op),

            Op::Stage(op) => self.stage(op),
            Op::Commit(op) => self.commit(op)?,
            Op::Fault(_) => return None,
            Op::Crowd(op) => self.crowd(op),

            Op::WalInit(op) => self.wal_init(op),
            Op::WalOpen(op) => self.wal_open(op),
            Op::WalPut(op) => self.wal_put(op),
            Op::WalDelete(op) => self.wal_delete(op),
            Op::WalFlush(op) => self.wal_flush(&op),
            Op::WalClose(op) => self.wal_close(&op),
            Op::WalFold(op) => self.wal_fold(&op),
            Op::WalMaintain(op) => self.wal_maintain(op),
            Op::WalEvolve(op) => self.wal_evolve(&op),
            Op::WalScan(op) => self.wal_scan(op),
            Op::WalLookup(op) => self.wal_lookup(op),
            Op::WalNearest(op) => self.wal_nearest(op),
            Op::WalMatch(op) => self.wal_match(op),
            Op::WalSearch(op) => self.wal_search(op),

            Op::Recluster(op) => self.recluster(op),
            Op::RemapIndex(_) => self.remap_index(),
            Op::TrimRemaps(_) | Op::SerializeCache(_) => return None,
            Op::Similar(op) => self.similar(op),
            Op::Duplicates(op) => self.duplicates(op),
            Op::DescribeIndex(_) => self.describe_index(),
            Op::Legacy(op) => self.legacy(op),
            Op::MemtableSearch(op) => self.memtable_search(op),
        })
    }

    fn table(&self) -> Arc<Table> {
        self.model.table.clone()
    }

    /// The file version that a write uses unless it names another.
    fn version(&self) -> FileVersion {
        self.model.table.version
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    fn wants_bad_request(&mut self) -> bool {
        self.chance(self.swarm.bad_request_rate)
    }

    /// One of the columns that suit, with indexed ones much the likelier.
    fn column(&mut self, among: &[Field], suits: impl Fn(&Field) -> bool) -> Option<Field> {
        let table = self.table();
        let weigh = |field: &Field| {
            if table.indices_on(&field.name).count() > 0 {
                5
            } else {
                1
            }
        };
        let suitable = among.iter().filter(|field| suits(field));
        let urn: Vec<_> = suitable
            .flat_map(|it| std::iter::repeat_n(it, weigh(it)))
            .collect();
        urn.choose(self.rng).map(|field| (*field).clone())
    }
}

/// The first of `c1`, `c2`, and so on that is not taken.
fn unused_name(prefix: &str, is_taken: impl Fn(&Name) -> bool) -> Name {
    let mut names = (1..).map(|number| Name(format!("{prefix}{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}
