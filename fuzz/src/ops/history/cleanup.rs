// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cleanup: on request, with a dry run first, and by the config.

use std::collections::BTreeMap;

use lance::Dataset;
use lance::dataset::cleanup::{CleanupPolicy, CleanupPolicyBuilder, RemovalStats};
use lance_fuzz_model::check::history::{Numbers, Paths, Sweep, same};
use lance_fuzz_model::check::outcome::unexpected_error;
use lance_fuzz_model::expect::refusal::ErrorKind;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::history::{AutoCleanup, Cleanup, Select};

use super::{audited, change, check_out, number, sweep};
use crate::store::{CACHE_BYTES, empty_session};
use crate::trial::{Failure, Trial};

pub fn age(trial: &mut Trial) -> Result<(), Failure> {
    Ok(trial.store.age().map_err(Mismatch::harness)?)
}

pub fn auto_cleanup(trial: &mut Trial, op: &AutoCleanup) -> Result<(), Failure> {
    let entries: Vec<_> = op.entries().collect();
    let set = entries
        .iter()
        .filter_map(|(key, it)| Some(((*key).to_owned(), it.clone()?)));
    sweep::note_outset(trial, &set.collect())?;
    change(trial, async |dataset| {
        let entries = entries.iter().map(|(key, value)| (*key, value.as_deref()));
        dataset.update_config(entries).await.map(drop)
    })
}

/// What there is to know before a cleanup runs.
struct Prospect {
    dataset: Dataset,
    policy: CleanupPolicy,
    selected: Numbers,
    sweep: Sweep,
    files: Paths,
    /// The data files that each version has in this line's own folder.
    named: BTreeMap<u64, Paths>,
}

pub fn cleanup(trial: &mut Trial, op: &Cleanup) -> Result<(), Failure> {
    audited(trial, &Op::Cleanup(op.clone()), &|trial| {
        let prospect = trial.unfaulted(|trial| prospect(trial, op))?;
        if !trial.is_checked {
            return execute(trial, &prospect).map(drop);
        }
        let dry_run = trial.unfaulted(|trial| dry_run(trial, &prospect));
        let faults = trial.store.memory.script().faults_fired();
        let stats = execute(trial, &prospect)?;
        trial.store.memory.script().calm();
        if faults == trial.store.memory.script().faults_fired() {
            return check(trial, op, prospect, Some((dry_run, stats)));
        }
        // A file that cannot be deleted is left to the next run (`RemovalStats::failed_deletes`).
        execute(trial, &prospect)?;
        check(trial, op, prospect, None)
    })
}

fn prospect(trial: &mut Trial, op: &Cleanup) -> Result<Prospect, Failure> {
    let mut dataset = trial.handle()?;
    if op.respelled {
        let (store, place) = (trial.store.clone(), trial.model.history.place());
        let (uri, session) = (
            format!("{}/", store.uri_of(&place)),
            empty_session(CACHE_BYTES),
        );
        dataset = trial.call(store.load(&uri, place.branch.as_deref(), None, session))?;
    }
    let (sweep, files) = (sweep::begin(trial)?, sweep::stored_files(trial)?);
    let mut versions = BTreeMap::new();
    for number in &sweep.before {
        versions.insert(*number, check_out(trial, &dataset, (*number).into())?);
    }
    let (builder, selected) = selection(trial, &op.select, &dataset, &versions)?;
    let mut policy = builder
        .delete_unverified(op.unverified)
        .error_if_tagged_old_versions(!op.skip_tagged)
        .clean_referenced_branches(op.cascade)
        .build();
    // The builder has no method for this.
    if let Select::Before(commits) = op.select {
        let history = &trial.model.history;
        policy.before_version = Some(number(trial, history, history.current(), commits)?);
    }
    let named = versions
        .iter()
        .map(|(number, it)| (*number, &data_files(it) & &files));
    Ok(Prospect {
        named: named.collect(),
        dataset,
        policy,
        selected,
        sweep,
        files,
    })
}

