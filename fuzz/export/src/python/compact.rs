// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction.

use super::prelude::*;

impl ToPython for Compact {
    fn code(&self, step: &Context) -> Code {
        let (options, work) = (step.options.keywords()?, step.staged_work());
        let tasks = "Compaction.plan(ds, options).tasks";
        let stage = format!("{work} = [task.execute(ds) for task in {tasks}], options");
        Ok(match step.phase {
            Phase::Whole => call!("ds.optimize.compact_files", options),
            Phase::Stage => lines![call!("options = dict", options), stage],
            Phase::Commit => format!("Compaction.commit(ds, *{work})"),
        })
    }
}

unsupported! {
    Recluster => "pylance cannot write the fragment reuse index",
    RemapIndex => "pylance cannot write the fragment reuse index",
    CleanupFragReuse => "pylance cannot write the fragment reuse index",
}
