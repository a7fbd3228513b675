// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cases, their generation, and the row model that says what Lance must answer.
//!
//! This crate does no I/O and links neither Lance nor Arrow, so it cannot borrow Lance's answers.
//! Its modules are layers. Each imports only from those before it in this order, which
//! `tests/layers.rs` holds: [`base`], [`eval`], [`state`], [`ops`], [`format`], [`generate`],
//! [`triage`].

pub mod base;
pub mod eval;
pub mod format;
pub mod generate;
pub mod ops;
pub mod state;
pub mod triage;

pub use self::base::settings::Settings;
pub use self::format::case::Case;