fn data_files(version: &Dataset) -> Paths {
    let files = version
        .iter_fragments()
        .flat_map(|it| it.referenced_lance_files());
    let own = files.filter(|it| it.base_id.is_none());
    own.map(|it| format!("{}/{}", version.data_dir(), it.path))
        .collect()
}

/// The policy, and the versions that it selects by its documented meaning.
fn selection(
    trial: &mut Trial,
    select: &Select,
    dataset: &Dataset,
    versions: &BTreeMap<u64, Dataset>,
) -> Result<(CleanupPolicyBuilder, Numbers), Failure> {
    let history = trial.model.history.clone();
    let back = |commits: &u32| number(trial, &history, history.current(), *commits);
    let (builder, all) = (CleanupPolicyBuilder::default(), versions.keys().copied());
    Ok(match select {
        Select::All => (builder, all.collect()),
        Select::Before(commits) => {
            let first = back(commits)?;
            (builder, all.filter(|it| *it < first).collect())
        }
        Select::OlderThan(commits) => {
            let first = back(commits)?;
            let time = check_out(trial, dataset, first.into())?.version().timestamp;
            let older = all.filter(|it| versions[it].version().timestamp < time);
            (builder.before_timestamp(time), older.collect())
        }
        Select::Only(commits) => {
            let named = commits.iter().map(back).collect::<Result<Vec<_>, _>>()?;
            (
                builder.versions(named.clone())?,
                named.into_iter().collect(),
            )
        }
        Select::Retain(count) => (
            trial.call(builder.retain_n_versions(dataset, *count as usize))?,
            Sweep::all_but_last(&all.collect(), *count as usize),
        ),
    })
}

/// The files that a dry run names, and its counts.
type DryRun = Result<(Paths, RemovalStats), Failure>;

fn dry_run(trial: &mut Trial, prospect: &Prospect) -> DryRun {
    let cleanup = prospect.dataset.cleanup(prospect.policy.clone());
    let explanation = trial.call(cleanup.with_max_candidate_files(usize::MAX).explain())?;
    let gone = &prospect.files - &sweep::stored_files(trial)?;
    let gone = trial.sabotage.dry_run(gone, &prospect.files);
    same(
        Check::Cleanup,
        "a dry run removes files",
        Paths::new(),
        gone,
    )?;
    let named = explanation.candidate_files.into_iter().map(|it| it.path);
    Ok((named.collect(), explanation.stats))
}

/// A refusal for a tag needs a tagged version that is old and selected.
fn execute(trial: &mut Trial, prospect: &Prospect) -> Result<RemovalStats, Failure> {
    let result = trial.call(
        prospect
            .dataset
            .cleanup_with_policy(prospect.policy.clone()),
    );
    match result {
        Err(Failure::Lance(ErrorKind::Cleanup, message))
            if prospect.sweep.tagged_among(&prospect.selected).is_empty() =>
        {
            Err(unexpected_error(Check::Success, &message).into())
        }
        result => result,
    }
}

/// After a fault there are no `runs` to compare, and a file may be left behind.
fn check(
    trial: &mut Trial,
    op: &Cleanup,
    mut prospect: Prospect,
    runs: Option<(DryRun, RemovalStats)>,
) -> Result<(), Failure> {
    let listed = sweep::listed(trial)?;
    prospect.sweep.after = trial.sabotage.versions(listed, &prospect.sweep.before);
    prospect
        .sweep
        .by_request(&prospect.selected, op.skip_tagged)?;
    let Some((dry_run, mut stats)) = runs else {
        return Ok(());
    };
    let (named, promised) = dry_run.map_err(|it| it.in_check(Check::Cleanup).at("the dry run"))?;
    let gone = &prospect.files - &sweep::stored_files(trial)?;
    let gone = trial.sabotage.files_gone(gone, &prospect.files);
    prospect.sweep.data_files(&prospect.named, &gone)?;
    same(
        Check::Cleanup,
        "the dry run names other files than are removed",
        named,
        gone,
    )?;
    stats.old_versions = trial.sabotage.count(stats.old_versions);
    Ok(same(
        Check::Cleanup,
        "the dry run has other counts",
        promised,
        stats,
    )?)
}
