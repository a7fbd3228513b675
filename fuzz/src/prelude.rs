// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What nearly every file that runs or checks an op needs.
//!
//! Of Lance, it names only what every build uses: a name here that Lance drops stops all builds.

pub use std::sync::Arc;

pub use arrow::array::RecordBatch;
pub use futures::TryStreamExt;
pub use lance::Dataset;
pub use lance::dataset::scanner::Scanner;
pub use lance::dataset::{WriteMode, WriteParams};
pub use lance_fuzz_decode as decode;
pub use lance_fuzz_model::Case;
pub use lance_fuzz_model::base::compare::{self, Answer};
pub use lance_fuzz_model::base::errors::ErrorKind;
pub use lance_fuzz_model::base::mismatch::{Check, Mismatch};
pub use lance_fuzz_model::base::schema::pick;
pub use lance_fuzz_model::base::severity::Severity;
pub use lance_fuzz_model::base::symptom::{Kind, Site, Symptom};
pub use lance_fuzz_model::base::types::{Field, Name, Type};
pub use lance_fuzz_model::base::value::{Row, Value};
pub use lance_fuzz_model::eval::predicate::Predicate;
pub use lance_fuzz_model::eval::sql;
pub use lance_fuzz_model::ops::fts::check::Ranking;
pub use lance_fuzz_model::ops::model::Model;
pub use lance_fuzz_model::ops::{Op, outcome};
pub use lance_fuzz_model::state::lineage::CommitNumber;
pub use lance_fuzz_model::state::table::Table;
pub use lance_fuzz_model::triage::finding::Finding;
pub use lance_fuzz_protocol::Stats;

pub use crate::columnar::encode;
pub use crate::failure::{Failure, Locate, MustSucceed, Result, Verdict};
pub use crate::harness::Harness;
pub use crate::ops::{Reported, size_or, strings};
pub use crate::sabotage::Sabotage;
