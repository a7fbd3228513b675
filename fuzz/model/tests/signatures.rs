// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A mute is as narrow as the cases that show its bug.

pub mod common;

use common::*;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::schema::paths;
use lance_fuzz_model::base::symptom::{Site, Symptom};
use lance_fuzz_model::format::bug::{Bug, Signature};
use lance_fuzz_model::ops::facts::Fact;
use lance_fuzz_model::triage::blame::probes;
use lance_fuzz_model::triage::finding::Finding;
use lance_fuzz_model::triage::known::KnownBugs;

const CREATE: &str = r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: Utf8)], rows: [[1, "x"], [2, "y"]])"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree)"#;
const UPDATE: &str = r#"Update(set: [("a", Literal(3))])"#;
const SCAN: &str = r#"Scan(filter: Eq("a", 1))"#;

fn failure(ops: &[&str], symptom: Symptom) -> (Case, Finding) {
    let case = parse(&[&[CREATE], ops].concat().join(",")).unwrap();
    let mut finding = Mismatch::new(Check::Scan, symptom, "", "").in_step(&case, ops.len());
    finding.used_index = Some(true);
    (case, finding)
}

fn bug_of((case, finding): &(Case, Finding)) -> Bug {
    let Signature {
        symptom, trigger, ..
    } = Signature::of(case, finding);
    let text =
        "(title: \"A\", status: open, origin: written, rate: 1.0, symptom: Hang, trigger: [])";
    Bug {
        symptom,
        trigger,
        ..ron::from_str(text).unwrap()
    }
}

#[rstest]
#[case::the_same(|_: &mut Finding| {}, true)]
#[case::another_check(|seen: &mut Finding| seen.check = Check::Paging, false)]
#[case::another_column(|seen: &mut Finding| seen.column = Some("b".into()), false)]
#[case::without_the_index(|seen: &mut Finding| seen.used_index = Some(false), false)]
#[case::on_a_wheel(|seen: &mut Finding| (seen.used_index, seen.column) = (None, None), true)]
fn a_mute_knows_how_its_step_fails(#[case] change: fn(&mut Finding), #[case] is_muted: bool) {
    let mut filed = failure(&[INDEX, SCAN], Symptom::WrongCell);
    filed.1.column = Some("a".into());
    let (bug, (case, mut seen)) = (bug_of(&filed), filed.clone());
    change(&mut seen);
    assert_eq!(bug.explains_case(&case, &seen), is_muted);
}

/// The second case has another kind of index, and an append in place of the update.
#[rstest]
#[case::error(Symptom::Error(Site::of_error("no page")), true)]
#[case::missing_row(Symptom::MissingRow, false)]
fn a_second_case_drops_what_it_lacks_only_if_the_symptom_says_enough(
    #[case] symptom: Symptom,
    #[case] is_widened: bool,
) {
    let fails = |ops: &[&str]| failure(ops, symptom.clone());
    let mut bug = bug_of(&fails(&[INDEX, UPDATE, SCAN]));
    let (case, finding) = fails(&[
        &INDEX.replace("BTree", "ZoneMap"),
        r#"Append(columns: ["a"], rows: [[5]])"#,
        SCAN,
    ]);
    bug.also.push(bug.signature_for(&case, &finding));
    assert!(bug.explains_case(&case, &finding));
    let explains = |(case, finding)| bug.explains_case(&case, &finding);
    assert_eq!(
        explains(fails(&[&INDEX.replace("BTree", "BloomFilter"), SCAN])),
        is_widened
    );
    assert!(!explains(fails(&[UPDATE, SCAN])));
}

#[test]
fn each_write_is_probed_from_cold_and_through_its_indices_for_old_values_too() {
    let (case, finding) = failure(&[INDEX, SCAN, UPDATE, "Count()"], Symptom::WrongCount);
    let last = |(step, probe): &(usize, Case)| (*step, describe::step(probe, step + 1));
    let found = probes(&case, finding.step).iter().map(last).collect_vec();
    let cold = describe::step(&case, case.ops.len());
    let asks = |value| format!("SELECT * WHERE a = {value}");
    let expected = [
        (0, cold.clone()),
        (1, cold.clone()),
        (1, asks(1)),
        (1, asks(2)),
        (3, cold),
        (3, asks(1)),
        (3, asks(2)),
        (3, asks(3)),
    ];
    assert_eq!(found, expected);
}

