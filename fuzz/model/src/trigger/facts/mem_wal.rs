// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Summary;
use crate::op::mem_wal::*;
use crate::table::Table;

impl Summary {
    pub(super) fn wal_init(&mut self, _: &WalInit, _: &Table) {}

    pub(super) fn wal_open(&mut self, _: &WalOpen, _: &Table) {}

    pub(super) fn wal_put(&mut self, _: &WalPut, _: &Table) {}

    pub(super) fn wal_delete(&mut self, _: &WalDelete, _: &Table) {}

    pub(super) fn wal_flush(&mut self, _: &WalFlush, _: &Table) {}

    pub(super) fn wal_close(&mut self, _: &WalClose, _: &Table) {}

    pub(super) fn wal_fold(&mut self, _: &WalFold, _: &Table) {}

    pub(super) fn wal_maintain(&mut self, _: &WalMaintain, _: &Table) {}

    pub(super) fn wal_evolve(&mut self, _: &WalEvolve, _: &Table) {}

    pub(super) fn wal_scan(&mut self, _: &WalScan, _: &Table) {}

    pub(super) fn wal_lookup(&mut self, _: &WalLookup, _: &Table) {}

    pub(super) fn wal_nearest(&mut self, _: &WalNearest, _: &Table) {}

    pub(super) fn wal_match(&mut self, _: &WalMatch, _: &Table) {}
}
