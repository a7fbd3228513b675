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
    let json = sandbox.json(both, "triage in --out out", 1);
    let findings = list(&json["findings"]);
    assert_eq!(each(&json["findings"], "artifacts"), [10, 1]);
    for finding in findings {
        assert_eq!(finding["symptom"], "missing row");
        assert_eq!(finding["ops"], 2);
        let path = finding["path"].as_str().unwrap();
        sandbox.exits(both, &format!("add {path}"), 0);
    }

    let json = sandbox.json(both, "triage in --out out", 0);
    assert_eq!(each(&json["known_bugs"], "hits"), [10, 1]);
    assert_eq!(sandbox.names("in").len(), 11);
}

#[test]
fn another_symptom_of_a_known_trigger_is_new_and_names_its_kin() {
    let sandbox = Sandbox::with_case("in/case.ron", &[CREATE, DELETE]);
    sandbox.exits(LOSE_ROW, "add in/case.ron --name loss", 0);
    let triage = || sandbox.run("miscount@write.delete", "triage in --out out --json");
    let json = triage().exits(1).json();
    assert_eq!(json["findings"][0]["akin_to"], "loss");
    sandbox.has("out/summary.md", "--same-as");
    let path = json["findings"][0]["path"].as_str().unwrap();
    let add = format!("add {path} --same-as loss");
    sandbox.exits("miscount@write.delete", &add, 0);
    triage().exits(0);
}

#[test]
fn a_trigger_that_hides_another_bug_is_reported() {
    let sandbox = Sandbox::with_case("wide.ron", &[CREATE, APPEND, DELETE]);
    sandbox.exits(LOSE_ROW, "add wide.ron --name wide --no-shrink", 0);
    sandbox.record("hit", &[CREATE, APPEND, SCAN, DELETE], 3);
    let json = sandbox.json(LOSE_ROW, "triage in", 1);
    assert_eq!(json["findings"][0]["hidden_by"], "wide");
    assert_eq!(json["findings"][0]["ops"], 2);
}

#[test]
fn a_finding_is_not_taken_for_a_known_one_that_comes_before_it() {
    let sandbox = Sandbox::new();
    let both = "error@read.scan,lose_row@write.delete";
    sandbox.write("scan.ron", case(&[CREATE, SCAN]));
    sandbox.exits(both, "add scan.ron", 0);
    sandbox.record("behind", &[CREATE, SCAN, DELETE], 2);
    let json = sandbox.json(both, "triage in", 0);
    assert_eq!(json["findings"][0]["symptom"], "missing row");
    assert_eq!(json["findings"][0]["state"], "unreproduced");
}

#[test]
fn what_does_not_reproduce_or_cannot_be_read_is_still_listed() {
    let sandbox = Sandbox::new();
    sandbox.record("seen", &[CREATE, DELETE], 1);
    sandbox.write("in/bare.ron", case(&[CREATE]));
    sandbox.write("in/cut.ron", "Case(");
    let json = sandbox.says("", "triage in --json", 2, "cut.ron:1:").json();
    assert_eq!(json["findings"][0]["state"], "unreproduced");
    let path = json["findings"][0]["path"].as_str().unwrap();
    assert!(sandbox.path(path).exists());
    assert_eq!(list(&json["passed"]), ["in/bare.ron"]);
}

#[test]
fn an_open_bug_whose_own_case_passes_mutes_nothing() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, DELETE]);
    sandbox.exits(LOSE_ROW, "add in/a.ron --name old", 0);
    sandbox.exits(LOSE_ROW, "triage in", 0);

    let file = format!("{SUITE}/old.ron");
    let filed = sandbox.read(&file);
    let without_delete = filed.lines().filter(|line| !line.contains("Delete("));
    sandbox.write(&file, without_delete.collect::<Vec<_>>().join("\n"));
    let json = sandbox.json(LOSE_ROW, "triage in", 1);
    assert_eq!(json["known_bugs"][0]["is_gone"], true);
    assert_eq!(json["findings"][0]["regression_of"], "old");
}

#[test]
fn an_open_bug_is_followed_into_other_words() {
    let sandbox = Sandbox::new();
    let (error, file) = ("error@write.delete", format!("{SUITE}/old.ron"));
    sandbox.write("in/a.ron", case(&[CREATE, DELETE]));
    sandbox.exits(error, "add in/a.ron --name old", 0);
    sandbox.edit(&file, "message: \"", "message: \"Once: ");
    let json = sandbox.json(error, "triage in", 0);
    assert_eq!(json["known_bugs"][0]["hits"], 1);
    sandbox.exits(error, "triage in --no-mute", 1);
}

#[test]
fn a_harness_fault_is_not_a_lance_bug() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, DELETE]);
    let json = sandbox.json("harness@write.delete", "triage in --out out", 2);
    assert_eq!(list(&json["findings"]).len(), 0);
    assert_eq!(list(&json["faults"]).len(), 1);
    assert_eq!(json["harness_faults"], 1);
    assert_eq!(sandbox.names("out/bugs"), [""; 0]);
}
