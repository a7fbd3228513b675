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
    let mut history = model.history.clone();
    history.tags.insert(op.name.clone(), model.table.clone());
    let effect = Effect {
        history: Some(history),
        ..Effect::default()
    };
    Ok(Expectation::of(effect).must_refuse(
        model.history.tags.contains_key(&op.name),
        refusal::TAG_EXISTS,
    ))
}

/// A restore brings back the rows, the schema, the indices and the file version.
pub fn restore(model: &Model, op: &Restore) -> Result<Expectation, Misfit> {
    check_tag(&op.tag)?;
    let table = model.history.tags.get(&op.tag).cloned();
    let is_missing = table.is_none();
    let effect = Effect {
        table,
        ..Effect::default()
    };
    Ok(Expectation::of(effect).must_refuse(is_missing, refusal::NO_SUCH_TAG))
}

/// Like any overwrite, this drops the indices.
pub fn migrate(model: &Model, op: &Migrate) -> Result<Expectation, Misfit> {
    let table = &*model.table;
    fits!(
        !table.has_blobs(),
        "a scan returns no blob column that could be written back"
    );
    let mut next = Table {
        schema: table.schema.clone(),
        meta: table.meta.clone(),
        version: op.version,
        ..table.emptied()
    };
    next.insert(table.rows.iter().cloned());
    Ok(writing(next))
}

// PLACEHOLDERS
use crate::op::history::*;
pub fn drop_tag(_: &Model, _: &DropTag) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn visit(_: &Model, _: &Visit) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn branch(_: &Model, _: &Branch) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn drop_branch(_: &Model, _: &DropBranch) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn clone_table(_: &Model, _: &CloneTable) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn switch(_: &Model, _: &Switch) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn age(_: &Model, _: &Age) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn cleanup(_: &Model, _: &Cleanup) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}

pub fn auto_cleanup(_: &Model, _: &AutoCleanup) -> Result<Expectation, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
