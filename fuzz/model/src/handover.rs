// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case whose first ops another release of Lance has run.
//!
//! The model predicts neither version numbers nor which allowed outcome an op has. So the side that
//! runs an op keeps a [`Record`] of it, by which the other side brings its own model forward.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::expect::{Effect, Misfit, Model};
use crate::op::Op;
use crate::table::Table;

/// The dataset, in a [`Handover`]'s folder.
pub const TABLE_DIR: &str = "table";
/// Beside it, the target leaves a [`Record`] of each op of a case that passed, as a JSON list.
pub const RECORDS_FILE: &str = "records.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    pub folder: PathBuf,
    /// The major version of the release that wrote there.
    pub major: u32,
    /// One for each op that it ran.
    pub records: Vec<Record>,
}

/// What Lance chose in one op.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Which of the allowed effects the op had. None if it was refused or skipped.
    pub effect: Option<usize>,
    /// The number of the handle's version afterwards.
    pub version: u64,
    /// For each column afterwards, whether it is declared without NULLs.
    pub required: Vec<bool>,
}

/// The model is settled for the op.
fn effects(model: &Model, op: &Op) -> Result<Vec<Effect>, Misfit> {
    let expectation = model.expect(op)?;
    let effects = expectation.success.into_iter().chain(expectation.others);
    Ok(effects.collect())
}

impl Model {
    /// Which of the effects that the op may have leaves this table.
    pub fn effect_leaving(&self, op: &Op, table: &Table) -> Option<usize> {
        let model = self.settled(op);
        let effects = effects(&model, op).ok()?;
        if effects.len() == 1 {
            return Some(0);
        }
        effects.iter().position(|effect| {
            let left = effect.table.as_ref().unwrap_or(&model.table);
            left.names() == table.names()
                && left.indices == table.indices
                && left.rows.iter().sorted().eq(table.rows.iter().sorted())
        })
    }

    /// Takes the outcome that the op had elsewhere.
    pub fn follow(&mut self, op: &Op, record: &Record) -> Result<(), Misfit> {
        let mut next = self.settled(op);
        match (effects(&next, op), record.effect) {
            // The op was skipped, so not even its prefix is used up.
            (Err(_), None) => return Ok(()),
            (Ok(_), None) => {}
            (effects, Some(nth)) => {
                let accepted = || Misfit(format!("{} was accepted, but is invalid", op.kind()));
                let mut effect = effects?.into_iter().nth(nth).ok_or_else(accepted)?;
                if let (Some(table), Some(name)) = (&mut effect.table, &effect.computed) {
                    let fields = Arc::make_mut(table).schema.iter_mut();
                    for (field, required) in fields.zip(&record.required) {
                        if field.name == *name {
                            field.required = *required;
                        }
                    }
                }
                next.apply(effect);
            }
        }
        *self = next;
        Ok(())
    }
}
