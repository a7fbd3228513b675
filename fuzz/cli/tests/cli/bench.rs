// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `bench`. No figure that depends on the machine is asserted.

use crate::sandbox::*;

const SMALL: &str = "--rows 10 --repeats 2";

#[test]
fn the_baseline_has_the_writes_and_none_of_the_checks() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, APPEND, SCAN, DELETE]);
    let json = sandbox.json("", &format!("bench a.ron {SMALL}"), 0);
    // The closing reopen is the fifth.
    assert_eq!(json["ops"], 5);
    assert_eq!(json["baseline"]["ops"], 3);
    assert!(json["by_op"]["read.scan"]["baseline"].is_null());
    let outside = json["percent_outside_lance"].as_f64().unwrap();
    assert!(0.0 < outside && outside < 100.0, "{outside}");
    assert_eq!(json["bulk"][1]["rows"], 100);
    assert!(json["bulk"][1]["model_bytes"].as_u64() > json["bulk"][0]["model_bytes"].as_u64());
    assert_eq!(json["repeats"]["runs"], 2);
    assert!(json["repeats"]["kept"].as_u64() > Some(0));
}

#[test]
fn a_finding_is_kept_and_only_the_checked_run_makes_it() {
    let sandbox = Sandbox::with_case(
        "a.ron",
        &[CREATE, &DELETE.replace("Delete", "FragmentDelete")],
    );
    let args = format!("bench a.ron {SMALL}");
    let ran = sandbox.run("lose_row@write.fragment_delete", &args);
    ran.ends(1, "1 run had a new finding")
        .says("their writes, no checks");
    assert_eq!(sandbox.names("fuzz/artifacts/bench").len(), 2);
    let args = format!("bench a.ron {SMALL}");
    let ran = sandbox.run("harness@write.fragment_delete", &args);
    ran.ends(2, "the fuzzer itself failed");
}

#[test]
fn the_list_of_cases_may_outgrow_an_environment_variable() {
    let sandbox = Sandbox::new();
    // Linux allows 128 KiB in one variable.
    let folder = vec!["d".repeat(250); 14].join("/");
    for number in 0..40 {
        sandbox.write(&format!("{folder}/{number}.ron"), case(&[CREATE]));
    }
    let ran = sandbox.run("", &format!("bench {folder} {SMALL} --json"));
    assert_eq!(ran.exits(0).json()["baseline"]["ops"], 40);
}

#[test]
fn bad_input_is_refused_before_anything_runs() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, "Cuont()"]);
    sandbox.says("", "bench a.ron", 2, "a.ron:5");
    sandbox.says("", "bench --rows 7001", 2, "--rows");
}
