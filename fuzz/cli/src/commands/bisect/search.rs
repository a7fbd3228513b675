// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Chooses which releases to try. Each try may cost an installation.
//!
//! A bug comes and goes, so there is nothing to halve until one release is known to have it. From
//! there each end is found by halving, which assumes that the bug came only once.

use anyhow::Result;
use lance_fuzz_model::format::pylance::{Release, Verdict, Verdicts};

/// `releases` is in rising order. No release is tried twice.
pub fn search(
    releases: &[Release],
    mut attempt: impl FnMut(Release) -> Result<Verdict>,
) -> Result<Verdicts> {
    let mut verdicts = Verdicts::default();
    let mut is_buggy = |release: Release| -> Result<bool> {
        let known = verdicts.0.get(&release).copied();
        let verdict = known.map_or_else(|| attempt(release), Ok)?;
        verdicts.0.insert(release, verdict);
        Ok(verdict == Verdict::Buggy)
    };
    for (index, release) in releases.iter().enumerate().rev() {
        let later = &releases[index + 1..];
        let is_last_patch = !later.iter().any(|next| next.0[..2] == release.0[..2]);
        if is_last_patch && is_buggy(*release)? {
            let earlier: Vec<_> = releases[..index].iter().rev().copied().collect();
            find_end(&earlier, &mut is_buggy)?;
            find_end(later, &mut is_buggy)?;
            break;
        }
    }
    Ok(verdicts)
}

/// Finds the first of `outward` without the bug. Near ones go first, since most bugs are young.
fn find_end(outward: &[Release], is_buggy: &mut impl FnMut(Release) -> Result<bool>) -> Result<()> {
    let (mut low, mut high) = (0, outward.len());
    while low < high {
        let index = (2 * low + 1).min((low + high) / 2);
        match is_buggy(outward[index])? {
            true => low = index + 1,
            false => high = index,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn release(number: u32) -> Release {
        Release([number / 2, 0, number % 2])
    }

    fn search_among(count: u32, buggy: Range<u32>, others: Verdict) -> Verdicts {
        let releases: Vec<_> = (0..count).map(release).collect();
        let is_buggy = |tried| (release(buggy.start)..release(buggy.end)).contains(&tried);
        let attempt = |tried| {
            Ok(if is_buggy(tried) {
                Verdict::Buggy
            } else {
                others
            })
        };
        search(&releases, attempt).unwrap()
    }

    #[test]
    fn both_ends_are_found_wherever_they_are() {
        for (came, went) in (0..19).flat_map(|came| (came + 2..=20).map(move |went| (came, went))) {
            let verdicts = search_among(20, came..went, Verdict::Passes);
            let span = verdicts.span().unwrap();
            assert_eq!(span.first_buggy, release(came));
            assert_eq!(span.last_buggy, release(went - 1));
            assert_eq!(span.passes_before, came.checked_sub(1).map(release));
            assert_eq!(span.fixed_in, (went < 20).then(|| release(went)));
        }
    }

    #[test]
    fn a_release_that_is_not_testable_is_not_where_the_bug_came() {
        let verdicts = search_among(40, 30..40, Verdict::NotTestable);
        let span = verdicts.span().unwrap();
        assert_eq!((span.first_buggy, span.passes_before), (release(30), None));
        assert!(verdicts.0.len() < 10, "{verdicts:?}");
    }
}
