// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What one step needs from another: a version number, staged work, a store that fails.

use lance_fuzz_model::Settings;
use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::state::lineage::CommitNumber;

use crate::prelude::*;

/// The variable that holds Lance's number for the last version that this commit of the model made.
pub fn version(commit: CommitNumber) -> String {
    format!("version_{commit}")
}

/// A store in memory escapes the letters of a path in its own way, so no folder can stand in.
pub fn needs_memory(settings: &Settings, ops: &[&Op]) -> bool {
    let is_escaped = |op: &&Op| matches!(op, Op::Branch(op) if !op.name.is_ascii());
    settings.storage == Storage::Memory
        && ops.iter().any(is_escaped)
        && !ops.iter().any(|op| matches!(op, Op::AdvanceClock(_)))
}

/// A clone stores its source's URI, and one of memory has a scheme, as that of a file does.
pub fn stand_in(settings: &Settings, ops: &[&Op]) -> Storage {
    match settings.storage {
        Storage::Memory if ops.iter().any(|op| matches!(op, Op::CloneTable(_))) => Storage::FileUri,
        storage => storage,
    }
}

impl Plan {
    pub(crate) fn ops(&self) -> Vec<&Op> {
        self.steps.iter().map(|step| &step.op).collect()
    }

    /// The step whose op this one commits, with the counts that this one asserts.
    pub(crate) fn staged_for(&self, commit: &Step, name: &Name) -> Result<(Step, Staging)> {
        for step in self.steps[..commit.number].iter().rev() {
            if let Some((staged_as, staging)) = step.model.concurrency.staging(&step.op)
                && staged_as == name
            {
                let mut step = step.clone();
                step.counts = commit.counts.clone();
                step.counts.retain(|_| commit.others.is_empty());
                step.checks.clear();
                return Ok((step, staging));
            }
        }
        refuse(&format!("nothing is staged as {name}"))
    }

    /// The later op that commits what this step stages.
    pub(crate) fn commit_of(&self, staged: &Step) -> Option<&Commit> {
        self.steps[staged.number..].iter().find_map(|step| {
            let Op::Commit(op) = &step.op else {
                return None;
            };
            let (committed, _) = self.staged_for(step, &op.name).ok()?;
            (committed.number == staged.number).then_some(op)
        })
    }

    /// Whether the store must fail a request, hold one back, or hide a file.
    pub(crate) fn needs_faulty_store(&self) -> bool {
        let hides = |step: &Step| matches!(&step.op, Op::Commit(op) if op.conflict_at_put);
        let mut steps = self.steps.iter();
        steps.any(|step| step.fault().is_some() || hides(step) || matches!(step.op, Op::Race(_)))
    }

    pub(crate) fn storage(&self) -> Storage {
        match self.needs_faulty_store() {
            true => self.settings.storage,
            false => stand_in(&self.settings, &self.ops()),
        }
    }

    /// Sets each [`version`] that the code of the steps names, right after the step that made it.
    pub(crate) fn note_versions(&self, code: &mut [String], note: fn(CommitNumber) -> String) {
        let words = words(&code.join("\n"));
        for (step, code) in self.steps.iter().zip(code) {
            let commit = step.after.commit;
            if commit > step.model.clock && words.contains(&version(commit)) {
                *code = format!("{code}\n{}", note(commit));
            }
        }
    }
}
