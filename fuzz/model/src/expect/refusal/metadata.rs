// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Refusals of metadata updates and migrations. `lance-table/src/transaction/manifest_build.rs`
//! states them all, but for what `Schema::verify_primary_key` asks of a key.

use super::ErrorKind::*;
use super::{Refusal, refusal};

pub const KEY_IS_SET: Refusal = refusal(
    "a declared primary key cannot change",
    &[InvalidInput],
    "cannot be changed",
);
pub const KEY_NOT_TRUE: Refusal = refusal(
    "the primary key's mark can only be set",
    &[InvalidInput],
    "invalid value",
);
pub const KEY_UNSOUND: Refusal = refusal(
    "a primary key is a required leaf in no nullable struct",
    &[Schema],
    "primary key",
);
pub const UPGRADE_INDEXED: Refusal = refusal(
    "row ids cannot be made stable beneath an index",
    &[InvalidInput],
    "indexes exist",
);
