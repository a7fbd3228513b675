// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use lance_fuzz_model::expect::Misfit;

use crate::plan::Step;
use lance_fuzz_model::op::mem_wal::*;

pub fn wal_init(_: &Step, _: &WalInit) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_open(_: &Step, _: &WalOpen) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_put(_: &Step, _: &WalPut) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_delete(_: &Step, _: &WalDelete) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_flush(_: &Step, _: &WalFlush) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_close(_: &Step, _: &WalClose) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_fold(_: &Step, _: &WalFold) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_maintain(_: &Step, _: &WalMaintain) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_evolve(_: &Step, _: &WalEvolve) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_scan(_: &Step, _: &WalScan) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_lookup(_: &Step, _: &WalLookup) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_nearest(_: &Step, _: &WalNearest) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn wal_match(_: &Step, _: &WalMatch) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[];

/// PLACEHOLDER. `arm` arms the store; `store.disarm()` says whether the fault has fired.
pub fn under_fault(_: &Step, arm: &str, request: &str) -> String {
    format!("{arm}\n{request}\nstore.disarm();")
}
