// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tags, time travel, restores, cleanups and moves to another file version.

mod lines;
mod names;

pub use self::lines::{branch, clone_table, drop_branch, switch};
use self::names::is_tag_name;
use super::write::writing;
use super::{Effect, Expectation, Misfit, Model, fits, refusal};
use crate::history::{History, Version};
use crate::op::history::{
    Age, At, AutoCleanup, Cleanup, DropTag, Migrate, Restore, Select, Tag, Visit,
};
use crate::table::Table;

/// An op that commits nothing. Later ops see the version that it leads to.
fn changing(
    model: &Model,
    change: impl FnOnce(&mut History) -> Result<(), Misfit>,
) -> Result<Expectation, Misfit> {
    let mut history = model.history.clone();
    change(&mut history)?;
    let visited = history.visited().map(|it| &it.table);
    let has_switched = history.current() != model.history.current();
    let switched = history.here().back(0).filter(|_| has_switched);
    Ok(Expectation::of(Effect {
        view: visited.or(switched).cloned(),
        history: Some(history),
        ..Effect::default()
    }))
}

/// An op on a version, which is refused if that is named by a tag that does not exist.
fn with_version(
    model: &Model,
    at: &At,
    expect: impl FnOnce(Version) -> Result<Expectation, Misfit>,
) -> Result<Expectation, Misfit> {
    if let At::Tag(name) = at {
        fits!(is_tag_name(name)?, "no tag can have the name {name}");
    }
    match model.history.find(at)? {
        Some(version) => expect(version),
        None => Ok(Expectation::unchanged().must_refuse(true, refusal::NO_SUCH_TAG)),
    }
}

pub fn tag(model: &Model, op: &Tag) -> Result<Expectation, Misfit> {
    let is_allowed = is_tag_name(&op.name)?;
    let exists = model.history.tag(&op.name).is_some();
    let expectation = with_version(model, &op.at, |version| {
        changing(model, |history| {
            history.set_tag(&op.name, Some(version));
            Ok(())
        })
    })?;
    Ok(expectation
        .must_refuse(exists && !op.update, refusal::TAG_EXISTS)
        .must_refuse(!exists && op.update, refusal::NO_SUCH_TAG)
        .must_refuse(!is_allowed, refusal::BAD_REF_NAME))
}

pub fn drop_tag(model: &Model, op: &DropTag) -> Result<Expectation, Misfit> {
    let is_allowed = is_tag_name(&op.name)?;
    let expectation = changing(model, |history| {
        history.set_tag(&op.name, None);
        Ok(())
    })?;
    Ok(expectation
        .must_refuse(model.history.tag(&op.name).is_none(), refusal::NO_SUCH_TAG)
        .must_refuse(!is_allowed, refusal::BAD_REF_NAME))
}

pub fn visit(model: &Model, op: &Visit) -> Result<Expectation, Misfit> {
    with_version(model, &op.at, |version| {
        changing(model, |history| {
            history.visit(version);
            Ok(())
        })
    })
}

/// A restore brings back the rows, the schema, the indices, the config and the file version.
pub fn restore(model: &Model, op: &Restore) -> Result<Expectation, Misfit> {
    fits!(
        op.tag.is_empty() == op.back.is_some(),
        "a restore has either `tag` or `back`"
    );
    with_version(model, &op.at(), |Version { line, table }| {
        fits!(
            line == *model.history.current(),
            "a version of {line} is restored on that line"
        );
        let undoes = (model.table.has_stable_row_ids && !table.has_stable_row_ids)
            || (model.table.has_fixed_field_ids && !table.has_fixed_field_ids);
        let effect = Effect {
            table: Some(table),
            ..Effect::default()
        };
        Ok(Expectation::of(effect).must_refuse(undoes, refusal::UNDOES_MIGRATION))
    })
}

pub fn age(model: &Model, _: &Age) -> Result<Expectation, Misfit> {
    changing(model, |history| {
        history.age();
        Ok(())
    })
}

/// Where the model cannot tell whether a tagged version is selected, the driver does, by number.
pub fn cleanup(model: &Model, op: &Cleanup) -> Result<Expectation, Misfit> {
    let history = &model.history;
    let has_tags = history.tags().any(|(_, it)| it.line == *history.current());
    let selects_a_tag = history.selects_a_tag(&op.select)?;
    Ok(changing(model, |history| history.clean(op))?
        .may_refuse(has_tags && !op.skip_tagged, refusal::TAG_SELECTED)
        .must_refuse(selects_a_tag && !op.skip_tagged, refusal::TAG_SELECTED)
        .must_refuse(op.select == Select::Retain(0), refusal::RETAINS_NOTHING))
}

pub fn auto_cleanup(model: &Model, op: &AutoCleanup) -> Result<Expectation, Misfit> {
    fits!(op.retain != Some(0), "at least one version is retained");
    let mut table = Table::clone(&model.table);
    for (key, value) in op.entries() {
        match value {
            Some(value) => table.config.insert(key.to_owned(), value),
            None => table.config.remove(key),
        };
    }
    Ok(Expectation::becomes(table))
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
