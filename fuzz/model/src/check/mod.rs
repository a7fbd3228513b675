// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compares what Lance returned with the model. Each file holds one family of checks.

pub mod alike;
pub mod blob;
pub mod history;
pub mod inspect;
pub mod lineage;
pub mod mem_wal;
pub mod metadata;
pub mod outcome;
pub mod read;
pub mod rows;
pub mod text;
pub mod vector;

use crate::types::Field;
use crate::value::Row;

/// Rows as Lance returned them, in the model's terms.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    pub schema: Vec<Field>,
    pub rows: Vec<Row>,
}
