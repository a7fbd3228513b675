// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which releases to try, and what their verdicts say. Each try may cost an installation.
//!
//! A bug comes and goes, so there is nothing to halve until one release is known to have it. From
//! there each end is found by halving, which assumes that the bug came only once.

use std::collections::BTreeMap;

use anyhow::Result;
use lance_fuzz_model::pylance::{Release, Verdict, Verdicts};

/// `releases` is in rising order. No release is tried twice.
pub fn search(
    releases: &[Release],
    mut attempt: impl FnMut(Release) -> Result<Verdict>,
) -> Result<Verdicts> {
    let mut verdicts = BTreeMap::new();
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
    Ok(Verdicts(verdicts))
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

#[cfg(test)]
mod tests {
    use lance_fuzz_model::pylance::Span;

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
            assert_eq!(verdicts.unwrap().span(), Some(expected));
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
        let span = verdicts.span().unwrap();
        assert_eq!((span.first_buggy, span.passes_before), (release(30), None));
        assert!(verdicts.0.len() < 10, "{verdicts:?}");
    }
}
