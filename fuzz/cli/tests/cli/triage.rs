// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `triage`: grouping, and what it must not drop.

use crate::sandbox::*;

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
    sandbox.record("hit", &[CREATE, APPEND, SCAN, DELETE], 3);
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
    sandbox.record("behind", &[CREATE, SCAN, DELETE], 2);
    let json = sandbox.run(both, "triage in --json").exits(0).json();
    assert_eq!(json["findings"][0]["symptom"], "missing row");
    assert_eq!(json["findings"][0]["state"], "unreproduced");
}

#[test]
fn what_does_not_reproduce_or_cannot_be_read_is_still_listed() {
    let sandbox = Sandbox::new();
    sandbox.record("seen", &[CREATE, DELETE], 1);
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
fn an_open_bug_whose_own_case_passes_mutes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.ron", case(&[CREATE, DELETE]));
    sandbox.run(LOSE_ROW, "add in/a.ron --name old").exits(0);
    sandbox.run(LOSE_ROW, "triage in").exits(0);

    let file = format!("{SUITE}/old.ron");
    let filed = sandbox.read(&file);
    let without_delete = filed.lines().filter(|line| !line.contains("Delete("));
    sandbox.write(&file, without_delete.collect::<Vec<_>>().join("\n"));
    let json = sandbox.run(LOSE_ROW, "triage in --json").exits(1).json();
    assert_eq!(json["known_bugs"][0]["is_gone"], true);
    assert_eq!(json["findings"][0]["regression_of"], "old");
}

#[test]
fn an_open_bug_is_followed_into_other_words() {
    let sandbox = Sandbox::new();
    let (error, file) = ("error@write.delete", format!("{SUITE}/old.ron"));
    sandbox.write("in/a.ron", case(&[CREATE, DELETE]));
    sandbox.run(error, "add in/a.ron --name old").exits(0);
    sandbox.write(
        &file,
        sandbox
            .read(&file)
            .replace("message: \"", "message: \"Once: "),
    );
    let json = sandbox.run(error, "triage in --json").exits(0).json();
    assert_eq!(json["known_bugs"][0]["hits"], 1);
    sandbox.run(error, "triage in --no-mute").exits(1);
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
