// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, restores and moves to another file version.

use lance::dataset::WriteParams;
use lance_fuzz_model::op::history::{Migrate, Restore, Tag};

use super::{change, read, write};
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
