// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches of text: by an inverted index, and for near duplicates by MinHash.
//!
//! The model searches by brute force: it tests every document against the query. [`check`] judges
//! the answers of inverted indices, and [`minhash`] those of MinHash indices.

mod analyze;
mod bind;
pub mod check;
pub mod corpus;
mod drift;
pub mod errors;
mod facts;
pub mod hits;
mod index;
mod leaf;
mod memtable;
pub mod minhash;
mod query;
mod search;
mod sql_search;

pub use self::analyze::*;
pub use self::drift::{assume_any_drift, track_drift};
pub use self::index::text_training;
pub use self::memtable::*;
pub use self::minhash::MinHashSearch;
pub use self::query::*;
pub use self::search::*;
pub use self::sql_search::SqlSearch;
