// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Published pylance releases, and what a bug's Python reproducer did on each.

use std::str::FromStr;

use crate::base::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Release(pub [u32; 3]);

#[derive(Debug, thiserror::Error)]
#[error("a release is three numbers, such as 14.0.2")]
pub struct NotARelease;

impl FromStr for Release {
    type Err = NotARelease;

    fn from_str(text: &str) -> Result<Self, NotARelease> {
        let numbers: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
        numbers.map(Self).ok_or(NotARelease)
    }
}

impl TryFrom<String> for Release {
    type Error = NotARelease;

    fn try_from(text: String) -> Result<Self, NotARelease> {
        text.parse()
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[strum(serialize = "has the bug")]
    Buggy,
    #[strum(serialize = "passes")]
    Passes,
    #[strum(serialize = "not testable")]
    NotTestable,
}

/// Every release that was tried. A crash file groups them by verdict.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Grouped", into = "Grouped")]
pub struct Verdicts(pub BTreeMap<Release, Verdict>);

#[options(no_arbitrary)]
struct Grouped {
    buggy: BTreeSet<Release>,

    passes: BTreeSet<Release>,

    not_testable: BTreeSet<Release>,
}

impl From<Verdicts> for Grouped {
    fn from(verdicts: Verdicts) -> Self {
        Self {
            buggy: verdicts.with(Verdict::Buggy).collect(),
            passes: verdicts.with(Verdict::Passes).collect(),
            not_testable: verdicts.with(Verdict::NotTestable).collect(),
        }
    }
}

impl TryFrom<Grouped> for Verdicts {
    type Error = String;

    fn try_from(grouped: Grouped) -> Result<Self, String> {
        let mut verdicts = BTreeMap::new();
        for (verdict, releases) in [
            (Verdict::Buggy, grouped.buggy),
            (Verdict::Passes, grouped.passes),
            (Verdict::NotTestable, grouped.not_testable),
        ] {
            for release in releases {
                if verdicts.insert(release, verdict).is_some() {
                    return Err(format!("release {release} has two verdicts"));
                }
            }
        }
        Ok(Self(verdicts))
    }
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

impl Verdicts {
    /// `NotTestable`, as after a timeout, does not replace an earlier verdict.
    pub fn learn(&mut self, new: &Self) {
        for (release, verdict) in &new.0 {
            if *verdict != Verdict::NotTestable || !self.0.contains_key(release) {
                self.0.insert(*release, *verdict);
            }
        }
    }

    /// Oldest first.
    pub fn with(&self, wanted: Verdict) -> impl DoubleEndedIterator<Item = Release> {
        (self.0.iter()).filter_map(move |(release, own)| (*own == wanted).then_some(*release))
    }

    pub fn span(&self) -> Option<Span> {
        let first_buggy = self.with(Verdict::Buggy).next()?;
        let last_buggy = self.with(Verdict::Buggy).next_back()?;
        let passing = || self.with(Verdict::Passes);
        Some(Span {
            first_buggy,
            last_buggy,
            passes_before: passing().rfind(|release| *release < first_buggy),
            fixed_in: passing().find(|release| *release > last_buggy),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    #[test]
    fn only_a_verdict_replaces_a_verdict() {
        let releases = || (0..).map(|major| Release([major, 0, 0]));
        let of = |list: &[Verdict]| Verdicts(releases().zip(list.to_vec()).collect());
        let mut known = of(&[Buggy, Buggy, NotTestable]);
        known.learn(&of(&[NotTestable, Passes, Buggy, NotTestable]));
        assert_eq!(known, of(&[Buggy, Passes, Buggy, NotTestable]));
    }
}
