// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The cleanup that a commit does if the table's config asks for it.

use lance_fuzz_model::base::types::Metadata;
use lance_fuzz_model::ops::refs::check::CleanupVersions;
use lance_fuzz_model::state::history::AutoCleanup;

use super::listing;
use crate::prelude::*;

/// A branch before an op whose commit may clean it up.
#[derive(Clone)]
pub struct BeforeCommit {
    versions: CleanupVersions,
    clock: CommitNumber,
    faults_fired: u32,
}

pub fn auto_cleanup(harness: &mut Harness, op: &AutoCleanup) -> Result<()> {
    let entries: Vec<_> = op.entries().collect();
    let set = |(key, value): &(&str, Option<String>)| Some(((*key).to_owned(), value.clone()?));
    prepare_check(harness, &entries.iter().filter_map(set).collect())?;
    harness.change(async |dataset| {
        let entries = entries.iter().map(|(key, value)| (*key, value.as_deref()));
        dataset.update_config(entries).await.map(drop)
    })
}

/// Prepares [`check_auto_cleanup`], if a commit with this config may clean up.
pub fn prepare_check(harness: &mut Harness, config: &Metadata) -> Verdict {
    if harness.is_checked && AutoCleanup::of(config).interval.is_some() {
        let versions = harness.unfaulted(listing::before_cleanup);
        let faults_fired = harness.script().faults_fired();
        harness.refs.needs_audit = true;
        harness.refs.before_commit = Some(BeforeCommit {
            versions: versions.must_succeed(Check::Cleanup)?,
            clock: harness.model.clock,
            faults_fired,
        });
    }
    Ok(())
}

/// If the op committed, it removed the versions that its config selects, and no others.
pub fn check_auto_cleanup(harness: &mut Harness) -> Verdict {
    let before = harness.refs.before_commit.take();
    let Some(before) = before.filter(|before| before.clock < harness.model.clock) else {
        return Ok(());
    };
    let mut versions = before.versions;
    let previous = versions.before.last().copied().unwrap_or_default();
    versions.before.extend(previous + 1..=harness.version());
    let listed = listing::versions(harness).must_succeed(Check::Cleanup)?;
    versions.after = harness.sabotage.versions(listed, &versions.before);
    let is_due = before.faults_fired == harness.script().faults_fired();
    let settings = AutoCleanup::of(&harness.model.table.config);
    let verdict = versions.by_commit(&settings, previous, is_due);
    verdict.at("automatic cleanup")
}
