// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Freezes what stored cases mean: each step's request, its allowed outcomes, and its answer.
//!
//! A snapshot may be reworded. If its rows or counts change, old cases have changed their meaning.

pub mod common;

use std::fmt::Write;
use std::str::FromStr;

use common::*;
use lance_fuzz_model::ops::fts::check::matching_rows;
use lance_fuzz_model::ops::fts::hits::hits;
use lance_fuzz_model::ops::read::check::scan_answer;

fn rows(rows: &[Row]) -> String {
    let row = |row: &Row| format!("({})", row.iter().format(", "));
    rows.iter().map(row).join(" ")
}

fn meaning(case: &Case) -> Result<String, std::fmt::Error> {
    let mut text = format!("{}\n", describe::settings(case));
    let mut model = Model::new(&case.settings);
    for (op, step) in case.ops.iter().zip(describe::steps(case)) {
        writeln!(text, "{}", step.lines().next().unwrap())?;
        model = model.settled(op);
        let expectation = model.expect(op).unwrap();
        let Some(effect) = expectation.success else {
            writeln!(text, "  refused: {}", expectation.errors[0])?;
            continue;
        };
        if !effect.counts.is_empty() {
            writeln!(text, "  counts: {:?}", effect.counts)?;
        }
        let before = model.table.clone();
        model.apply(effect);
        let table = &model.table;
        let (label, found) = match op {
            Op::Scan(op) => ("answer", rows(&scan_answer(table, op).unwrap().rows)),
            Op::Match(op) => ("answer", rows(&matching_rows(table, op).unwrap())),
            Op::Search(op) => ("answer", rows(&hits(table, op).sure)),
            _ if table.rows != before.rows => ("table", rows(&table.rows)),
            _ => continue,
        };
        writeln!(text, "  {label}: {found}")?;
    }
    Ok(text)
}

#[test]
fn stored_cases_keep_their_meaning() {
    for (path, text) in files("tests/fixtures/format-2/*.ron") {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name != "crash-file" {
            insta::assert_snapshot!(name, meaning(&text.parse().unwrap()).unwrap());
        }
    }
}

/// Crash files store these words, so a step may gain a fact but never lose one.
#[test]
fn steps_keep_their_facts() {
    let case = Case::from_str(include_str!("fixtures/format-2/basics.ron")).unwrap();
    let last_steps = (0..case.ops.len()).map(|step| {
        let steps = Trigger::derive(&Trace::of(&case), step + 1).steps;
        steps.iter().nth_back(1).into_iter().join("")
    });
    insta::assert_snapshot!("facts", last_steps.dedup().join("\n"));
}

#[test]
fn a_crash_file_opens_whole() {
    let case = Case::from_str(include_str!("fixtures/format-2/crash-file.ron")).unwrap();
    assert_eq!(case.to_text().parse::<Case>().unwrap(), case);
    let (bug, trace) = (case.bug.as_ref().unwrap(), Trace::of(&case));
    let steps = |(_, trigger): (_, &Trigger)| {
        Vec::from_iter((0..3).filter(|step| trigger.matches(&trace, *step)))
    };
    assert_eq!(bug.signatures().map(steps).collect_vec(), [[2], [0]]);
    insta::assert_snapshot!("crash-file", case.to_text());
}

#[test]
fn a_further_case_opens_whole_and_is_checked() {
    let text = include_str!("fixtures/further-case-in-format-2.ron");
    let file = Case::from_str(text).unwrap();
    assert_eq!(file.to_text(), text);
    let further = file.with_witnesses().remove(1);
    assert_eq!((further.ops.len(), further.bug.unwrap().rate), (2, 0.5));
    let error = Case::from_str(&text.replace("Int8", "Utf8")).unwrap_err();
    assert!(
        error.cause.starts_with("case 1 of `also`: step 1"),
        "{error}"
    );
}

/// The gate compares only symptoms, so it would not notice a trigger that has lost its own case.
#[rstest]
fn every_committed_file_opens_and_has_its_trigger(#[values("corpus", "crashes")] folder: &str) {
    for (path, text) in files(&format!("../{folder}/*_*/*.ron")) {
        let case: Case = (text.parse()).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        // A wheel of another release reads the same suite.
        for release in ["10.0.0", "15.0.0"].iter().filter(|_| folder == "crashes") {
            let parsed = text::parse(text.as_bytes(), Major::of(release));
            assert!(parsed.is_ok(), "{path:?} on {release}: {parsed:?}");
        }
        assert!(folder == "corpus" || case.bug.is_some(), "{path:?}");
        assert!(!misses_its_trigger(&case), "{path:?}");
    }
}
