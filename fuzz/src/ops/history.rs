// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, restores and moves to another file version.

use lance::dataset::WriteParams;
use lance_fuzz_model::op::history::{Migrate, Restore, Tag};

use super::{Reported, change, read, write};
use crate::trial::{Failure, Trial};

pub fn tag(trial: &mut Trial, op: &Tag) -> Result<(), Failure> {
    change(trial, async |dataset| {
        dataset
            .tags()
            .create(&op.name, dataset.version().version)
            .await
    })
}

pub fn restore(trial: &mut Trial, op: &Restore) -> Result<(), Failure> {
    change(trial, async |dataset| {
        let mut tagged = dataset.checkout_version(&*op.tag).await?;
        tagged.restore().await?;
        *dataset = tagged;
        Ok(())
    })
}

/// Writes the very arrays that Lance returned, whatever their slicing and hidden values.
pub fn migrate(trial: &mut Trial, op: &Migrate) -> Result<(), Failure> {
    let batches = read::batches(trial, &trial.handle()?.scan())?;
    let params = WriteParams {
        data_storage_version: Some(write::file_version(op.version)),
        ..WriteParams::default()
    };
    write::replace(trial, batches, params)
}

// PLACEHOLDERS
use lance_fuzz_model::op::history::*;
pub fn drop_tag(_: &mut Trial, _: &DropTag) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn visit(_: &mut Trial, _: &Visit) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn branch(_: &mut Trial, _: &Branch) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn drop_branch(_: &mut Trial, _: &DropBranch) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn clone_table(_: &mut Trial, _: &CloneTable) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn switch(_: &mut Trial, _: &Switch) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn age(_: &mut Trial, _: &Age) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn cleanup(_: &mut Trial, _: &Cleanup) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

pub fn auto_cleanup(_: &mut Trial, _: &AutoCleanup) -> Result<(), Failure> {
    unimplemented!("PLACEHOLDER")
}

/// Makes the handle follow the model, which is about to become `settled`.
pub fn settle(
    _trial: &mut Trial,
    _settled: &lance_fuzz_model::expect::Model,
) -> Result<(), lance_fuzz_model::finding::Mismatch> {
    Ok(())
}
