// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! After an op on versions: the tags and branches are the model's, and a new handle can read each
//! version that must be kept.

use std::collections::BTreeMap;

use lance_fuzz_model::ops::refs;
use lance_fuzz_model::ops::refs::AuditedVersion;
use lance_fuzz_model::ops::refs::check::{Refs, same};
use lance_fuzz_model::state::history::{History, MAIN};

use super::{check_out, listing, reference_in};
use crate::prelude::*;
use crate::store::cold_session;
use crate::{ops, verify};

/// Makes the request, and audits what it leaves.
pub fn audited<T: Clone + Into<Op>>(
    harness: &mut Harness,
    op: &T,
    request: fn(&mut Harness, &T) -> Result<()>,
) -> Result<()> {
    harness.refs.needs_audit = true;
    let whole = op.clone().into();
    let effect = harness.model.expect(&whole)?.success;
    let Some(effect) = effect.filter(|_| harness.is_checked) else {
        return request(harness, op);
    };
    let mut after = harness.model.clone();
    after.apply(effect);
    let mut kept = refs::audited(&after, &whole);
    harness.unfaulted(|harness| drop_failing_probes(harness, &after.history, &mut kept))?;
    request(harness, op)?;
    harness.script().disarm();
    if harness.sabotage == Sabotage::LoseFile {
        listing::lose_files(harness)?;
    }
    Ok(audit(harness, &after.history, &mut kept)?)
}

/// Reads every version that must be kept, after an op that may have removed or written refs or files.
pub fn audit_kept(harness: &mut Harness) -> Verdict {
    harness.refs.needs_audit = true;
    // Only a settled history has what Lance chose in the op's own commit.
    let cleanup = refs::Cleanup::default().into();
    let model = harness.model.settled(&cleanup);
    let mut kept = refs::audited(&model, &cleanup);
    kept.iter_mut().for_each(|version| version.probes.clear());
    audit(harness, &model.history, &mut kept)
}

/// Checks a new handle. If refs are in use, it also checks the other branches and the tags, and
/// that no kept version is gone.
pub fn reopen(harness: &mut Harness) -> Verdict {
    verify::reopened(harness)?;
    if !harness.refs.needs_audit {
        return Ok(());
    }
    let (check, history) = (Check::History, harness.model.history.clone());
    let mut kept = refs::audited(&harness.model, &Op::REOPEN);
    audit(harness, &history, &mut kept)?;
    let listed = listing::versions(harness).must_succeed(check)?;
    let listed = harness.sabotage.versions(listed, &Default::default());
    let (branch, mut missing) = (history.current(), Vec::new());
    for (back, _) in history.here().kept().skip(1) {
        let number = harness.refs.number_back(&history, branch, back)?;
        missing.extend((!listed.contains(&number)).then_some(number));
    }
    same(check, "a kept version is not listed", vec![], missing)
}

fn audit(harness: &mut Harness, history: &History, kept: &mut [AuditedVersion]) -> Verdict {
    let listed = listed_refs(harness).must_succeed(Check::History)?;
    let (expected, listed) = (Refs::of(history), harness.sabotage.refs(listed));
    let what = "other tags or branches are listed";
    same(Check::History, what, expected, listed)?;
    each_from_cold(harness, history, kept.iter_mut(), |harness, probes| {
        verify::table(harness, Check::History, None)?;
        for probe in probes {
            let result = ops::perform(harness, probe).must_succeed(Check::History);
            result.at("through an index")?;
        }
        Ok(())
    })
}

fn listed_refs(harness: &mut Harness) -> Result<Refs> {
    let dataset = harness.handle()?;
    let or_main = |branch: Option<String>| branch.unwrap_or_else(|| MAIN.to_owned());
    harness.call(async {
        let tags = dataset.tags().list().await?.into_iter();
        let tags = tags.map(|(name, tag)| (name, or_main(tag.branch)));
        let branches = dataset.list_branches().await?.into_iter();
        let branches = branches.map(|(name, branch)| (name, or_main(branch.parent_branch)));
        Ok(Refs {
            tags: tags.collect(),
            branches: branches.collect(),
        })
    })
}

/// A probe of an index that fails before the request has met a bug in a query. That is for the
/// case's own queries to report, under their own triggers.
fn drop_failing_probes(
    harness: &mut Harness,
    history: &History,
    kept: &mut [AuditedVersion],
) -> Verdict {
    let probed = kept.iter_mut().filter(|kept| !kept.probes.is_empty());
    each_from_cold(harness, history, probed, |harness, probes| {
        probes.retain(|probe| ops::perform(harness, probe).is_ok());
        Ok(())
    })
}

/// Reads each version, given its probes. Each dataset is opened once, with empty caches.
fn each_from_cold<'a>(
    harness: &mut Harness,
    history: &History,
    versions: impl Iterator<Item = &'a mut AuditedVersion>,
    read: fn(&mut Harness, &mut Vec<Op>) -> Verdict,
) -> Verdict {
    let mut opened = BTreeMap::new();
    let mut open = |harness: &mut Harness, kept: &AuditedVersion| {
        let place = history.place_of(&kept.version.branch);
        let uri = harness.store.uri_of(&place);
        if !opened.contains_key(&uri) {
            opened.insert(uri.clone(), harness.load(&uri, None, None, cold_session())?);
        }
        let version = reference_in(harness, history, &kept.at)?;
        check_out(harness, &opened[&uri], version)
    };
    for kept in versions {
        let table = kept.version.table.clone();
        let handle = open(harness, kept).must_succeed(Check::History);
        let read = |harness: &mut Harness| read(harness, &mut kept.probes);
        let verdict = handle.and_then(|handle| harness.with_table(table, handle, read));
        verdict.at(format_args!("{}, from cold", kept.at))?;
    }
    Ok(())
}
