// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws metadata, and with it the `lance-encoding:` options. None may change a value.

use super::Binder;
use crate::case::FileVersion;
use crate::swarm::one_of;
use crate::types::{Class, Field, Metadata, PACKED, Type};

/// Each option with its usual values, then its degenerate ones.
const OPTIONS: [(&str, &[&str], &[&str]); 11] = [
    ("compression", &["none", "lz4", "zstd", "zstd", "fsst"], &[]),
    (
        "compression-level",
        &["3", "9"],
        &["0", "1", "-1", "2147483647"],
    ),
    (
        "structural-encoding",
        &["miniblock", "fullzip", "fullzip", "sparse"],
        &[],
    ),
    ("rle-threshold", &["0.1", "1.0"], &["0", "1000000"]),
    ("bss", &["off", "on", "auto"], &[]),
    (
        "minichunk-size",
        &["8", "32", "256"],
        &["0", "1", "2147483647"],
    ),
    ("dict-divisor", &["2", "8"], &["0", "1", "1000000"]),
    ("dict-size-ratio", &["0.1", "0.99"], &["0", "1", "1000000"]),
    ("dict-max-size", &["16", "1024"], &["0", "1", "4294967296"]),
    ("dict-values-compression", &["none", "lz4", "zstd"], &[]),
    (
        "dict-values-compression-level",
        &["3"],
        &["0", "1", "2147483647"],
    ),
];
pub(super) const NOTES: [(&str, &str); 4] = [
    ("note", "a"),
    ("note", ""),
    ("größe 1", "it's \"é\""),
    ("a:b", "{}"),
];

impl Binder<'_> {
    /// Metadata that means nothing to Lance, which must keep it.
    pub(super) fn notes(&mut self) -> Metadata {
        let is_wanted = self.swarm.has("metadata", 0.15) && self.chance(0.5);
        let (key, value) = one_of(self.rng, &NOTES);
        Metadata::from_iter(is_wanted.then(|| (key.to_owned(), value.to_owned())))
    }

    pub(super) fn draw_metadata(&mut self, field: &mut Field) {
        field.meta.extend(self.notes());
        if !self.swarm.has("encodings", 0.4) || field.ty.class() == Class::Blob {
            return;
        }
        for (name, usual, degenerate) in OPTIONS {
            let rate = if matches!(name, "compression" | "structural-encoding") {
                0.4
            } else {
                0.12
            };
            if !self.chance(rate) {
                continue;
            }
            let is_degenerate =
                !degenerate.is_empty() && self.swarm.has("degenerate options", 0.15);
            let value = one_of(self.rng, if is_degenerate { degenerate } else { usual });
            if value != "sparse" || self.version() == FileVersion::V2_3 || self.chance(0.03) {
                field
                    .meta
                    .insert(format!("lance-encoding:{name}"), value.to_owned());
            }
        }
    }

    /// Mostly with the required, flat fields that a packed struct is meant for.
    pub(super) fn pack(&mut self, field: &mut Field) {
        let is_early = self.version() < FileVersion::V2_2;
        let Type::Struct(inner) = &mut field.ty else {
            return;
        };
        let is_suitable = |it: &Field| match it.ty.class() {
            Class::Integer | Class::Float | Class::Decimal | Class::Temporal => true,
            Class::String | Class::Binary => !is_early,
            _ => false,
        };
        let rate = if inner.iter().all(is_suitable) {
            0.7
        } else {
            0.03
        };
        if self.swarm.has("packed structs", 0.3) && self.chance(rate) {
            let is_required = self.chance(0.9);
            inner
                .iter_mut()
                .for_each(|it| it.required |= is_required && it.ty != Type::Null);
            field.meta.insert(PACKED.to_owned(), "true".to_owned());
        }
    }
}
