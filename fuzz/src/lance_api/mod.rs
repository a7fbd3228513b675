// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The calls that differ between Lance's releases. `build.rs` sets `lance_from_15`.
//!
//! Each file has the name of the area that uses it, so an error here costs only that area.
//! `export/src/rust/` writes the same calls.

#[cfg(feature = "fragment")]
pub mod fragment;
#[cfg(feature = "mem_wal")]
pub mod mem_wal;
