// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Full-text search by brute force: text becomes tokens, and every document meets every query.

pub mod corpus;
pub mod history;
mod leaf;
pub mod search;
mod stem;
pub mod tokens;
