// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A standalone pylance script, which exits with an error where the bug is present.

mod arrays;
mod arrow;
mod blob;
mod commit;
mod compact;
mod fragment;
mod full_text;
mod history;
mod index;
mod lineage;
mod mem_wal;
mod metadata;
mod read;
mod rows;
mod schema;
mod vector;
mod write;

use itertools::Itertools;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::expect::refusal::Refusal;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::Class;

use crate::layout::{self, group, indent};
use crate::plan::{Outcome, Plan, Step, TableCheck};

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

const ROWS: &str = r#"def rows(table):
    """As text, which sorts, and in which NaN equals NaN."""
    return [repr(row) for row in table.to_pylist()]"#;

const ROWS_WITH_TIMES: &str = r#"def plain(cell):
    """Times stay numbers, since datetime cannot hold them all."""
    if not cell.is_valid:
        return None
    if pa.types.is_struct(cell.type):
        return [plain(field) for field in cell.values()]
    if pa.types.is_nested(cell.type):
        return [plain(item) for item in cell.values]
    return cell.value if pa.types.is_temporal(cell.type) else cell.as_py()


def rows(table):
    """As text, which sorts, and in which NaN equals NaN."""
    return [repr([plain(cell) for cell in row]) for row in zip(*table.columns)]"#;

