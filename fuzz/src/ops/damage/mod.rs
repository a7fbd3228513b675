// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Damages files in a copy of the store, and reads that copy. Only a panic, a hang or memory counts.

use std::collections::BTreeSet;

use lance_fuzz_model::ops::commit::Folder;
use lance_fuzz_model::ops::damage::Damage;
use object_store::{ObjectStore, ObjectStoreExt};

use crate::ops::perform;
use crate::prelude::*;

pub fn damage(harness: &mut Harness, op: &Damage) -> Result<()> {
    let mut copy = harness.beside(harness.store.fork());
    let result = edit_files(&mut copy, op).and_then(|()| read_everything(&mut copy));
    harness.charge(&copy);
    result
}

fn edit_files(copy: &mut Harness, op: &Damage) -> Result<()> {
    let (store, marker) = (copy.store.layer.clone(), format!("{}/", op.files.marker()));
    copy.call_oracle(async {
        let mut paths: Vec<_> = store
            .list(None)
            .map_ok(|file| file.location)
            .try_collect()
            .await?;
        paths.retain(|path| path.as_ref().contains(&marker));
        if op.files == Folder::Indices {
            let names = BTreeSet::from_iter(paths.iter().filter_map(|path| path.filename()));
            let name = names
                .iter()
                .cycle()
                .nth(op.nth_name.into())
                .map(|name| name.to_string());
            paths.retain(|path| path.filename() == name.as_deref());
        }
        for path in paths {
            let mut bytes = store.get(&path).await?.bytes().await?.to_vec();
            op.edits.iter().for_each(|edit| edit.apply(&mut bytes));
            store.put(&path, bytes.into()).await?;
        }
        Ok(())
    })
}

/// Lance may give any error and any answer.
fn survived<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Failure::Found(mismatch))
            if matches!(mismatch.symptom.kind(), Kind::Panic | Kind::HarnessFault) =>
        {
            Err(mismatch.into())
        }
        result => Ok(result.ok()),
    }
}

fn read_everything(copy: &mut Harness) -> Result<()> {
    let Some(dataset) = survived(copy.open(None))? else {
        return Ok(());
    };
    copy.dataset = Some(dataset.clone());
    for read in Damage::reads(&copy.model) {
        survived(perform(copy, &read)).at(read.kind())?;
    }
    survived(copy.call(dataset.validate())).map(drop)
}
