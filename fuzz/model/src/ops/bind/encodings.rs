// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws metadata, and with it the `lance-encoding:` options. None may change a value.

use crate::ops::prelude::*;

/// With the pool's sizes of 0 to 3 bytes and 300, these reach every storage class.
const THRESHOLDS: [(&str, &str); 3] = [
    ("blob-inline-size-threshold", "0 1 2"),
    ("blob-dedicated-size-threshold", "2 100"),
    ("blob-pack-file-size-threshold", "1 4 400"),
];

/// Each option with its usual values, then its degenerate ones.
const OPTIONS: [(&str, &str, &str); 11] = [
    ("compression", "none lz4 zstd zstd fsst", ""),
    ("compression-level", "3 9", "0 1 -1 2147483647"),
    (
        "structural-encoding",
        "miniblock fullzip fullzip sparse",
        "",
    ),
    ("rle-threshold", "0.1 1.0", "0 1000000"),
    ("bss", "off on auto", ""),
    ("minichunk-size", "8 32 256", "0 1 2147483647"),
    ("dict-divisor", "2 8", "0 1 1000000"),
    ("dict-size-ratio", "0.1 0.99", "0 1 1000000"),
    ("dict-max-size", "16 1024", "0 1 4294967296"),
    ("dict-values-compression", "none lz4 zstd", ""),
    ("dict-values-compression-level", "3", "0 1 2147483647"),
];

pub const NOTES: [(&str, &str); 4] = [
    ("note", "a"),
    ("note", ""),
    ("größe 1", "it's \"é\""),
    ("a:b", "{}"),
];

fn set_option(field: &mut Field, name: &str, value: &str) {
    (field.metadata).insert(format!("lance-encoding:{name}"), value.to_owned());
}

impl Binder<'_> {
    /// Metadata that means nothing to Lance, which must keep it.
    pub(crate) fn notes(&mut self) -> Metadata {
        let is_wanted = self.swarm.has("metadata", 0.15) && self.chance(0.5);
        let (key, value) = one_of(self.rng, &NOTES);
        Metadata::from_iter(is_wanted.then(|| (key.to_owned(), value.to_owned())))
    }

    pub(crate) fn draw_metadata(&mut self, field: &mut Field) {
        field.metadata.extend(self.notes());
        if !self.swarm.has("encodings", 0.4) || has_blob(field) {
            return;
        }
        for (name, usual, degenerate) in OPTIONS {
            let is_common = matches!(name, "compression" | "structural-encoding");
            if !self.chance(if is_common { 0.4 } else { 0.12 }) {
                continue;
            }
            let is_odd = !degenerate.is_empty() && self.swarm.has("degenerate options", 0.15);
            let value = self.one_in_list(if is_odd { degenerate } else { usual }, ' ');
            if value != "sparse" || self.version() == FileVersion::V2_3 || self.chance(0.03) {
                set_option(field, name, value);
            }
        }
    }

    /// Packs some structs, mostly those with the flat fields that packing is meant for.
    pub(crate) fn pack(&mut self, field: &mut Field) {
        let is_early = self.version() < FileVersion::V2_2;
        let Type::Struct(inner) = &mut field.ty else {
            return;
        };
        let is_suitable = |field: &Field| match field.ty.class() {
            Class::Integer | Class::Float | Class::Decimal | Class::Temporal => true,
            Class::String | Class::Binary => !is_early,
            _ => false,
        };
        let suits = inner.iter().all(is_suitable);
        if self.swarm.has("packed structs", 0.3) && self.chance(if suits { 0.7 } else { 0.03 }) {
            let is_required = self.chance(0.9);
            for field in inner {
                field.nullable &= !is_required || field.ty == Type::Null;
            }
            field.metadata.insert(PACKED.to_owned(), "true".to_owned());
        }
    }

    pub(crate) fn blob_column(&mut self, name: &str) -> Field {
        if self.version() < FileVersion::V2_2 || self.chance(0.15) {
            return Field::new(name, Type::LegacyBlob);
        }
        let mut field = Field::new(name, Type::Blob);
        for (key, values) in THRESHOLDS {
            if self.chance(0.6) {
                set_option(&mut field, key, self.one_in_list(values, ' '));
            }
        }
        while field.ty.depth() < 3 && self.chance(0.25) {
            let ty = match self.chance(0.6) {
                true => Type::Struct(vec![
                    Field::new("x", Type::Int32),
                    Field {
                        name: "y".into(),
                        ..field
                    },
                ]),
                false => Type::List(field.ty.into()),
            };
            field = Field::new(name, ty);
        }
        field
    }
}
