// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, time travel, branches, clones and cleanup.

mod helpers;

use itertools::Itertools;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::history::Place;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::history::{
    At, AutoCleanup, Branch, Cleanup, CloneTable, DropBranch, DropTag, Restore, Select, Switch,
    Tag, Visit,
};
use lance_fuzz_model::types::Name;

pub use self::helpers::{HELPERS, IMPORTS};
use super::{text, with_defaults};
use crate::history::{Reading, Reference, back};
use crate::layout::{call, group, indent};
use crate::plan::{Outcome, Plan, Step};

pub fn age(plan: &Plan) -> &'static str {
    match plan.scripts_store() && plan.storage() == Storage::Memory {
        true => "store.age();",
        false => "back_date(folder.as_str().as_ref())?;",
    }
}

/// Whether the step goes on with a handle that shares no object store with the last.
pub fn opens_another_store(step: &Step) -> bool {
    let history = &step.model.history;
    match &step.op {
        Op::Switch(op) => history.place_of(&op.to).clone != history.place().clone,
        Op::Clone(op) => op.deep && op.switch && matches!(step.outcome, Outcome::Succeeds),
        _ => false,
    }
}

/// The URI of the line's dataset, as a `&str`.
fn uri(place: &Place) -> String {
    match place.folder() {
        none if none.is_empty() => "uri".to_owned(),
        folder => format!("&format!(\"{{uri}}{folder}\")"),
    }
}

fn builder(uri: &str, branch: Option<&Name>) -> String {
    let branch = branch.map(|it| format!(".with_branch({}, None)", text(it)));
    format!(
        "DatasetBuilder::from_uri({uri}){}",
        branch.unwrap_or_default()
    )
}

fn builder_of(place: &Place) -> String {
    builder(uri(place).trim_start_matches('&'), place.branch.as_ref())
}

/// Opens the latest version of the step's line.
pub fn reopening(step: &Step) -> String {
    match step.model.history.place() {
        place if place.branch.is_none() => format!("Dataset::open({}).await?", uri(&place)),
        place => format!("{}.load().await?", builder_of(&place)),
    }
}

/// A builder for the version that the step's handle has.
pub fn same_version(step: &Step) -> String {
    let history = &step.model.history;
    let Some(visited) = history.visited() else {
        return builder_of(&history.place());
    };
    let place = history.place_of(&visited.line);
    format!(
        "{}.with_branch({}, Some(dataset.version().version))",
        builder(uri(&place).trim_start_matches('&'), None),
        line(place.branch.as_ref())
    )
}

fn line(branch: Option<&Name>) -> String {
    text(branch.map_or("main", |it| it))
}

fn spelled(reference: &Reference) -> String {
    match reference {
        Reference::Latest => "dataset.version().version".to_owned(),
        Reference::Number(number) => number.clone(),
        Reference::Tag(name) => text(name),
        Reference::Line(branch, number) => {
            let number = number.as_deref().unwrap_or("None");
            format!("({}, {number})", line(branch.as_ref()))
        }
    }
}

fn version(step: &Step, at: &At) -> Result<String, Misfit> {
    Ok(spelled(&Reference::of(&step.model.history, at)?))
}

pub fn tag(step: &Step, op: &Tag) -> Result<String, Misfit> {
    let method = if op.update { "update" } else { "create" };
    let (name, at) = (text(&op.name), version(step, &op.at)?);
    Ok(format!("dataset.tags().{method}({name}, {at}).await?;"))
}

pub fn drop_tag(op: &DropTag) -> String {
    format!("dataset.tags().delete({}).await?;", text(&op.name))
}

pub fn visit(step: &Step, op: &Visit) -> Result<String, Misfit> {
    let at = version(step, &op.at)?;
    Ok(format!("dataset = dataset.checkout_version({at}).await?;"))
}

pub fn restore(step: &Step, op: &Restore) -> Result<String, Misfit> {
    Ok(format!(
        "let mut older = dataset.checkout_version({}).await?;\nolder.restore().await?;\ndataset = older;",
        version(step, &op.at())?
    ))
}

fn fork(method: &str, target: String, from: String, switch: bool) -> String {
    let handle = if switch { "dataset = " } else { "" };
    let request = call(method, [target, from, "None".to_owned()]);
    format!("{handle}dataset.{request}.await?;")
}

pub fn branch(step: &Step, op: &Branch) -> Result<String, Misfit> {
    Ok(fork(
        "create_branch",
        text(&op.name),
        version(step, &op.from)?,
        op.switch,
    ))
}

