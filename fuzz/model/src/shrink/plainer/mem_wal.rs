// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::op::Op;
use crate::op::mem_wal::*;
use crate::table::Table;

pub fn wal_init(_: &WalInit, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_open(_: &WalOpen, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_put(_: &WalPut, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_delete(_: &WalDelete, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_flush(_: &WalFlush, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_close(_: &WalClose, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_fold(_: &WalFold, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_maintain(_: &WalMaintain, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_evolve(_: &WalEvolve, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_scan(_: &WalScan, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_lookup(_: &WalLookup, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_nearest(_: &WalNearest, _: &Table) -> Vec<Op> {
    Vec::new()
}

pub fn wal_match(_: &WalMatch, _: &Table) -> Vec<Op> {
    Vec::new()
}
