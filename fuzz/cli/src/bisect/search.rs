// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which releases to try, and what their verdicts say. Each try may cost an installation.
//!
//! A bug comes and goes, so there is nothing to halve until one release is known to have it. From
//! there each end is found by halving, which assumes that the bug came only once.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::release::Release;
use super::trial::Verdict;

pub type Verdicts = BTreeMap<Release, Verdict>;

/// `releases` is in rising order. No release is tried twice.
pub fn search(
    releases: &[Release],
    mut attempt: impl FnMut(Release) -> Result<Verdict>,
) -> Result<Verdicts> {
    let mut verdicts = Verdicts::new();
    let mut is_buggy = |release: Release| -> Result<bool> {
        let verdict = match verdicts.get(&release) {
            Some(verdict) => *verdict,
            None => attempt(release)?,
        };
        verdicts.insert(release, verdict);
        Ok(verdict == Verdict::Buggy)
    };
    for (at, release) in releases.iter().enumerate().rev() {
        let is_last_patch = releases
            .get(at + 1)
            .is_none_or(|next| next.0[..2] != release.0[..2]);
        if is_last_patch && is_buggy(*release)? {
            let earlier: Vec<_> = releases[..at].iter().rev().copied().collect();
            find_end(&earlier, &mut is_buggy)?;
            find_end(&releases[at + 1..], &mut is_buggy)?;
            break;
        }
    }
    Ok(verdicts)
}

/// Finds the first of `outward` without the bug. Near ones go first, since most bugs are young.
fn find_end(outward: &[Release], is_buggy: &mut impl FnMut(Release) -> Result<bool>) -> Result<()> {
    let (mut low, mut high) = (0, outward.len());
    while low < high {
        let at = (2 * low + 1).min((low + high) / 2);
        match is_buggy(outward[at])? {
            true => low = at + 1,
            false => high = at,
        }
    }
    Ok(())
}

/// The releases tried that have the bug, and the nearest on each side that pass.
#[derive(Debug, PartialEq, Serialize)]
pub struct Span {
    pub first_buggy: Release,
    pub last_buggy: Release,
    /// The newest release before the bug that passes.
    pub passes_before: Option<Release>,
    /// The oldest release after the bug that passes.
    pub fixed_in: Option<Release>,
}

impl Span {
    pub fn of(verdicts: &Verdicts) -> Option<Self> {
        let with = |wanted| {
            verdicts
                .iter()
                .filter(move |(_, it)| **it == wanted)
                .map(|(it, _)| *it)
        };
        let (first_buggy, last_buggy) = (with(Verdict::Buggy).min()?, with(Verdict::Buggy).max()?);
        Some(Self {
            first_buggy,
            last_buggy,
            passes_before: with(Verdict::Passes).rfind(|it| *it < first_buggy),
            fixed_in: with(Verdict::Passes).find(|it| *it > last_buggy),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn release(number: u32) -> Release {
        Release([number / 2, 0, number % 2])
    }

    #[test]
    fn both_ends_are_found_wherever_they_are() {
        let releases: Vec<_> = (0..20).map(release).collect();
        for (came, went) in (0..19).flat_map(|came| (came + 2..=20).map(move |went| (came, went))) {
            let verdicts = search(&releases, |it| {
                match (release(came)..release(went)).contains(&it) {
                    true => Ok(Verdict::Buggy),
                    false => Ok(Verdict::Passes),
                }
            });
            let expected = Span {
                first_buggy: release(came),
                last_buggy: release(went - 1),
                passes_before: came.checked_sub(1).map(release),
                fixed_in: (went < 20).then(|| release(went)),
            };
            assert_eq!(Span::of(&verdicts.unwrap()), Some(expected));
        }
    }

    #[test]
    fn a_release_that_is_not_testable_is_not_where_the_bug_came() {
        let releases: Vec<_> = (0..40).map(release).collect();
        let verdicts = search(&releases, |it| match it < release(30) {
            true => Ok(Verdict::NotTestable),
            false => Ok(Verdict::Buggy),
        });
        let verdicts = verdicts.unwrap();
        let span = Span::of(&verdicts).unwrap();
        assert_eq!((span.first_buggy, span.passes_before), (release(30), None));
        assert!(verdicts.len() < 10, "{verdicts:?}");
    }
}
