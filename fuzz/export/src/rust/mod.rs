// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A `#[tokio::test]` on Lance's public API, which fails where the bug is present.

mod alike;
mod arrays;
mod arrow;
mod blob;
mod commit;
mod compact;
mod fault;
mod fragment;
mod full_text;
mod history;
mod imports;
mod index;
mod inspect;
mod lance_api;
mod legacy;
mod lineage;
mod mem_wal;
mod memtable;
mod metadata;
mod read;
mod refusal;
mod remap;
mod request;
mod rows;
mod schema;
mod table;
mod vector;
mod write;

use itertools::Itertools;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::{Op, OpKind};

use self::refusal::{ending, guarded};
use self::request::request;
use self::table::{scan_of, table_check};
use crate::layout::{self, indent};
use crate::plan::{Outcome, Plan, Step, TableCheck};

const NAME_WORDS: usize = 10;
/// Besides queries, the ops that need no mutable handle.
const LEAVE_HANDLE: [OpKind; 4] = [OpKind::Tag, OpKind::DropTag, OpKind::Age, OpKind::Cleanup];

const ROWS: &str = r#"/// As text, which sorts, and in which NaN equals NaN.
fn rows(batch: &RecordBatch) -> Vec<String> {
VALIDATION
    let options = FormatOptions::new().with_null("NULL").with_quoted_strings(true);
    let cell = |column: &ArrayRef, row| {
        let formatter = ArrayFormatter::try_new(column, &options).unwrap();
        formatter.value(row).to_string()
    };
    let cells = |row| batch.columns().iter().map(|column| cell(column, row)).collect::<Vec<_>>();
    (0..batch.num_rows()).map(|row| cells(row).join(", ")).collect()
}"#;

const VALIDATION: &str = "    for column in batch.columns() {
        column.to_data().validate_full().unwrap();
    }
";

const SORTED: &str = "fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}";

pub fn test(plan: &Plan) -> Result<String, Misfit> {
    let steps: Vec<_> = plan.steps.iter().map(|it| step(plan, it)).try_collect()?;
    let note = |name: &str| format!("let {name} = dataset.version().version;");
    let steps = plan.noting_versions(steps, note).into_iter();
    let steps = steps.filter(|it| !it.is_empty()).join("\n\n");
    let has_external = layout::words(&steps).iter().any(|it| it == "blob_folder");
    let folder = if has_external {
        "let blob_folder = TempStrDir::default();\n"
    } else {
        ""
    };
    let writers = mem_wal::declarations(&steps);
    let mut body = format!("{}{folder}{writers}{}\n{steps}", knobs(plan), uri(plan));
    if plan.attempts > 1 {
        let (attempts, once) = (plan.attempts, indent(&body));
        body =
            format!("// The bug shows only in some runs.\nfor _ in 0..{attempts} {{\n{once}\n}}");
    }
    let areas = [
        history::HELPERS,
        lineage::HELPERS,
        metadata::HELPERS,
        fragment::HELPERS,
        fault::HELPERS,
        mem_wal::HELPERS,
        alike::HELPERS,
        inspect::HELPERS,
        remap::HELPERS,
        lance_api::helpers(),
    ]
    .concat();
    let filled = areas.iter().map(|(_, code)| lance_api::fill(code));
    let filled = filled.collect_vec();
    let areas = (areas.iter().zip(&filled)).map(|((name, _), code)| (*name, code.as_str()));
    let of_areas = layout::called(&areas.collect_vec(), &body);
    let words = layout::words(&format!("{body}\n{}", of_areas.join("\n")));
    let validation = if plan.validates_arrays {
        VALIDATION
    } else {
        ""
    };
    let rows = ROWS.replace("VALIDATION\n", validation);
    let helpers = [
        ("rows", rows.as_str()),
        ("sorted", SORTED),
        ("blobs", arrow::BLOBS),
        ("external_blobs", arrow::EXTERNAL_BLOBS),
    ]
    .into_iter();
    let helpers = helpers.filter(|(name, _)| words.iter().any(|word| word == name));
    let helpers = helpers.map(|(_, code)| code).chain(of_areas);
    let helpers = helpers
        .map(|code| format!("{}\n\n", code.trim_end()))
        .join("");
    let about = plan.title.iter().chain(&plan.upstream);
    Ok(format!(
        "{}\n\n{helpers}{}#[tokio::test]\nasync fn {}() -> lance::Result<()> {{\n{}\n    Ok(())\n}}\n",
        imports::of(&format!("{helpers}{body}")),
        about.map(|line| format!("// {}\n", escape(line))).join(""),
        name(plan),
        indent(&body),
    ))
}

