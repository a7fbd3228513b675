// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, time travel, branches, clones and cleanup.

mod helpers;

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::history::Place;
use lance_fuzz_model::op::history::{
    At, AutoCleanup, Branch, Cleanup, CloneTable, DropBranch, DropTag, Restore, Select, Switch,
    Tag, Visit,
};
use lance_fuzz_model::types::Name;

pub use self::helpers::{HELPERS, IMPORTS};
use super::{keyword, text};
use crate::history::{Reading, Reference, back};
use crate::layout::{call, group};
use crate::plan::{Plan, Step};

pub const AGE: &str = "back_date(uri)";

fn lacks(what: &str) -> Misfit {
    Misfit(format!("pylance has no {what}"))
}

/// The URI of the line's dataset.
fn uri(place: &Place) -> String {
    match place.folder() {
        none if none.is_empty() => "uri".to_owned(),
        folder => format!("uri + {}", text(&folder)),
    }
}

/// The URI of the folder that the step writes into. `ds.uri` does not follow a checkout of a branch.
pub fn root(step: &Step) -> String {
    let place = step.model.history.place();
    match &place.branch {
        Some(name) => format!("{} + {}", uri(&place), text(&format!("/tree/{name}"))),
        None => uri(&place),
    }
}

fn opening(uri: String, branch: Option<&Name>, keywords: &[String]) -> String {
    let dataset = call("lance.dataset", [uri].into_iter().chain(keywords.to_vec()));
    match branch {
        Some(name) => format!("{dataset}.checkout_version(({}, None))", text(name)),
        None => dataset,
    }
}

/// Opens the version that the step's handle has, with these keywords.
pub fn reopening(step: &Step, keywords: &[String]) -> String {
    let (history, place) = (&step.model.history, step.model.history.place());
    let Some(visited) = history.visited() else {
        return opening(uri(&place), place.branch.as_ref(), keywords);
    };
    let branch = history.place_of(&visited.line).branch;
    let version = spelled(&Reference::Line(branch, Some("ds.version".to_owned())));
    format!(
        "{}.checkout_version({version})",
        opening(uri(&place), None, keywords)
    )
}

fn spelled(reference: &Reference) -> String {
    match reference {
        Reference::Latest => "ds.version".to_owned(),
        Reference::Number(number) => number.clone(),
        Reference::Tag(name) => text(name),
        Reference::Line(branch, number) => {
            let line = text(branch.as_deref().unwrap_or("main"));
            format!("({line}, {})", number.as_deref().unwrap_or("None"))
        }
    }
}

fn version(step: &Step, at: &At) -> Result<String, Misfit> {
    Ok(spelled(&Reference::of(&step.model.history, at)?))
}

pub fn tag(step: &Step, op: &Tag) -> Result<String, Misfit> {
    let method = if op.update { "update" } else { "create" };
    Ok(format!(
        "ds.tags.{method}({}, {})",
        text(&op.name),
        version(step, &op.at)?
    ))
}

pub fn drop_tag(op: &DropTag) -> String {
    format!("ds.tags.delete({})", text(&op.name))
}

pub fn visit(step: &Step, op: &Visit) -> Result<String, Misfit> {
    Ok(format!(
        "ds = ds.checkout_version({})",
        version(step, &op.at)?
    ))
}

pub fn restore(step: &Step, op: &Restore) -> Result<String, Misfit> {
    let at = version(step, &op.at())?;
    Ok(format!(
        "older = ds.checkout_version({at})\nolder.restore()\nds = older"
    ))
}

fn fork(method: &str, target: String, from: String, switch: bool) -> String {
    let handle = if switch { "ds = " } else { "" };
    call(&format!("{handle}ds.{method}"), [target, from])
}

pub fn branch(step: &Step, op: &Branch) -> Result<String, Misfit> {
    Ok(fork(
        "create_branch",
        text(&op.name),
        version(step, &op.from)?,
        op.switch,
    ))
}

pub fn drop_branch(op: &DropBranch) -> Result<String, Misfit> {
    match op.force {
        true => Err(lacks("force_delete_branch")),
        false => Ok(format!("ds.branches.delete({})", text(&op.name))),
    }
}

pub fn clone_table(step: &Step, op: &CloneTable) -> Result<String, Misfit> {
    let method = if op.deep {
        "deep_clone"
    } else {
        "shallow_clone"
    };
    let target = uri(&Place::of_dataset(&op.name));
    Ok(fork(method, target, version(step, &op.from)?, op.switch))
}

fn checking_out(place: Place) -> String {
    let latest = spelled(&Reference::Line(place.branch, None));
    format!("ds = ds.checkout_version({latest})")
}

