// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A case whose first ops another release of Lance has run.
//!
//! The model predicts neither version numbers nor which allowed outcome an op has. So the side that
//! runs an op keeps a [`Record`] of it, by which the other side brings its own model forward.

use crate::ops::prelude::*;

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

/// The effects that the op may have. The model is settled for the op.
fn effects(model: &Model, op: &Op) -> Result<Vec<Effect>, InvalidOp> {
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

    /// Takes the outcome that the op had on another release.
    pub fn follow(&mut self, op: &Op, record: &Record, release: Major) -> Result<(), InvalidOp> {
        let mut next = self.settled(op);
        next.set_release(release);
        match (effects(&next, op), record.effect) {
            // The op was skipped, so not even its prefix is used up.
            (Err(_), None) => return Ok(()),
            (Ok(_), None) => {}
            (effects, Some(nth)) => {
                let accepted = || InvalidOp(format!("{} was accepted, but is invalid", op.kind()));
                let mut effect = effects?.into_iter().nth(nth).ok_or_else(accepted)?;
                if let (Some(table), Some(name)) = (&mut effect.table, &effect.computed) {
                    let fields = Arc::make_mut(table).schema.iter_mut();
                    for (field, required) in fields.zip(&record.required) {
                        if field.name == *name {
                            field.nullable = !required;
                        }
                    }
                }
                next.apply(effect);
            }
        }
        next.set_release(self.settings.release);
        *self = next;
        Ok(())
    }
}
