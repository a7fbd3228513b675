// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `triage`: grouping, and what it must not drop.

use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::text;

use crate::sandbox::*;

/// An artifact as a worker writes it, with a missing row at `step`.
fn record(sandbox: &Sandbox, name: &str, ops: &[&str], step: usize) {
    let parsed = text::parse(case(ops).as_bytes()).unwrap();
    let finding = Mismatch::new(Check::Rows, Symptom::MissingRow, "a row", "none");
    let finding = serde_json::to_vec(&finding.in_step(&parsed, step)).unwrap();
    sandbox.write(&format!("in/{name}.ron"), case(ops));
    sandbox.write(&format!("in/{name}.json"), finding);
}

#[test]
fn ten_artifacts_become_one_and_two_bugs_with_one_symptom_stay_two() {
    let sandbox = Sandbox::new();
    for scans in 0..10 {
        let ops = [&[CREATE][..], &vec![SCAN; scans], &[DELETE]].concat();
        sandbox.write(&format!("in/crash-{scans}"), case(&ops));
    }
    sandbox.write("in/other.ron", case(&[CREATE, SCAN, APPEND]));
    let both = "lose_row@write.delete,lose_row@write.append";
    let json = sandbox
        .run(both, "triage in --out out --json")
        .exits(1)
        .json();
    let findings = list(&json["findings"]);
    let counts: Vec<_> = findings.iter().map(|it| &it["artifacts"]).collect();
    assert_eq!(counts, [10, 1]);
    for finding in findings {
        assert_eq!(
            (&finding["symptom"], &finding["ops"]),
            (&"missing row".into(), &2.into())
        );
        sandbox
            .run(both, &format!("add {}", finding["path"].as_str().unwrap()))
            .exits(0);
    }

    let json = sandbox
        .run(both, "triage in --out out --json")
        .exits(0)
        .json();
    let hits: Vec<_> = list(&json["known_bugs"])
        .iter()
        .map(|it| &it["hits"])
        .collect();
    assert_eq!(hits, [10, 1]);
    assert_eq!(sandbox.names("in").len(), 11);
}

#[test]
fn another_symptom_of_a_known_trigger_is_new_and_names_its_kin() {
    let sandbox = Sandbox::new();
    sandbox.write("in/case.ron", case(&[CREATE, DELETE]));
    sandbox
        .run(LOSE_ROW, "add in/case.ron --name loss")
        .exits(0);
    let triage = || sandbox.run("miscount@write.delete", "triage in --out out --json");
    let json = triage().exits(1).json();
    assert_eq!(json["findings"][0]["akin_to"], "loss");
    assert!(sandbox.read("out/summary.md").contains("--same-as"));
    let add = format!(
        "add {} --same-as loss",
        json["findings"][0]["path"].as_str().unwrap()
    );
    sandbox.run("miscount@write.delete", &add).exits(0);
    triage().exits(0);
}

#[test]
fn a_trigger_that_hides_another_bug_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.ron", case(&[CREATE, APPEND, DELETE]));
    sandbox
        .run(LOSE_ROW, "add wide.ron --name wide --no-shrink")
        .exits(0);
    record(&sandbox, "hit", &[CREATE, APPEND, SCAN, DELETE], 3);
    let json = sandbox.run(LOSE_ROW, "triage in --json").exits(1).json();
    assert_eq!(json["findings"][0]["hidden_by"], "wide");
    assert_eq!(json["findings"][0]["ops"], 2);
}

#[test]
fn a_finding_is_not_taken_for_a_known_one_that_comes_before_it() {
    let sandbox = Sandbox::new();
    let both = "error@read.scan,lose_row@write.delete";
    sandbox.write("scan.ron", case(&[CREATE, SCAN]));
    sandbox.run(both, "add scan.ron").exits(0);
    record(&sandbox, "behind", &[CREATE, SCAN, DELETE], 2);
    let json = sandbox.run(both, "triage in --json").exits(1).json();
    assert_eq!(json["findings"][0]["symptom"], "missing row");
    assert_eq!(json["findings"][0]["state"], "unreproduced");
}

#[test]
fn what_does_not_reproduce_or_cannot_be_read_is_still_listed() {
    let sandbox = Sandbox::new();
    record(&sandbox, "seen", &[CREATE, DELETE], 1);
    sandbox.write("in/bare.ron", case(&[CREATE]));
    sandbox.write("in/cut.ron", "Case(");
    let json = sandbox
        .run("", "triage in --json")
        .exits(2)
        .says("cut.ron:1:")
        .json();
    assert_eq!(json["findings"][0]["state"], "unreproduced");
    assert!(
        sandbox
            .path(json["findings"][0]["path"].as_str().unwrap())
            .exists()
    );
    assert_eq!(list(&json["passed"]), ["in/bare.ron"]);
}

#[test]
fn a_harness_fault_is_not_a_lance_bug() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.ron", case(&[CREATE, DELETE]));
    let json = sandbox
        .run("harness@write.delete", "triage in --out out --json")
        .exits(2)
        .json();
    assert_eq!(
        (list(&json["findings"]).len(), list(&json["faults"]).len()),
        (0, 1)
    );
    assert_eq!(json["harness_faults"], 1);
    assert_eq!(sandbox.names("out/bugs"), [""; 0]);
}
