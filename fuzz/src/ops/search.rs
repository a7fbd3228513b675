// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Nearest neighbours and full-text matches.

use arrow::array::Float32Array;
use lance::dataset::scanner::Scanner;
use lance_fuzz_model::check::{Answer, read, vector};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::search::{Match, Nearest};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::value::Value;
use lance_index::scalar::FullTextSearchQuery;
use lance_index::scalar::inverted::query::{MatchQuery, Operator};

use super::index::distance_type;
use super::read::{Query, collect};
use crate::trial::{Failure, Trial};

/// More than any index of a case has, which makes an IVF_FLAT search exact.
const EVERY_PARTITION: usize = 1 << 16;

/// Takes the column that a search adds off the answer. NULL becomes NaN.
fn split_scores(check: Check, answer: &mut Answer, name: &str) -> Result<Vec<f64>, Mismatch> {
    let Some(at) = answer.schema.iter().position(|field| &*field.name == name) else {
        return Err(Mismatch::new(
            check,
            Symptom::WrongSchema,
            format!("a column {name}"),
            "none",
        ));
    };
    answer.schema.remove(at);
    let scores = answer.rows.iter_mut().map(|row| match row.remove(at) {
        Value::Float(score) => score.0,
        _ => f64::NAN,
    });
    Ok(scores.collect())
}

pub fn nearest(trial: &mut Trial, op: &Nearest) -> Result<(), Failure> {
    let set_up = |scanner: &mut Scanner, use_index| {
        scanner
            .prefilter(true)
            .nearest(
                &op.column,
                &Float32Array::from(op.query.clone()),
                op.k as usize,
            )?
            .distance_metric(distance_type(op.metric))
            .nprobes(EVERY_PARTITION)
            .use_index(use_index);
        Ok(())
    };
    let query = Query {
        filter: op.filter.as_ref(),
        searched: Some(&op.column),
    };
    query.ask(trial, &set_up, &|trial, scanner, _| {
        let mut answer = collect(trial, Check::Nearest, scanner)?;
        let distances = split_scores(Check::Nearest, &mut answer, "_distance")?;
        let distances = trial.sabotage.distances(distances);
        Ok(vector::nearest(
            &trial.model.table,
            op,
            &answer,
            &distances,
        )?)
    })
}

pub fn text_match(trial: &mut Trial, op: &Match) -> Result<(), Failure> {
    let set_up = |scanner: &mut Scanner, _| {
        let words = MatchQuery::new(op.words.clone())
            .with_column(Some(op.column.0.clone()))
            .with_operator(if op.all { Operator::And } else { Operator::Or });
        scanner
            .prefilter(true)
            .full_text_search(FullTextSearchQuery::new_query(words.into()))
            .map(drop)
    };
    let query = Query {
        filter: op.filter.as_ref(),
        searched: Some(&op.column),
    };
    query.ask(trial, &set_up, &|trial, scanner, _| {
        let mut answer = collect(trial, Check::TextMatch, scanner)?;
        split_scores(Check::TextMatch, &mut answer, "_score")?;
        Ok(read::text_match(&trial.model.table, op, &answer)?)
    })
}
