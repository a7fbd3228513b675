// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay --written-by` on a real pylance release. It never changes, so a test may rest on its bugs.

use rstest::rstest;
use serde_json::{Value, json};

use crate::sandbox::*;

pub const OLDER: &str = "10.0.0";

/// The environments are those of the tests of `bisect`.
pub fn environment() -> Vec<(&'static str, String)> {
    let python = std::env::var("LANCE_FUZZ_PYTHON").ok();
    let cache = ("LANCE_FUZZ_CACHE", env!("CARGO_TARGET_TMPDIR").to_owned());
    let python = python.map(|it| ("LANCE_FUZZ_PYTHON", it));
    python.into_iter().chain([cache]).collect()
}

fn across(sandbox: &Sandbox, sabotage: &str, arguments: &str) -> Ran {
    let arguments = format!("replay --runs 1 --written-by {OLDER} {arguments}");
    Ran::of(sandbox.command(sabotage, &arguments).envs(environment()))
}

/// Each op that was set aside, as its step and the reason.
fn asides(case: &Value) -> Value {
    let asides = list(&case["set_aside"]).iter();
    asides.map(|it| json!([it["step"], it["reason"]])).collect()
}

#[test]
fn the_state_of_the_first_part_is_carried_over() {
    let sandbox = Sandbox::new();
    let ops = [
        CREATE,
        r#"CreateIndex(name: "by_id", column: "id", kind: BTree)"#,
        r#"Tag(name: "early")"#,
        APPEND,
        DELETE,
        r#"AddColumn(name: "flag", type: Boolean, sql: Test(IsNull("c1")))"#,
        COMPACT,
        r#"Branch(name: "side", switch: true)"#,
        r#"Update(set: [("c1", Literal("z"))], filter: Eq("id", 4))"#,
        // Ours, which need the numbers and the rows of versions that we did not write.
        r#"Switch(to: "main")"#,
        "Lineage(back: 3)",
        "Restore(back: 2)",
        r#"Delete(filter: Eq("id", 2))"#,
    ];
    let settings = "settings: (stable_row_ids: true), ops:";
    sandbox.write("a.ron", case(&ops).replace("ops:", settings));
    let report = across(&sandbox, "", "--split 9 a.ron --json")
        .exits(0)
        .json();
    let case = &report["cases"][0];
    assert_eq!(
        (&case["verdict"], asides(case)),
        (&json!("crossed"), json!([]))
    );
    let writes = case["ops"]["older_writes"].as_object().unwrap();
    assert_eq!((writes.len(), &case["ops"]["our_writes"]), (9, &json!(3)));
    // The table, its lineage twice, and a query and a prewarm of the index.
    assert_eq!(case["ops"]["read_back"], 5);
}

#[rstest]
#[case::upgrade(
    "lose_old_row@write.delete",
    "written by pylance 10.0.0, read by Lance"
)]
#[case::downgrade("lose_rows_for_old@write.append", ", read by pylance 10.0.0")]
fn each_direction_can_fail(#[case] sabotage: &str, #[case] sides: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, DELETE, APPEND]));
    across(&sandbox, sabotage, "a.ron")
        .exits(1)
        .says(sides)
        .says("passes; pylance 10.0.0 passes")
        .says("replay --written-by 10.0.0 --split 2 a.ron");
}

#[rstest]
#[case::our_bug(LOSE_ROW, &[CREATE, APPEND, DELETE], json!([[3, "ours_alone"]]))]
#[case::its_bug("", &[
    r#"Create(schema: [(name: "u", type: UInt64)], rows: [[1]])"#,
    r#"Delete(filter: Eq("u", 18446744073709551614))"#,
    r#"Scan(filter: Eq("u", 18446744073709551614))"#,
], json!([[2, "old_alone"], [3, "old_alone"]]))]
#[case::a_missing_option("", &[CREATE, "Compact(max_fragments: 2)"], json!([[2, "simplified"]]))]
#[case::a_feature_flag("", &[
    CREATE,
    DELETE,
    r#"Append(columns: ["id", "c1"], rows: [[4, "d"]], version: V2_1)"#,
], json!([[null, "too_new"]]))]
#[case::staged_work("", &[CREATE, r#"Stage(name: "w")"#, DELETE, APPEND, r#"Commit(name: "w")"#],
    json!([[2, "ends_first_part"]]))]
fn what_is_no_fault_of_the_upgrade_is_set_aside(
    #[case] sabotage: &str,
    #[case] ops: &[&str],
    #[case] expected: Value,
) {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(ops));
    let report = across(&sandbox, sabotage, "--split 2 a.ron --json")
        .exits(0)
        .json();
    assert_eq!(asides(&report["cases"][0]), expected);
    assert_eq!(report["totals"]["crossed"], 1);
}

#[test]
fn an_index_that_is_too_new_is_done_without() {
    let sandbox = Sandbox::new();
    // The tag keeps a time that Python's own types cannot hold.
    let ops = [
        r#"Create(schema: [(name: "id", type: Int32), (name: "d", type: Date32)], rows: [[1, 2147483647]])"#,
        r#"Tag(name: "dated")"#,
        r#"DropColumn(name: "d")"#,
        r#"CreateIndex(name: "by_id", column: "id", kind: BTree)"#,
    ];
    let settings = "settings: (stable_row_ids: true), ops:";
    sandbox.write("a.ron", case(&ops).replace("ops:", settings));
    across(&sandbox, "", "a.ron")
        .exits(0)
        .says("then 3 reads by 10.0.0")
        .says("(index.prewarm): not readable in the older release: it ignores index by_id");
}

#[test]
fn a_run_in_which_nothing_crosses_fails() {
    let sandbox = Sandbox::new();
    for name in ["in/a.ron", "in/b.ron"] {
        sandbox.write(name, case(&[CREATE]));
    }
    sandbox.write(&format!("in/{}", "0".repeat(40)), case(&["Stale()"]));
    across(&sandbox, "lose_row@read.reopen", "--sample 1 in")
        .exits(2)
        .says("warning: left out")
        .says("0 of 1 case crossed")
        .says("nothing was tested");
}

#[test]
fn a_fault_of_the_fuzzer_costs_only_its_own_case() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.ron", case(&[CREATE, APPEND]));
    sandbox.write("in/b.ron", case(&[CREATE, DELETE]));
    let ran = across(&sandbox, "harness@write.delete", "--split 1 --json in");
    let totals = &ran.exits(2).json()["totals"];
    assert_eq!([&totals["crossed"], &totals["harness_faults"]], [1, 1]);
}

#[rstest]
#[case("--written-by 999.0.0 a.ron", "newer than the Lance under test")]
#[case("--written-by 10.0.0", "<PATHS>")]
#[case("--written-by 10.0.0 --split 0 a.ron", "--split")]
#[case("--sample 1 a.ron", "--written-by")]
fn bad_usage_is_named(#[case] arguments: &str, #[case] words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE]));
    let ran = sandbox.run("", &format!("replay {arguments}"));
    ran.exits(2).says(words);
}
