// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `merge_insert`, committed at once or staged.

use std::sync::Arc;

use lance::dataset::write::merge_insert::SourceDedupeBehavior;
use lance::dataset::{
    MergeInsertBuilder, MergeInsertJob, MergeStats, WhenMatched, WhenNotMatched,
    WhenNotMatchedBySource,
};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::write::{BySource, Matched, MergeInsert};
use lance_fuzz_model::sql;

#[cfg(feature = "commit")]
use super::commit::Uncommitted;
use super::write::{contents, file_version};
use super::{Reported, change};
use crate::trial::{Failure, Trial};

/// Sets what the op itself does not say.
type Options<'a> = dyn Fn(&mut MergeInsertBuilder) + 'a;

fn job(
    trial: &mut Trial,
    op: &MergeInsert,
    options: &Options<'_>,
) -> Result<MergeInsertJob, Failure> {
    let schema = &trial.model.table.schema;
    let matched = match &op.matched {
        Matched::Keep => WhenMatched::DoNothing,
        Matched::Update => WhenMatched::UpdateAll,
        Matched::UpdateIf(condition) => WhenMatched::UpdateIf(sql::condition(condition, schema)?),
        Matched::Delete => WhenMatched::Delete,
        Matched::Fail => WhenMatched::Fail,
    };
    let delete_if = match &op.by_source {
        BySource::DeleteIf(filter) => Some(sql::predicate(filter, schema, "")?),
        _ => None,
    };
    change(trial, async |dataset| {
        let by_source = match (&delete_if, &op.by_source) {
            (Some(filter), _) => WhenNotMatchedBySource::delete_if(dataset, filter)?,
            (None, BySource::Delete) => WhenNotMatchedBySource::Delete,
            (None, _) => WhenNotMatchedBySource::Keep,
        };
        let named = op.on.iter().filter(|_| !op.by_primary_key);
        let on = named.map(|name| name.0.clone()).collect();
        let mut builder = MergeInsertBuilder::try_new(Arc::new(dataset.clone()), on)?;
        if let Some(version) = op.version {
            builder.data_storage_version(file_version(version));
        }
        options(&mut builder);
        builder
            .when_matched(matched)
            .when_not_matched(match op.insert {
                true => WhenNotMatched::InsertAll,
                false => WhenNotMatched::DoNothing,
            })
            .when_not_matched_by_source(by_source)
            .source_dedupe_behavior(match op.first_seen {
                true => SourceDedupeBehavior::FirstSeen,
                false => SourceDedupeBehavior::Fail,
            })
            .use_index(!op.ignore_index)
            .try_build()
    })
}

pub fn merge_insert(trial: &mut Trial, op: &MergeInsert) -> Result<Reported, Failure> {
    with_options(trial, op, &|_| {})
}

pub fn with_options(
    trial: &mut Trial,
    op: &MergeInsert,
    options: &Options<'_>,
) -> Result<Reported, Failure> {
    let batches = contents(trial, &Op::MergeInsert(op.clone()))?;
    let job = job(trial, op, options)?;
    let (merged, stats) = trial.call(job.execute_batches(batches))?;
    trial.dataset = Some(Arc::unwrap_or_clone(merged));
    Ok(counts(&stats))
}

#[cfg(feature = "commit")]
pub fn uncommitted(trial: &mut Trial, op: &MergeInsert) -> Result<Uncommitted, Failure> {
    let batches = contents(trial, &Op::MergeInsert(op.clone()))?;
    let job = job(trial, op, &|_| {})?;
    let done = trial.call(job.execute_uncommitted_batches(batches))?;
    Ok(Uncommitted {
        transaction: Some(done.transaction),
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
