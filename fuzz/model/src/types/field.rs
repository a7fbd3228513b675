// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Columns, and the fields of structs.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Name, Type};
use crate::expect::{Misfit, fits};
use crate::is_default;
use crate::limits::{MAX_COLUMNS, MAX_VALUE_BYTES};

pub type Metadata = BTreeMap<String, String>;

pub const PRIMARY_KEY: &str = "lance-schema:unenforced-primary-key";
pub const PACKED: &str = "lance-encoding:packed";
/// These say what a field's type is, so a case spells them as that type.
pub const TYPE_KEYS: [&str; 3] = [
    "ARROW:extension:name",
    "ARROW:extension:metadata",
    "lance-encoding:blob",
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: Name,
    #[serde(rename = "type")]
    pub ty: Type,
    /// Not nullable.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// Arrow's field metadata, where Lance also looks for encodings and primary keys.
    #[serde(default, skip_serializing_if = "is_default")]
    pub meta: Metadata,
}

impl Field {
    pub fn new(name: &str, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            ..Self::default()
        }
    }

    pub fn is_marked(&self, key: &str) -> bool {
        self.meta.get(key).is_some_and(|value| value == "true")
    }

    /// This field and all in it, those in lists and maps too.
    pub fn tree(&self) -> Vec<&Self> {
        let beneath = self.ty.fields_within().into_iter().flat_map(Self::tree);
        std::iter::once(self).chain(beneath).collect()
    }
}

/// Checks the columns of a table or the fields of a struct.
pub fn check_fields(fields: &[Field]) -> Result<(), Misfit> {
    fits!(
        (1..=MAX_COLUMNS).contains(&fields.len()),
        "a table or a struct has 1 to {MAX_COLUMNS} fields"
    );
    check_distinct(fields.iter().map(|field| &field.name))?;
    fields.iter().try_for_each(|field| {
        field.name.check()?;
        check_metadata(&field.meta)?;
        field.ty.check()
    })
}

pub fn check_metadata(metadata: &Metadata) -> Result<(), Misfit> {
    for (key, value) in metadata {
        fits!(
            !TYPE_KEYS.contains(&key.as_str()),
            "the metadata key {key} is spelled as a type: Json, Blob or LegacyBlob"
        );
        fits!(
            key.len() + value.len() <= MAX_VALUE_BYTES,
            "an entry of metadata has at most {MAX_VALUE_BYTES} bytes"
        );
    }
    Ok(())
}

pub fn check_distinct<'a>(names: impl IntoIterator<Item = &'a Name>) -> Result<(), Misfit> {
    match names.into_iter().duplicates_by(|name| &name.0).next() {
        Some(name) => Err(Misfit(format!("the column {name} is named twice"))),
        None => Ok(()),
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.required { " NOT NULL" } else { "" };
        write!(f, "{} {}{suffix}", self.name, self.ty)?;
        match self.meta.is_empty() {
            true => Ok(()),
            false => write!(f, " {:?}", self.meta),
        }
    }
}
