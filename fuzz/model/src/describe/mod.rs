// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case as a person would say it: SQL, rows and options.

mod alike;
mod blob;
mod commit;
mod compact;
mod fragment;
mod history;
mod index;
mod legacy;
mod lineage;
mod mem_wal;
mod metadata;
mod read;
mod remap;
mod schema;
mod text;
mod vector;
mod write;

use itertools::Itertools;

pub use self::history::version;
use crate::expect::{Misfit, Model};
use crate::op::Op;
use crate::op::fragment::Via;
use crate::predicate::Predicate;
use crate::table::Table;
use crate::types::Name;
use crate::value::Row;
use crate::{Case, sql};

const CLOSING_STEP: &str = "reopen with empty caches, read everything and validate()";

pub fn settings(case: &Case) -> String {
    let settings = &case.settings;
    let row_ids = if settings.stable_row_ids { "on" } else { "off" };
    let knobs = settings
        .knobs
        .iter()
        .map(|(name, value)| format!(", {name}={value}"));
    format!(
        "file version {}, stable row ids {row_ids}, stored {}{}",
        settings.version,
        settings.storage,
        knobs.format("")
    )
}

/// The settings, then every step by its number.
pub fn case(case: &Case) -> String {
    let steps = steps(case).into_iter().enumerate();
    let steps =
        steps.map(|(at, text)| format!("{:>3}. {}\n", at + 1, text.replace('\n', "\n     ")));
    format!("{}\n{}", settings(case), steps.format(""))
}

/// Every step, the closing one too. This costs as much as one call of [`step`].
pub fn steps(case: &Case) -> Vec<String> {
    let tables = Model::tables(case).into_iter().enumerate();
    tables
        .map(|(at, table)| step_on(case.ops.get(at), &table))
        .collect()
}

pub fn step(case: &Case, step: usize) -> String {
    let table = Model::tables(case)
        .into_iter()
        .nth(step)
        .unwrap_or_default();
    step_on(case.ops.get(step), &table)
}

fn step_on(op: Option<&Op>, table: &Table) -> String {
    let Some(op) = op else {
        return CLOSING_STEP.to_owned();
    };
    let text = sentence(op, table).unwrap_or_else(|misfit| format!("{} ({misfit})", op.kind()));
    format!("{}{}", visible(&text), rows(op.rows()))
}

/// SQL strings hold their control characters as they are, which a terminal must not get.
fn visible(text: &str) -> String {
    let show = |it: char| match it.is_control() {
        true => it.escape_debug().to_string(),
        false => it.to_string(),
    };
    text.chars().map(show).collect()
}

fn rows(rows: &[Row]) -> String {
    rows.iter()
        .map(|row| format!("\n  ({})", row.iter().format(", ")))
        .join("")
}

/// The options that are set, in brackets.
fn options(options: impl IntoIterator<Item = Option<String>>) -> String {
    match options.into_iter().flatten().join(", ") {
        none if none.is_empty() => none,
        some => format!(" [{some}]"),
    }
}

fn number(name: &str, value: Option<u32>) -> Option<String> {
    value.map(|value| format!("{name} = {value}"))
}

fn flag(name: &str, is_set: bool) -> Option<String> {
    is_set.then(|| name.to_owned())
}

fn names(names: &[Name]) -> String {
    match names {
        [] => "*".to_owned(),
        _ => names.iter().map(sql::name).join(", "),
    }
}

fn filter(filter: Option<&Predicate>, table: &Table) -> Result<String, Misfit> {
    let text = filter
        .map(|it| sql::predicate(it, &table.schema, ""))
        .transpose()?;
    Ok(text
        .map(|text| format!(" WHERE {text}"))
        .unwrap_or_default())
}

