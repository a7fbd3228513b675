// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, time travel, branches, clones and cleanup.

use lance_fuzz_model::state::history::{At, Place, Select};

use super::prelude::*;
use crate::options::AUTO_CLEANUP;
use crate::plan::audit::{Reading, Reference, back};

/// The URI of the dataset that the branch belongs to.
fn uri(place: &Place) -> String {
    let folder = place.folder();
    pieces!["uri", only_if(!folder.is_empty(), text(&folder))].join(" + ")
}

/// The URI of the folder that the step writes into. `ds.uri` does not follow a checkout of a branch.
pub fn root(step: &Step) -> String {
    let place = step.model.history.place();
    let folder = |name: &str| text(&format!("/tree/{name}"));
    pieces![uri(&place), place.branch.as_deref().map(folder)].join(" + ")
}

/// The branch as Lance's lists of tags and branches name it.
fn listed_branch(place: &Place) -> String {
    or_none(place.branch.as_deref().map(text))
}

fn checkout(reference: &Reference) -> String {
    format!(".checkout_version({})", reference.spell("ds.version", text))
}

fn latest_of(place: &Place) -> String {
    checkout(&Reference::Branch(place.branch.clone(), None))
}

/// Opens the latest version of the branch.
fn opening(uri: String, place: &Place, keywords: &[String]) -> String {
    let dataset = call!("lance.dataset", uri, keywords.to_vec());
    [dataset, only_if(place.branch.is_some(), latest_of(place))].concat()
}

/// Opens the version that the step's handle has, with these keywords.
pub fn reopening(step: &Step, keywords: &[String]) -> String {
    let (history, place) = (&step.model.history, step.model.history.place());
    let Some(checked_out) = history.checked_out() else {
        return opening(uri(&place), &place, keywords);
    };
    let branch = history.place_of(&checked_out.branch).branch;
    let version = checkout(&Reference::Branch(branch, Some("ds.version".to_owned())));
    let dataset = call!("lance.dataset", uri(&place), keywords.to_vec());
    format!("{dataset}{version}")
}

fn reference(step: &Step, at: &At) -> Code {
    Ok(Reference::of(&step.model.history, at)?.spell("ds.version", text))
}

impl ToPython for Tag {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("update");
        let method = if self.update { "update" } else { "create" };
        let (name, at) = (text(&self.name), reference(step, &self.at)?);
        Ok(format!("ds.tags.{method}({name}, {at})"))
    }
}

impl ToPython for DropTag {
    fn code(&self, _: &Context) -> Code {
        Ok(format!("ds.tags.delete({})", text(&self.name)))
    }
}

impl ToPython for Checkout {
    fn code(&self, step: &Context) -> Code {
        let at = reference(step, &self.at)?;
        Ok(format!("ds = ds.checkout_version({at})"))
    }
}

impl ToPython for Restore {
    fn code(&self, step: &Context) -> Code {
        let older = format!("ds.checkout_version({})", reference(step, &self.at())?);
        Ok(format!("older = {older}\nolder.restore()\nds = older"))
    }
}

impl ToPython for Branch {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("switch");
        let function = format!("{}ds.create_branch", only_if(self.switch, "ds = "));
        let from = reference(step, &self.from)?;
        Ok(call!(function, text(&self.name), from))
    }
}

impl ToPython for DropBranch {
    fn code(&self, _: &Context) -> Code {
        Ok(format!("ds.branches.delete({})", text(&self.name)))
    }
}

impl ToPython for CloneTable {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("deep switch");
        let depth = if self.deep { "deep" } else { "shallow" };
        let function = format!("{}ds.{depth}_clone", only_if(self.switch, "ds = "));
        let target = uri(&Place::of_dataset(&self.name));
        Ok(call!(function, target, reference(step, &self.from)?))
    }
}

