// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Freezes what stored cases mean: each step's request, its allowed outcomes, and its answer.
//!
//! A snapshot may be reworded. If its rows or counts change, old cases have changed their meaning.

use std::fmt::Write;

use itertools::Itertools;
use lance_fuzz_model::check::read;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::trigger::{Trace, Trigger};
use lance_fuzz_model::value::Row;
use lance_fuzz_model::{Case, describe, text};

fn fixture(name: &str) -> Case {
    let bytes = std::fs::read(format!("tests/fixtures/format-1/{name}.ron")).unwrap();
    text::parse(&bytes).unwrap()
}

fn rows(rows: &[Row]) -> String {
    rows.iter()
        .map(|row| format!("({})", row.iter().format(", ")))
        .join(" ")
}

fn meaning(case: &Case) -> Result<String, std::fmt::Error> {
    let mut text = format!("{}\n", describe::settings(case));
    let mut model = Model::new(&case.settings);
    for (step, op) in case.ops.iter().enumerate() {
        writeln!(
            text,
            "{}",
            describe::step(case, step).lines().next().unwrap()
        )?;
        model = model.settled(op);
        let expectation = model.expect(op).unwrap();
        let Some(effect) = expectation.success else {
            writeln!(text, "  refused: {}", expectation.refusals[0])?;
            continue;
        };
        if !effect.counts.is_empty() {
            writeln!(text, "  counts: {:?}", effect.counts)?;
        }
        let before = model.table.clone();
        model.apply(effect);
        let table = &model.table;
        match op {
            Op::Scan(op) => writeln!(
                text,
                "  answer: {}",
                rows(&read::scan_answer(table, op).unwrap().rows)
            )?,
            Op::Match(op) => writeln!(
                text,
                "  answer: {}",
                rows(&lance_fuzz_model::check::text::matching_rows(table, op).unwrap())
            )?,
            Op::Search(op) => {
                let hits = lance_fuzz_model::full_text::search::hits(table, op);
                writeln!(text, "  answer: {}", rows(&hits.sure))?
            }
            _ if table.rows != before.rows => writeln!(text, "  table: {}", rows(&table.rows))?,
            _ => {}
        }
    }
    Ok(text)
}

#[test]
fn stored_cases_keep_their_meaning() {
    for entry in std::fs::read_dir("tests/fixtures/format-1").unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name != "crash-file" {
            insta::assert_snapshot!(name, meaning(&fixture(name)).unwrap());
        }
    }
}

/// Crash files store these words, so a step may gain a fact but never lose one.
#[test]
fn steps_keep_their_facts() {
    let case = fixture("every-op");
    let last_steps = (0..case.ops.len()).map(|step| {
        let mut steps = Trigger::derive(&case, step + 1).steps;
        steps.pop();
        Trigger {
            steps: steps.pop().into_iter().collect(),
        }
    });
    insta::assert_snapshot!("facts", last_steps.dedup().join("\n"));
}

#[test]
fn a_crash_file_opens_whole() {
    let case = fixture("crash-file");
    assert_eq!(text::parse(case.to_text().as_bytes()).unwrap(), case);
    let bug = case.bug.as_ref().unwrap();
    let matches = bug.signatures().map(|(_, trigger)| {
        (0..3)
            .filter(|step| trigger.matches(&Trace::of(&case), *step))
            .collect_vec()
    });
    assert_eq!(matches.collect_vec(), [[2], [0]]);
    insta::assert_snapshot!("crash-file", case.to_text());
}

#[test]
fn every_committed_seed_opens_whole() {
    let files = std::fs::read_dir("../corpus/dataset_ops").unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let seeds = files.filter(|it| it.extension().is_some_and(|it| it == "ron"));
    let seeds = seeds.collect_vec();
    assert!(!seeds.is_empty());
    for seed in seeds {
        let case = text::parse(&std::fs::read(&seed).unwrap());
        assert!(case.is_ok(), "{}: {case:?}", seed.display());
    }
}
