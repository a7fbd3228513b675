// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A few boundary values for each flat type, so that data, keys and literals collide.

use crate::base::prelude::*;

/// Separated by `|`. The first is the empty string.
const WORDS: &str = "|a|b|ab|abc|cat|Cat|dog|the cat|cat dog|dog dog the|catalog| |é|日本語|it's|a%b_|\\|a\0b|\u{10ffff}";
const BYTES: &[u8] = b"|\0|\0\0|a|ab|\xff|\xff\xff\xff|\x80a";

/// Each key keeps to one JSON type, so that an index can hold it. The last few break that rule.
const DOCUMENTS: &[&str] = &[
    r#"{"b":true,"f":1.5,"i":1,"s":"cat"}"#,
    r#"{"b":false,"f":-0.5,"i":2,"s":"dog"}"#,
    r#"{"i":1,"s":""}"#,
    r#"{"f":1.5,"i":-9223372036854775807}"#,
    r#"{"b":true,"i":9223372036854775807,"s":"é \"it's\""}"#,
    r#"{"b":null,"f":null,"i":null,"s":null}"#,
    r#"{"l":[1,2],"o":{"i":1,"s":"cat"}}"#,
    r#"{"i":2,"l":[],"o":{},"s":"cat"}"#,
    "{}",
    r#"{"f":1e-7,"s":"a\n\t\r\b\f\\\u0001😀"}"#,
    r#"{"f":-2.5e+300,"l":[1.5,-1,18446744073709551615]}"#,
    r#"{"i":"1","s":1}"#,
    r#"[1,"a",null]"#,
    "null",
];

/// Points, and rectangles that hold, touch and miss them.
const SHAPES: [Bounds; 9] = [
    Bounds([0, 0], [0, 0]),
    Bounds([1, 1], [1, 1]),
    Bounds([2, 2], [0, 0]),
    Bounds([-90, -90], [45, 45]),
    Bounds([0, 2], [0, 2]),
    Bounds([2, 5], [1, 9]),
    Bounds([-1, 0], [-1, 0]),
    Bounds([3, 4], [-9, 9]),
    Bounds([-180, 180], [-90, 90]),
];
/// From this size on, Lance lays values out in another way.
const WIDE_VALUE_BYTES: usize = 300;

const DAY_MILLISECONDS: i128 = 86_400_000;

pub fn boundaries(ty: &Type) -> Vec<Value> {
    let text = |text: &str| Value::Text(text.to_owned());
    let wide = "x".repeat(WIDE_VALUE_BYTES);
    match ty.plain() {
        Type::Boolean => vec![Value::Bool(false), Value::Bool(true)],
        Type::Utf8 | Type::LargeUtf8 => WORDS.split('|').chain([&*wide]).map(text).collect(),
        Type::Geometry => SHAPES.map(Bounds::value).to_vec(),
        Type::Json => DOCUMENTS.iter().copied().map(text).collect(),
        Type::Binary | Type::LargeBinary | Type::Blob | Type::LegacyBlob => {
            let all = BYTES.split(|byte| *byte == b'|').chain([wide.as_bytes()]);
            all.map(|bytes| Value::Bytes(bytes.to_vec())).collect()
        }
        Type::FixedSizeBinary(size) => {
            let filled = |byte| Value::Bytes(vec![byte; usize::from(*size)]);
            [0, 1, b'a', 0x80, 0xff].map(filled).to_vec()
        }
        ty if ty.class() == Class::Float => floats(ty),
        ty => integers(ty),
    }
}

fn floats(ty: &Type) -> Vec<Value> {
    let (largest, smallest) = match ty {
        Type::Float16 => (65504.0, 2_f64.powi(-24)),
        Type::Float32 => (f64::from(f32::MAX), f64::from(f32::from_bits(1))),
        _ => (f64::MAX, f64::from_bits(1)),
    };
    let ordinary = [0.0, -0.0, 1.0, -1.0, 0.1, 1.5, 2.0];
    let extreme = [largest, -largest, smallest];
    let non_finite = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN];
    let all = itertools::chain!(ordinary, extreme, non_finite);
    all.map(Value::float).collect()
}

fn integers(ty: &Type) -> Vec<Value> {
    let Some(range) = ty.range() else {
        return vec![Value::Null];
    };
    let (least, most) = (*range.start(), *range.end());
    let days = [0, 1, -1, 2, 19_723, -719_162, 2_932_896];
    let mut numbers = match ty {
        // Arrow asks for whole days.
        Type::Date64 => days.map(|days| days * DAY_MILLISECONDS).to_vec(),
        _ => vec![0, 1, 2, 3, 7, 100, -1, -2, least, least + 1, most - 1, most],
    };
    if let Type::Timestamp(unit) | Type::TimestampUtc(unit) | Type::TimestampIn(unit, _) = ty {
        numbers.push(1_704_067_200 * unit.per_second());
    }
    numbers.retain(|number| range.contains(number));
    numbers.into_iter().map(Value::Int).collect()
}

/// The nth of an endless sequence of ordinary values, which rise as far as the type allows.
pub fn plain(ty: &Type, nth: usize) -> Value {
    let letter = b'a' + (nth % 26) as u8;
    let word = || vec![letter; 1 + nth / 26];
    match ty.plain() {
        Type::Null => Value::Null,
        Type::Boolean => Value::Bool(nth % 2 == 1),
        Type::Utf8 | Type::LargeUtf8 => Value::Text(word().into_iter().map(char::from).collect()),
        Type::Json => Value::Text(format!(r#"{{"i":{}}}"#, nth + 1)),
        Type::Geometry => Bounds::point(nth as i16, 1).value(),
        Type::Map(keys, values) => Value::List(vec![plain(keys, nth), plain(values, nth)]),
        Type::Binary | Type::LargeBinary | Type::Blob | Type::LegacyBlob => Value::Bytes(word()),
        Type::FixedSizeBinary(size) => Value::Bytes(vec![letter; usize::from(*size)]),
        Type::Date64 => Value::Int((nth as i128 + 1) * DAY_MILLISECONDS),
        Type::List(item) | Type::LargeList(item) => Value::List(vec![plain(item, nth)]),
        Type::FixedSizeList(item, size) => Value::List(vec![plain(item, nth); usize::from(*size)]),
        Type::Struct(fields) => {
            Value::List(fields.iter().map(|field| plain(&field.ty, nth)).collect())
        }
        ty => match ty.range() {
            Some(range) => Value::Int((nth as i128 + 1).min(*range.end())),
            None => Value::float(nth as f64 + 1.0),
        },
    }
}
