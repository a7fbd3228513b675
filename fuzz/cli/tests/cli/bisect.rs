// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bisect` on real pylance releases. These never change, so a test may rest on a bug in one.

use lance_fuzz_model::format::case::Case;
use rstest::rstest;
use serde_json::{Value, json};

use crate::reproducers::{PYLANCE, bisect};
use crate::sandbox::*;

const BUGGY: &str = "10.0.0";
/// `compact_files` takes no `compaction_mode` there.
const OLD: &str = "1.0.0";

fn verdicts(report: &Value) -> Vec<&Value> {
    each(&report["releases"], "verdict")
}

#[test]
fn a_release_that_lacks_the_api_is_not_buggy() {
    let sandbox = Sandbox::new();
    sandbox.install_suite();
    let case = format!("{SUITE}/fixed-8281-binary-copy-all-null-column.ron");
    let report = bisect(
        &sandbox,
        &format!("{case} --releases {OLD},{BUGGY},{PYLANCE} --json"),
    );
    let report = report.exits(1).json();
    assert_eq!(verdicts(&report), ["not_testable", "buggy", "passes"]);
    let span = json!({ "first_buggy": BUGGY, "last_buggy": BUGGY, "passes_before": null, "fixed_in": PYLANCE });
    assert_eq!(report["bug"], span);
    bisect(&sandbox, &format!("{case} --releases {OLD}")).ends(2, "lacks the API");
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
    bisect(&sandbox, &format!("unfiled.ron --releases {BUGGY}")).ends(1, "has the bug");
    bisect(&sandbox, &format!("other.ron --releases {BUGGY}")).ends(2, "fails in another way");
}

#[test]
fn a_folder_is_recorded_and_its_page_follows() {
    let sandbox = Sandbox::new();
    let name = "null-key.ron";
    let ops = [
        r#"Create(schema: [(name: "k", type: Int32)], rows: [[None]])"#,
        r#"CreateIndex(name: "i", column: "k", kind: BTree)"#,
        r#"MergeInsert(on: ["k"], columns: ["k"], rows: [[None]], when_not_matched: InsertAll)"#,
    ];
    let earlier = r#"pylance: (passes: ["0.1.0"]), rate"#;
    let old = filed("MissingRow", &ops).replace("rate", earlier);
    let old = format!("// Kept.\n{old}");
    let rust_only = filed(
        "MissingRow",
        &[CREATE, "Compact(index_remap_mode: Compact)"],
    );
    sandbox.write(&format!("{SUITE}/{name}"), &old);
    sandbox.write(&format!("{SUITE}/rust-only.ron"), &rust_only);
    sandbox.write("fuzz/docs/bugs.md", "");
    let arguments = format!("{SUITE} --releases {PYLANCE} --record --json");
    let report = bisect(&sandbox, &arguments).exits(1).json();
    assert_eq!(verdicts(&report["cases"][0]), ["buggy"]);
    assert_eq!(list(&report["skipped"]).len(), 1);
    let new = old.replace("(passes", &format!("(buggy: [{PYLANCE:?}], passes"));
    let new = new.parse::<Case>().unwrap();
    let recorded = sandbox.read(&format!("{SUITE}/{name}"));
    assert_eq!(recorded, format!("// Kept.\n{}", new.to_text()));
    assert_eq!(sandbox.read(&format!("{SUITE}/rust-only.ron")), rust_only);
    sandbox.has(
        "fuzz/docs/bugs.md",
        &format!("{name}) | index, write |  | {PYLANCE} |"),
    );

    sandbox.write("unfiled.ron", case(&ops));
    bisect(&sandbox, "unfiled.ron --record").ends(2, "needs a `bug` section");
}

#[test]
fn a_broken_set_up_is_named() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE]);
    bisect(&sandbox, "a.ron --releases latest").ends(2, "three numbers");
    let mut command = sandbox.command("", &format!("bisect a.ron --releases {PYLANCE}"));
    command.env("LANCE_FUZZ_CACHE", "cache");
    Ran::of(command.env("LANCE_FUZZ_PYTHON", "./none")).ends(2, "needs Python 3");
}

#[rstest]
#[case::array_that_only_validation_refuses(
    r#"Create(schema: [(name: "c", type: FixedSizeList(Struct([(name: "x", type: Dictionary(Int32, Utf8))]), 2))], rows: [[None], [[None, None]]], layout: (values_under_nulls: true))"#,
    "V2_3",
    r#"Invalid(file: "", message: "Invalid argument error: _")"#
)]
#[case::error(
    r#"Create(schema: [(name: "c", type: FixedSizeList(Json, 1))], rows: [[["1"]]])"#,
    "V2_2",
    r#"Error(file: "", message: "field _ does not match the file schema: expected _")"#
)]
#[case::panic_of_a_task(
    r#"Create(rows: [[None]], schema: [(name: "c", type: List(Struct([
        (name: "y", type: Struct([(name: "y", type: Int32)]), metadata: {"lance-encoding:packed": "true"}),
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
    let text = with_settings(
        &filed(symptom, &[op]),
        &format!("data_storage_version: {version}"),
    );
    sandbox.write("error.ron", text);
    let report = bisect(&sandbox, &format!("error.ron --releases {PYLANCE} --json"));
    assert_eq!(verdicts(&report.exits(1).json()), ["buggy"]);
}
