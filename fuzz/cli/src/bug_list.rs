// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The manual's list of open bugs. All that it says comes from the crash files.
//!
//! Commands that change a crash file write it again. After an edit by hand the gate mentions that it
//! is stale, and does not fail: a fix to Lance should not wait for a page.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lance_fuzz_model::bug::{Builds, Origin, Status};
use lance_fuzz_model::finding::Kind;
use lance_fuzz_model::pylance::{Release, Verdict, Verdicts};
use minijinja::Value;
use serde::Serialize;

use crate::report::render::render;
use crate::suite::{Entry, Suite};
use crate::{files, home};

pub const PAGE: &str = "docs/bugs.md";
/// How the page's template starts.
const MARK: &str = "<!-- Made from the crash files";

/// What the newest release that any bug was tried on does, in the order of the page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum InNewest {
    Present,
    Unknown,
    Gone,
}

#[derive(Serialize)]
struct Row {
    name: String,
    title: String,
    severity: Kind,
    origin: Origin,
    in_newest: InNewest,
    releases: String,
    /// Whether a wheel, and so a release build, has shown it.
    in_a_wheel: bool,
    builds: Option<Builds>,
    upstream: Option<String>,
}

#[derive(Serialize)]
pub struct List {
    oldest: Option<Release>,
    newest: Option<Release>,
    bugs: Vec<Row>,
}

impl List {
    pub fn of(suite: &Suite) -> Self {
        let open = || (suite.entries.iter()).filter(|it| it.bug.status == Status::Open);
        let tried = || open().flat_map(|it| it.bug.pylance.0.keys().copied());
        let (oldest, newest) = (tried().min(), tried().max());
        let mut bugs: Vec<_> = open().map(|entry| Row::of(entry, newest)).collect();
        bugs.sort_by_key(|row| (row.in_newest, Reverse(row.severity)));
        Self {
            oldest,
            newest,
            bugs,
        }
    }

    pub fn markdown(&self) -> Result<String> {
        render("bugs.md", Value::from_serialize(self))
    }
}

impl Row {
    fn of(Entry { name, bug, .. }: &Entry, newest: Option<Release>) -> Self {
        let span = bug.pylance.span();
        // That a release passes says nothing unless the reproducer has failed on another.
        let in_newest = match &span {
            Some(span) if Some(span.last_buggy) == newest => InNewest::Present,
            Some(span) if span.fixed_in.is_some() => InNewest::Gone,
            _ => InNewest::Unknown,
        };
        Self {
            name: name.clone(),
            title: bug.title.clone(),
            severity: bug.severity(),
            origin: bug.origin,
            in_newest,
            releases: affected(&bug.pylance),
            in_a_wheel: span.is_some(),
            builds: bug.builds,
            upstream: bug.upstream.clone(),
        }
    }
}

/// Each stretch of buggy releases that no passing one breaks.
fn affected(verdicts: &Verdicts) -> String {
    let tested = (verdicts.0.iter()).filter(|(_, it)| **it != Verdict::NotTestable);
    let tested: Vec<_> = tested.collect();
    let stretches = tested.chunk_by(|a, b| a.1 == b.1).enumerate();
    let stretches = stretches.filter(|(_, stretch)| *stretch[0].1 == Verdict::Buggy);
    let stretches = stretches.map(|(at, stretch)| {
        let (first, last) = (stretch[0].0, stretch[stretch.len() - 1].0);
        let or_older = if at == 0 { "≤ " } else { "" };
        match first == last {
            true => format!("{or_older}{first}"),
            false => format!("{or_older}{first} to {last}"),
        }
    });
    match stretches.collect::<Vec<_>>().join(", ") {
        text if !text.is_empty() => text,
        _ if verdicts.0.is_empty() => "not tried".to_owned(),
        _ if tested.is_empty() => "not testable".to_owned(),
        _ => "none seen".to_owned(),
    }
}

/// Where the page of the suite in `folder` belongs, if that is a suite with a manual beside it.
pub fn page_of(folder: &Path) -> Option<PathBuf> {
    let real = folder.canonicalize().ok()?;
    let folder = [folder, &real]
        .into_iter()
        .find(|it| it.ends_with(home::CRASHES))?;
    let page = folder.parent()?.with_file_name(PAGE);
    page.parent()?.is_dir().then_some(page)
}

/// Whether the file may be replaced by the list: it is empty, or was made from crash files.
pub fn is_generated(page: &Path) -> bool {
    fs::read_to_string(page).is_ok_and(|text| text.is_empty() || text.contains(MARK))
}

/// The suite's page, if it has one that says something else than the suite does.
pub fn stale_page(suite: &Suite) -> Result<Option<PathBuf>> {
    let Some(page) = page_of(&suite.folder).filter(|page| is_generated(page)) else {
        return Ok(None);
    };
    let fresh = List::of(suite).markdown()?;
    let is_stale = fs::read_to_string(&page).is_ok_and(|it| !it.lines().eq(fresh.lines()));
    Ok(is_stale.then_some(page))
}

/// Brings the page of the suite in `folder` up to date, if it has one.
pub fn refresh(folder: &Path) -> Result<()> {
    match page_of(folder).filter(|page| is_generated(page)) {
        Some(page) => files::write(&page, List::of(&Suite::load(Some(folder))?).markdown()?),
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
