// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of schema changes.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `lance/src/dataset/schema_evolution.rs`, for all three.
pub const COLUMN_EXISTS: Refusal = refusal("the column exists", &[InvalidInput], "");
pub const NO_SUCH_COLUMN: Refusal = refusal("there is no such column", &[InvalidInput], "");
pub const LAST_COLUMN: Refusal = refusal("it is the last column", &[InvalidInput], "");
