// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs a case's Python reproducer on published pylance releases, which needs no Rust build.

pub mod release;
pub mod search;
pub mod trial;
