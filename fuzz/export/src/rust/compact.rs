// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Compaction, reclustering, and the upkeep of deferred remaps.

use super::prelude::*;

const RUN_TASKS: &str = "let mut rewrites = Vec::new();
for task in plan_compaction(&dataset, &options).await?.compaction_tasks() {
    rewrites.push(task.execute(&dataset).await?);
}";

impl ToRust for Compact {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        // `WriteParams` has a field of this name too, which is no `Option`.
        let mut fields = step.options.handled("max_bytes_per_file").struct_fields()?;
        fields.extend(
            self.max_bytes_per_file
                .map(|bytes| format!("max_bytes_per_file: Some({bytes})")),
        );
        let options = with_defaults("CompactionOptions", fields);
        let options = format!("let options = {options};");
        Ok(match step.phase {
            Phase::Whole => {
                format!("{options}\ncompact_files(&mut dataset, options, None).await?;")
            }
            Phase::Stage => lines![options, RUN_TASKS],
            Phase::Commit => lines![
                format!("let (rewrites, options) = {};", step.staged_work()),
                "let remapper = Arc::new(DatasetIndexRemapperOptions::default());",
                "commit_compaction(&mut dataset, rewrites, remapper, &options).await?;",
            ],
        })
    }
}

impl ToRust for Recluster {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("skip_fragments block_rows");
        let (parts, skip, block) = (self.num_fragments, self.skip_fragments, self.block());
        let call = format!("recluster(&dataset, {parts}, {skip}, {block})");
        Ok(format!("dataset = {call}.await?;"))
    }
}

impl ToRust for RemapIndex {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let (column, name) = (text(&step.index(&self.name)?.column), owned(&self.name));
        let arguments = format!("&mut dataset, &[{column}], Some({name})");
        Ok(format!("remap_column_index({arguments}).await?;"))
    }
}

impl ToRust for CleanupFragReuse {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, _: &Context) -> Code {
        Ok("cleanup_frag_reuse_index(&mut dataset).await?;".to_owned())
    }
}
