// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A standalone pylance script, which exits with an error where the bug is present.

mod alike;
mod arrays;
mod arrow;
mod blob;
mod commit;
mod compact;
mod fragment;
mod full_text;
mod history;
mod index;
mod inspect;
pub mod interactive;
mod legacy;
mod lineage;
mod mem_wal;
mod metadata;
mod read;
mod refusal;
mod request;
mod rows;
mod schema;
pub mod stepwise;
mod table;
mod vector;
mod write;

use itertools::Itertools;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::Class;

use self::refusal::guarded;
use self::request::request;
use self::table::{scan_of, table_check};
use crate::layout::{self, group, indent};
use crate::plan::{Plan, Step};

const IMPORTS: [(&str, &str); 8] = [
    ("environ", "import os"),
    ("tempfile", "import tempfile"),
    ("Counter", "from collections import Counter"),
    (
        "ThreadPoolExecutor",
        "from concurrent.futures import ThreadPoolExecutor",
    ),
    ("Decimal", "from decimal import Decimal"),
    ("inf", "from math import inf"),
    ("nan", "from math import nan"),
    ("Path", "from pathlib import Path"),
];
const LANCE_IMPORTS: [(&str, &str); 5] = [
    ("lance", "import lance"),
    ("pa", "import pyarrow as pa"),
    ("IndexConfig", "from lance.indices import IndexConfig"),
    (
        "FullTextOperator",
        "from lance.query import FullTextOperator",
    ),
    ("MatchQuery", "from lance.query import MatchQuery"),
];

const PLAIN: &str = r#"def plain(cell):
    """Times stay numbers, since datetime cannot hold them all."""
    if not cell.is_valid:
        return None
    if pa.types.is_struct(cell.type):
        return [plain(field) for field in cell.values()]
    if pa.types.is_nested(cell.type):
        return [plain(item) for item in cell.values]
    return cell.value if pa.types.is_temporal(cell.type) else cell.as_py()"#;

/// The script, or the step that Python cannot express.
pub fn script(plan: &Plan) -> Result<String, Misfit> {
    let mut steps = code_of_steps(plan)?;
    steps.retain(|it| !it.is_empty());
    let body = format!("def reproduce(uri):\n{}", indent(&steps.join("\n\n")));
    Ok(module(plan, vec![body, entry(plan)]))
}

fn code_of_steps(plan: &Plan) -> Result<Vec<String>, Misfit> {
    let named = |it: &Step| {
        step(plan, it).map_err(|cause| {
            let (number, kind) = (it.number, it.op.kind());
            Misfit(format!(
                "Python cannot express step {number} ({kind}): {cause}"
            ))
        })
    };
    let steps: Vec<_> = plan.steps.iter().map(named).try_collect()?;
    Ok(plan.noting_versions(steps, |name| format!("{name} = ds.version")))
}

/// Definitions, each under the name by which code calls it.
fn helpers() -> Vec<(&'static str, &'static str)> {
    [
        table::HELPERS,
        history::HELPERS,
        lineage::HELPERS,
        metadata::HELPERS,
        fragment::HELPERS,
        mem_wal::HELPERS,
        alike::HELPERS,
    ]
    .concat()
}

/// The imports from outside the standard library, each under the name that it binds.
fn lance_imports() -> Vec<(&'static str, &'static str)> {
    [
        &LANCE_IMPORTS,
        history::IMPORTS,
        lineage::IMPORTS,
        metadata::IMPORTS,
        fragment::IMPORTS,
        commit::IMPORTS,
        mem_wal::IMPORTS,
        full_text::IMPORTS,
        index::IMPORTS,
        read::IMPORTS,
        schema::IMPORTS,
        vector::IMPORTS,
        alike::IMPORTS,
    ]
    .concat()
}

/// The blocks of code, after the imports and the helpers that they need.
fn module(plan: &Plan, blocks: Vec<String>) -> String {
    let helpers = layout::called(&helpers(), &blocks.join("\n")).into_iter();
    let mut parts: Vec<_> = helpers.map(str::to_owned).chain(blocks).collect();
    if layout::words(&parts.concat())
        .iter()
        .any(|word| word == "rows")
    {
        parts.insert(0, rows_helper(plan_has_times(plan), plan.validates_arrays));
    }
    let called = layout::words(&parts.concat());
    for (name, helper) in [("hide", arrays::HIDE), ("external", arrow::EXTERNAL)] {
        if called.iter().any(|word| word == name) {
            parts.insert(0, helper.to_owned());
        }
    }
    if !plan.settings.knobs.is_empty() {
        let knobs = plan.settings.knobs.iter();
        parts.insert(
            0,
            knobs
                .map(|(name, value)| format!("os.environ[{}] = {}", text(name), text(value)))
                .join("\n"),
        );
    }
    let code = parts.join("\n\n\n");
    let words = layout::words(&code);
    let used = |imports: &[(&str, &str)]| {
        let used = imports
            .iter()
            .filter(|(name, _)| words.iter().any(|it| it == name));
        used.map(|(_, line)| line).unique().join("\n")
    };
    let (standard, lance) = (used(&IMPORTS), used(&lance_imports()));
    format!("{}{standard}\n\n{lance}\n\n\n{code}\n", docstring(plan))
}

