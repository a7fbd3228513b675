// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The few real changes of meaning between Lance's releases.
//!
//! The nightly run meets newer Lance than the one that the model was written against. What Lance
//! merely comes to support needs no entry here, since the model allows "refused, or else right".

use std::cell::Cell;
use std::sync::OnceLock;

/// The major version that holds where no Lance is linked, as in `export`.
const PINNED: u32 = 14;

static MAJOR: OnceLock<u32> = OnceLock::new();

/// The driver says once which Lance it is linked to, such as `15.0.0-beta.7`.
pub fn declare(version: &str) {
    let major = version.split('.').next().and_then(|it| it.parse().ok());
    MAJOR.get_or_init(|| major.unwrap_or(PINNED));
}

thread_local! {
    static OTHER: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Runs `judge` with the meanings of another major version, for ops that such a release runs.
pub fn as_in<T>(major: u32, judge: impl FnOnce() -> T) -> T {
    struct Restore(Option<u32>);
    impl Drop for Restore {
        fn drop(&mut self) {
            OTHER.set(self.0);
        }
    }
    let _restore = Restore(OTHER.replace(Some(major)));
    judge()
}

fn major() -> u32 {
    OTHER.get().or(MAJOR.get().copied()).unwrap_or(PINNED)
}

/// Up to 14, filters use IEEE total order, where a NaN with its sign set is below every number.
/// From 15 on, every NaN is above them.
pub fn orders_negative_nan_lowest() -> bool {
    major() <= 14
}

/// Up to 14, -0.0 is below 0.0 where one column is compared with another. From 15 on they are equal.
pub fn tells_zeros_of_columns_apart() -> bool {
    major() <= 14
}

/// From 15 on, `json_get_bool` converts numbers, and `json_array_length` of what is no array is
/// NULL instead of 0.
pub fn has_lenient_json() -> bool {
    major() >= 15
}

/// From 15 on, Lance refuses some requests that it once took, and then mishandled. Each such refusal
/// is allowed and not demanded, since a case must fit the same ops on every release.
pub fn has_refusals_of_15() -> bool {
    major() >= 15
}

/// The table whose rows a delta calls inserted or updated. Up to 14 that is the handle's, and from
/// 15 on the one at the end of the range.
pub fn delta_source<T>(handle: T, end: T) -> T {
    if major() <= 14 { handle } else { end }
}

/// From 15 on, some of Lance's Rust calls take more: see the driver's `lance_api`.
pub fn has_api_of_15() -> bool {
    major() >= 15
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_release_has_its_meanings_only_while_it_is_judged() {
        let inside = as_in(15, || (has_lenient_json(), as_in(12, has_lenient_json)));
        assert_eq!((inside, has_lenient_json()), ((true, false), false));
    }
}
