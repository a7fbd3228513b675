// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How `Arbitrary` draws the options of ops, for `#[field(draw = ..)]`.

use crate::base::prelude::*;

type Drawn<T> = arbitrary::Result<T>;

/// One of the values. One that is listed twice is twice as likely.
pub fn among<T: Copy>(values: &'static [T]) -> impl Fn(&mut Unstructured<'_>) -> Drawn<T> {
    |u| u.choose(values).copied()
}

pub fn one_in(times: u8) -> impl Fn(&mut Unstructured<'_>) -> Drawn<bool> {
    move |u| u.ratio(1, times)
}

pub fn unless_one_in(times: u8) -> impl Fn(&mut Unstructured<'_>) -> Drawn<bool> {
    move |u| Ok(!u.ratio(1, times)?)
}

/// True one time in four.
pub fn seldom<T: From<bool>>(u: &mut Unstructured<'_>) -> Drawn<T> {
    u.ratio(1, 4).map(T::from)
}

/// Half the time, a size that splits tens of rows into several parts.
pub fn small_size(u: &mut Unstructured<'_>) -> Drawn<Option<u32>> {
    let size = *u.choose(&[1, 2, 2, 3, 4, 5, 8, 16])?;
    Ok(u.arbitrary::<bool>()?.then_some(size))
}

/// A small size one time in four.
pub fn rare_size(u: &mut Unstructured<'_>) -> Drawn<Option<u32>> {
    let size = small_size(u)?;
    let is_kept: bool = u.arbitrary()?;
    Ok(size.filter(|_| is_kept))
}

/// No names, which means every column, or a few empty ones for `bind` to fill.
pub fn projection(u: &mut Unstructured<'_>) -> Drawn<Vec<Name>> {
    let count = *u.choose(&[0, 0, 0, 1, 2, 3])?;
    Ok(vec![Name::default(); count])
}

/// Mostly a small size or none, and now and then a degenerate one.
pub fn any_size(u: &mut Unstructured<'_>) -> Drawn<Option<u32>> {
    let degenerate = *u.choose(&[0, u32::MAX, u32::MAX])?;
    match u.ratio(1, 16)? {
        true => Ok(Some(degenerate)),
        false => small_size(u),
    }
}

/// One time in ten, a file version of the op's own.
pub fn rare_version(u: &mut Unstructured<'_>) -> Drawn<Option<FileVersion>> {
    u.ratio(1, 10)?.then(|| u.arbitrary()).transpose()
}

/// As `small_size`, and once in a while zero or a huge one.
pub fn file_rows(u: &mut Unstructured<'_>) -> Drawn<Option<u32>> {
    match u.int_in_range(0..=255_u8)? {
        255 => Ok(Some(*u.choose(&[0, u32::MAX, u32::MAX, u32::MAX])?)),
        _ => small_size(u),
    }
}