fn plan_has_times(plan: &Plan) -> bool {
    let readings = plan.steps.iter().flat_map(|it| &it.audit.readings);
    let steps = plan.steps.iter().chain(readings.map(|it| &it.whole));
    steps
        .flat_map(|step| step.after.ancestry())
        .any(|table| has_times(table))
}

fn has_times(table: &Table) -> bool {
    let mut fields = table.schema.iter();
    fields.any(|field| field.ty.any(&|ty| ty.class() == Class::Temporal))
}

fn rows_helper(has_times: bool, validates_arrays: bool) -> String {
    let body = [
        Some(r#""""As text, which sorts, and in which NaN equals NaN.""""#),
        validates_arrays.then_some("table.validate(full=True)"),
        Some(match has_times {
            true => "return [repr([plain(cell) for cell in row]) for row in zip(*table.columns)]",
            false => "return [repr(row) for row in table.to_pylist()]",
        }),
    ];
    let body = indent(&body.into_iter().flatten().join("\n"));
    match has_times {
        true => format!("{PLAIN}\n\n\ndef rows(table):\n{body}"),
        false => format!("def rows(table):\n{body}"),
    }
}

fn docstring(plan: &Plan) -> String {
    match (plan.title.as_deref().map(escape), &plan.upstream) {
        (Some(title), Some(link)) => format!("\"\"\"{title}\n\n{}\n\"\"\"\n\n", escape(link)),
        (Some(title), None) => format!("\"\"\"{title}\"\"\"\n\n"),
        (None, _) => String::new(),
    }
}

/// The dataset's URI, in terms of the variable `folder`.
fn uri(storage: Storage, needs_memory: bool) -> &'static str {
    match storage {
        _ if needs_memory => "\"shared-memory://bucket\" + folder",
        Storage::FileUri => "Path(folder).as_uri()",
        Storage::Memory | Storage::Path => "folder",
    }
}

fn entry(plan: &Plan) -> String {
    let uri = uri(plan.storage(), plan.needs_memory());
    // A writer of a MemWAL may still be at work when the folder goes.
    let has_writer = plan.steps.iter().any(|it| matches!(it.op, Op::WalOpen(_)));
    let option = keyword("ignore_cleanup_errors", has_writer.then_some("True")).unwrap_or_default();
    let once =
        format!("with tempfile.TemporaryDirectory({option}) as folder:\n    reproduce({uri})");
    match plan.attempts {
        1 => once,
        attempts => format!(
            "# The bug shows only in some runs.\nfor _ in range({attempts}):\n{}",
            indent(&once)
        ),
    }
}

fn step(plan: &Plan, step: &Step) -> Result<String, Misfit> {
    let code = bare_request(plan, step)?;
    let mut parts = vec![match step.staging() {
        Some((_, staging)) if !commit::calls_lance(staging) => code,
        _ => guarded(&code, plan, &step.outcome),
    }];
    if let Op::Commit(_) = step.op {
        parts[0].push_str(&commit::afterwards(step)?);
    }
    for check in &step.checks {
        parts.push(table_check(step, *check)?);
    }
    parts.extend(mem_wal::assertion(step)?);
    history::audited(plan, step, parts.join("\n\n"))
}

/// The step's call, with nothing around it that catches a refusal.
fn bare_request(plan: &Plan, step: &Step) -> Result<String, Misfit> {
    match step.staging() {
        Some((_, staging)) => commit::stage(plan, step, staging),
        None => request(plan, step),
    }
}

fn on_handle(handle: &str, code: &str) -> String {
    format!("def read(ds):\n{}\n\nread({handle})", indent(code))
}

fn escape(text: &str) -> String {
    layout::escape(text, |code| format!("\\U{code:08x}"))
}

fn text(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

fn texts<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    group("[", items.into_iter().map(text), "]")
}

/// A keyword argument, if there is a value for it.
fn keyword(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|value| format!("{name}={value}"))
}
