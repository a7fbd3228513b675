// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The right answers to queries, as literals that hold whatever order Lance scans in.

mod alike;
mod lineage;
mod read;
mod text;
mod vector;

use lance_fuzz_model::types::{Field, Type};

pub use self::alike::*;
pub use self::lineage::*;
pub use self::read::*;
pub use self::text::*;
pub use self::vector::*;

/// Rows compare by value, so expected ones need no dictionary and no required column.
pub fn plain_fields(fields: &[Field]) -> Vec<Field> {
    let plain = |field: &Field| match field.ty.plain() {
        Type::Json => Field::new(&field.name, Type::Utf8),
        ty => Field::new(&field.name, ty.returned()),
    };
    fields.iter().map(plain).collect()
}
