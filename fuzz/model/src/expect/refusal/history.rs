// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::ErrorKind::*;
use super::{Refusal, refusal};

/// `lance/src/dataset/refs.rs`, for both.
pub const TAG_EXISTS: Refusal = refusal("the tag exists", &[RefConflict], "");
pub const NO_SUCH_TAG: Refusal = refusal("there is no such tag", &[RefNotFound], "");
