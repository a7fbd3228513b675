// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case as a person would say it: SQL, rows and options.

use crate::base::prelude::*;
use crate::format::case::Case;
use crate::ops::Op;
use crate::state::table::Table;

pub fn settings(case: &Case) -> String {
    let settings = &case.settings;
    let has_stable_ids = settings.enable_stable_row_ids;
    let row_ids = if has_stable_ids { "on" } else { "off" };
    let variable = |(name, value)| format!(", {name}={value}");
    let env = settings.env.iter().map(variable).join("");
    let (version, storage) = (settings.data_storage_version, settings.storage);
    let place = match settings.storage {
        Storage::S3 => format!(" under {}/", settings.s3_prefix),
        _ if settings.external_manifest_store => " with an external manifest store".to_owned(),
        _ => String::new(),
    };
    format!("file version {version}, stable row ids {row_ids}, stored {storage}{place}{env}")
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
    let tables = case.tables().into_iter().enumerate();
    Vec::from_iter(tables.map(|(at, table)| step_on(case.ops.get(at), &table)))
}

pub fn step(case: &Case, step: usize) -> String {
    let table = case.tables().into_iter().nth(step).unwrap_or_default();
    step_on(case.ops.get(step), &table)
}

fn step_on(op: Option<&Op>, table: &Table) -> String {
    let op = op.unwrap_or(&Op::REOPEN);
    let text = (op.describe(table)).unwrap_or_else(|invalid| format!("{} ({invalid})", op.kind()));
    let rows = (op.rows().iter()).map(|row| format!("\n  ({})", row.iter().format(", ")));
    format!("{}{}", visible(&text), rows.format(""))
}

/// SQL strings hold their control characters as they are, which a terminal must not get.
fn visible(text: &str) -> String {
    let show = |letter: char| match letter.is_control() {
        true => letter.escape_debug().to_string(),
        false => letter.to_string(),
    };
    text.chars().map(show).collect()
}
