// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Reported;
use crate::trial::{Failure, Trial};
use lance_fuzz_model::op::commit::*;

pub fn stage(_: &mut Trial, _: &Stage) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn commit(_: &mut Trial, _: &Commit) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn fault(_: &mut Trial, _: &Fault) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn crowd(_: &mut Trial, _: &Crowd) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn at_once(
    transaction: Option<lance::dataset::transaction::Transaction>,
    trial: &mut Trial,
) -> Result<(), Failure> {
    let Some(transaction) = transaction else {
        return Ok(());
    };
    let builder = lance::dataset::CommitBuilder::new(std::sync::Arc::new(trial.handle()?));
    trial.dataset = Some(trial.call(builder.execute(transaction))?);
    Ok(())
}
