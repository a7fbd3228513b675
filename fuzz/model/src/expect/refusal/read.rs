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

/// `Scanner::strict_batch_size`.
pub const STRICT_BYTES: Refusal = refusal(
    "strict batches do not go with a limit in bytes",
    &[InvalidInput],
    "strict_batch_size",
);

/// `Scanner::validate_options` names the option.
pub const fn degenerate_size(option: &'static str) -> Refusal {
    refusal("a size is zero or huge", &[InvalidInput], option)
}
