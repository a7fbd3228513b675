// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, time travel, branches, clones and cleanup.

use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::state::history::{At, Place, Select};

use super::commit::{retrying, wrapping};
use super::prelude::*;
use crate::options::AUTO_CLEANUP;
use crate::plan::audit::{Reference, back};

const OWN_VERSION: &str = "dataset.version().version";

/// A change of a tag makes no version, so only its second try shows what the first one did.
const IF_DONE_ALREADY: &str = "// The try that failed may have had its effect.
if let Err(Error::RefConflict { .. } | Error::RefNotFound { .. }) = result {
    break;
}";

/// A `&str` with the URI of the dataset that the branch belongs to, and this end.
pub fn uri(place: &Place, end: &str) -> String {
    let path = format!("{}{end}", place.folder());
    match escape(&path.replace('{', "{{").replace('}', "}}")) {
        none if none.is_empty() => "uri".to_owned(),
        path => format!("&format!(\"{{uri}}{path}\")"),
    }
}

fn branch_name(place: &Place) -> String {
    text(place.branch.as_deref().unwrap_or("main"))
}

/// A builder for this version of the branch, or else its latest, by a URI with this end.
fn builder(step: &Step, place: &Place, end: &str, version: Option<&str>) -> String {
    let handler = only_if(
        step.model.settings.external_manifest_store,
        ".with_commit_handler(handler.clone())",
    );
    let is_default = place.branch.is_none() && version.is_none();
    let (uri, version) = (uri(place, end), optional(version.map(str::to_owned)));
    let branch = format!(".with_branch({}, {version})", branch_name(place));
    let (uri, branch) = (uri.trim_start_matches('&'), only_if(!is_default, branch));
    format!("DatasetBuilder::from_uri({uri}){handler}{branch}")
}

/// Opens the latest version of the step's branch.
pub fn reopening(step: &Step) -> String {
    opening(step, &step.model.history.place())
}

fn opening(step: &Step, place: &Place) -> String {
    match place.branch.is_none() && !step.model.settings.external_manifest_store {
        true => format!("Dataset::open({}).await?", uri(place, "")),
        false => format!("{}.load().await?", builder(step, place, "", None)),
    }
}

/// A builder for the version that the step's handle has.
pub fn same_version(step: &Step) -> String {
    let history = &step.model.history;
    match history.checked_out() {
        Some(older) => builder(
            step,
            &history.place_of(&older.branch),
            "",
            Some(OWN_VERSION),
        ),
        None => builder(step, &history.place(), "", None),
    }
}

fn reference(step: &Step, at: &At) -> Code {
    Ok(Reference::of(&step.model.history, at)?.spell(OWN_VERSION, text))
}

fn checking_out(place: &Place) -> String {
    let branch = branch_name(place);
    format!("dataset = dataset.checkout_branch({branch}).await?;")
}

impl ToRust for Tag {
    const USAGE: Usage = Usage::SHARED.with_own_retry();
    fn code(&self, step: &Context) -> Code {
        step.options.handled("update");
        let method = if self.update { "update" } else { "create" };
        let (name, at) = (text(&self.name), reference(step, &self.at)?);
        let request = format!("dataset.tags().{method}({name}, {at}).await?;");
        Ok(retrying(step, request, IF_DONE_ALREADY))
    }
}

impl ToRust for DropTag {
    const USAGE: Usage = Usage::SHARED.with_own_retry();
    fn code(&self, step: &Context) -> Code {
        let request = format!("dataset.tags().delete({}).await?;", text(&self.name));
        Ok(retrying(step, request, IF_DONE_ALREADY))
    }
}

impl ToRust for Checkout {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let at = reference(step, &self.at)?;
        Ok(format!("dataset = dataset.checkout_version({at}).await?;"))
    }
}

impl ToRust for Restore {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let at = reference(step, &self.at())?;
        let older = format!("let mut older = dataset.checkout_version({at}).await?;");
        Ok(lines![older, "older.restore().await?;\ndataset = older;"])
    }
}

impl ToRust for Branch {
    const USAGE: Usage = Usage::MUTABLE.by_uri();
    fn code(&self, step: &Context) -> Code {
        step.options.handled("switch");
        let handle = only_if(self.switch, "dataset = ");
        let from = reference(step, &self.from)?;
        let request = call!("create_branch", text(&self.name), from, "None");
        Ok(format!("{handle}dataset.{request}.await?;"))
    }
}

impl ToRust for DropBranch {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("force");
        let (force, name) = (only_if(self.force, "force_"), text(&self.name));
        Ok(format!("dataset.{force}delete_branch({name}).await?;"))
    }
}

