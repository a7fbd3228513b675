// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and full-text queries.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::predicate::{self, Predicate};
use crate::types::{Class, Name, Type};

/// The parameters of an inverted index.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextOptions {}

/// Whether an inverted index takes the type.
pub fn suits(ty: &Type) -> bool {
    ty.class() == Class::String
}

/// The rows whose text has any of the words, by the column's inverted index.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Match {
    pub column: Name,
    #[arbitrary(default)]
    pub words: String,
    /// Every word must be there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all: bool,
    #[arbitrary(with = predicate::rare_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    #[arbitrary(with = predicate::usual_tree)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
}

impl Search {
    /// The columns that are searched.
    pub fn columns(&self) -> Vec<&Name> {
        Vec::new()
    }
}
