// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that add, change and remove rows. The driver compares the whole table with the model's
//! after each, so this area has no checks of its own.

mod append;
mod blobs_via;
mod create;
mod data;
mod delete;
pub mod errors;
mod malformed;
mod merge;
mod merge_insert;
mod patch;
mod rows;
mod update;

pub use self::append::*;
pub use self::blobs_via::{BlobWriter, BlobsVia};
pub use self::create::*;
pub use self::data::*;
pub use self::delete::*;
pub use self::malformed::*;
pub use self::merge::merged;
pub use self::merge_insert::*;
pub use self::patch::*;
pub use self::rows::*;
pub use self::update::*;
