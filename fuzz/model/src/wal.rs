// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

/// Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Wal {}
