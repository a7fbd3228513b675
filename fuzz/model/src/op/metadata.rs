// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that change what a table says about itself, and no row.

use std::collections::BTreeMap;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use strum::Display;

use super::seldom;
use crate::is_default;
use crate::types::{Metadata, Name};

/// The config keys that a case may set, with their values. They choose how lineage is stored.
pub const LINEAGE_CONFIG: [(&str, &[&str]); 3] = [
    ("lance.row_lineage.spill", &["true", "false"]),
    ("lance.row_lineage.inline_max_bytes", &["0", "8", "24"]),
    ("lance.row_ids.range_segments", &["true", "false"]),
];

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetMetadata {
    pub of: Holder,
    /// `None` removes the key.
    #[arbitrary(with = entries)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub entries: BTreeMap<String, Option<String>>,
    /// All other keys are removed.
    #[arbitrary(with = seldom)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub replace: bool,
}

/// Mostly a hole, which is the empty key.
fn entries(u: &mut Unstructured<'_>) -> arbitrary::Result<BTreeMap<String, Option<String>>> {
    let hole = u.ratio(7, 8)?.then(Default::default);
    Ok(hole.into_iter().collect())
}

/// One of a table's maps of text.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize, Display)]
pub enum Holder {
    #[default]
    #[strum(serialize = "table config")]
    Config,
    #[strum(serialize = "table metadata")]
    Table,
    #[strum(serialize = "schema metadata")]
    Schema,
    /// A column, or a field in structs.
    #[strum(serialize = "field metadata")]
    Field(Name),
}

/// Turns a feature on for good. Where it is on already, nothing is committed.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upgrade {
    pub to: Feature,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize, Display,
)]
pub enum Feature {
    #[default]
    #[strum(serialize = "stable row ids")]
    StableRowIds,
    #[strum(serialize = "non-reusable field ids")]
    NonReusableFieldIds,
}

impl SetMetadata {
    /// An update of the config, for bind to fill in.
    pub fn config_hole() -> Self {
        Self {
            entries: [Default::default()].into(),
            ..Self::default()
        }
    }

    pub fn apply(&self, map: &mut Metadata) {
        if self.replace {
            map.clear();
        }
        for (key, value) in &self.entries {
            match value {
                Some(value) => map.insert(key.clone(), value.clone()),
                None => map.remove(key),
            };
        }
    }
}
