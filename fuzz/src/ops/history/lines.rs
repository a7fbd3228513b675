// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Branches and clones.

use lance::dataset::refs::Ref;
use lance_fuzz_model::history::Place;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::history::{Branch, CloneTable, DropBranch, Switch};

use super::{audited, change, check_out, reference};
use crate::trial::{Failure, Trial};

pub fn branch(trial: &mut Trial, op: &Branch) -> Result<(), Failure> {
    let from = reference(trial, &op.from)?;
    audited(trial, &Op::Branch(op.clone()), &|trial| {
        change(trial, async |dataset| {
            let branch = dataset.create_branch(&op.name, from.clone(), None).await?;
            if op.switch {
                *dataset = branch;
            }
            Ok(())
        })
    })
}

pub fn drop_branch(trial: &mut Trial, op: &DropBranch) -> Result<(), Failure> {
    audited(trial, &Op::DropBranch(op.clone()), &|trial| {
        change(trial, async |dataset| match op.force {
            true => dataset.force_delete_branch(&op.name).await,
            false => dataset.delete_branch(&op.name).await,
        })
    })
}

pub fn clone_table(trial: &mut Trial, op: &CloneTable) -> Result<(), Failure> {
    let (from, store) = (reference(trial, &op.from)?, trial.store.clone());
    let target = store.uri_of(&Place::of_dataset(&op.name));
    audited(trial, &Op::Clone(op.clone()), &|trial| {
        let (from, params) = (from.clone(), Some(store.params.clone()));
        change(trial, async |dataset| {
            let clone = match op.deep {
                true => Box::pin(dataset.deep_clone(&target, from, params)).await?,
                false => Box::pin(dataset.shallow_clone(&target, from, params)).await?,
            };
            if op.switch {
                *dataset = clone;
            }
            Ok(())
        })
    })
}

/// The session stays, so that its caches hold what the other line has under the same numbers.
pub fn switch(trial: &mut Trial, op: &Switch) -> Result<(), Failure> {
    let (dataset, store) = (trial.handle()?, trial.store.clone());
    let history = &trial.model.history;
    let (from, to) = (history.place(), history.place_of(&op.to));
    let branch = to.branch.as_deref();
    trial.dataset = Some(match from.clone == to.clone {
        true => check_out(trial, &dataset, Ref::from((branch, None)))?,
        false => trial.call(store.load(&store.uri_of(&to), branch, None, dataset.session()))?,
    });
    Ok(())
}