fn sentence(op: &Op, table: &Table) -> Result<String, Misfit> {
    Ok(match op {
        Op::Create(op) => write::fill("CREATE TABLE", op),
        Op::Overwrite(op) => write::fill("OVERWRITE TABLE", op),
        Op::Delete(op) => format!("DELETE{}", filter(Some(&op.filter), table)?),
        Op::Append(op) => write::append(op, table)?,
        Op::Update(op) => write::update(op, table)?,
        Op::MergeInsert(op) => write::merge_insert(op, table)?,
        Op::AddColumn(op) => schema::add_column(op, table)?,
        Op::DropColumn(op) => schema::drop_column(op, table)?,
        Op::AddData(op) => schema::add_data(op, table)?,
        Op::AlterColumn(op) => schema::alter_column(op, table)?,
        Op::Scan(op) => read::scan(op, table)?,
        Op::Count(op) => read::count(op, table)?,
        Op::Take(op) => read::take(op, table)?,
        Op::Sql(op) => read::sql(op, table)?,
        Op::Partition(op) => read::partition(op, table)?,
        Op::Paging(op) => read::paging(op, table)?,
        Op::CreateIndex(op) => index::create(op, table)?,
        Op::OptimizeIndices(op) => index::optimize(op, table)?,
        Op::DropIndex(op) => index::drop(op, table)?,
        Op::Prewarm(op) => index::prewarm(op, table)?,
        Op::Nearest(op) => vector::nearest(op, table)?,
        Op::Match(op) => text::text_match(op, table)?,
        Op::Search(op) => text::search(op, table)?,
        Op::TakeBlobs(op) => blob::take_blobs(op, table),
        Op::Reopen => CLOSING_STEP.to_owned(),
        Op::Compact(op) => compact::compact(op),

        Op::Tag(op) => history::tag(op),
        Op::Restore(op) => history::restore(op),
        Op::Migrate(op) => history::migrate(op),
        Op::DropTag(op) => format!("DROP TAG {}", op.name),
        Op::Visit(op) => format!("CHECK OUT {}", history::version(&op.at)),
        Op::Branch(op) => history::branch(op),
        Op::DropBranch(op) => history::drop_branch(op),
        Op::Clone(op) => history::clone_table(op),
        Op::Switch(op) => format!("SWITCH to {}", op.to),
        Op::Age(_) => history::AGE.to_owned(),
        Op::Cleanup(op) => history::cleanup(op),
        Op::AutoCleanup(op) => history::auto_cleanup(op),

        Op::Lineage(op) => lineage::lineage(op, table)?,
        Op::TakeRows(op) => lineage::take_rows(op),
        Op::Delta(op) => lineage::delta(op),
        Op::Address(op) => lineage::address(op, table)?,

        Op::SetMetadata(op) => metadata::set_metadata(op),
        Op::Upgrade(op) => metadata::upgrade(op),

        Op::WriteColumns(op) => fragment::patch(op, Via::Replacement),
        Op::UpdateColumns(op) => fragment::patch(op, Via::Join),
        Op::Overlay(op) => fragment::patch(op, Via::Overlay),
        Op::FragmentAppend(op) => fragment::append(op, table)?,
        Op::FragmentDelete(op) => fragment::delete(op, table)?,
        Op::FragmentAddColumn(op) => fragment::add_column(op, table)?,

        Op::Stage(op) => commit::stage(op),
        Op::Commit(op) => commit::commit(op),
        Op::Fault(op) => commit::fault(op),
        Op::Crowd(op) => commit::crowd(op, table)?,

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
        | Op::WalMatch(_)
        | Op::WalSearch(_) => mem_wal::sentence(op, table)?,

        Op::Recluster(op) => remap::recluster(op),
        Op::RemapIndex(op) => format!("REMAP INDEX {}", op.name),
        Op::TrimRemaps(_) => "TRIM the fragment reuse index".to_owned(),
        Op::Similar(op) => alike::similar(op, table)?,
        Op::Duplicates(op) => alike::duplicates(op),
        Op::DescribeIndex(op) => format!("DESCRIBE INDEX {}", op.name),
        Op::SerializeCache(_) => {
            "reopen with an index cache that serializes its entries".to_owned()
        }
        Op::Legacy(op) => legacy::legacy(op, table)?,
        Op::MemtableSearch(op) => text::memtable_search(op, table)?,
    })
}
