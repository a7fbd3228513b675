// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bisect` on real pylance releases. These never change, so a test may rest on a bug in one.

use rstest::rstest;
use serde_json::{Value, json};

use crate::reproducers::{PYLANCE, bisect, filed};
use crate::sandbox::*;

const BUGGY: &str = "10.0.0";
/// `compact_files` takes no `compaction_mode` there.
const OLD: &str = "1.0.0";

fn verdicts(report: &Value) -> Vec<&str> {
    let releases = list(&report["releases"]).iter();
    releases.map(|it| it["verdict"].as_str().unwrap()).collect()
}

#[test]
fn a_release_that_lacks_the_api_is_not_buggy() {
    let sandbox = Sandbox::new();
    copy(
        &checkout().join("crashes/dataset_ops"),
        &sandbox.path(SUITE),
    );
    let case = format!("{SUITE}/fixed-8281-binary-copy-all-null-column.ron");
    let report = bisect(
        &sandbox,
        &format!("{case} --releases {OLD},{BUGGY},{PYLANCE} --json"),
    );
    let report = report.exits(1).json();
    assert_eq!(verdicts(&report), ["not_testable", "buggy", "passes"]);
    let span = json!({ "first_buggy": BUGGY, "last_buggy": BUGGY, "passes_before": null, "fixed_in": PYLANCE });
    assert_eq!(report["bug"], span);
    bisect(&sandbox, &format!("{case} --releases {OLD}"))
        .exits(2)
        .says("lacks the API");
}

#[test]
fn a_failure_counts_only_if_it_is_the_recorded_symptom() {
    let sandbox = Sandbox::new();
    let ops = [
        r#"Create(schema: [(name: "u", type: UInt64)], rows: [[1]])"#,
        r#"Scan(filter: Eq("u", 18446744073709551614))"#,
    ];
    sandbox.write("unfiled.ron", case(&ops));
    sandbox.write("other.ron", filed("MissingRow", &ops));
    bisect(&sandbox, &format!("unfiled.ron --releases {BUGGY}"))
        .exits(1)
        .says("has the bug");
    bisect(&sandbox, &format!("other.ron --releases {BUGGY}"))
        .exits(2)
        .says("fails in another way");
}

#[test]
fn a_folder_is_recorded_and_its_page_follows() {
    let sandbox = Sandbox::new();
    let name = "null-key.ron";
    let ops = [
        r#"Create(schema: [(name: "k", type: Int32)], rows: [[None]])"#,
        r#"CreateIndex(name: "i", column: "k", kind: BTree)"#,
        r#"MergeInsert(on: ["k"], columns: ["k"], rows: [[None]], insert: true)"#,
    ];
    let earlier = r#"pylance: (passes: ["0.1.0"]), /* Kept. */ rate"#;
    let old = filed("MissingRow", &ops).replace("rate", earlier);
    let rust_only = filed("MissingRow", &[CREATE, "Compact(compact_remap: true)"]);
    sandbox.write(&format!("{SUITE}/{name}"), &old);
    sandbox.write(&format!("{SUITE}/rust-only.ron"), &rust_only);
    sandbox.write("fuzz/docs/bugs.md", "");
    let arguments = format!("{SUITE} --releases {PYLANCE} --record --json");
    let report = bisect(&sandbox, &arguments).exits(1).json();
    assert_eq!(verdicts(&report["cases"][0]), ["buggy"]);
    assert_eq!(list(&report["skipped"]).len(), 1);
    assert_eq!(
        sandbox.read(&format!("{SUITE}/{name}")),
        old.replace("(passes", &format!("(buggy: [{PYLANCE:?}], passes"))
    );
    assert_eq!(sandbox.read(&format!("{SUITE}/rust-only.ron")), rust_only);
    let page = sandbox.read("fuzz/docs/bugs.md");
    assert!(page.contains(&format!("{name}) | {PYLANCE} |")), "{page}");

    sandbox.write("unfiled.ron", case(&ops));
    bisect(&sandbox, "unfiled.ron --record")
        .exits(2)
        .says("needs a `bug` section");
}

#[test]
fn a_broken_set_up_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE]));
    bisect(&sandbox, "a.ron --releases latest")
        .exits(2)
        .says("three numbers");
    let mut command = sandbox.command("", &format!("bisect a.ron --releases {PYLANCE}"));
    command
        .env("LANCE_FUZZ_CACHE", "cache")
        .env("LANCE_FUZZ_PYTHON", "./no-python");
    Ran::of(&mut command).exits(2).says("needs Python 3");
}

#[test]
fn an_array_that_only_validation_refuses_is_the_bug() {
    let sandbox = Sandbox::new();
    let create = r#"Create(schema: [(name: "c", type: FixedSizeList(Struct([(name: "x", type: Dictionary(Int32, Utf8))]), 2))], rows: [[None], [[None, None]]], layout: (junk: true))"#;
    let symptom = r#"Invalid(file: "", message: "Invalid argument error: _")"#;
    let text = filed(symptom, &[create]).replace("ops:", "settings: (version: V2_3), ops:");
    sandbox.write("invalid.ron", text);
    let report = bisect(
        &sandbox,
        &format!("invalid.ron --releases {PYLANCE} --json"),
    );
    assert_eq!(verdicts(&report.exits(1).json()), ["buggy"]);
}

#[rstest]
#[case::error(
    r#"Create(schema: [(name: "c", type: FixedSizeList(Json, 1))], rows: [[["1"]]])"#,
    "V2_2",
    r#"Error(file: "", message: "field _ does not match the file schema: expected _")"#
)]
#[case::panic_of_a_task(
    r#"Create(rows: [[None]], schema: [(name: "c", type: List(Struct([
        (name: "y", type: Struct([(name: "y", type: Int32)]), meta: {"lance-encoding:packed": "true"}),
    ])))])"#,
    "V2_0",
    r#"Panic(file: "", message: "called _ on a _ value")"#
)]
fn the_bugs_own_error_does_not_pass_for_an_allowed_refusal(
    #[case] op: &str,
    #[case] version: &str,
    #[case] symptom: &str,
) {
    let sandbox = Sandbox::new();
    let settings = format!("settings: (version: {version}), ops:");
    sandbox.write(
        "error.ron",
        filed(symptom, &[op]).replace("ops:", &settings),
    );
    let report = bisect(&sandbox, &format!("error.ron --releases {PYLANCE} --json"));
    assert_eq!(verdicts(&report.exits(1).json()), ["buggy"]);
}
