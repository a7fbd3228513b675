// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that add and remove columns.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use crate::expr::Expr;
use crate::is_default;
use crate::types::{Name, Type};

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddColumn {
    pub name: Name,
    #[serde(rename = "type")]
    #[arbitrary(default)]
    pub ty: Type,
    /// With none, the column is all NULL and no data is written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sql: Option<Expr>,
    /// Rows that Lance reads at a time to compute it.
    #[arbitrary(with = super::small_size)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DropColumn {
    pub name: Name,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddData {
    pub name: Name,
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AlterColumn {
    pub name: Name,
}
