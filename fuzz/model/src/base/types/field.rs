// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Columns, and the fields of structs.

use crate::base::prelude::*;

pub type Metadata = BTreeMap<String, String>;

pub const PRIMARY_KEY: &str = "lance-schema:unenforced-primary-key";

pub const PACKED: &str = "lance-encoding:packed";

/// These say what a field's type is, so a case spells them as that type.
pub const TYPE_KEYS: [&str; 3] = [
    "ARROW:extension:name",
    "ARROW:extension:metadata",
    "lance-encoding:blob",
];

/// A column, or a field of a struct.
#[options(no_arbitrary)]
#[derive(Eq)]
pub struct Field {
    #[field(required)]
    pub name: Name,
    #[field(required)]
    #[serde(rename = "type")]
    pub ty: Type,
    #[field(on)]
    pub nullable: bool,
    /// Arrow's field metadata, where Lance also looks for encodings and primary keys.
    pub metadata: Metadata,
}

impl Field {
    pub fn is_required(&self) -> bool {
        !self.nullable
    }

    pub fn new(name: &str, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            ..Self::default()
        }
    }

    pub fn is_marked(&self, key: &str) -> bool {
        self.metadata.get(key).is_some_and(|value| value == "true")
    }

    /// This field and all in it, those in lists and maps too.
    pub fn tree(&self) -> Vec<&Self> {
        let beneath = self.ty.fields_within().into_iter().flat_map(Self::tree);
        std::iter::once(self).chain(beneath).collect()
    }
}

/// Checks the columns of a table or the fields of a struct.
pub fn check_fields(fields: &[Field]) -> Result<(), InvalidOp> {
    let fits = (1..=MAX_COLUMNS).contains(&fields.len());
    ensure!(fits, "a table or a struct has 1 to {MAX_COLUMNS} fields");
    check_distinct(fields.iter().map(|field| &field.name))?;
    fields.iter().try_for_each(|field| {
        field.name.check()?;
        check_metadata(&field.metadata)?;
        field.ty.check()
    })
}

pub fn check_metadata(metadata: &Metadata) -> Result<(), InvalidOp> {
    for (key, value) in metadata {
        ensure!(
            !TYPE_KEYS.contains(&key.as_str()),
            "the metadata key {key} is spelled as a type: Json, Geometry, Blob or LegacyBlob"
        );
        let fits = key.len() + value.len() <= MAX_VALUE_BYTES;
        ensure!(fits, "a metadata entry has at most {MAX_VALUE_BYTES} bytes");
    }
    Ok(())
}

pub fn check_distinct<'a>(names: impl IntoIterator<Item = &'a Name>) -> Result<(), InvalidOp> {
    let twice = names.into_iter().duplicates_by(|name| &name.0).next();
    twice.map_or(Ok(()), |name| {
        Err(invalid!("the column {name} is named twice"))
    })
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.is_required() { " NOT NULL" } else { "" };
        write!(f, "{} {}{suffix}", self.name, self.ty)?;
        if !self.metadata.is_empty() {
            write!(f, " {:?}", self.metadata)?;
        }
        Ok(())
    }
}