pub fn drop_branch(op: &DropBranch) -> String {
    let force = if op.force { "force_" } else { "" };
    format!("dataset.{force}delete_branch({}).await?;", text(&op.name))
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

fn checking_out(place: &Place) -> String {
    let line = line(place.branch.as_ref());
    format!("dataset = dataset.checkout_branch({line}).await?;")
}

pub fn switch(step: &Step, op: &Switch) -> String {
    let history = &step.model.history;
    match history.place_of(&op.to) {
        to if to.clone == history.place().clone => checking_out(&to),
        to => format!(
            "dataset = {}.with_session(dataset.session()).load().await?;",
            builder_of(&to)
        ),
    }
}

pub fn auto_cleanup(op: &AutoCleanup) -> String {
    let entries = op.entries().map(|(key, value)| {
        let value = value.map_or("None::<&str>".to_owned(), |it| {
            format!("Some({})", text(&it))
        });
        format!("({}, {value})", text(key))
    });
    format!(
        "dataset.update_config({}).await?;",
        group("[", entries, "]")
    )
}

pub fn cleanup(step: &Step, op: &Cleanup) -> Result<String, Misfit> {
    let number = |commits: &u32| back(step, *commits).map(|it| spelled(&it));
    let selection = match &op.select {
        Select::All => None,
        Select::Before(commits) => Some(format!("before_version: Some({})", number(commits)?)),
        Select::OlderThan(commits) => Some(format!(
            "before_timestamp: Some(dataset.checkout_version({}).await?.version().timestamp)",
            number(commits)?
        )),
        Select::Only(commits) => {
            let numbers: Vec<_> = commits.iter().map(number).try_collect()?;
            Some(format!("versions: Some([{}].into())", numbers.join(", ")))
        }
        Select::Retain(count) => Some(format!(
            "before_version: CleanupPolicyBuilder::default().retain_n_versions(&dataset, {count}).await?.build().before_version"
        )),
    };
    let set = |field: &str, is_set: bool| is_set.then(|| field.to_owned());
    let fields = [
        selection,
        set("delete_unverified: true", op.unverified),
        set("error_if_tagged_old_versions: false", op.skip_tagged),
        set("clean_referenced_branches: true", op.cascade),
    ];
    let mut lines = vec![format!(
        "let policy = {};",
        with_defaults("CleanupPolicy", fields)
    )];
    let handle = if op.respelled { "respelled" } else { "dataset" };
    if op.respelled {
        let place = step.model.history.place();
        let uri = format!("format!(\"{{uri}}{}/\")", place.folder());
        lines.push(format!(
            "let respelled = {}.load().await?;",
            builder(&uri, place.branch.as_ref())
        ));
    }
    lines.push(match step.audit.checks_lists {
        true => format!("clean_and_check(&{handle}, policy).await?;"),
        false => format!("{handle}.cleanup_with_policy(policy).await?;"),
    });
    Ok(lines.join("\n"))
}

/// The code of any step, with what its [audit](crate::history::Audit) puts before and after it.
pub fn audited(plan: &Plan, step: &Step, code: String) -> Result<String, Misfit> {
    let audit = &step.audit;
    let mut parts = Vec::new();
    parts.extend(
        audit
            .ends_visit
            .then(|| checking_out(&step.model.history.place())),
    );
    parts.extend(
        audit
            .automatic
            .map(|_| "let before = version_numbers(&dataset).await?;".to_owned()),
    );
    parts.push(code);
    if let Some(settings) = audit.automatic {
        let retained = settings.retained();
        let interval = settings.interval.unwrap_or_default().max(1);
        parts.push(format!(
            "check_automatic_cleanup(&dataset, before, {interval}, {retained:?}).await?;"
        ));
    }
    if let Some(refs) = &audit.refs {
        let expected = group("[", refs.lines().map(|it| text(&it)), "]");
        parts.push(format!(
            "assert_eq!(listed_refs(&dataset).await?, {expected}.map(|it: &str| it.to_owned()));"
        ));
    }
    if !audit.kept.is_empty() {
        parts.push(format!(
            "let listed = version_numbers(&dataset).await?;\nassert!(listed.is_superset(&{}.into()), \"{{listed:?}}\");",
            group("[", audit.kept.clone(), "]")
        ));
    }
    let mut blocks = vec![parts.join("\n")];
    for it in &audit.readings {
        blocks.push(reading(plan, it)?);
    }
    Ok(blocks.join("\n\n"))
}

fn reading(plan: &Plan, reading: &Reading) -> Result<String, Misfit> {
    let mut parts = vec![format!(
        "let dataset = Dataset::open({}).await?.checkout_version({}).await?;",
        uri(&reading.place),
        spelled(&reading.version)
    )];
    for check in &reading.whole.checks {
        parts.push(super::table_check(&reading.whole, *check)?);
    }
    for probe in &reading.probes {
        parts.push(super::step(plan, probe)?);
    }
    Ok(format!("{{\n{}\n}}", indent(&parts.join("\n"))))
}
