// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The manual's list of open bugs, which is made from the crash files.
//!
//! Commands that change a crash file write it again. After an edit by hand the gate mentions that it
//! is stale, and does not fail: a fix to Lance should not wait for a page.

use std::cmp::Reverse;
use std::fs;

use lance_fuzz_model::format::pylance::{Release, Verdict, Verdicts};
use lance_fuzz_model::ops::Family;
use lance_fuzz_model::ops::facts::Step;
use minijinja::Value;

use crate::crash_file;
use crate::prelude::*;
use crate::suite::Entry;

pub const PAGE: &str = "docs/bugs.md";
/// How the page's template starts.
const MARKER: &str = "<!-- Made from the crash files";

/// The open bugs that have an op of `area`. Those in the newest release come first. Among them the
/// worst do, and then those that are likeliest to be met.
pub fn list(suite: &Suite, area: Option<Family>) -> Value {
    let verdicts = suite.open_bugs().map(|entry| &entry.bug.pylance.0);
    let tried = verdicts.flat_map(|all| all.keys().copied()).collect_vec();
    let (oldest, newest) = (tried.iter().min(), tried.iter().max().copied());
    let order = |entry: &&Entry| {
        let Entry { bug, .. } = entry;
        let facts = |step: &Step| {
            step.has.len()
                + step
                    .columns
                    .values()
                    .map(|facts| facts.len())
                    .sum::<usize>()
        };
        let unlikeliness = (
            crash_file::needs(bug).len(),
            bug.upstream.is_none(),
            bug.trigger.steps.iter().map(facts).sum::<usize>(),
        );
        (
            in_newest(entry, newest),
            Reverse(bug.severity()),
            unlikeliness,
        )
    };
    let listed = suite
        .open_bugs()
        .filter(|entry| area.is_none_or(|area| areas(entry).contains(&area)));
    let bugs = listed.sorted_by_cached_key(order).map(|entry| {
        let Entry { name, bug, .. } = entry;
        context! {
            name,
            folder => suite.folder_for(&entry.case).file_name().map(|name| name.to_string_lossy()),
            title => bug.title,
            severity => bug.severity(),
            areas => areas(entry),
            needs => crash_file::needs(bug),
            origin => bug.origin,
            in_newest => in_newest(entry, newest),
            releases => affected(&bug.pylance),
            in_a_wheel => bug.pylance.span().is_some(),
            builds => bug.builds,
            upstream => bug.upstream,
        }
    });
    context! { oldest, newest, bugs => bugs.collect_vec() }
}

/// The families of the ops of its own case. `Create` counts only if there is no other.
fn areas(entry: &Entry) -> Vec<Family> {
    let ops = &entry.case.ops[usize::from(entry.case.ops.len() > 1)..];
    ops.iter()
        .map(|op| op.kind().family())
        .unique_by(Family::to_string)
        .collect()
}

pub fn markdown(suite: &Suite) -> Result<String> {
    render("bugs.md", list(suite, None))
}

/// Whether the newest release that any bug was tried on has a bug, in the order of the page.
#[derive(PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum InNewest {
    Present,
    Unknown,
    Gone,
}

/// That a release passes says nothing unless the reproducer has failed on another.
fn in_newest(entry: &Entry, newest: Option<Release>) -> InNewest {
    match entry.bug.pylance.span() {
        Some(span) if Some(span.last_buggy) == newest => InNewest::Present,
        Some(span) if span.fixed_in.is_some() => InNewest::Gone,
        _ => InNewest::Unknown,
    }
}

/// Each range of buggy releases that no passing one interrupts.
fn affected(verdicts: &Verdicts) -> String {
    let mut tested = verdicts.0.iter().collect_vec();
    tested.retain(|(_, verdict)| **verdict != Verdict::NotTestable);
    let ranges = tested.chunk_by(|a, b| a.1 == b.1).enumerate();
    let ranges = ranges.filter(|(_, range)| *range[0].1 == Verdict::Buggy);
    let mut ranges = ranges.map(|(position, range)| {
        let or_older = if position == 0 { "≤ " } else { "" };
        let ends = [range[0].0, range[range.len() - 1].0];
        format!("{or_older}{}", ends.iter().dedup().join(" to "))
    });
    match ranges.join(", ") {
        text if !text.is_empty() => text,
        _ if verdicts.0.is_empty() => "not tried".to_owned(),
        _ if tested.is_empty() => "not testable".to_owned(),
        _ => "none seen".to_owned(),
    }
}

/// Where the page of the suite in `folder` belongs, if that is a suite with a manual beside it.
pub fn page_of(folder: &Path) -> Option<PathBuf> {
    let mut spellings = [folder.to_owned(), folder.canonicalize().ok()?].into_iter();
    let folder = spellings.find(|folder| folder.ends_with(home::CRASHES))?;
    let page = folder.parent()?.with_file_name(PAGE);
    page.parent()?.is_dir().then_some(page)
}

/// Whether the file may be replaced by the list: it is empty, or was made from crash files.
pub fn is_generated(page: &Path) -> bool {
    fs::read_to_string(page).is_ok_and(|text| text.is_empty() || text.contains(MARKER))
}

/// The suite's page, if it has one that is out of date.
pub fn stale_page(suite: &Suite) -> Result<Option<PathBuf>> {
    let (page, fresh) = (page_of(&suite.folder), markdown(suite)?);
    let differs = |text: String| !text.lines().eq(fresh.lines());
    Ok(page.filter(|page| is_generated(page) && fs::read_to_string(page).is_ok_and(differs)))
}

/// Brings the page of the suite in `folder` up to date, if it has one.
pub fn refresh(folder: &Path) -> Result<()> {
    match page_of(folder).filter(|page| is_generated(page)) {
        Some(page) => files::write(&page, markdown(&Suite::load(Some(folder))?)?),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// A letter a release, from 1.0.0 on: buggy, passes, or not testable.
    #[rstest]
    #[case("", "not tried")]
    #[case("nn", "not testable")]
    #[case("np", "none seen")]
    #[case("nbb", "≤ 2.0.0 to 3.0.0")]
    #[case("pbp", "2.0.0")]
    #[case("bpbnb", "≤ 1.0.0, 3.0.0 to 5.0.0")]
    fn no_release_that_passes_is_listed(#[case] letters: &str, #[case] expected: &str) {
        let verdicts = letters.chars().map(|letter| match letter {
            'b' => Verdict::Buggy,
            'p' => Verdict::Passes,
            _ => Verdict::NotTestable,
        });
        let releases = (1..).map(|major| Release([major, 0, 0]));
        let verdicts = Verdicts(releases.zip(verdicts).collect());
        assert_eq!(affected(&verdicts), expected);
    }
}
