// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Branches and clones.

use lance::dataset::refs::Ref;
use lance_fuzz_model::ops::refs::{Branch, CloneTable, DropBranch, Switch};
use lance_fuzz_model::state::history::Place;

use super::{check_out, reference};
use crate::prelude::*;

pub fn branch(harness: &mut Harness, op: &Branch) -> Result<()> {
    let from = reference(harness, &op.from)?;
    let branch =
        harness.change(async |dataset| dataset.create_branch(&op.name, from, None).await)?;
    if op.switch {
        harness.dataset = Some(branch);
    }
    Ok(())
}

pub fn drop_branch(harness: &mut Harness, op: &DropBranch) -> Result<()> {
    harness.change(async |dataset| match op.force {
        true => dataset.force_delete_branch(&op.name).await,
        false => dataset.delete_branch(&op.name).await,
    })
}

pub fn clone_table(harness: &mut Harness, op: &CloneTable) -> Result<()> {
    let from = reference(harness, &op.from)?;
    let target = harness.store.uri_of(&Place::of_dataset(&op.name));
    let params = Some(harness.store.params.clone());
    let clone = harness.change(async |dataset| match op.deep {
        true => Box::pin(dataset.deep_clone(&target, from, params)).await,
        false => Box::pin(dataset.shallow_clone(&target, from, params)).await,
    })?;
    if op.switch {
        harness.dataset = Some(clone);
    }
    Ok(())
}

/// The session stays, so that its caches hold what the other branch has under the same numbers.
pub fn switch(harness: &mut Harness, op: &Switch) -> Result<()> {
    let (dataset, history) = (harness.handle()?, &harness.model.history);
    let (from, to) = (history.place(), history.place_of(&op.to));
    let (uri, branch) = (harness.store.uri_of(&to), to.branch.as_deref());
    harness.dataset = Some(match from.clone == to.clone {
        true => check_out(harness, &dataset, Ref::from((branch, None)))?,
        false => harness.load(&uri, branch, None, dataset.session())?,
    });
    Ok(())
}
