// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay --written-by` on a real pylance release. It never changes, so a test may rest on its bugs.

use rstest::rstest;
use serde_json::{Value, json};

use crate::sandbox::*;

pub const OLDER: &str = "10.0.0";

fn upgrade(sandbox: &Sandbox, sabotage: &str, arguments: &str) -> Ran {
    let arguments = format!("replay --runs 1 --written-by {OLDER} {arguments}");
    sandbox.run(sabotage, &arguments)
}

/// Each op that was set aside, as its step and the reason.
fn set_aside(case: &Value) -> Value {
    let ops = list(&case["set_aside"]).iter();
    ops.map(|op| json!([op["step"], op["reason"]])).collect()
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
    sandbox.write(
        "a.ron",
        with_settings(&case(&ops), "enable_stable_row_ids: true"),
    );
    let ran = upgrade(&sandbox, "", "--split 9 a.ron --json");
    let report = ran.exits(0).json();
    let case = &report["cases"][0];
    assert_eq!(case["verdict"], json!("crossed"));
    assert_eq!(set_aside(case), json!([]));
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
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE, APPEND]);
    upgrade(&sandbox, sabotage, "a.ron")
        .ends(1, sides)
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
#[case::a_missing_option("", &[CREATE, "Compact(max_source_fragments: 2)"], json!([[2, "simplified"]]))]
#[case::a_feature_flag("", &[
    CREATE,
    DELETE,
    r#"Append(columns: ["id", "c1"], rows: [[4, "d"]], data_storage_version: V2_1)"#,
], json!([[null, "too_new"]]))]
#[case::staged_work("", &[CREATE, r#"Stage(name: "w")"#, DELETE, APPEND, r#"Commit(name: "w")"#],
    json!([[2, "ends_first_part"]]))]
fn what_is_no_fault_of_the_upgrade_is_set_aside(
    #[case] sabotage: &str,
    #[case] ops: &[&str],
    #[case] expected: Value,
) {
    let sandbox = Sandbox::with_case("a.ron", ops);
    let ran = upgrade(&sandbox, sabotage, "--split 2 a.ron --json");
    let report = ran.exits(0).json();
    assert_eq!(set_aside(&report["cases"][0]), expected);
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
    sandbox.write(
        "a.ron",
        with_settings(&case(&ops), "enable_stable_row_ids: true"),
    );
    upgrade(&sandbox, "", "a.ron")
        .ends(0, "then 3 reads by 10.0.0")
        .says("(index.prewarm): not readable in the older release: it ignores index by_id");
}

#[test]
fn a_run_in_which_nothing_crosses_fails() {
    let sandbox = Sandbox::new();
    for name in ["in/a.ron", "in/b.ron"] {
        sandbox.write(name, case(&[CREATE]));
    }
    sandbox.write(&format!("in/{}", "0".repeat(40)), case(&["Stale()"]));
    upgrade(&sandbox, "lose_row@read.reopen", "--sample 1 in")
        .ends(2, "warning: left out")
        .says("0 of 1 case crossed")
        .says("nothing was tested");
}

#[test]
fn a_fault_of_the_fuzzer_costs_only_its_own_case() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, APPEND]);
    sandbox.write("in/b.ron", case(&[CREATE, DELETE]));
    let ran = upgrade(&sandbox, "harness@write.delete", "--split 1 --json in");
    let totals = &ran.exits(2).json()["totals"];
    assert_eq!([&totals["crossed"], &totals["harness_faults"]], [1, 1]);
}

#[rstest]
#[case("--written-by 999.0.0 a.ron", "newer than the Lance under test")]
#[case("--written-by 10.0.0", "<PATHS>")]
#[case("--written-by 10.0.0 --split 0 a.ron", "--split")]
#[case("--sample 1 a.ron", "--written-by")]
fn bad_usage_is_named(#[case] arguments: &str, #[case] words: &str) {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE]);
    let ran = sandbox.run("", &format!("replay {arguments}"));
    ran.ends(2, words);
}
