// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `lance-datagen` as a source of values. They are stored in the case as literals.

use arrow::datatypes::{Float32Type, Int32Type};
use lance_datagen::{
    ArrayGenerator, ArrayGeneratorExt, ByteCount, Dimension, RowCount, Seed, array, gen_array,
};
use lance_fuzz_model::base::types::Class;
use lance_fuzz_model::ops::bind::ValueSource;

use crate::columnar::schema::to_arrow;
use crate::prelude::*;

/// A generator that steps or cycles always starts the same, so one of this many values is taken.
const ROWS: u64 = 4;

pub struct Datagen;

/// The generators for the type, besides the one that `rand_type` chooses.
fn special(ty: &Type) -> Vec<Box<dyn ArrayGenerator>> {
    let is_large = matches!(ty, Type::LargeUtf8 | Type::LargeList(_));
    let nullable = |item: &Type| array::rand_type(&to_arrow(item)).with_random_nulls(0.3);
    let is_flat = ty.item().is_some_and(Type::is_comparable);
    match ty {
        Type::Boolean => vec![array::cycle_bool(vec![true, true, false])],
        Type::Int32 => vec![
            array::step::<Int32Type>(),
            array::step_custom::<Int32Type>(-1000, 500),
            array::fill::<Int32Type>(42),
            array::cycle::<Int32Type>(vec![255, 256, 65_535, 65_536]),
        ],
        Type::Utf8 | Type::LargeUtf8 => vec![
            array::random_sentence(1, 4, is_large),
            array::random_word(is_large),
            array::rand_utf8(ByteCount::from(256), is_large),
            array::utf8_prefix_plus_counter("key-", is_large),
            array::rand_pseudo_uuid_hex(),
            array::low_cardinality(array::random_word(is_large), 2),
        ],
        Type::Binary | Type::LargeBinary | Type::Blob | Type::LegacyBlob => vec![
            array::rand_varbin(ByteCount::from(0), ByteCount::from(40)),
            array::rand_fixedbin(ByteCount::from(64), false),
            array::binary_prefix_plus_counter(Arc::from(&b"\xff"[..]), false),
        ],
        Type::FixedSizeBinary(16) => vec![array::rand_pseudo_uuid()],
        Type::List(item) | Type::LargeList(item) if is_flat => vec![
            array::rand_list_any(nullable(item), is_large),
            array::cycle_vec_var(nullable(item), Dimension::from(1), Dimension::from(3)),
        ],
        Type::FixedSizeList(item, size) if item.class() == Class::Float => {
            let dimension = Dimension::from(u32::from(*size));
            vec![
                array::rand_vec::<Float32Type>(dimension),
                array::rand_vec_nullable::<Float32Type>(dimension, 0.1),
                array::cycle_unit_circle(8),
            ]
        }
        _ => Vec::new(),
    }
}

impl ValueSource for Datagen {
    fn draw(&self, ty: &Type, seed: u64) -> Option<Value> {
        // Its dictionaries are casts, which overflow narrow keys, and it knows no extension types.
        if ty.any(&|ty| {
            matches!(
                ty.class(),
                Class::Dictionary | Class::Json | Class::Geometry | Class::Null
            )
        }) {
            return None;
        }
        // Its maps name their keys and values differently, which fails inside a struct or a list.
        let has_map = |child: &&Type| child.any(&|ty| ty.class() == Class::Map);
        if ty.children().iter().any(has_map) {
            return None;
        }
        let mut generators = special(ty);
        generators.push(array::rand_type(&to_arrow(&ty.returned())));
        let generator = generators.swap_remove((seed % generators.len() as u64) as usize);
        let drawn = gen_array(generator)
            .with_seed(Seed(seed))
            .into_array_rows(RowCount::from(ROWS));
        let values = decode::values(&drawn.ok()?);
        values.into_iter().nth(((seed >> 32) % ROWS) as usize)
    }
}
