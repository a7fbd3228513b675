// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What each op may do: a new state, an expected error that changes nothing, or either.
//!
//! [`Model::expect`] is also the one judge of whether an op is valid at its step. The parser
//! refuses an [`InvalidOp`], `bind` repairs it, and the shrinker drops it.

use std::ops::RangeInclusive;

use super::{Family, mem_wal};
use crate::ops::commit::{Concurrency, among_writers};
use crate::ops::compact::after_recluster;
use crate::ops::fts::track_drift;
use crate::ops::prelude::*;
use crate::ops::read::{with_json_errors, with_name_errors};
use crate::state::history::History;
use crate::state::wal::Wal;
use crate::state::{lineage, storage};

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub settings: Settings,
    pub table: Arc<Table>,
    pub history: History,
    pub wal: Wal,
    pub concurrency: Concurrency,
    /// The number of the last commit.
    pub clock: CommitNumber,
    /// What the ops that were [assumed](Self::assume) count towards [`MAX_CASE_BYTES`].
    pub bytes: usize,
}

#[derive(Debug, Clone)]
pub struct Expectation {
    /// `None` when Lance must refuse.
    pub success: Option<Effect>,
    /// What a stale write may do instead.
    pub others: Vec<Effect>,
    /// The errors that are allowed. When Lance must refuse, the first says why.
    pub errors: Vec<ExpectedError>,
}

impl Expectation {
    pub(super) fn of(effect: Effect) -> Self {
        Self {
            success: Some(effect),
            others: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub(super) fn unchanged() -> Self {
        Self::of(Effect::default())
    }

    pub(super) fn refused(error: ExpectedError) -> Self {
        Self::unchanged().must_refuse(true, error)
    }

    pub(super) fn becomes(table: Table) -> Self {
        Self::of(Effect {
            table: Some(Arc::new(table)),
            ..Effect::default()
        })
    }

    pub(super) fn counting(mut self, name: &'static str, rows: RangeInclusive<usize>) -> Self {
        if let Some(effect) = &mut self.success {
            let (least, most) = rows.into_inner();
            effect.counts.push((name, least as u64..=most as u64));
        }
        self
    }

    pub(super) fn may_refuse(mut self, condition: bool, error: ExpectedError) -> Self {
        self.errors.extend(condition.then_some(error));
        self
    }

    pub(super) fn must_refuse(mut self, condition: bool, error: ExpectedError) -> Self {
        if condition {
            self.success = None;
            self.errors.insert(0, error);
        }
        self
    }

    /// For an op that writes rows of `written` into data files.
    pub(super) fn storing(mut self, written: &Table) -> Self {
        let limits = storage::limits(written, written.version);
        self.errors.extend(limits);
        self
    }

    /// For an op that writes its files in a version of its own, while the table keeps its.
    pub(super) fn in_version(mut self, version: Option<FileVersion>) -> Self {
        let written = (self.success.as_mut()).and_then(|effect| effect.table.as_mut());
        if let Some((table, version)) = written.zip(version) {
            Arc::make_mut(table).has_mixed_versions = true;
            self.errors.extend(storage::limits(table, version));
        }
        self
    }
}

/// What a successful op does.
#[derive(Debug, Clone, Default)]
pub struct Effect {
    /// The new table, if the op commits.
    pub table: Option<Arc<Table>>,
    /// An existing version that later ops see instead.
    pub view: Option<Arc<Table>>,
    pub history: Option<History>,
    pub wal: Option<Wal>,
    pub concurrency: Option<Concurrency>,
    /// The numbers of rows that Lance may report, by name.
    pub counts: Vec<(&'static str, RangeInclusive<u64>)>,
    /// A computed column, whose declared nullability is Lance's choice and is read back.
    pub computed: Option<Name>,
}

impl Model {
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            table: Arc::new(Table {
                version: settings.data_storage_version,
                has_stable_row_ids: settings.enable_stable_row_ids,
                release: settings.release,
                ..Table::default()
            }),
            ..Self::default()
        }
    }

    /// A model that knows only this table, which is a copy or a part of a case's.
    pub fn of_table(table: Table) -> Self {
        let mut model = Self::default();
        model.settings.release = table.release;
        model.table = table.into();
        model
    }

    /// From now on, the meanings of this release hold.
    pub fn set_release(&mut self, release: Major) {
        self.settings.release = release;
        if self.table.release != release {
            Arc::make_mut(&mut self.table).release = release;
        }
    }

    /// The state in which the op runs, once a checkout or a prefix that does not reach it is over.
    pub fn settled(&self, op: &Op) -> Self {
        let (mut model, kind) = (self.clone(), op.kind());
        model.concurrency.settle(op);
        let keeps_checkout =
            kind.is_query() && *op != Op::REOPEN && kind.family() != Family::MemWal;
        model.history.settle(&mut model.table, keeps_checkout);
        model.set_release(self.settings.release);
        model
    }

    /// The model is [settled](Self::settled) for the op.
    pub fn expect(&self, op: &Op) -> Result<Expectation, InvalidOp> {
        Ok(among_writers(self, op, self.expect_unstaged(op)?))
    }

    /// The op's own expectation, and what other areas add to that of any op.
    fn expect_unstaged(&self, op: &Op) -> Result<Expectation, InvalidOp> {
        let is_in_place = self.table.exists() != matches!(op, Op::Create(_));
        ensure!(is_in_place, "a case has one Create, as its first op");
        let opens_others = matches!(op, Op::Branch(_) | Op::CloneTable(_) | Op::WalInit(_));
        ensure!(
            !(opens_others && self.settings.external_manifest_store),
            "the external manifest store holds one table, with no branch, clone or MemWAL"
        );
        let expectation = with_json_errors(op.expect(self)?, &self.table, op);
        let expectation = with_name_errors(expectation, &self.table);
        let expectation = after_recluster(expectation, &self.table, op);
        let expectation = mem_wal::follow(self, op, expectation);
        Ok(track_drift(&self.table, op, expectation))
    }

    pub fn apply(&mut self, effect: Effect) {
        if mem_wal::is_left_behind(self, &effect) {
            self.wal = self.wal.abandoned();
        }
        if let Some(history) = effect.history {
            self.history = history;
        }
        if let Some(wal) = effect.wal {
            self.wal = wal;
        }
        if let Some(concurrency) = effect.concurrency {
            self.concurrency = concurrency;
        }
        if let Some(view) = effect.view {
            self.table = view;
        }
        if let Some(table) = effect.table {
            self.clock += 1;
            let mut table = Arc::unwrap_or_clone(table);
            lineage::stamp(&mut table.lineage, self.clock);
            table.commit = self.clock;
            table.was_reclustered |= self.table.was_reclustered;
            table.earlier = self.table.exists().then(|| self.table.clone());
            self.table = Arc::new(table);
            self.history.committed(&self.table);
        }
        self.set_release(self.settings.release);
    }

    /// Takes the op's likely outcome without asking Lance: success, wherever that is allowed.
    pub fn assume(&mut self, op: &Op) -> Result<(), InvalidOp> {
        let mut next = self.settled(op);
        let expectation = next.expect_unstaged(op)?;
        let effect = expectation.success.as_ref();
        if let Some(table) = effect.and_then(|effect| effect.table.as_ref()) {
            let added = table.rows.added_since(&next.table.rows);
            next.bytes = total_bytes(added.map(|row| row_bytes(row)).chain([next.bytes]))?;
        }
        if let Some(effect) = among_writers(&next, op, expectation).success {
            next.apply(effect);
        }
        *self = next;
        Ok(())
    }
}