pub fn switch(step: &Step, op: &Switch) -> String {
    let (history, session) = (&step.model.history, ["session=ds.session()".to_owned()]);
    match history.place_of(&op.to) {
        to if to.clone == history.place().clone => checking_out(to),
        to => format!("ds = {}", opening(uri(&to), to.branch.as_ref(), &session)),
    }
}

pub fn auto_cleanup(op: &AutoCleanup) -> String {
    let entries = op.entries().map(|(key, value)| {
        format!(
            "{}: {}",
            text(key),
            value.map_or("None".to_owned(), |it| text(&it))
        )
    });
    format!("ds.update_config({})", group("{", entries, "}"))
}

pub fn cleanup(step: &Step, op: &Cleanup) -> Result<String, Misfit> {
    let selection = match &op.select {
        _ if op.cascade => return Err(lacks("clean_referenced_branches")),
        Select::Before(_) => return Err(lacks("before_version")),
        Select::OlderThan(_) => return Err(lacks("cleanup before a given timestamp")),
        Select::All => "retain_versions=1".to_owned(),
        Select::Retain(count) => format!("retain_versions={count}"),
        Select::Only(commits) => {
            let numbers = commits
                .iter()
                .map(|it| back(step, *it).map(|it| spelled(&it)));
            group("versions=[", numbers.try_collect::<_, Vec<_>, _>()?, "]")
        }
    };
    let keywords = [
        Some(selection),
        keyword("delete_unverified", op.unverified.then_some("True")),
        keyword(
            "error_if_tagged_old_versions",
            op.skip_tagged.then_some("False"),
        ),
    ];
    let (keywords, place) = (keywords.into_iter().flatten(), step.model.history.place());
    let handle = match op.respelled {
        true => opening(
            format!("{} + \"/\"", uri(&place)),
            place.branch.as_ref(),
            &[],
        ),
        false => "ds".to_owned(),
    };
    Ok(match step.audit.checks_lists {
        true => call(
            "clean_and_check",
            [handle, uri(&place), line(&place)]
                .into_iter()
                .chain(keywords),
        ),
        false => call(&format!("{handle}.cleanup_old_versions"), keywords),
    })
}

/// The branch as Lance's lists of tags and branches name it.
fn line(place: &Place) -> String {
    place.branch.as_deref().map_or("None".to_owned(), text)
}

/// The code of any step, with what its [audit](crate::history::Audit) puts before and after it.
pub fn audited(plan: &Plan, step: &Step, code: String) -> Result<String, Misfit> {
    let parts = [before_request(step), vec![code], list_assertions(step)];
    let mut blocks = vec![parts.concat().join("\n")];
    for reading in &step.audit.readings {
        let checks = reading.whole.checks.iter();
        let checks = checks.map(|check| super::table_check(&reading.whole, *check));
        let probes = reading.probes.iter().map(|probe| super::step(plan, probe));
        let parts: Vec<_> = checks.chain(probes).try_collect()?;
        blocks.push(from_cold(reading, &parts.join("\n")));
    }
    Ok(blocks.join("\n\n"))
}

pub fn before_request(step: &Step) -> Vec<String> {
    let (audit, place) = (&step.audit, step.model.history.place());
    let versions = (audit.automatic).map(|_| "before = version_numbers(ds)".to_owned());
    let latest = audit.ends_visit.then(|| checking_out(place));
    latest.into_iter().chain(versions).collect()
}

/// Assertions on the lists of versions, tags and branches.
pub fn list_assertions(step: &Step) -> Vec<String> {
    let (audit, place) = (&step.audit, step.model.history.place());
    let mut parts = Vec::new();
    if let Some(settings) = audit.automatic {
        let retained = settings.retained();
        let keywords = [
            keyword(
                "interval",
                Some(settings.interval.unwrap_or_default().max(1)),
            ),
            keyword("retained", retained),
        ];
        let arguments = ["ds".to_owned(), line(&place), "before".to_owned()].into_iter();
        parts.push(call(
            "check_automatic_cleanup",
            arguments.chain(keywords.into_iter().flatten()),
        ));
    }
    if let Some(refs) = &audit.refs {
        let expected = group("[", refs.lines().map(|it| text(&it)), "]");
        parts.push(format!(
            "assert listed_refs(ds) == {expected}, listed_refs(ds)"
        ));
    }
    if !audit.kept.is_empty() {
        let kept = group("{", audit.kept.clone(), "}");
        parts.push(format!(
            "assert version_numbers(ds) >= {kept}, version_numbers(ds)"
        ));
    }
    parts
}

/// Runs the code on the reading's version, in a function so that its `ds` is its own.
pub fn from_cold(reading: &Reading, code: &str) -> String {
    let handle = opening(uri(&reading.place), None, &[]);
    let version = spelled(&reading.version);
    super::on_handle(&format!("{handle}.checkout_version({version})"), code)
}
