// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What predicates, expressions, casts, tokenizers and distances make of values, and their SQL.

pub mod cast;
pub mod distance;
pub mod expr;
pub mod predicate;
pub mod sql;
pub mod substrait;
pub mod tokens;

use crate::base::prelude::*;

/// What an expression is evaluated against.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub schema: &'a [Field],
    pub release: Major,
}
