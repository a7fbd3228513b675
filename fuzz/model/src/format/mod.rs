// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case, and the text in which it is stored.

pub mod bug;
pub mod case;
pub mod describe;
mod lexer;
mod migrate;
pub mod pylance;
pub mod text;
