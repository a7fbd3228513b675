// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lists versions and files around a cleanup, and checks the cleanup that a commit does.

use futures::TryStreamExt;
use lance_fuzz_model::check::history::{Numbers, Paths, Sweep};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::commit::Folder;
use lance_fuzz_model::op::history::AutoCleanup;
use lance_fuzz_model::types::Metadata;
use object_store::path::Path;

use crate::trial::{Failure, Trial};

/// A line before an op that may clean it.
pub struct Outset {
    sweep: Sweep,
    clock: Tick,
    faults_fired: u32,
}

/// The versions of the handle's line.
pub fn listed(trial: &mut Trial) -> Result<Numbers, Failure> {
    let dataset = trial.handle()?;
    let versions = trial.call(dataset.version_refs())?;
    Ok(versions.iter().map(|it| it.version).collect())
}

pub fn begin(trial: &mut Trial) -> Result<Sweep, Failure> {
    let (dataset, before) = (trial.handle()?, listed(trial)?);
    let line = &dataset.manifest().branch;
    trial.call(async {
        let (tags, branches) = (dataset.tags().list().await?, dataset.list_branches().await?);
        let tags = tags.values().filter(|it| it.branch == *line);
        let branches = branches.values().filter(|it| it.parent_branch == *line);
        Ok(Sweep {
            before,
            after: Numbers::new(),
            tagged: tags.map(|it| it.version).collect(),
            roots: branches.map(|it| it.parent_version).collect(),
        })
    })
}

/// Those of the whole dataset, but for its MemWAL, which works in the background.
pub fn stored_files(trial: &mut Trial) -> Result<Paths, Failure> {
    let dataset = trial.handle()?;
    let files: Vec<_> = trial.call(async {
        let root = dataset.branch_location().find_main()?.path;
        let store = dataset.object_store(None).await?;
        store.read_dir_all(&root, None).try_collect().await
    })?;
    let paths = files.iter().map(|it| it.location.to_string());
    Ok(paths
        .filter(|it| !it.contains(Folder::MemWal.marker()))
        .collect())
}

/// The sabotage: every index file goes, or if there is none, every data file.
pub fn lose_files(trial: &mut Trial) -> Result<(), Failure> {
    let (dataset, mut files) = (trial.handle()?, stored_files(trial)?);
    let has_indices = files.iter().any(|it| it.contains("/_indices/"));
    files.retain(|it| it.contains(if has_indices { "/_indices/" } else { "/data/" }));
    trial.call(async {
        let store = dataset.object_store(None).await?;
        for file in files {
            store.delete(&Path::from(file)).await?;
        }
        Ok(())
    })
}

/// Prepares [`check_automatic`], if a commit with this config may clean.
pub fn note_outset(trial: &mut Trial, config: &Metadata) -> Result<(), Mismatch> {
    if trial.is_checked && AutoCleanup::of(config).interval.is_some() {
        let sweep = trial.unfaulted(begin);
        trial.history.is_touched = true;
        trial.history.outset = Some(Outset {
            sweep: sweep.map_err(|it| it.in_check(Check::Cleanup))?,
            clock: trial.model.clock,
            faults_fired: trial.store.memory.script().faults_fired(),
        });
    }
    Ok(())
}

/// If the op committed, it removed the versions that its config selects, and no others.
pub fn check_automatic(trial: &mut Trial) -> Result<(), Mismatch> {
    let outset = trial.history.outset.take();
    let Some(Outset {
        mut sweep,
        faults_fired,
        ..
    }) = outset.filter(|it| it.clock < trial.model.clock)
    else {
        return Ok(());
    };
    let previous = sweep.before.last().copied().unwrap_or_default();
    sweep.before.extend(previous + 1..=trial.version());
    let listed = listed(trial).map_err(|it| it.in_check(Check::Cleanup))?;
    sweep.after = trial.sabotage.versions(listed, &sweep.before);
    let is_due = faults_fired == trial.store.memory.script().faults_fired();
    let settings = AutoCleanup::of(&trial.model.table.config);
    let verdict = sweep.by_commit(&settings, previous, is_due);
    verdict.map_err(|it| it.at("automatic cleanup"))
}
