// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! After an op on versions: the tags and branches are the model's, and what is held reads from cold.

use std::collections::BTreeMap;
use std::mem::replace;

use lance::Dataset;
use lance_fuzz_model::check::history::{Refs, same};
use lance_fuzz_model::describe;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::history::{self, Held, History, MAIN};
use lance_fuzz_model::op::Op;

use super::{check_out, number, reference_in, sweep};
use crate::sabotage::Sabotage;
use crate::store::{CACHE_BYTES, empty_session};
use crate::trial::{Failure, Trial};
use crate::{ops, verify};

type Visitor<'a> = dyn FnMut(&mut Trial, usize, &Held) -> Result<(), Mismatch> + 'a;

/// Makes the request, and audits what it leaves.
///
/// A probe of an index counts only if it passed before the request. One that did not has met a bug
/// in a query, which is for the case's own queries to report, under their own triggers.
pub fn audited(
    trial: &mut Trial,
    op: &Op,
    request: &dyn Fn(&mut Trial) -> Result<(), Failure>,
) -> Result<(), Failure> {
    trial.history.is_touched = true;
    let Some(effect) = trial.model.expect(op)?.success.filter(|_| trial.is_checked) else {
        return request(trial);
    };
    let mut after = trial.model.clone();
    after.apply(effect);
    let mut held = history::audited(&after, op);
    let passing = trial.unfaulted(|trial| passing_probes(trial, &after.history, &held))?;
    for (at, probes) in passing {
        held[at].probes = probes;
    }
    request(trial)?;
    trial.store.memory.script().calm();
    if trial.sabotage == Sabotage::LoseFile {
        sweep::lose_files(trial)?;
    }
    Ok(audit(trial, &after, &held)?)
}

/// Besides this line, the others and the tags are unchanged, and no kept version is gone.
pub fn reopen(trial: &mut Trial) -> Result<(), Mismatch> {
    verify::reopened(trial)?;
    let model = trial.model.clone();
    let history = &model.history;
    if !trial.history.is_touched {
        return Ok(());
    }
    audit(trial, &model, &history::audited(&model, &Op::Reopen))?;
    let listed = sweep::listed(trial).map_err(|it| it.in_check(Check::History))?;
    let listed = trial.sabotage.versions(listed, &Default::default());
    let mut missing = Vec::new();
    for (back, _) in history.here().kept().skip(1) {
        let number = number(trial, history, history.current(), back)?;
        missing.extend((!listed.contains(&number)).then_some(number));
    }
    same(
        Check::History,
        "a kept version is not listed",
        vec![],
        missing,
    )
}

fn audit(trial: &mut Trial, after: &Model, held: &[Held]) -> Result<(), Mismatch> {
    let listed = listed_refs(trial).map_err(|it| it.in_check(Check::History))?;
    let (expected, listed) = (Refs::of(&after.history), trial.sabotage.refs(listed));
    same(
        Check::History,
        "other tags or branches are listed",
        expected,
        listed,
    )?;
    each_from_cold(
        trial,
        &after.history,
        held,
        &|_| true,
        &mut |trial, _, held| {
            verify::table(trial, Check::History, None)?;
            held.probes.iter().try_for_each(|probe| {
                let result = ops::perform(trial, probe).map(drop);
                result.map_err(|it| it.in_check(Check::History).at("through an index"))
            })
        },
    )
}

fn listed_refs(trial: &mut Trial) -> Result<Refs, Failure> {
    let dataset = trial.handle()?;
    let line = |branch: Option<String>| branch.unwrap_or_else(|| MAIN.to_owned());
    trial.call(async {
        let tags = dataset.tags().list().await?.into_iter();
        let branches = dataset.list_branches().await?.into_iter();
        Ok(Refs {
            tags: tags.map(|(name, it)| (name, line(it.branch))).collect(),
            branches: (branches.map(|(name, it)| (name, line(it.parent_branch)))).collect(),
        })
    })
}

/// By the position of their version.
fn passing_probes(
    trial: &mut Trial,
    history: &History,
    held: &[Held],
) -> Result<Vec<(usize, Vec<Op>)>, Mismatch> {
    let mut passing = Vec::new();
    let has_probes = |held: &Held| !held.probes.is_empty();
    each_from_cold(trial, history, held, &has_probes, &mut |trial, at, held| {
        let mut probes = held.probes.clone();
        probes.retain(|probe| ops::perform(trial, probe).is_ok());
        passing.push((at, probes));
        Ok(())
    })?;
    Ok(passing)
}

/// Makes each version the trial's own for a moment. Each dataset is opened once, with empty caches.
fn each_from_cold(
    trial: &mut Trial,
    history: &History,
    held: &[Held],
    is_wanted: &dyn Fn(&Held) -> bool,
    visitor: &mut Visitor<'_>,
) -> Result<(), Mismatch> {
    let mut opened = BTreeMap::new();
    for (at, held) in held.iter().enumerate().filter(|it| is_wanted(it.1)) {
        let read = open(trial, history, held, &mut opened);
        let read = read
            .map_err(|it| it.in_check(Check::History))
            .and_then(|dataset| {
                let table = replace(&mut trial.model.table, held.version.table.clone());
                let handle = trial.dataset.replace(dataset);
                let result = visitor(trial, at, held);
                (trial.model.table, trial.dataset) = (table, handle);
                result
            });
        read.map_err(|it| it.at(format!("{}, from cold", describe::version(&held.at))))?;
    }
    Ok(())
}

fn open(
    trial: &mut Trial,
    history: &History,
    held: &Held,
    opened: &mut BTreeMap<String, Dataset>,
) -> Result<Dataset, Failure> {
    let store = trial.store.clone();
    let uri = store.uri_of(&history.place_of(&held.version.line));
    if !opened.contains_key(&uri) {
        let dataset = trial.call(store.load(&uri, None, None, empty_session(CACHE_BYTES)))?;
        opened.insert(uri.clone(), dataset);
    }
    let version = reference_in(trial, history, &held.at)?;
    check_out(trial, &opened[&uri], version)
}
