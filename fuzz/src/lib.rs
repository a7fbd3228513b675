// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The driver: the only code that links Lance and Arrow. It applies a case to a real dataset and
//! hands what Lance returns to the model's checks.

mod columnar;
mod datagen;
mod handover;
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
