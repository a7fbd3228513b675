// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case as a person would say it: SQL, rows and options.

use itertools::Itertools;

use crate::expect::{Misfit, Model};
use crate::op::Op;
use crate::op::compact::{Compact, CompactMode, Deletions};
use crate::op::index::{CreateIndex, IndexKind, OptimizeMode};
use crate::op::write::{BySource, Fill, Matched, MergeInsert, Update};
use crate::predicate::Predicate;
use crate::table::Table;
use crate::types::Name;
use crate::value::Row;
use crate::{Case, sql};

const CLOSING_STEP: &str = "reopen with empty caches, read everything and validate()";

pub fn settings(case: &Case) -> String {
    let settings = &case.settings;
    let row_ids = if settings.stable_row_ids { "on" } else { "off" };
    format!(
        "file version {}, stable row ids {row_ids}, stored {}",
        settings.version, settings.storage
    )
}

/// The settings, then every step by its number.
pub fn case(case: &Case) -> String {
    let tables = Model::tables(case);
    let steps = tables.iter().enumerate().map(|(at, table)| {
        let text = step_on(case.ops.get(at), table).replace('\n', "\n     ");
        format!("{:>3}. {text}\n", at + 1)
    });
    format!("{}\n{}", settings(case), steps.format(""))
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

fn sizes(batch_rows: Option<u32>, file_rows: Option<u32>) -> String {
    options([
        number("rows per batch", batch_rows),
        number("max_rows_per_file", file_rows),
    ])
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
    let only = filter(op.filter(), table)?;
    Ok(match op {
        Op::Create(op) => fill("CREATE TABLE", op),
        Op::Overwrite(op) => fill("OVERWRITE TABLE", op),
        Op::Append(op) => format!(
            "APPEND ({}){}",
            names(&op.columns),
            sizes(op.batch_rows, op.file_rows)
        ),
        Op::Delete(_) => format!("DELETE{only}"),
        Op::Update(op) => format!("UPDATE SET {}{only}", assignments(op, table)?),
        Op::MergeInsert(op) => merge_insert(op, table)?,
        Op::AddColumn(op) => {
            let definition = op
                .sql
                .as_ref()
                .map(|it| sql::typed_expr(it, &op.ty, &table.schema));
            let definition = definition.transpose()?.map(|it| format!(" AS {it}"));
            format!(
                "ADD COLUMN {} {}{}",
                op.name,
                op.ty,
                definition.unwrap_or_default()
            )
        }
        Op::DropColumn(op) => format!("DROP COLUMN {}", op.name),
        Op::Scan(op) => {
            let clause = |word, value: Option<u32>| value.map(|it| format!(" {word} {it}"));
            let paging = [clause("LIMIT", op.limit), clause("OFFSET", op.offset)];
            format!(
                "SELECT {}{only}{}",
                names(&op.columns),
                paging.iter().flatten().format("")
            )
        }
        Op::Count(_) => format!("SELECT count(*){only}"),
        Op::Take(op) => format!(
            "TAKE {} AT {:?}",
            names(&op.columns),
            op.positions(table.rows.len())
        ),
        Op::Reopen => CLOSING_STEP.to_owned(),
        Op::CreateIndex(op) => create_index(op),
        Op::OptimizeIndices(op) => match op.mode {
            OptimizeMode::Auto => "OPTIMIZE INDICES".to_owned(),
            mode => format!("OPTIMIZE INDICES [{}]", format!("{mode:?}").to_lowercase()),
        },
        Op::DropIndex(op) => format!("DROP INDEX {}", op.name),
        Op::Nearest(op) => format!(
            "SELECT the {} nearest to {:?} in {} by {:?}{only}",
            op.k, op.query, op.column, op.metric
        ),
        Op::Match(op) => {
            let how = if op.all { "all" } else { "any" };
            format!(
                "SELECT where {} matches {how} of {:?}{only}",
                op.column, op.words
            )
        }
        Op::Compact(op) => compact(op),
        Op::Tag(op) => format!("TAG this version as {}", op.name),
        Op::Restore(op) => format!("RESTORE the version tagged {}", op.tag),
        Op::Migrate(op) => format!(
            "OVERWRITE with the same rows, in file version {}",
            op.version
        ),
    })
}

fn fill(verb: &str, op: &Fill) -> String {
    format!(
        "{verb} ({}){}",
        op.schema.iter().format(", "),
        sizes(op.batch_rows, op.file_rows)
    )
}

fn assignments(op: &Update, table: &Table) -> Result<String, Misfit> {
    let assignments = op.set.iter().map(|(name, value)| {
        let value = sql::expr(value, &table.field(name)?.ty, &table.schema)?;
        Ok(format!("{} = {value}", sql::name(name)))
    });
    assignments.process_results(|mut texts| texts.join(", "))
}

fn merge_insert(op: &MergeInsert, table: &Table) -> Result<String, Misfit> {
    let matched = match &op.matched {
        Matched::Keep => String::new(),
        Matched::Update => " WHEN MATCHED UPDATE".to_owned(),
        Matched::UpdateIf(it) => format!(
            " WHEN MATCHED AND {} UPDATE",
            sql::condition(it, &table.schema)?
        ),
        Matched::Delete => " WHEN MATCHED DELETE".to_owned(),
        Matched::Fail => " WHEN MATCHED FAIL".to_owned(),
    };
    let insert = if op.insert {
        " WHEN NOT MATCHED INSERT"
    } else {
        ""
    };
    let by_source = match &op.by_source {
        BySource::Keep => String::new(),
        BySource::Delete => " WHEN NOT MATCHED BY SOURCE DELETE".to_owned(),
        BySource::DeleteIf(it) => format!(
            " WHEN NOT MATCHED BY SOURCE DELETE{}",
            filter(Some(it), table)?
        ),
    };
    let options = options([
        flag("first seen wins", op.first_seen),
        flag("use_index = false", op.ignore_index),
        number("rows per batch", op.batch_rows),
    ]);
    let (columns, on) = (names(&op.columns), names(&op.on));
    Ok(format!(
        "MERGE ({columns}) ON {on}{matched}{insert}{by_source}{options}"
    ))
}

fn create_index(op: &CreateIndex) -> String {
    let is_vector = op.kind == IndexKind::IvfFlat;
    let options = options([
        number(
            if is_vector {
                "partitions"
            } else {
                "rows per zone"
            },
            op.size,
        ),
        flag(&format!("{:?}", op.metric), is_vector),
        flag("replace", op.replace),
    ]);
    format!(
        "CREATE {:?} INDEX {} ON {}{options}",
        op.kind, op.name, op.column
    )
}

fn compact(op: &Compact) -> String {
    let options = options([
        number("target_rows_per_fragment", op.target_rows),
        flag(
            "materialize_deletions_threshold = 0",
            op.deletions == Deletions::Any,
        ),
        flag(
            "materialize_deletions = false",
            op.deletions == Deletions::Never,
        ),
        flag(&format!("{:?}", op.mode), op.mode != CompactMode::Reencode),
        flag("defer_index_remap", op.defer_remap),
        flag("index_remap_mode = Compact", op.compact_remap),
        number("batch_size", op.batch_rows),
        number("max_source_fragments", op.max_fragments),
    ]);
    format!("COMPACT{options}")
}
