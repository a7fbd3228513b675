// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What an op is given to write its code.

use std::ops::Deref;

use crate::prelude::*;

/// These options shape the batches that Lance is given, and are no arguments of a call.
const OF_DATA: &str = "source_batch_size bulk values_under_nulls sliced view_types metadata";

/// The part of an op to write. Only an op whose [`Staging`] stops it halfway is asked for a half.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Whole,
    /// What runs when the op is staged.
    Stage,
    /// What is left to do when it is committed.
    Commit,
}

/// A step, with its plan and its op's options.
pub struct Context<'a> {
    step: &'a Step,
    pub plan: &'a Plan,
    pub phase: Phase,
    pub options: OptionList,
}

impl Deref for Context<'_> {
    type Target = Step;

    fn deref(&self) -> &Step {
        self.step
    }
}

impl Plan {
    /// The code that `write` gives for the step, unless it leaves out an option that is set.
    pub(crate) fn spell(
        &self,
        step: &Step,
        phase: Phase,
        write: impl FnOnce(&Context) -> Code,
    ) -> Code {
        let context = Context {
            step,
            plan: self,
            phase,
            options: OptionList::of(step.op.fields()),
        };
        context.options.handled(OF_DATA);
        let code = write(&context)?;
        if phase != Phase::Commit {
            context.options.ensure_empty()?;
        }
        Ok(code)
    }
}

impl Context<'_> {
    /// Adds the case's settings to the options, for the write that creates the dataset.
    pub fn add_settings(&self) {
        let settings = &self.plan.settings;
        self.options.set_file_version(settings.data_storage_version);
        if settings.enable_stable_row_ids {
            self.options.set("enable_stable_row_ids", true);
        }
    }

    /// The options of a write that Lance may retry. A staged one is mostly run just once.
    pub fn limiting_retries(&self) -> &OptionList {
        if !matches!(self.staging(), None | Some(Staging::Retrying)) {
            self.options.set("conflict_retries", 0);
        }
        &self.options
    }

    /// The plain options of a vector search. The caller spells the range and the prefilter.
    pub fn search_options(&self, op: &Nearest) -> &OptionList {
        let options = &self.options;
        options.handled("prefilter lower_bound upper_bound nprobes");
        if let Some(count) = op.nprobes.count().filter(|_| self.is_indexed(&op.column)) {
            options.set("nprobes", count);
        }
        if let Some(effort) = op.nprobes.effort() {
            options.set("search_effort", format!("{effort:?}"));
        }
        options
    }
}
