// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A scalar index as Lance's plugins take it, for both the driver and the reproducers.

use serde_json::{Value as Json, json};

use super::{Index, IndexKind};
use crate::base::prelude::*;
use crate::eval::predicate::JsonType;
use crate::state::table::Table;

/// The values in a signature of every MinHash index.
pub const HASHES: u32 = 128;

/// With two values in a band, a text that shares most of its shingles is almost surely found.
pub const BANDS: u32 = 64;

type Parameters = Vec<(&'static str, Json)>;

impl Index {
    /// The kind that holds the values, and to which the size applies.
    pub fn holder(&self) -> IndexKind {
        match self.kind {
            IndexKind::Json => self.target_index_type,
            kind => kind,
        }
    }

    /// The plugin's JSON parameters.
    pub fn parameters(&self) -> Parameters {
        let own = self.holder_parameters();
        let Some((path, ty)) = &self.json else {
            return own;
        };
        let target = ("target_index_type", json!(self.target_index_type.plugin()));
        let mut parameters = vec![("path", json!(path)), target];
        if !self.infer_type {
            parameters.push(("target_data_type", json!(ty.arrow_name())));
        }
        if !own.is_empty() {
            let text = Json::from_iter(own).to_string();
            parameters.push(("target_index_parameters", json!(text)));
        }
        parameters
    }

    fn holder_parameters(&self) -> Parameters {
        let size = self.holder().size_option().zip(self.size());
        let size = size.filter(|_| !self.kind.is_vector());
        let is_bloom = self.kind == IndexKind::BloomFilter && size.is_some();
        let probability = is_bloom.then(|| ("probability", json!(0.01)));
        let size = size.map(|(option, size)| (option, json!(size)));
        let is_hashed = self.kind == IndexKind::MinHashLsh;
        let hashes = [("num_hashes", json!(HASHES)), ("num_bands", json!(BANDS))];
        let hashes = hashes.into_iter().filter(|_| is_hashed);
        let seeds = self.use_seeds.map(|flag| ("use_seeds", json!(flag)));
        itertools::chain!(probability, size, seeds, hashes).collect()
    }

    /// The types of the values, other than null, that the documents have at a JSON index's path.
    /// `None` stands for an array, an object, or an integer that is no `i64`.
    pub fn json_types(&self, table: &Table) -> Vec<Option<JsonType>> {
        let Some((path, _)) = &self.json else {
            return Vec::new();
        };
        let keys = path.strip_prefix("$.").unwrap_or(path).split('.');
        let at_path = |cell: &Value| {
            let Value::Text(text) = cell else { return None };
            let document: Json = serde_json::from_str(text).ok()?;
            let found = keys.clone().try_fold(&document, |at, key| at.get(key))?;
            (!found.is_null()).then(|| JsonType::of(found))
        };
        let types = table.cells(&self.column).filter_map(at_path);
        types.unique().collect()
    }

    /// Whether a JSON index can hold every value at its path.
    pub fn holds_its_path(&self, table: &Table) -> bool {
        let own = self.json.as_ref().map(|(_, ty)| *ty);
        let fits = |ty| ty == own || (ty, own) == (Some(JsonType::Int), Some(JsonType::Float));
        self.json_types(table).into_iter().all(fits)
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