fn knobs(plan: &Plan) -> String {
    let knobs = plan.settings.knobs.iter();
    let lines = knobs.map(|(name, value)| {
        format!(
            "unsafe {{ std::env::set_var({}, {}) }};\n",
            text(name),
            text(value)
        )
    });
    match lines.collect::<String>() {
        none if none.is_empty() => none,
        lines => {
            format!("// Lance reads these once, so run this test in a process of its own.\n{lines}")
        }
    }
}

/// The name of the test's function.
pub fn name(plan: &Plan) -> String {
    let title = plan.title.as_deref().unwrap_or("fuzz case").to_lowercase();
    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(NAME_WORDS);
    ["test"].into_iter().chain(words).join("_")
}

/// Each `memory://` that Lance opens is new and empty, so a test that reopens needs a folder.
fn uri(plan: &Plan) -> &'static str {
    let is_reopened = plan.steps.iter().any(|step| step.opens_anew());
    match plan.storage() {
        Storage::Memory if plan.scripts_store() => fault::URI,
        _ if plan.needs_memory() => {
            "let uri: &str = &format!(\"shared-memory://{}/table\", Uuid::new_v4());"
        }
        Storage::Memory if !is_reopened => "let uri = \"memory://\";",
        Storage::FileUri => {
            "let folder = TempStrDir::default();\n\
             let uri: &str = &format!(\"file://{}\", folder.as_str());"
        }
        _ => "let folder = TempStrDir::default();\nlet uri = folder.as_str();",
    }
}

fn step(plan: &Plan, step: &Step) -> Result<String, Misfit> {
    let code = match step.staging() {
        Some((_, staging)) => commit::stage(plan, step, staging)?,
        None => fault::around(step, &request(plan, step)?)?,
    };
    let code = match step.op {
        _ if step.staging().is_some() => code,
        Op::Create(_) | Op::Reopen => format!("{code}{}", fault::wrapping(plan)),
        _ if history::opens_another_store(step) => format!("{code}{}", fault::wrapping(plan)),
        Op::Commit(_) => format!(
            "{}{}",
            guarded(&code, &step.outcome),
            commit::afterwards(step)?
        ),
        _ => guarded(&code, &step.outcome),
    };
    let checks = step.checks.iter().map(|check| table_check(step, *check));
    let mut parts: Vec<_> = [Ok(code)].into_iter().chain(checks).try_collect()?;
    parts.extend(mem_wal::assertions(plan, step)?);
    history::audited(plan, step, parts.join("\n\n"))
}

/// Declares the handle, mutable only if it changes before the next reopen declares another.
fn binding(plan: &Plan, step: &Step) -> &'static str {
    let later = plan.steps[step.number..].iter().map(|it| it.op.kind());
    let later = later.filter(|kind| !mem_wal::OF_WRITERS.contains(kind));
    let mut served = later.take_while(|kind| *kind != OpKind::Reopen);
    let is_read_only = |kind: OpKind| {
        matches!(kind, OpKind::Stage | OpKind::Fault)
            || LEAVE_HANDLE.contains(&kind)
            || kind.is_query()
    };
    match plan.scripts_store() || !served.all(is_read_only) {
        true => "let mut dataset",
        false => "let dataset",
    }
}

/// `set_up` binds `reader` and `params`.
fn create(plan: &Plan, step: &Step, set_up: &str) -> String {
    let (handle, request) = (
        binding(plan, step),
        "Dataset::write(reader, uri, Some(params)).await",
    );
    match &step.outcome {
        Outcome::MayEndHere(refusals) => format!(
            "{set_up}\nlet result = {request};\n{}\n{handle} = result?;",
            ending(refusals)
        ),
        _ => format!("{set_up}\n{handle} = {request}?;"),
    }
}

fn escape(text: &str) -> String {
    layout::escape(text, |code| format!("\\u{{{code:x}}}"))
}

fn text(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

/// A struct with these fields set, and the others at their defaults.
fn with_defaults(name: &str, fields: impl IntoIterator<Item = Option<String>>) -> String {
    match fields
        .into_iter()
        .flatten()
        .map(|field| format!("    {field},\n"))
        .join("")
    {
        fields if fields.is_empty() => format!("{name}::default()"),
        fields => format!("{name} {{\n{fields}    ..Default::default()\n}}"),
    }
}
