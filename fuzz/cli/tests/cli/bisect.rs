// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bisect` on real pylance releases. These never change, so a test may rest on a bug in one.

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
