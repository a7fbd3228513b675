// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Config and metadata updates, and the assertion that they last.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::metadata::{Holder, SetMetadata, Upgrade};
use lance_fuzz_model::types::Metadata;

use super::{keyword, text};
use crate::layout::{call, group};
use crate::plan::Step;

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[];

pub fn set_metadata(_: &Step, op: &SetMetadata) -> Result<String, Misfit> {
    let entry = |(key, value): (&String, &Option<String>)| {
        let value = value.as_deref().map_or_else(|| "None".to_owned(), text);
        format!("{}: {value}", text(key))
    };
    let entries = group("{", op.entries.iter().map(entry), "}");
    let (method, entries) = match &op.of {
        Holder::Config => ("ds.update_config", entries),
        Holder::Table => ("ds.update_metadata", entries),
        Holder::Schema => ("ds.update_schema_metadata", entries),
        Holder::Field(name) => (
            "ds.update_field_metadata",
            format!("{{{}: {entries}}}", text(name)),
        ),
    };
    let replace = keyword("replace", op.replace.then_some("True"));
    Ok(call(method, [entries].into_iter().chain(replace)))
}

pub fn upgrade(_: &Step, op: &Upgrade) -> Result<String, Misfit> {
    Err(Misfit(format!("pylance cannot migrate to {}", op.to)))
}

/// What the manifest says about the table after the step.
pub fn assertions(step: &Step) -> String {
    let same_map = |actual: &str, expected: &Metadata| {
        let entry = |(key, value): (&String, &String)| format!("{}: {}", text(key), text(value));
        let entries = group("{", expected.iter().map(entry), "}");
        format!("assert {actual} == {entries}, {actual}")
    };
    let lines = [
        same_map("ds.config()", &step.after.config),
        same_map("ds.metadata", &step.after.table_meta),
        same_map("ds.schema_metadata", &step.after.meta),
    ];
    lines.join("\n")
}
