// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `lance-datagen` as a source of values. They are stored in the case as literals.

use lance_datagen::{RowCount, Seed, array, gen_array};
use lance_fuzz_model::bind::ValueSource;
use lance_fuzz_model::types::Type;
use lance_fuzz_model::value::Value;

use crate::columnar::{decode, schema};

pub struct Datagen;

impl ValueSource for Datagen {
    fn draw(&self, ty: &Type, seed: u64) -> Option<Value> {
        if !ty.is_comparable() {
            return None;
        }
        let generator = match ty {
            Type::Utf8 if seed.is_multiple_of(2) => array::random_sentence(1, 4, false),
            _ => array::rand_type(&schema::to_arrow(ty)),
        };
        let drawn = gen_array(generator)
            .with_seed(Seed(seed))
            .into_array_rows(RowCount::from(1));
        decode::values(&drawn.ok()?).pop()
    }
}