/// Each finding in the case that the trigger may have been derived from.
fn findings(case: &Case, bug: &Bug) -> impl Iterator<Item = Finding> {
    let (mut check, mut used_index) = (Check::Scan, None);
    for fact in &bug.trigger.steps.last().unwrap().has {
        match fact {
            Fact::Check(named) => check = *named,
            Fact::UsedIndex(is_used) => used_index = Some(*is_used),
            _ => {}
        }
    }
    let tables = case.tables();
    let names = tables.iter().flat_map(|table| paths(&table.schema));
    // A query names its first computed column `o1`.
    let names = names
        .map(|field| field.name)
        .chain(["o1".into()])
        .sorted()
        .dedup();
    let columns = [None].into_iter().chain(names.map(Some)).collect_vec();
    (0..=case.ops.len())
        .rev()
        .cartesian_product(columns)
        .map(move |(step, column)| {
            let finding = Mismatch::new(check, bug.symptom.clone(), "", "").in_step(case, step);
            Finding {
                column,
                used_index,
                ..finding
            }
        })
}

#[test]
fn every_signature_of_an_open_bug_is_derived_from_its_cases() {
    let mut stale = Vec::new();
    for (path, text) in files("../crashes/*/*.ron") {
        let file: Case = text.parse().unwrap();
        let (whole, cases) = (file.bug.as_ref().unwrap(), file.with_witnesses());
        let is_derived = |(number, case): (usize, &Case)| {
            let own = case.bug.as_ref().unwrap();
            findings(case, own).any(|finding| {
                let derived = match number.checked_sub(1) {
                    None => Signature::of(case, &finding),
                    Some(earlier) => Bug {
                        also: whole.also[..earlier].to_vec(),
                        ..whole.clone()
                    }
                    .signature_for(case, &finding),
                };
                derived.trigger == own.trigger
            })
        };
        if whole.status == Status::Open
            && !(cases.len() > whole.also.len() && cases.iter().enumerate().all(is_derived))
        {
            stale.push(path);
        }
    }
    assert!(
        stale.is_empty(),
        "run `fuzz/lance-fuzz refresh` on {stale:?}"
    );
}

#[test]
fn a_worker_leaves_out_a_variable_only_while_an_open_bug_makes_it_fatal() {
    let text = r#"Case(format: 2, bug: (title: "t", status: open, origin: fuzzer, rate: 1.0, symptom: Hang,
        trigger: [(has: [Op(Append), Env("LANCE_IO_THREADS")])]),
        ops: [Create(schema: [(name: "a", type: Int8)])])"#;
    let drawn = |text: &str, focus| {
        let known =
            KnownBugs::new([("bug".to_owned(), text.parse::<Case>().unwrap().bug.unwrap())]);
        (0..40)
            .flat_map(|seed| known.env_of_worker(seed, focus).into_keys())
            .unique()
            .count()
    };
    let all = lance_fuzz_model::base::env::KNOWN.len();
    assert_eq!(drawn(text, None), all - 1);
    assert_eq!(drawn(&text.replace("open", "fixed"), None), all);
    assert_eq!(
        drawn(&text.replace("Op(Append)", "Op(Append), ManyRows"), None),
        all
    );
    assert_eq!(drawn(text, Some(Family::Size)), 4);
}

/// A worker skips a case that matches the trigger of a hang or an abort, so a wide one blinds it.
#[test]
fn open_bugs_that_kill_the_process_skip_few_cases() {
    let bugs = files("../crashes/*/*.ron").into_iter().map(|(path, text)| {
        (
            path.display().to_string(),
            text.parse::<Case>().unwrap().bug.unwrap(),
        )
    });
    let known = KnownBugs::new(bugs);
    let skipped = (0..500)
        .filter_map(|seed| known.fatal_to(&generate::from_seed(seed)))
        .counts();
    assert!(skipped.values().sum::<usize>() < 25, "of 500: {skipped:?}");
}
