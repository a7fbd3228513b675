// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The driver's tests, through the built target.

mod checks;
mod commit;
mod compact;

mod fixtures;
mod fts;
mod index;
mod libfuzzer;
mod lineage;
mod mem_wal;
mod near_duplicates;
mod no_false_alarm;
mod other_tables;
mod race;
mod read;

mod refs;
mod routes;
mod schema;
mod start;
mod vector;
mod write;

use std::fs;

use lance_fuzz_model::Case;
use lance_fuzz_model::base::mismatch::Check;
use lance_fuzz_model::base::symptom::{Kind, Symptom};
use lance_fuzz_tests::*;
use rstest::rstest;
