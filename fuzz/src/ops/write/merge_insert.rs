// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `merge_insert`, committed at once or staged.

use lance::dataset::write::merge_insert::{MergeInsertWriteMode, SourceDedupeBehavior};
use lance::dataset::{
    MergeInsertBuilder, MergeInsertJob, MergeStats, WhenMatched, WhenNotMatched,
    WhenNotMatchedBySource,
};
use lance_fuzz_model::ops::write::{BySource, Matched, MergeInsert, MergeInsertWriteMode as Mode};

use super::{contents, file_version};
#[cfg(feature = "staging")]
use crate::ops::commit::staging::Uncommitted;
use crate::prelude::*;

/// Sets what the op itself does not say.
type SetUp<'a> = dyn Fn(&mut MergeInsertBuilder) + 'a;

fn job(harness: &mut Harness, op: &MergeInsert, set_up: &SetUp) -> Result<MergeInsertJob> {
    let schema = &harness.model.table.schema;
    let matched = match &op.when_matched {
        Matched::DoNothing => WhenMatched::DoNothing,
        Matched::UpdateAll => WhenMatched::UpdateAll,
        Matched::UpdateIf(condition) => WhenMatched::UpdateIf(sql::condition(condition, schema)?),
        Matched::Delete => WhenMatched::Delete,
        Matched::Fail => WhenMatched::Fail,
    };
    let delete_if = match &op.when_not_matched_by_source {
        BySource::DeleteIf(filter) => Some(harness.sql(filter)?),
        _ => None,
    };
    let source = op.analyzed.then(|| contents(harness, op)).transpose()?;
    harness.change(async |dataset| {
        let by_source = match (&delete_if, &op.when_not_matched_by_source) {
            (Some(filter), _) => WhenNotMatchedBySource::delete_if(dataset, filter)?,
            (None, BySource::Delete) => WhenNotMatchedBySource::Delete,
            (None, _) => WhenNotMatchedBySource::Keep,
        };
        let on = strings(if op.by_primary_key { &[] } else { &op.on });
        let mut builder = MergeInsertBuilder::try_new(Arc::new(dataset.clone()), on)?;
        if let Some(version) = op.data_storage_version {
            builder.data_storage_version(file_version(version));
        }
        builder.write_mode(match op.write_mode {
            None => MergeInsertWriteMode::Auto,
            Some(Mode::RewriteRows) => MergeInsertWriteMode::RewriteRows,
            Some(Mode::RewriteColumns) => MergeInsertWriteMode::RewriteColumns,
        });
        set_up(&mut builder);
        let job = builder
            .when_matched(matched)
            .when_not_matched(match op.when_not_matched.is_insert_all() {
                true => WhenNotMatched::InsertAll,
                false => WhenNotMatched::DoNothing,
            })
            .when_not_matched_by_source(by_source)
            .source_dedupe_behavior(match op.source_dedupe_behavior.is_first_seen() {
                true => SourceDedupeBehavior::FirstSeen,
                false => SourceDedupeBehavior::Fail,
            })
            .use_index(op.use_index)
            .try_build()?;
        if let Some(source) = source {
            job.analyze_plan_batches(source).await?;
        }
        Ok(job)
    })
}

pub fn merge_insert(harness: &mut Harness, op: &MergeInsert, set_up: &SetUp) -> Result<Reported> {
    let batches = contents(harness, op)?;
    let job = job(harness, op, set_up)?;
    let (merged, stats) = harness.call(job.execute_batches(batches))?;
    harness.dataset = Some(Arc::unwrap_or_clone(merged));
    Ok(counts(&stats))
}

#[cfg(feature = "staging")]
pub fn uncommitted(harness: &mut Harness, op: &MergeInsert) -> Result<Uncommitted> {
    let batches = contents(harness, op)?;
    let job = job(harness, op, &|_| {})?;
    let done = harness.call(job.execute_uncommitted_batches(batches))?;
    Ok(Uncommitted {
        transaction: done.transaction,
        set_up: Box::new(|builder| {
            let rows = done.affected_rows.into_iter();
            rows.fold(builder, lance::dataset::CommitBuilder::with_affected_rows)
        }),
        reported: counts(&done.stats),
    })
}

fn counts(stats: &MergeStats) -> Reported {
    vec![
        ("inserted", stats.num_inserted_rows),
        ("updated", stats.num_updated_rows),
        ("deleted", stats.num_deleted_rows),
        ("skipped", stats.num_skipped_duplicates),
    ]
}
