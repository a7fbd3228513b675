// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Config and metadata updates, the two migrations, and the assertion that they last.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::metadata::{Feature, Holder, SetMetadata, Upgrade};
use lance_fuzz_model::types::Metadata;

use super::text;
use crate::layout::group;
use crate::plan::{Step, version};

pub const IMPORTS: &[(&str, &str)] = &[];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[("text_map", TEXT_MAP)];

const TEXT_MAP: &str = "fn text_map(entries: &[(&str, &str)]) -> HashMap<String, String> {
    entries.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}";

fn optional(value: Option<&String>) -> String {
    value.map_or_else(|| "None".to_owned(), |it| format!("Some({})", text(it)))
}

pub fn set_metadata(_: &Step, op: &SetMetadata) -> Result<String, Misfit> {
    let entry = |(key, value): (&String, &Option<String>)| {
        format!("({}, {})", text(key), optional(value.as_ref()))
    };
    let entries = group("vec![", op.entries.iter().map(entry), "]");
    let replace = if op.replace { ".replace()" } else { "" };
    let request = match &op.of {
        Holder::Config => format!("dataset.update_config(entries){replace}.await?;"),
        Holder::Table => format!("dataset.update_metadata(entries){replace}.await?;"),
        Holder::Schema => format!("dataset.update_schema_metadata(entries){replace}.await?;"),
        Holder::Field(name) => format!(
            "dataset.update_field_metadata().{}({name}, entries.clone())?.await?;\n\
             for (key, value) in entries {{\n    \
             let field = dataset.schema().field({name}).unwrap();\n    \
             assert_eq!(field.metadata.get(key).map(String::as_str), value);\n}}",
            if op.replace { "replace" } else { "update" },
            name = text(name),
        ),
    };
    Ok(format!(
        "let entries: Vec<(&str, Option<&str>)> = {entries};\n{request}"
    ))
}

pub fn upgrade(_: &Step, op: &Upgrade) -> Result<String, Misfit> {
    let method = match op.to {
        Feature::StableRowIds => "migrate_to_stable_row_ids",
        Feature::NonReusableFieldIds => "migrate_to_non_reusable_field_ids",
    };
    Ok(format!("dataset.{method}().await?;"))
}

fn same_map(actual: &str, expected: &Metadata) -> String {
    let entry = |(key, value): (&String, &String)| format!("({}, {})", text(key), text(value));
    let entries = group("text_map(&[", expected.iter().map(entry), "])");
    format!("assert_eq!({actual}, &{entries});")
}

/// What the manifest says about the table after the step.
pub fn assertions(step: &Step) -> String {
    let table = &*step.after;
    let is = |method: &str, is_on: bool| {
        let not = if is_on { "" } else { "!" };
        format!("assert!({not}dataset.manifest().{method}());")
    };
    let lines = [
        same_map("dataset.config()", &table.config),
        same_map("dataset.metadata()", &table.table_meta),
        same_map("&dataset.schema().metadata", &table.meta),
        is("uses_stable_row_ids", table.has_stable_row_ids),
        is("uses_non_reusable_field_ids", table.has_fixed_field_ids),
    ];
    lines.into_iter().chain(fresh_field_ids(step)).join("\n")
}

/// A field that the step adds has an id that no version had since the migration.
fn fresh_field_ids(step: &Step) -> Option<String> {
    let line = step.before.ancestry();
    let line = line.take_while(|it| it.has_fixed_field_ids && step.model.can_read(it));
    let versions = line.map(|it| version(it.tick)).collect_vec();
    let (previous, older) = versions.split_first()?;
    let may_add = !matches!(step.op, Op::Restore(_) | Op::SetMetadata(_));
    (may_add && step.after.tick != step.before.tick && !older.is_empty()).then(|| {
        format!(
            "let kept = dataset.checkout_version({previous}).await?.schema().field_ids();\n\
             for version in {} {{\n    \
             for id in dataset.checkout_version(version).await?.schema().field_ids() {{\n        \
             let is_back = !kept.contains(&id) && dataset.schema().field_by_id(id).is_some();\n        \
             assert!(!is_back, \"the field id {{id}} is used again\");\n    }}\n}}",
            group("[", older.iter().cloned(), "]")
        )
    })
}
