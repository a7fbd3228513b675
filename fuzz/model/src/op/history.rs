// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops on whole versions of the table: tags, time travel, branches, clones and cleanup.
//!
//! Version numbers are Lance's choice, so a case names a version by [`At`].

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::seldom;
use crate::case::FileVersion;
use crate::is_default;
use crate::types::{Metadata, Name};

/// A version of the current dataset. Commits are counted in ops, however many versions each made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum At {
    /// The latest version of the current line.
    #[default]
    Latest,
    /// So many commits before that.
    Back(u32),
    Tag(Name),
    /// So many commits before the latest version of this line.
    Line(Name, u32),
}

/// Only the form is drawn: a line or a tag with no name is a hole, and so is `Back(0)`.
impl Arbitrary<'_> for At {
    fn arbitrary(u: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(match u.int_in_range(0..=7)? {
            0..=3 => Self::Latest,
            4..=5 => Self::Back(0),
            6 => Self::Tag(Name::default()),
            _ => Self::Line(Name::default(), 0),
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tag {
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: At,
    /// The tag exists, and is moved.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub update: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DropTag {
    pub name: Name,
}

/// Commits an older version of the current line again.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    #[serde(default, skip_serializing_if = "is_default")]
    pub tag: Name,
    /// In place of a tag: so many commits before the latest.
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub back: Option<u32>,
}

impl Restore {
    pub fn at(&self) -> At {
        match self.back {
            None => At::Tag(self.tag.clone()),
            Some(0) => At::Latest,
            Some(back) => At::Back(back),
        }
    }
}

/// Checks a version out. Queries then run on it, until a `Reopen` or an op that is no query.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Visit {
    #[arbitrary(value = At::Back(0))]
    pub at: At,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Branch {
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: At,
    /// The case goes on with the handle that Lance returns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub switch: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DropBranch {
    pub name: Name,
    /// `force_delete_branch`, for which the branch need not exist.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub force: bool,
}

/// Makes another dataset, with tags and branches of its own. Its main line has its name.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CloneTable {
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: At,
    /// The files are copied.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deep: bool,
    /// The case goes on with the handle that Lance returns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub switch: bool,
}

/// Later ops run on this line: `main`, a branch or a clone. The caches stay.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    pub to: Name,
}

/// Every file that is there now seems eight days older.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Age {}

/// Which versions of the current line a cleanup selects. A number counts commits back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
pub enum Select {
    #[default]
    All,
    /// Those with a lower number than that version.
    Before(u32),
    /// Those with an earlier timestamp than that version.
    OlderThan(u32),
    Only(#[arbitrary(default)] Vec<u32>),
    /// All but so many of Lance's versions, of which one op may make several or none.
    Retain(#[arbitrary(with = retained)] u32),
}

fn retained(u: &mut Unstructured<'_>) -> arbitrary::Result<u32> {
    u.choose(&[1, 1, 2, 2, 2, 3, 3, 5, 8, 0]).copied()
}

/// A dry run, then the real one.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cleanup {
    #[serde(default, skip_serializing_if = "is_default")]
    pub select: Select,
    /// Young files that no version names are removed too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unverified: bool,
    /// A tagged version that is selected is passed over, and no cause for refusal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip_tagged: bool,
    /// Branches are cleaned first, each by its own settings for automatic cleanup.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub cascade: bool,
    /// The handle is opened by the dataset's URI with a slash at its end.
    #[arbitrary(with = rarely)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub respelled: bool,
}

fn rarely(u: &mut Unstructured<'_>) -> arbitrary::Result<bool> {
    u.ratio(1, 12)
}

/// Sets the `lance.auto_cleanup.` keys of the config, and removes those that are left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AutoCleanup {
    /// A commit cleans if its number is a multiple of this. 0 is as 1.
    #[serde(skip_serializing_if = "is_default")]
    pub interval: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub retain: Option<u32>,
    /// Any age but 0 is more than a case lasts.
    #[serde(skip_serializing_if = "is_default")]
    pub older_than_days: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub cascade: bool,
}

impl Arbitrary<'_> for AutoCleanup {
    fn arbitrary(u: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self {
            interval: *u.choose(&[Some(1), Some(1), Some(2), Some(3), Some(0), None])?,
            retain: *u.choose(&[Some(1), Some(2), Some(3), Some(5), None])?,
            older_than_days: *u.choose(&[Some(0), Some(0), Some(0), Some(14), None])?,
            cascade: seldom(u)?,
        })
    }
}

const AUTO_KEYS: [&str; 4] = [
    "lance.auto_cleanup.interval",
    "lance.auto_cleanup.retain_versions",
    "lance.auto_cleanup.older_than",
    "lance.auto_cleanup.referenced_branch",
];

impl AutoCleanup {
    /// Each key with its value, or with none if it is removed.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Option<String>)> + use<> {
        let values = [
            self.interval.map(|it| it.to_string()),
            self.retain.map(|it| it.to_string()),
            self.older_than_days.map(|it| format!("{it}d")),
            self.cascade.then(|| true.to_string()),
        ];
        AUTO_KEYS.into_iter().zip(values)
    }

    /// A value that Lance cannot parse turns the cleanup off.
    pub fn of(config: &Metadata) -> Self {
        let [interval, retain, days, cascade] = AUTO_KEYS.map(|key| config.get(key));
        let number = |text: Option<&String>| text?.trim_end_matches('d').parse().ok();
        let settings = Self {
            interval: number(interval),
            retain: number(retain),
            older_than_days: number(days),
            cascade: cascade.is_some(),
        };
        let is_whole = (settings.entries()).all(|(key, value)| config.get(key) == value.as_ref());
        if is_whole { settings } else { Self::default() }
    }

    /// An interval needs a limit beside it (`WriteParams::auto_cleanup`).
    pub fn is_on(&self) -> bool {
        self.interval.is_some() && (self.retain.is_some() || self.older_than_days.is_some())
    }

    /// Whether a version that the case made can be selected.
    pub fn removes_versions(&self) -> bool {
        self.is_on() && self.older_than_days.is_none_or(|days| days == 0)
    }

    /// How many of the latest versions a cleanup leaves, if it removes any.
    pub fn retained(&self) -> Option<u32> {
        self.removes_versions().then(|| self.retain.unwrap_or(1))
    }
}

/// Overwrites the table with its own rows, in another file version.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Migrate {
    pub version: FileVersion,
}
