// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Values, types, names, limits and errors. Nothing here knows a table or an op.

pub mod arrow;
pub mod compare;
pub mod draw;
pub mod env;
pub mod errors;
pub mod limits;
pub mod mismatch;
pub mod options;
pub mod owner;
pub mod pool;
pub(crate) mod prelude;
pub mod random;
pub mod release;
pub mod rows;
pub mod schema;
pub mod settings;
pub mod severity;
pub mod symptom;
pub mod types;
pub mod value;

/// Declares regular expressions that are compiled on first use. The parts of each are joined.
macro_rules! regexes {
    ($($(#[$doc:meta])* $name:ident = $($part:literal)+;)+) => {$(
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($part),+)).expect("the pattern is a valid constant")
        });
    )+};
}
pub(crate) use regexes;
