// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A scalar index as Lance's plugins take it, for the driver and the reproducers alike.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{CreateIndex, IndexKind, JsonType};
use crate::op::alike::{BANDS, HASHES};
use crate::table::Table;
use crate::value::Value;

type Knobs = Vec<(&'static str, Json)>;

impl IndexKind {
    /// The name of a scalar kind's plugin.
    pub fn plugin(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl CreateIndex {
    /// The kind that holds the values, and to which the size applies.
    pub fn holder(&self) -> IndexKind {
        match self.kind {
            IndexKind::Json => self.target,
            kind => kind,
        }
    }

    /// The plugin's JSON parameters.
    pub fn knobs(&self) -> Knobs {
        let own = self.holder_knobs();
        let Some((path, ty)) = &self.json else {
            return own;
        };
        let mut knobs = vec![
            ("path", json!(path)),
            ("target_index_type", json!(self.target.plugin())),
        ];
        if !self.inferred {
            knobs.push(("target_data_type", json!(ty.arrow_name())));
        }
        if !own.is_empty() {
            let text = Json::from_iter(own).to_string();
            knobs.push(("target_index_parameters", json!(text)));
        }
        knobs
    }

    fn holder_knobs(&self) -> Knobs {
        let sized = self.size.map(|size| match self.holder() {
            IndexKind::BTree => vec![("zone_size", json!(size))],
            IndexKind::ZoneMap => vec![("rows_per_zone", json!(size))],
            IndexKind::BloomFilter => vec![
                ("probability", json!(0.01)),
                ("number_of_items", json!(size)),
            ],
            IndexKind::MinHashLsh => vec![("shingle_size", json!(size))],
            IndexKind::Fm => vec![("num_segments", json!(size))],
            _ => Vec::new(),
        });
        let is_hashed = self.kind == IndexKind::MinHashLsh;
        let hashes = [("num_hashes", json!(HASHES)), ("num_bands", json!(BANDS))];
        let hashes = hashes.into_iter().filter(|_| is_hashed);
        let seeds = self.seeds.map(|it| ("use_seeds", json!(it)));
        sized
            .into_iter()
            .flatten()
            .chain(seeds)
            .chain(hashes)
            .collect()
    }

    /// The types of the values, other than null, that the documents have at a JSON index's path.
    /// `None` stands for an array, an object, or an integer that is no `i64`.
    pub fn json_types(&self, table: &Table) -> Vec<Option<JsonType>> {
        let Some((path, _)) = &self.json else {
            return Vec::new();
        };
        let keys = path.strip_prefix("$.").unwrap_or(path).split('.');
        let at_path = |cell: &Value| {
            let Value::Text(text) = cell else {
                return None;
            };
            let document: Json = serde_json::from_str(text).ok()?;
            let found = keys.clone().try_fold(&document, |it, key| it.get(key))?;
            (!found.is_null()).then(|| JsonType::of(found))
        };
        let types = table.cells(&self.column).filter_map(at_path);
        types.unique_by(|it| it.map(|ty| ty as u8)).collect()
    }

    /// Whether a JSON index can hold every value at its path.
    pub fn holds_its_path(&self, table: &Table) -> bool {
        let own = self.json.as_ref().map(|it| it.1);
        let is_held = |ty| ty == own || (ty, own) == (Some(JsonType::Int), Some(JsonType::Float));
        self.json_types(table).into_iter().all(is_held)
    }
}

impl JsonType {
    fn of(value: &Json) -> Option<Self> {
        match value {
            Json::Bool(_) => Some(Self::Bool),
            Json::String(_) => Some(Self::String),
            _ if value.is_i64() => Some(Self::Int),
            _ => value.is_f64().then_some(Self::Float),
        }
    }

    fn arrow_name(self) -> &'static str {
        match self {
            Self::Int => "Int64",
            Self::Float => "Float64",
            Self::Bool => "Boolean",
            Self::String => "Utf8",
        }
    }
}
