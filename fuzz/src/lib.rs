// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The driver: the only code that links Lance and Arrow. It applies a case to a real dataset and
//! hands what Lance returns to the model's checks.

// What serves only an area that is left out is then unused.
#![cfg_attr(lacks_areas, allow(dead_code, unused_imports, unused_variables))]

mod areas;
mod build_info;
mod columnar;
#[cfg(feature = "datagen")]
mod datagen;
mod handover;
mod lance_api;
mod ops;
mod process;
mod run;
mod sabotage;
mod step;
mod store;
mod trial;
mod verify;

pub use process::fuzz::{Input, fuzz};
pub use process::mutation::{cross, mutate};
pub use process::start;
