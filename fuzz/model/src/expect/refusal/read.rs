// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of reads.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// The typed accessors are strict up to 14 (`lance-datafusion/src/udf/json.rs`), and give NULL later.
pub const JSON_CONVERSION: Refusal = refusal(
    "a JSON value does not convert to the accessor's type",
    &[Execution, External],
    "failed to convert to",
);
