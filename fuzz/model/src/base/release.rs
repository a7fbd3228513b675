// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The few real changes of meaning between Lance's releases.
//!
//! What Lance merely comes to support needs no entry here, since the model allows "refused, or
//! else right".

use serde::{Deserialize, Serialize};

/// The major version of Lance whose meanings hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Major(pub u32);

/// The release that holds where no Lance is at hand, as in `show`.
impl Default for Major {
    fn default() -> Self {
        Self(14)
    }
}

impl Major {
    /// Of a version such as `15.0.0-beta.7`.
    pub fn of(version: &str) -> Self {
        let digits = version.split('.').next().unwrap_or_default();
        digits.parse().map(Self).unwrap_or_default()
    }

    /// Up to 14, filters use IEEE total order, where a NaN with its sign set is below every number.
    /// From 15 on, every NaN is above them.
    pub fn orders_negative_nan_lowest(self) -> bool {
        self.0 <= 14
    }

    /// Up to 14, -0.0 is below 0.0 where one column is compared with another. Later they are equal.
    pub fn tells_zeros_of_columns_apart(self) -> bool {
        self.0 <= 14
    }

    /// From 15 on, `json_get_bool` converts numbers, and `json_array_length` of what is no array is
    /// NULL instead of 0.
    pub fn has_lenient_json(self) -> bool {
        self.0 >= 15
    }

    /// From 15 on, Lance refuses some requests that it once took, and then mishandled. Each such
    /// error is allowed and not demanded, since a case must have the same ops on every release.
    pub fn has_errors_of_15(self) -> bool {
        self.0 >= 15
    }

    /// The table whose rows a delta calls inserted or updated. Up to 14 that is the handle's, and
    /// from 15 on the one at the end of the range.
    pub fn delta_source<T>(self, handle: T, end: T) -> T {
        if self.0 <= 14 { handle } else { end }
    }

    /// From 15 on, some of Lance's Rust calls take more: see the driver's `lance_api`.
    pub fn has_api_of_15(self) -> bool {
        self.0 >= 15
    }
}
