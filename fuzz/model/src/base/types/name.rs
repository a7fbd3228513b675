// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Names of columns, fields, indices and tags.

use std::ops::Deref;

use crate::base::prelude::*;

/// The name of a column, an index or a tag. The empty name is a hole that `bind` fills.
/// Where an op takes a nested field, dots separate the names on the way to it.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Name(#[arbitrary(default)] pub String);

impl Name {
    /// Lance adds columns of these names to the results of searches and to the plans of merges. It
    /// does not reserve them.
    pub const OF_RESULTS: [&str; 4] = ["_distance", "_score", "query_index", "__action"];

    /// The columns that Lance computes (`is_system_column`). No table may have one.
    pub const OF_SYSTEM: [&str; 5] = [
        "_rowid",
        "_rowaddr",
        "_rowoffset",
        "_row_created_at_version",
        "_row_last_updated_at_version",
    ];

    pub fn is_system(&self) -> bool {
        Self::OF_SYSTEM.contains(&&**self)
    }

    pub fn check(&self) -> Result<(), InvalidOp> {
        let fits = (1..=MAX_NAME_BYTES).contains(&self.len());
        ensure!(fits, "a name has 1 to {MAX_NAME_BYTES} bytes");
        let is_hidden = self.starts_with('_') && !Self::OF_RESULTS.contains(&&**self);
        let is_valid = !is_hidden && !self.contains(['.', '`']);
        ensure!(
            is_valid,
            "the name \"{self}\" starts with an underscore, or has a dot or a backtick"
        );
        Ok(())
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.split('.')
    }

    /// Whether each part is a lower-case letter with any digits, or `id`: surely no keyword.
    pub fn is_plain(&self) -> bool {
        self.parts().all(|part| {
            let rest = part.strip_prefix(|first: char| first.is_ascii_lowercase());
            part == "id" || rest.is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
        })
    }

    pub fn is_nested(&self) -> bool {
        self.contains('.')
    }

    /// The column that this field is, or is in.
    pub fn root(&self) -> Self {
        self.parts().next().unwrap_or_default().into()
    }

    pub fn child(&self, name: &str) -> Self {
        Self(format!("{}.{name}", self.0))
    }

    /// Whether this is the other field, or one inside it.
    pub fn is_within(&self, other: &Self) -> bool {
        let rest = self.strip_prefix(&other.0);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.escape_debug())
    }
}