impl ToPython for Switch {
    fn code(&self, step: &Context) -> Code {
        let (history, session) = (&step.model.history, pieces!["session=ds.session()"]);
        Ok(match history.place_of(&self.to) {
            to if to.clone == history.place().clone => format!("ds = ds{}", latest_of(&to)),
            to => format!("ds = {}", opening(uri(&to), &to, &session)),
        })
    }
}

impl ToPython for AdvanceClock {
    fn code(&self, _: &Context) -> Code {
        Ok("back_date(uri)".to_owned())
    }
}

impl ToPython for AutoCleanup {
    fn code(&self, step: &Context) -> Code {
        step.options.handled(AUTO_CLEANUP);
        let entry = |(key, value)| optional_entry(key, &value);
        let entries = dict(self.entries().map(entry));
        Ok(format!("ds.update_config({entries})"))
    }
}

impl ToPython for Cleanup {
    fn code(&self, step: &Context) -> Code {
        let selection = match &self.select {
            Select::Before(_) => return refuse("pylance has no before_version"),
            Select::OlderThan(_) => return refuse("pylance has no cleanup before a timestamp"),
            Select::All => "retain_versions=1".to_owned(),
            Select::Retain(count) => format!("retain_versions={count}"),
            Select::Only(commits) => {
                let numbers = try_map(commits, |commits| reference(step, &back(*commits)))?;
                group("versions=[", numbers, "]")
            }
        };
        let options = step.options.handled("trailing_slash").keywords()?;
        let (policy, place) = (pieces![selection, options], step.model.history.place());
        let (uri, branch) = (uri(&place), listed_branch(&place));
        let handle = match self.trailing_slash {
            true => opening(format!("{uri} + \"/\""), &place, &[]),
            false => "ds".to_owned(),
        };
        Ok(match step.audit.checks_lists {
            true => call!("clean_and_check", handle, uri, branch, policy),
            false => call!(format!("{handle}.cleanup_old_versions"), policy),
        })
    }
}

/// The code of any step, with what its audit puts before and after it.
pub fn audited(plan: &Plan, step: &Step, code: String) -> Code {
    let readings = try_map(&step.audit.readings, |reading| {
        let probes = try_map(&reading.probes, |probe| super::checked(plan, probe))?;
        let code = lines![same_table(&reading.table)?, probes];
        Ok(from_cold(reading, &code))
    })?;
    let code = lines![before_request(step), code, list_assertions(step)];
    Ok(pieces![code, readings].join("\n\n"))
}

pub fn before_request(step: &Step) -> String {
    let latest = format!("ds = ds{}", latest_of(&step.model.history.place()));
    let versions = step.audit.automatic.map(|_| "before = version_numbers(ds)");
    lines![only_if(step.audit.ends_checkout, latest), versions]
}

/// Assertions on the lists of versions, tags and branches.
pub fn list_assertions(step: &Step) -> Vec<String> {
    let (audit, branch) = (&step.audit, listed_branch(&step.model.history.place()));
    let automatic = audit.automatic.map(|settings| {
        let interval = format!("interval={}", settings.interval.unwrap_or_default().max(1));
        let policy = pieces![interval, keyword("retained", settings.retained())];
        call!("check_automatic_cleanup", "ds", branch, "before", policy)
    });
    let refs = audit.refs.as_ref().map(|refs| {
        let expected = list(refs.lines().map(|line| text(&line)));
        format!("assert listed_refs(ds) == {expected}, listed_refs(ds)")
    });
    let kept = dict(&audit.kept);
    let kept = format!("assert version_numbers(ds) >= {kept}, version_numbers(ds)");
    pieces![automatic, refs, only_if(!audit.kept.is_empty(), kept)]
}

/// Runs the code on a new handle of the reading's version.
pub fn from_cold(reading: &Reading, code: &str) -> String {
    let dataset = call!("lance.dataset", uri(&reading.place));
    on_handle(&format!("{dataset}{}", checkout(&reading.version)), code)
}

impl ToPython for ListFiles {
    fn code(&self, _: &Context) -> Code {
        Ok("assert_files_listed(ds)".to_owned())
    }
}
