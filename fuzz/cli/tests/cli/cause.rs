// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Severity, blame, suspects, and one report for one cause.

use crate::sandbox::*;

const COUNT: &str = "Count()";
const TAKE: &str = "Take(offsets: [0])";
/// A table that a new handle cannot read, and two reads that notice it in their own ways.
const BROKEN: &str = "error@read.reopen,miscount@read.count,panic@read.take";

#[test]
fn a_report_names_the_functions_that_only_its_failing_step_runs() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, APPEND, SCAN, DELETE]);
    let json = sandbox.json(LOSE_ROW, "triage in --out out", 1);
    let finding = &json["findings"][0];
    assert_eq!(finding["blamed_step"], finding["finding"]["step"]);
    let deletes =
        |suspect: &&serde_json::Value| suspect["file"] == "lance/src/dataset/write/delete.rs";
    let suspect = list(&finding["suspects"])[..5].iter().find(deletes);
    let suspect = suspect.unwrap_or_else(|| panic!("{}", finding["suspects"]));
    assert_has(
        suspect["function"].as_str().unwrap(),
        "lance::dataset::write::delete::",
    );
    let place = format!("write/delete.rs:{}", suspect["line"]);
    sandbox.has("out/summary.md", &place);
    sandbox.has("out/report.html", &place.replace('/', "&#x2f;"));
    sandbox.says(LOSE_ROW, "suspects in/a.ron", 0, "write/delete.rs:");
    let export = format!(
        "export --issue --title Lost {}",
        finding["path"].as_str().unwrap()
    );
    sandbox
        .says(LOSE_ROW, &export, 0, "### Description\n\nLost\n")
        .says("write/delete.rs:");
    sandbox.says("", &export, 0, "warning: the case passes on this build");
}

#[test]
fn two_reads_that_notice_one_broken_write_are_one_report() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, COUNT]);
    sandbox.write("in/b.ron", case(&[CREATE, TAKE]));
    let json = sandbox.json(BROKEN, "triage in --out out", 1);
    assert_eq!(each(&json["findings"], "artifacts"), [2]);
    let finding = &json["findings"][0];
    assert_eq!(finding["symptom"], "wrong count");
    assert_eq!(
        [&finding["blamed_step"], &finding["finding"]["step"]],
        [0, 1]
    );
    assert_eq!(finding["also"][0]["finding"]["kind"], "panic");
    sandbox.has("out/summary.md", "<-- breaks the table");

    let again = sandbox.json(BROKEN, "triage out --out again", 1);
    assert_eq!(list(&again["findings"][0]["also"]).len(), 1);
    sandbox.exits(
        BROKEN,
        &format!("add {}", finding["path"].as_str().unwrap()),
        0,
    );
    sandbox.exits(BROKEN, "triage in", 0);
}

#[test]
fn a_read_that_only_notices_a_known_bug_is_that_bug() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, COUNT]);
    sandbox.write("cold.ron", case(&[CREATE, "Reopen()"]));
    sandbox.exits(BROKEN, "add cold.ron", 0);
    assert_eq!(
        sandbox.json(BROKEN, "triage in", 0)["known_bugs"][0]["hits"],
        1
    );
}

#[test]
fn the_worst_finding_comes_first() {
    let sandbox = Sandbox::new();
    let overlay = r#"Overlay(on: "id", columns: ["c1"], rows: [[1, "z"]])"#;
    for (name, op) in [("a", APPEND), ("b", overlay), ("c", SCAN), ("d", DELETE)] {
        sandbox.write(&format!("in/{name}.ron"), case(&[CREATE, op]));
    }
    let sabotage =
        "error@write.append,panic@write.overlay,lose_row@read.scan,lose_row@write.delete";
    let json = sandbox.json(sabotage, "triage in", 1);
    assert_eq!(
        each(&json["findings"], "severity"),
        ["data_loss", "wrong_result", "crash", "error"]
    );
    assert_eq!(list(&json["findings"][2]["needs"]), ["overlays (unstable)"]);
    assert_has(
        json["findings"][1]["finding"]["plan"].as_str().unwrap(),
        "LanceRead",
    );
}