impl ToRust for CloneTable {
    const USAGE: Usage = Usage::MUTABLE.by_uri();
    fn code(&self, step: &Context) -> Code {
        step.options.handled("deep switch");
        let method = format!("{}_clone", if self.deep { "deep" } else { "shallow" });
        let target = uri(&Place::of_dataset(&self.name), "");
        let call = call!(method, target, reference(step, &self.from)?, "None");
        let handle = only_if(self.switch, "dataset = ");
        let request = format!("{handle}dataset.{call}.await?;");
        let has_new_store = self.deep && self.switch && matches!(step.outcome, Outcome::Succeeds);
        Ok(lines![request, only_if(has_new_store, wrapping(step.plan))])
    }
}

impl ToRust for Switch {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let to = step.model.history.place_of(&self.to);
        if to.clone == step.model.history.place().clone {
            return Ok(checking_out(&to));
        }
        let builder = builder(step, &to, "", None);
        let open = format!("dataset = {builder}.with_session(dataset.session()).load().await?;");
        Ok(lines![open, wrapping(step.plan)])
    }
}

impl ToRust for AdvanceClock {
    const USAGE: Usage = Usage::SHARED.by_uri();
    fn code(&self, step: &Context) -> Code {
        match step.plan.needs_faulty_store() && step.plan.storage() == Storage::Memory {
            true => Ok("store.advance_clock();".to_owned()),
            false => Ok("back_date(folder.as_str().as_ref())?;".to_owned()),
        }
    }
}

impl ToRust for AutoCleanup {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled(AUTO_CLEANUP);
        let entries = list(self.entries().map(|(key, value)| match value {
            Some(value) => format!("({}, Some({}))", text(key), text(&value)),
            None => format!("({}, None::<&str>)", text(key)),
        }));
        Ok(format!("dataset.update_config({entries}).await?;"))
    }
}

impl ToRust for Cleanup {
    const USAGE: Usage = Usage::SHARED.by_uri();
    fn code(&self, step: &Context) -> Code {
        let number = |commits: &u32| reference(step, &back(*commits));
        let selection = match &self.select {
            Select::All => String::new(),
            Select::Before(commits) => format!("before_version: Some({})", number(commits)?),
            Select::OlderThan(commits) => {
                let older = format!("dataset.checkout_version({}).await?", number(commits)?);
                format!("before_timestamp: Some({older}.version().timestamp)")
            }
            Select::Only(all) => format!("versions: Some({}.into())", list(try_map(all, number)?)),
            Select::Retain(count) => format!(
                "before_version: CleanupPolicyBuilder::default()\
                 .retain_n_versions(&dataset, {count}).await?.build().before_version"
            ),
        };
        let options = step.options.handled("trailing_slash").struct_fields()?;
        let policy = with_defaults("CleanupPolicy", pieces![selection, options]);
        let (slash, place) = (self.trailing_slash, step.model.history.place());
        let respelled = builder(step, &place, "/", None);
        let handle = if slash { "respelled" } else { "dataset" };
        Ok(lines![
            format!("let policy = {policy};"),
            slash.then(|| format!("let respelled = {respelled}.load().await?;")),
            match step.audit.checks_lists {
                true => format!("clean_and_check(&{handle}, policy).await?;"),
                false => format!("{handle}.cleanup_with_policy(policy).await?;"),
            },
        ])
    }
}

/// The code of any step, with what its audit puts before and after it.
pub fn audited(plan: &Plan, step: &Step, mut code: String) -> Code {
    let (audit, place) = (&step.audit, step.model.history.place());
    if let Some(settings) = audit.automatic {
        let (interval, retained) = (settings.interval.unwrap_or(0).max(1), settings.retained());
        code = lines![
            format!("let before = version_numbers(&dataset).await?;\n{code}"),
            format!("check_automatic_cleanup(&dataset, before, {interval}, {retained:?}).await?;"),
        ];
    }
    let latest = only_if(audit.ends_checkout, checking_out(&place));
    let refs = audit.refs.as_ref().map(|refs| {
        let expected = list(refs.lines().map(|line| text(&line)));
        format!("assert_eq!(listed_refs(&dataset).await?, {expected}.map(str::to_owned));")
    });
    let kept = list(&audit.kept);
    let kept = lines![
        "let listed = version_numbers(&dataset).await?;",
        format!("assert!(listed.is_superset(&{kept}.into()), \"{{listed:?}}\");"),
    ];
    let code = lines![latest, code, refs, only_if(!audit.kept.is_empty(), kept)];
    let readings = try_map(&audit.readings, |reading| {
        let open = opening(
            step,
            &Place {
                branch: None,
                ..reading.place.clone()
            },
        );
        let at = reading.version.spell(OWN_VERSION, text);
        let open = format!("let dataset = {open}.checkout_version({at}).await?;");
        let probes = try_map(&reading.probes, |probe| super::checked(plan, probe))?;
        let body = lines![open, same_table(&reading.table)?, probes];
        Ok(block("", &body))
    })?;
    Ok(pieces![code, readings].join("\n\n"))
}

impl ToRust for ListFiles {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, _: &Context) -> Code {
        let each = "for (what, expected, actual) in listings(&Arc::new(dataset.clone())).await?";
        Ok(block(each, "assert_eq!(actual, expected, \"{what}\");"))
    }
}
