// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the file of nearly every op needs.

pub use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};

pub use super::bind::{Binder, scaled, unused_name};
pub use super::commit::Staging;
pub use super::facts::{Alteration, Fact, Role, StepFacts, traits};
pub use super::model::{Effect, Expectation, Model};
pub use super::operands::{has_blob, passes};
pub use super::operation::{Operation, Properties, select_list, some_in, where_clause};
pub use super::outcome::Checked;
pub(crate) use super::simplify::vary;
pub use super::simplify::{into_ops, scan_of, simpler_lists, thinned};
pub use super::{Op, OpKind, errors};
pub use crate::base::compare::{self, Answer};
pub use crate::base::draw::*;
pub use crate::base::mismatch::{Check, Mismatch};
pub use crate::base::owner::Owner;
pub use crate::base::pool;
pub use crate::base::prelude::*;
pub use crate::base::types::{check_distinct, check_fields, check_metadata};
pub use crate::base::value::row_bytes;
pub use crate::eval::expr::{Condition, Expr};
pub use crate::eval::predicate::{self, Function, Predicate, type_after};
pub use crate::eval::sql;
pub use crate::state::index::{Index, IndexKind};
pub use crate::state::lineage::{CommitNumber, RowLineage};
pub use crate::state::table::{Table, passing};
