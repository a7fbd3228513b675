// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Between the model's types and values, and Arrow's.

pub mod encode;
pub mod schema;

pub use lance_fuzz_decode as decode;