/// The script, or the step that Python cannot express.
pub fn script(plan: &Plan) -> Result<String, Misfit> {
    let named = |it: &Step| {
        step(plan, it).map_err(|cause| {
            let (number, kind) = (it.number, it.op.kind());
            Misfit(format!(
                "Python cannot express step {number} ({kind}): {cause}"
            ))
        })
    };
    let steps: Vec<_> = plan.steps.iter().map(named).try_collect()?;
    let mut steps = plan.noting_versions(steps, |name| format!("{name} = ds.version"));
    steps.retain(|it| !it.is_empty());
    let body = format!("def reproduce(uri):\n{}", indent(&steps.join("\n\n")));
    let areas = [
        history::HELPERS,
        lineage::HELPERS,
        metadata::HELPERS,
        fragment::HELPERS,
        mem_wal::HELPERS,
    ]
    .concat();
    let helpers = layout::called(&areas, &body).into_iter().map(str::to_owned);
    let mut parts: Vec<_> = helpers.chain([body, entry(plan)]).collect();
    if layout::words(&parts.concat())
        .iter()
        .any(|word| word == "rows")
    {
        let mut fields = plan.steps.iter().flat_map(|it| &it.after.schema);
        let has_times = fields.any(|it| it.ty.any(&|ty| ty.class() == Class::Temporal));
        parts.insert(0, if has_times { ROWS_WITH_TIMES } else { ROWS }.to_owned());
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
    let areas = [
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
    ];
    let (standard, lance) = (
        used(&IMPORTS),
        used(&[&LANCE_IMPORTS, &areas.concat()[..]].concat()),
    );
    Ok(format!(
        "{}{standard}\n\n{lance}\n\n\n{code}\n",
        docstring(plan)
    ))
}

fn docstring(plan: &Plan) -> String {
    match (plan.title.as_deref().map(escape), &plan.upstream) {
        (Some(title), Some(link)) => format!("\"\"\"{title}\n\n{}\n\"\"\"\n\n", escape(link)),
        (Some(title), None) => format!("\"\"\"{title}\"\"\"\n\n"),
        (None, _) => String::new(),
    }
}

fn entry(plan: &Plan) -> String {
    let uri = match plan.storage() {
        _ if plan.needs_memory() => "\"shared-memory://bucket\" + folder",
        Storage::FileUri => "Path(folder).as_uri()",
        Storage::Memory | Storage::Path => "folder",
    };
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

fn request(plan: &Plan, step: &Step) -> Result<String, Misfit> {
    Ok(match &step.op {
        Op::Create(op) => write::create(step, op, &plan.settings)?,
        Op::Overwrite(op) => write::overwrite(step, op)?,
        Op::Append(op) => write::append(step, op)?,
        Op::Delete(_) => write::delete(step)?,
        Op::Update(op) => write::update(step, op)?,
        Op::MergeInsert(op) => write::merge_insert(step, op)?,
        Op::Reopen => format!("ds = {}\nds.validate()", history::reopening(step, &[])),
        Op::AddColumn(op) => schema::add_column(step, op)?,
        Op::DropColumn(op) => schema::drop_column(step, op)?,
        Op::AddData(op) => schema::add_data(step, op)?,
        Op::AlterColumn(op) => schema::alter_column(step, op)?,
        Op::Scan(op) => read::scan(step, op)?,
        Op::Count(op) => read::count(step, op)?,
        Op::Take(op) => read::take(step, op)?,
        Op::Sql(op) => read::sql(step, op)?,
        Op::Partition(op) => read::partition(step, op)?,
        Op::Paging(op) => read::paging(step, op)?,
        Op::CreateIndex(op) => index::create(step, op)?,
        Op::OptimizeIndices(op) => index::optimize(step, op)?,
        Op::DropIndex(op) => index::drop(step, op)?,
        Op::Prewarm(op) => index::prewarm(step, op)?,
        Op::Nearest(op) => vector::nearest(step, op)?,
        Op::Match(op) => full_text::text_match(step, op)?,
        Op::Search(op) => full_text::search(step, op)?,
        Op::TakeBlobs(op) => blob::take_blobs(step, op)?,
        Op::Compact(op) => compact::compact(op)?,
        Op::Migrate(op) => write::migrate(op),

        Op::Tag(op) => history::tag(step, op)?,
        Op::Restore(op) => history::restore(step, op)?,
        Op::DropTag(op) => history::drop_tag(op),
        Op::Visit(op) => history::visit(step, op)?,
        Op::Branch(op) => history::branch(step, op)?,
        Op::DropBranch(op) => history::drop_branch(op)?,
        Op::Clone(op) => history::clone_table(step, op)?,
        Op::Switch(op) => history::switch(step, op),
        Op::Age(_) => history::AGE.to_owned(),
        Op::Cleanup(op) => history::cleanup(step, op)?,
        Op::AutoCleanup(op) => history::auto_cleanup(op),

        Op::Lineage(op) => lineage::lineage(step, op)?,
        Op::TakeRows(op) => lineage::take_rows(step, op)?,
        Op::Delta(op) => lineage::delta(step, op)?,
        Op::Address(op) => lineage::address(step, op)?,

        Op::SetMetadata(op) => metadata::set_metadata(step, op)?,
        Op::Upgrade(op) => metadata::upgrade(step, op)?,

        Op::WriteColumns(_) | Op::UpdateColumns(_) | Op::Overlay(_) => commit::at_once(step)?,
        Op::FragmentAppend(_) | Op::FragmentDelete(_) | Op::FragmentAddColumn(_) => {
            commit::at_once(step)?
        }

        Op::Stage(_) => String::new(),
        Op::Fault(_) => return Err(Misfit("pylance has no store that fails".to_owned())),
        Op::Commit(op) => commit::commit(plan, step, op)?,
        Op::Crowd(op) => commit::crowd(step, op)?,

        Op::WalInit(_)
        | Op::WalOpen(_)
        | Op::WalPut(_)
        | Op::WalDelete(_)
        | Op::WalFlush(_)
        | Op::WalClose(_)
        | Op::WalFold(_)
        | Op::WalMaintain(_)
        | Op::WalEvolve(_)
        | Op::WalScan(_)
        | Op::WalLookup(_)
        | Op::WalNearest(_)
        | Op::WalMatch(_) => mem_wal::request(step)?,
    })
}

fn step(plan: &Plan, step: &Step) -> Result<String, Misfit> {
    let mut parts = vec![match step.staging() {
        Some((_, staging)) => commit::stage(plan, step, staging)?,
        None => guarded(&request(plan, step)?, &step.outcome),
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

/// pylance has no exception for each kind of error, so a refusal is known by its words alone.
fn guarded(code: &str, outcome: &Outcome) -> String {
    let attempt = |refusals: &[Refusal]| {
        let start = format!(
            "try:\n{}\nexcept (OSError, RuntimeError, ValueError)",
            indent(code)
        );
        if refusals.iter().any(|it| it.word.is_empty()) {
            return (format!("{start}:"), false);
        }
        let words = refusals.iter().map(|it| it.word).unique();
        let absent = words.map(|word| format!("{} not in str(error).lower()", text(word)));
        let test = absent.collect_vec().join(" and ");
        (
            format!("{start} as error:\n    if {test}:\n        raise"),
            true,
        )
    };
    let handled = |refusals| match attempt(refusals) {
        (code, true) => code,
        (code, false) => format!("{code}\n    pass"),
    };
    let allowed =
        |refusals: &[Refusal]| format!("# Lance may refuse this: {}.", refusals[0].reason);
    match outcome {
        Outcome::Succeeds => code.to_owned(),
        Outcome::MayBeRefused(it) => format!("{}\n{}", allowed(it), handled(it)),
        Outcome::MayEndHere(it) => format!("{}\n{}\n    return", allowed(it), attempt(it).0),
        Outcome::MustBeRefused(it) => {
            let message = text(&format!("accepted, though {}", it[0].reason));
            format!(
                "{}\nelse:\n    raise AssertionError({message})",
                handled(it)
            )
        }
    }
}

/// Binds `actual` to all of the table.
fn scan_of(table: &Table) -> String {
    let option = if table.has_blobs() {
        blob::AS_BYTES
    } else {
        ""
    };
    format!("actual = ds.to_table({option})")
}

fn table_check(step: &Step, check: TableCheck) -> Result<String, Misfit> {
    let table = &*step.after;
    Ok(match check {
        TableCheck::Rows => {
            let assertion = rows::same_rows(&table.schema, &table.rows)?;
            format!("{}\n{assertion}", scan_of(table))
        }
        TableCheck::Schema => {
            let schema = arrow::schema(&table.schema)?;
            let has_metadata = !table.meta.is_empty()
                || table
                    .schema
                    .iter()
                    .flat_map(|it| it.tree())
                    .any(|it| !it.meta.is_empty());
            let test = if has_metadata {
                "ds.schema.equals(expected, check_metadata=True)"
            } else {
                "ds.schema == expected"
            };
            format!(
                "expected = {schema}{}\nassert {test}, ds.schema",
                arrow::metadata(&table.meta)
            )
        }
        TableCheck::ResultTypes => {
            let types: Vec<_> = step
                .result_types()?
                .iter()
                .map(arrow::data_type)
                .try_collect()?;
            format!(
                "assert actual.schema.types == {}, actual.schema",
                group("[", types, "]")
            )
        }
        TableCheck::Metadata => metadata::assertions(step),
        TableCheck::Indices => format!(
            "names = {{index.name for index in ds.describe_indices()}}\n\
             assert sorted(names - {{\"__lance_frag_reuse\", \"__lance_mem_wal\"}}) == {}, names",
            texts(step.index_names().iter().map(|it| &**it))
        ),
    })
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
