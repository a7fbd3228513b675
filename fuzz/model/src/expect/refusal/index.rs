// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of index ops.

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `CreateIndexBuilder::replace`.
pub const INDEX_EXISTS: Refusal = refusal("an index has that name", &[Index], "exists");
pub const NO_SUCH_INDEX: Refusal = refusal("there is no such index", &[IndexNotFound], "");
/// Each index plugin lists its types when it takes a training request (`lance-index/src/scalar`).
pub const INDEX_TYPE: Refusal = refusal(
    "this index may not support the column's type",
    &[InvalidInput, NotSupported],
    "support",
);
