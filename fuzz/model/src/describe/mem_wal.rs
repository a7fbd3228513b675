// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use crate::expect::Misfit;
use crate::op::mem_wal::*;
use crate::table::Table;

pub fn wal_init(op: &WalInit, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_open(op: &WalOpen, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_put(op: &WalPut, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_delete(op: &WalDelete, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_flush(op: &WalFlush, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_close(op: &WalClose, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_fold(op: &WalFold, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_maintain(op: &WalMaintain, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_evolve(op: &WalEvolve, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_scan(op: &WalScan, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_lookup(op: &WalLookup, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_nearest(op: &WalNearest, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}

pub fn wal_match(op: &WalMatch, _: &Table) -> Result<String, Misfit> {
    Ok(format!("PLACEHOLDER {op:?}"))
}
