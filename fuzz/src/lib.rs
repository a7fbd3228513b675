// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The driver: the only code that links Lance and Arrow. It applies a case to a real dataset and
//! hands what Lance returns to the model's checks.

// Code that serves only a cargo feature which is off is then unused.
#![cfg_attr(lacks_areas, allow(dead_code, unused_imports, unused_variables))]

mod areas;
mod build_info;
/// The model's types and rows as Arrow's. `lance_fuzz_decode` goes the other way.
mod columnar {
    pub mod encode;
    pub mod schema;
}
mod cross_version;
#[cfg(feature = "datagen")]
mod datagen;
mod failure;
mod harness;
/// The calls that differ between Lance's releases. `build.rs` sets `lance_from_15`. Each file has
/// the name of the cargo feature that uses it. `export/src/rust/` writes the same calls.
mod lance_api {
    #[cfg(feature = "fragment")]
    pub mod fragment;
    #[cfg(feature = "mem_wal")]
    pub mod mem_wal;
}
mod ops;
mod prelude;
mod process;
mod run;
mod sabotage;
#[cfg(feature = "sample")]
mod sample;
mod step;
mod store;
mod verify;

pub use lance_fuzz_model::ops::Family;
pub use process::fuzz::{Input, fuzz};
pub use process::mutation::mutate;
pub use process::start;

/// A sanitizer brings its own.
#[cfg(not(any(
    fuzz_sanitizer = "address",
    fuzz_sanitizer = "memory",
    fuzz_sanitizer = "thread"
)))]
#[global_allocator]
static HEAP: lance_fuzz_heap::Heap = lance_fuzz_heap::Heap;

/// Declares a libFuzzer target, whose cases have this focus unless a campaign gives another.
#[macro_export]
macro_rules! target {
    ($focus:expr) => {
        use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

        fuzz_target!(init: $crate::start($focus), |input: $crate::Input| -> Corpus { $crate::fuzz(input) });

        fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(data, size, max_size, seed)
        });


    };
}
