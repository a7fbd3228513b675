// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What one step needs from another: a version number, staged work, a store that fails.

use super::{Plan, Step};
use lance_fuzz_model::Settings;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::commit::Commit;
use lance_fuzz_model::types::Name;

/// The variable that holds the number of the last version that an op of this tick made.
pub fn version(tick: Tick) -> String {
    format!("version_{tick}")
}

/// A store in memory escapes the letters of a path in its own way, so no folder can stand in.
pub fn needs_memory<'a>(
    settings: &Settings,
    mut ops: impl Iterator<Item = &'a Op> + Clone,
) -> bool {
    settings.storage == Storage::Memory
        && (ops.clone()).any(|op| matches!(op, Op::Branch(op) if !op.name.is_ascii()))
        && !ops.any(|op| matches!(op, Op::Age(_)))
}

/// A clone stores its source's URI, and one of memory has a scheme, as that of a file does.
pub fn stand_in<'a>(settings: &Settings, mut ops: impl Iterator<Item = &'a Op>) -> Storage {
    match settings.storage {
        Storage::Memory if ops.any(|op| matches!(op, Op::Clone(_))) => Storage::FileUri,
        storage => storage,
    }
}

impl Plan {
    /// The step whose op this one commits, with the counts that this one asserts.
    pub(crate) fn staged_for(&self, commit: &Step, name: &Name) -> Result<Step, Misfit> {
        let is_it = |it: &&Step| it.staging().is_some_and(|(staged, _)| staged == name);
        let staged = self.steps[..commit.number].iter().rfind(is_it);
        let staged = staged.ok_or_else(|| Misfit(format!("nothing is staged as {name}")))?;
        Ok(Step {
            counts: commit
                .counts
                .iter()
                .filter(|_| commit.others.is_empty())
                .cloned()
                .collect(),
            checks: Vec::new(),
            ..staged.clone()
        })
    }

    /// The later op that commits what this step stages.
    pub(crate) fn commit_of(&self, staged: &Step) -> Option<&Commit> {
        self.steps[staged.number..].iter().find_map(|step| {
            let Op::Commit(op) = &step.op else {
                return None;
            };
            (self.staged_for(step, &op.name).ok()?.number == staged.number).then_some(op)
        })
    }

    /// Whether the store must fail a request or hide a file.
    pub(crate) fn scripts_store(&self) -> bool {
        let is_late = |step: &Step| matches!(&step.op, Op::Commit(op) if op.late);
        self.steps
            .iter()
            .any(|it| it.fault().is_some() || is_late(it))
    }

    pub(crate) fn needs_memory(&self) -> bool {
        needs_memory(&self.settings, self.steps.iter().map(|step| &step.op))
    }

    pub(crate) fn storage(&self) -> Storage {
        match self.scripts_store() {
            true => self.settings.storage,
            false => stand_in(&self.settings, self.steps.iter().map(|step| &step.op)),
        }
    }

    /// Sets each [`version`] that the code of the steps names, right after the step that made it.
    pub(crate) fn noting_versions(
        &self,
        mut code: Vec<String>,
        note: impl Fn(&str) -> String,
    ) -> Vec<String> {
        let words = crate::layout::words(&code.join("\n"));
        for (step, code) in self.steps.iter().zip(&mut code) {
            let name = version(step.after.tick);
            if step.after.tick > step.model.clock && words.contains(&name) {
                *code = format!("{code}\n{}", note(&name));
            }
        }
        code
    }
}
