// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What most tests need.

use std::path::PathBuf;

pub use itertools::Itertools;
pub use lance_fuzz_model::base::release::Major;
pub use lance_fuzz_model::base::types::{Class, Field, Name, Type};
pub use lance_fuzz_model::base::value::{Row, Value};
pub use lance_fuzz_model::format::bug::{Status, Trigger};
pub use lance_fuzz_model::format::{describe, text};
pub use lance_fuzz_model::ops::model::Model;
pub use lance_fuzz_model::ops::{Family, Op, OpKind};
pub use lance_fuzz_model::state::table::Table;
pub use lance_fuzz_model::triage::trigger::Trace;
pub use lance_fuzz_model::{Case, generate};
pub use rstest::rstest;

/// The case with these ops. The first is on line 2.
pub fn parse(ops: &str) -> Result<Case, text::ParseError> {
    format!("Case(format: 2, ops: [\n{ops}])").parse()
}

/// Each file that the pattern matches, with its text. There is at least one.
pub fn files(pattern: &str) -> Vec<(PathBuf, String)> {
    let paths = glob::glob(pattern).unwrap().map(Result::unwrap);
    let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    let files = paths.map(read).collect_vec();
    assert!(!files.is_empty(), "{pattern}");
    files
}

/// The rows of a table in a text file, each cut at its first ` => `. `#` starts a comment line.
pub fn pairs(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let rows = (table.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'));
    rows.map(|row| row.split_once(" => ").unwrap())
}

/// Whether the case has an open bug whose trigger matches none of its steps.
pub fn misses_its_trigger(case: &Case) -> bool {
    let open = case.bug.iter().find(|bug| bug.status == Status::Open);
    open.is_some_and(|bug| {
        let trace = Trace::of(case);
        !(0..=case.ops.len()).any(|step| bug.trigger.matches(&trace, step))
    })
}
