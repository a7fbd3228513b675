// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, restores and moves to another file version.

use super::write::writing;
use super::{Effect, Expectation, Misfit, Model, fits, refusal};
use crate::op::history::{Migrate, Restore, Tag};
use crate::table::Table;
use crate::types::Name;

fn check_tag(name: &Name) -> Result<(), Misfit> {
    name.check()?;
    let is_plain = name
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || it == '_' || it == '-');
    fits!(
        is_plain,
        "a tag has only ASCII letters, digits, `_` and `-`"
    );
    Ok(())
}

pub fn tag(model: &Model, op: &Tag) -> Result<Expectation, Misfit> {
    check_tag(&op.name)?;
    let effect = Effect {
        tag: Some(op.name.clone()),
        ..Effect::default()
    };
    Ok(Expectation::of(effect).must_refuse(model.tags.contains_key(&op.name), refusal::TAG_EXISTS))
}

/// A restore brings back the rows, the schema, the indices and the file version.
pub fn restore(model: &Model, op: &Restore) -> Result<Expectation, Misfit> {
    check_tag(&op.tag)?;
    let table = model.tags.get(&op.tag).cloned();
    let is_missing = table.is_none();
    let effect = Effect {
        table,
        ..Effect::default()
    };
    Ok(Expectation::of(effect).must_refuse(is_missing, refusal::NO_SUCH_TAG))
}

/// Like any overwrite, this drops the indices.
pub fn migrate(table: &Table, op: &Migrate) -> Result<Expectation, Misfit> {
    fits!(
        !table.has_blobs(),
        "a scan returns no blob column that could be written back"
    );
    Ok(writing(Table {
        schema: table.schema.clone(),
        meta: table.meta.clone(),
        rows: table.rows.clone(),
        version: op.version,
        ..Table::default()
    }))
}
