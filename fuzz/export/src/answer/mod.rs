// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to queries, as literals that hold whatever order Lance scans in.

mod read;
mod search;

pub use self::read::*;
pub use self::search::*;
use crate::prelude::*;

/// Rows compare by value, so expected ones need no dictionary and no required column.
pub fn plain_fields(fields: &[Field]) -> Vec<Field> {
    let plain = |field: &Field| match field.ty.plain() {
        Type::Json | Type::Geometry => Field::new(&field.name, Type::Utf8),
        ty => Field::new(&field.name, ty.returned()),
    };
    fields.iter().map(plain).collect()
}
