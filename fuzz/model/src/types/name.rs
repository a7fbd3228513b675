// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Names of columns, fields, indices and tags.

use std::fmt;
use std::ops::Deref;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use crate::expect::{Misfit, fits};
use crate::limits::MAX_NAME_BYTES;

/// The name of a column, an index or a tag. The empty name is a hole that bind fills.
/// Where an op takes a nested field, dots separate the names on the way to it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Name(pub String);

impl Name {
    pub fn check(&self) -> Result<(), Misfit> {
        fits!(
            (1..=MAX_NAME_BYTES).contains(&self.len()),
            "a name has 1 to {MAX_NAME_BYTES} bytes"
        );
        fits!(
            !self.starts_with('_') && !self.contains(['.', '`']),
            "the name {:?} starts with an underscore, or has a dot or a backtick",
            self.0
        );
        Ok(())
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.split('.')
    }

    /// Whether each part is a lower-case letter with any digits, or `id`: surely no keyword.
    pub fn is_plain(&self) -> bool {
        self.parts().all(|part| {
            let mut chars = part.chars();
            part == "id"
                || (chars.next().is_some_and(|it| it.is_ascii_lowercase())
                    && chars.all(|it| it.is_ascii_digit()))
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

impl Arbitrary<'_> for Name {
    fn arbitrary(_: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self::default())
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
