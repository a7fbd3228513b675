// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A cleanup on request, with a dry run first.

use std::collections::BTreeMap;

use lance::dataset::cleanup::{CleanupPolicy, CleanupPolicyBuilder, RemovalStats};
use lance_fuzz_model::ops::refs::Cleanup;
use lance_fuzz_model::ops::refs::check::{CleanupVersions, Numbers, Paths, same};
use lance_fuzz_model::state::history::Select;

use lance_table::io::deletion::deletion_file_path;
use lance_table::io::manifest::read_manifest_indexes;

use super::listing;
use super::listing::stored_files;
use crate::prelude::*;
use crate::store::cold_session;

pub fn advance_clock(harness: &mut Harness) -> Result<()> {
    Ok(harness.store.age().map_err(Mismatch::harness)?)
}

/// A cleanup that is ready to run, and the state before it.
struct Plan {
    dataset: Dataset,
    policy: CleanupPolicy,
    selected: Numbers,
    versions: CleanupVersions,
    files: Paths,
    /// The data, deletion and index files that each version has in this branch's own folder.
    named: BTreeMap<u64, Paths>,
}

pub fn cleanup(harness: &mut Harness, op: &Cleanup) -> Result<()> {
    let plan = harness.unfaulted(|harness| plan(harness, op))?;
    if !harness.is_checked {
        return execute(harness, &plan).map(drop);
    }
    let dry_run = harness.unfaulted(|harness| dry_run(harness, &plan));
    let faults = harness.script().faults_fired();
    let stats = execute(harness, &plan)?;
    harness.script().disarm();
    if faults == harness.script().faults_fired() {
        return check(harness, op, plan, Some((dry_run, stats)));
    }
    // A file that cannot be deleted is left to the next run (`RemovalStats::failed_deletes`).
    execute(harness, &plan)?;
    check(harness, op, plan, None)
}

fn plan(harness: &mut Harness, op: &Cleanup) -> Result<Plan> {
    let mut dataset = harness.handle()?;
    if op.trailing_slash {
        let place = harness.model.history.place();
        let uri = format!("{}/", harness.store.uri_of(&place));
        dataset = harness.load(&uri, place.branch.as_deref(), None, cold_session())?;
    }
    let (versions, files) = (listing::before_cleanup(harness)?, stored_files(harness)?);
    let (mut handles, mut named) = (BTreeMap::new(), BTreeMap::new());
    for number in &versions.before {
        let handle = harness.check_out(&dataset, *number)?;
        named.insert(
            *number,
            &(&data_files(&handle) & &files) | &side_files(harness, &handle, &files)?,
        );
        handles.insert(*number, handle);
    }
    let (builder, selected) = selection(harness, &op.select, &dataset, &handles)?;
    let mut policy = builder
        .delete_unverified(op.delete_unverified)
        .error_if_tagged_old_versions(op.error_if_tagged_old_versions)
        .clean_referenced_branches(op.clean_referenced_branches)
        .build();
    // The builder has no method for this.
    if let Select::Before(commits) = op.select {
        policy.before_version = Some(number(harness, commits)?);
    }
    Ok(Plan {
        dataset,
        policy,
        selected,
        versions,
        files,
        named,
    })
}

fn number(harness: &Harness, back: u32) -> Verdict<u64> {
    let history = &harness.model.history;
    harness.refs.number_back(history, history.current(), back)
}

fn data_files(version: &Dataset) -> Paths {
    let fragments = version.iter_fragments();
    let files = fragments.flat_map(|fragment| fragment.referenced_lance_files());
    let own = files.filter(|file| file.base_id.is_none());
    Paths::from_iter(own.map(|file| format!("{}/{}", version.data_dir(), file.path)))
}

