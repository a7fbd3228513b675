// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cases, their generation, and the row model that says what Lance must answer.
//!
//! This crate does no I/O and links neither Lance nor Arrow, so it cannot borrow Lance's answers.
//!
//! ```text
//! generate, mutate -> bind -> Case -> expect | Lance -> check -> Finding -> shrink -> trigger
//! ```

pub mod bind;
pub mod bug;
pub mod case;
pub mod check;
pub mod deadline;
pub mod describe;
pub mod detour;
pub mod expect;
pub mod expr;
pub mod feedback;
pub mod finding;
pub mod full_text;
pub mod generate;
pub mod handover;
pub mod history;
pub mod knobs;
pub mod limits;
pub mod mark;
pub mod mutate;
pub mod op;
pub mod predicate;
pub mod protocol;
pub mod pylance;
pub mod release;
pub mod rivals;
pub mod rows;
pub mod shrink;
pub mod source;
pub mod sql;
pub mod swarm;
pub mod symptom;
pub mod table;
pub mod text;
pub mod trigger;
pub mod types;
pub mod value;
pub mod wal;

pub use case::{Case, Settings};

/// For serde: fields at their default are left out of the text.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
