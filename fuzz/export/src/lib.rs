// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes a case as a program that a Lance maintainer can run without the fuzzer.
//!
//! [`plan`] decides what to call and what to assert, from the model alone, so no Lance build is
//! needed. [`python`] and [`rust`] only spell that plan, with the calls that the driver makes. Each
//! has the model's areas, and one trait that every op implements there.

#[macro_use]
mod layout;

mod answer;
mod arrays;
mod helpers;
mod options;
pub mod plan;
mod prelude;
pub mod python;
pub mod rust;