/// Those of the stored files that are the version's deletion files, or belong to its indices.
fn side_files(harness: &mut Harness, version: &Dataset, stored: &Paths) -> Result<Paths> {
    let indices = harness.call(async {
        let store = version.object_store(None).await?;
        read_manifest_indexes(&store, version.manifest_location(), version.manifest()).await
    })?;
    let indices = indices.iter().filter(|index| index.base_id.is_none());
    let mut starts =
        Vec::from_iter(indices.map(|index| format!("{}/{}/", version.indices_dir(), index.uuid)));
    for fragment in version.iter_fragments() {
        let own = fragment
            .deletion_file
            .iter()
            .filter(|file| file.base_id.is_none());
        let root = version.branch_location().path;
        starts.extend(own.map(|file| deletion_file_path(&root, fragment.id, file).to_string()));
    }
    let is_named = |path: &&String| starts.iter().any(|start| path.starts_with(start));
    Ok(stored.iter().filter(is_named).cloned().collect())
}

/// The policy, and the versions that it selects by its documented meaning.
fn selection(
    harness: &mut Harness,
    select: &Select,
    dataset: &Dataset,
    handles: &BTreeMap<u64, Dataset>,
) -> Result<(CleanupPolicyBuilder, Numbers)> {
    let (builder, all) = (CleanupPolicyBuilder::default(), handles.keys().copied());
    Ok(match select {
        Select::All => (builder, all.collect()),
        Select::Before(commits) => {
            let first = number(harness, *commits)?;
            (builder, all.filter(|number| *number < first).collect())
        }
        Select::OlderThan(commits) => {
            let first = harness.check_out(dataset, number(harness, *commits)?)?;
            let time = first.version().timestamp;
            let older = all.filter(|number| handles[number].version().timestamp < time);
            (builder.before_timestamp(time), older.collect())
        }
        Select::Only(commits) => {
            let named = commits.iter().map(|back| number(harness, *back));
            let named = named.collect::<Result<Vec<_>, _>>()?;
            (builder.versions(named.clone())?, Numbers::from_iter(named))
        }
        Select::Retain(count) => (
            harness.call(builder.retain_n_versions(dataset, *count as usize))?,
            CleanupVersions::all_but_last(&all.collect(), *count as usize),
        ),
    })
}

/// The files that a dry run names, and its counts.
type DryRun = Result<(Paths, RemovalStats)>;

fn dry_run(harness: &mut Harness, plan: &Plan) -> DryRun {
    let cleanup = plan.dataset.cleanup(plan.policy.clone());
    let explanation = harness.call(cleanup.with_max_candidate_files(usize::MAX).explain())?;
    let gone = &plan.files - &stored_files(harness)?;
    let gone = harness.sabotage.dry_run(gone, &plan.files);
    let what = "a dry run removes files";
    same(Check::Cleanup, what, Paths::new(), gone)?;
    let named = explanation.candidate_files.into_iter();
    Ok((named.map(|file| file.path).collect(), explanation.stats))
}

/// Lance may refuse because of a tag only if a tagged version is old and selected.
fn execute(harness: &mut Harness, plan: &Plan) -> Result<RemovalStats> {
    let has_tag = !plan.versions.tagged_among(&plan.selected).is_empty();
    match harness.call(plan.dataset.cleanup_with_policy(plan.policy.clone())) {
        Err(Failure::Lance(ErrorKind::Cleanup, message)) if !has_tag => {
            Err(outcome::unexpected_error(Check::Success, &message).into())
        }
        result => result,
    }
}

/// After a fault there are no `runs` to compare, and a file may be left behind.
fn check(
    harness: &mut Harness,
    op: &Cleanup,
    plan: Plan,
    runs: Option<(DryRun, RemovalStats)>,
) -> Result<()> {
    let (mut versions, listed) = (plan.versions, listing::versions(harness)?);
    versions.after = harness.sabotage.versions(listed, &versions.before);
    versions.by_request(&plan.selected, !op.error_if_tagged_old_versions)?;
    let Some((dry_run, mut stats)) = runs else {
        return Ok(());
    };
    let (named, promised) = dry_run.must_succeed(Check::Cleanup).at("the dry run")?;
    let gone = &plan.files - &stored_files(harness)?;
    let gone = harness.sabotage.files_gone(gone, &plan.files);
    versions.data_files(&plan.named, &gone)?;
    let what = "the dry run names other files than are removed";
    same(Check::Cleanup, what, named, gone)?;
    stats.old_versions = harness.sabotage.count(stats.old_versions);
    let what = "the dry run has other counts";
    Ok(same(Check::Cleanup, what, promised, stats)?)
}
