// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws names as users have them.

use super::Binder;
use crate::swarm::one_of;
use crate::types::{Field, Name};

const ODD: [&str; 20] = [
    "my col",
    " x",
    "a-b",
    "a'b",
    "a\"b",
    "a,b",
    "f(x)",
    "a[0]",
    "a/b",
    "50%",
    "1st",
    "select",
    "null",
    "order",
    "source",
    "target",
    "item",
    "größe",
    "列",
    "camelCase",
];

impl Binder<'_> {
    /// In some cases an odd name that is not among these, or else the plain one.
    pub(super) fn name_among(&mut self, plain: &str, among: &[Field]) -> Name {
        if !(self.swarm.has("odd names", 0.2) && self.chance(0.6)) {
            return plain.into();
        }
        let name = match among.is_empty() || self.chance(0.75) {
            true => one_of(self.rng, &ODD).to_owned(),
            false => one_of(self.rng, among).name.to_uppercase(),
        };
        match among.iter().any(|it| it.name.0 == name) {
            true => plain.into(),
            false => Name(name),
        }
    }
}
