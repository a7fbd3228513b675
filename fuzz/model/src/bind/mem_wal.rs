// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Binder;
use crate::op::Op;
use crate::op::mem_wal::*;

impl Binder<'_> {
    pub(super) fn wal_init(&mut self, _: WalInit) -> Option<Op> {
        None
    }

    pub(super) fn wal_open(&mut self, _: WalOpen) -> Option<Op> {
        None
    }

    pub(super) fn wal_put(&mut self, _: WalPut) -> Option<Op> {
        None
    }

    pub(super) fn wal_delete(&mut self, _: WalDelete) -> Option<Op> {
        None
    }

    pub(super) fn wal_flush(&mut self, _: WalFlush) -> Option<Op> {
        None
    }

    pub(super) fn wal_close(&mut self, _: WalClose) -> Option<Op> {
        None
    }

    pub(super) fn wal_fold(&mut self, _: WalFold) -> Option<Op> {
        None
    }

    pub(super) fn wal_maintain(&mut self, _: WalMaintain) -> Option<Op> {
        None
    }

    pub(super) fn wal_evolve(&mut self, _: WalEvolve) -> Option<Op> {
        None
    }

    pub(super) fn wal_scan(&mut self, _: WalScan) -> Option<Op> {
        None
    }

    pub(super) fn wal_lookup(&mut self, _: WalLookup) -> Option<Op> {
        None
    }

    pub(super) fn wal_nearest(&mut self, _: WalNearest) -> Option<Op> {
        None
    }

    pub(super) fn wal_match(&mut self, _: WalMatch) -> Option<Op> {
        None
    }
}
