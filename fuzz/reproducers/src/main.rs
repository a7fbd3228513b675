// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `reproducers NAME` runs one exported Rust test. Only the tests of `export --rust` use it.
//!
//! Lance is built under cargo-fuzz's flags alone, and cargo-fuzz builds no test harness. So each
//! test comes in as a module with a plain function, and `TESTS` lists them.

// A Lance that lacks an area lacks some of what the helpers call.
#[cfg(feature = "default")]
mod helpers;

type Test = fn() -> lance::Result<()>;

include!(concat!(env!("OUT_DIR"), "/tests.rs"));

fn main() -> Result<(), String> {
    let name = std::env::args().nth(1).unwrap_or_default();
    let found = TESTS.iter().find(|(test, _)| *test == name);
    let (_, test) = found.ok_or_else(|| format!("no test is named {name:?}"))?;
    test().map_err(|error| error.to_string())
}

// Instrumented code announces its counters at start, and no libFuzzer is here to take them.
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_8bit_counters_init(_start: *mut u8, _end: *mut u8) {}

#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_pcs_init(_start: *const usize, _end: *const usize) {}
