// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates: texts by MinHash, and pairs of vectors.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use lance::dataset::scanner::Scanner;
use lance::index::vector::dedup::{DuplicatePairsOptions, find_duplicate_pairs_with_options};
use lance_fuzz_model::check::Answer;
use lance_fuzz_model::check::alike::{pairs, similar};
use lance_fuzz_model::check::text::Ranking;
use lance_fuzz_model::finding::Check;
use lance_fuzz_model::op::alike::{Duplicates, Similar};
use lance_index::scalar::minhash_lsh::MinHashQuery;

use super::inspect::statistics;
use super::read::{Query, batches, collect, split_scores, unspoilt_if};
use crate::columnar::decode;
use crate::trial::{Failure, Trial};

fn ranked(
    trial: &Trial,
    check: Check,
    mut answer: Answer,
    column: &str,
) -> Result<Ranking, Failure> {
    let scores = split_scores(check, &mut answer, column)?;
    Ok(Ranking {
        answer,
        scores: trial.sabotage.distances(scores),
    })
}

fn hits(
    trial: &mut Trial,
    check: Check,
    scanner: &Scanner,
    limit: usize,
) -> Result<Ranking, Failure> {
    let mut scanner = scanner.clone();
    scanner.limit(Some(limit as i64), None)?;
    let answer = collect(trial, check, &scanner)?;
    ranked(trial, check, answer, "_distance")
}

pub fn similar(trial: &mut Trial, op: &Similar) -> Result<(), Failure> {
    let table = trial.model.table.clone();
    // A limit that an extra row would still fit in.
    let roomy = table.rows.len() + 1;
    let set_up = |scanner: &mut Scanner, _| {
        scanner.prefilter(true).limit(Some(roomy as i64), None)?;
        scanner
            .minhash_search(MinHashQuery::new(&*op.text, &*op.column))
            .map(drop)
    };
    Query::of(op.filter.as_ref()).ask(trial, &set_up, &|trial, scanner, _| {
        let all = unspoilt_if(trial, op.limit.is_some(), |trial| {
            hits(trial, Check::Similar, scanner, roomy)
        })?;
        similar::all_hits(&table, op, &all)?;
        let Some(limit) = op.limit else {
            return Ok(());
        };
        let best = hits(trial, Check::Ranking, scanner, limit as usize)?;
        Ok(similar::best_hits(limit, &all, &best)?)
    })
}

fn pairs_within(trial: &mut Trial, op: &Duplicates) -> Result<Ranking, Failure> {
    let (dataset, mut options) = (Arc::new(trial.handle()?), DuplicatePairsOptions::default());
    if op.spill {
        options = options.with_memory_limit(0);
    }
    let batches = trial.call(async {
        let stream = find_duplicate_pairs_with_options(dataset, &op.column, op.within, options);
        let stream = Box::pin(stream).await?;
        let mut batches = vec![RecordBatch::new_empty(stream.schema())];
        batches.extend(stream.try_collect::<Vec<_>>().await?);
        Ok(batches)
    })?;
    let answer = decode::answer(Check::Duplicates, batches[0].schema().fields(), &batches)?;
    ranked(
        trial,
        Check::Duplicates,
        trial.sabotage.answer(answer),
        "distance",
    )
}

pub fn duplicates(trial: &mut Trial, op: &Duplicates) -> Result<(), Failure> {
    let unbounded = Duplicates {
        within: f32::MAX,
        spill: false,
        ..op.clone()
    };
    let (all, near) = (pairs_within(trial, &unbounded)?, pairs_within(trial, op)?);
    let (table, mut scanner) = (trial.model.table.clone(), trial.scanner()?);
    scanner.with_row_id().empty_project()?;
    let ids = batches(trial, &scanner)?;
    let statistics = statistics(trial, &pairs::index_of(&table, &op.column)?.name)?;
    let segments = statistics["segments"].as_array().into_iter().flatten();
    let found = pairs::Found {
        row_ids: ids
            .iter()
            .flat_map(|it| decode::values(it.column(0)))
            .collect(),
        partitions: segments
            .filter_map(|it| it["num_partitions"].as_u64())
            .sum::<u64>() as usize,
        all,
        near,
    };
    Ok(pairs::duplicates(&table, op, &found)?)
}
