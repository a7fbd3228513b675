// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What nearly every file of this crate uses.

pub use itertools::Itertools;
pub use lance_fuzz_model::base::errors::InvalidOp;
pub use lance_fuzz_model::base::types::{Class, Field, Metadata, Name, Type};
pub use lance_fuzz_model::base::value::{Row, Value};
pub use lance_fuzz_model::eval::sql;
pub use lance_fuzz_model::ops::Op;
pub use lance_fuzz_model::ops::commit::*;
pub use lance_fuzz_model::ops::compact::*;
pub use lance_fuzz_model::ops::damage::*;
pub use lance_fuzz_model::ops::fts::*;
pub use lance_fuzz_model::ops::index::*;
pub use lance_fuzz_model::ops::mem_wal::*;
pub use lance_fuzz_model::ops::namespace::{Call, Contents, Exchange, Namespace, NamespaceTable};
pub use lance_fuzz_model::ops::read::*;
pub use lance_fuzz_model::ops::refs::*;
pub use lance_fuzz_model::ops::schema::*;
pub use lance_fuzz_model::ops::size::*;
pub use lance_fuzz_model::ops::vector::*;
pub use lance_fuzz_model::ops::write::*;
pub use lance_fuzz_model::state::table::Table;

pub use crate::layout::{group, indent, list, only_if, words};
pub use crate::options::OptionList;
pub use crate::plan::context::{Context, Phase};
pub use crate::plan::links::version;
pub use crate::plan::{Outcome, Plan, Step, TableCheck};

pub type Result<T, E = InvalidOp> = std::result::Result<T, E>;

/// Generated code, or why it cannot be written.
pub type Code = Result<String>;

pub fn refuse<T>(reason: &str) -> Result<T> {
    Err(InvalidOp(reason.to_owned()))
}

pub fn try_map<T, U>(
    items: impl IntoIterator<Item = T>,
    convert: impl FnMut(T) -> Result<U>,
) -> Result<Vec<U>> {
    items.into_iter().map(convert).collect()
}
