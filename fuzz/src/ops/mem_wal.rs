// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Reported;
use crate::trial::{Failure, Trial};
use lance_fuzz_model::op::mem_wal::*;

pub fn wal_init(_: &mut Trial, _: &WalInit) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_open(_: &mut Trial, _: &WalOpen) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_put(_: &mut Trial, _: &WalPut) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_delete(_: &mut Trial, _: &WalDelete) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_flush(_: &mut Trial, _: &WalFlush) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_close(_: &mut Trial, _: &WalClose) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_fold(_: &mut Trial, _: &WalFold) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_maintain(_: &mut Trial, _: &WalMaintain) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_evolve(_: &mut Trial, _: &WalEvolve) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_scan(_: &mut Trial, _: &WalScan) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_lookup(_: &mut Trial, _: &WalLookup) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_nearest(_: &mut Trial, _: &WalNearest) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn wal_match(_: &mut Trial, _: &WalMatch) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

#[derive(Default)]
pub struct Writers {}

/// After a fault has fired in the op, with the store sound again and the model as it was before.
pub fn recover(
    _trial: &mut Trial,
    _op: &lance_fuzz_model::op::Op,
    _acknowledged: bool,
) -> Result<(), lance_fuzz_model::finding::Mismatch> {
    unimplemented!("PLACEHOLDER")
}
