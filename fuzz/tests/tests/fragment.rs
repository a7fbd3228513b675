// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes that are made fragment by fragment: the checks see each, and each flaw reaches Lance.

use lance_fuzz_model::finding::Check;
use lance_fuzz_tests::{assert_passes, case, replay};
use rstest::rstest;

const CREATE: &str = r#"Create(
    schema: [
        (name: "k", type: Int32),
        (name: "a", type: Int32, required: true),
        (name: "s", type: Struct([(name: "x", type: Int32), (name: "y", type: Int32)]), required: true),
    ],
    rows: [[1, 10, [1, 2]], [2, 20, [3, 4]], [3, 30, [5, 6]], [4, 40, [7, 8]], [5, 50, [9, 0]]],
    file_rows: 3)"#;
const DELETE: &str = r#"Delete(filter: Eq("k", 1))"#;
const SET_A: &str = r#"columns: ["a"], rows: [[2, 21], [3, 31]]"#;
const SET_NULL: &str = r#"columns: ["a"], rows: [[2, None]]"#;
const SET_S: &str = r#"columns: ["s"], rows: [[2, [0, 1]]]"#;

fn patch(op: &str, values: &str, flaw: &str) -> String {
    format!(r#"{op}(on: "k", {values}, flaw: {flaw})"#)
}

#[rstest]
#[case(&patch("WriteColumns", SET_A, "None"), "write.write_columns", Check::Rows)]
#[case(&patch("UpdateColumns", SET_A, "None"), "write.update_columns", Check::Rows)]
#[case(&patch("Overlay", SET_A, "None"), "write.overlay", Check::Rows)]
#[case(
    r#"FragmentAppend(columns: ["a", "s"], rows: [[6, [0, 0]]])"#,
    "write.fragment_append",
    Check::Rows
)]
#[case(
    r#"FragmentDelete(filter: Gt("k", 2), by_offset: true)"#,
    "write.fragment_delete",
    Check::Rows
)]
#[case(
    r#"FragmentAddColumn(name: "b", type: Int32, sql: Column("k"))"#,
    "schema.fragment_add_column",
    Check::Schema
)]
fn a_lost_commit_is_found(#[case] op: &str, #[case] kind: &str, #[case] check: Check) {
    let case = case(&[CREATE, DELETE, op]);
    let (finding, stats) = replay(&case, "");
    assert_eq!((finding, stats.ops[kind].executed), (None, 1));
    let finding = replay(&case, &format!("drop_commit@{kind}")).0;
    assert_eq!(finding.unwrap().check, check);
}

/// Where the check is `Rows`, Lance may also do the write, if it does it right.
#[rstest]
#[case("WriteColumns", SET_A, "Type(Int64)", Check::Rows)]
#[case("WriteColumns", SET_A, "NullableSchema", Check::Rows)]
#[case("WriteColumns", SET_NULL, "Nullable", Check::Refusal)]
#[case("WriteColumns", SET_A, "Short", Check::Refusal)]
#[case("WriteColumns", SET_A, "Long", Check::Refusal)]
#[case("UpdateColumns", SET_A, "Type(Int64)", Check::Rows)]
#[case("UpdateColumns", SET_NULL, "Nullable", Check::Refusal)]
#[case("Overlay", SET_A, "Type(Int64)", Check::Rows)]
#[case("Overlay", SET_A, "Long", Check::Refusal)]
#[case("Overlay", SET_A, "Falling", Check::Rows)]
fn a_flaw_is_checked_whether_or_not_it_is_refused(
    #[case] op: &str,
    #[case] values: &str,
    #[case] flaw: &str,
    #[case] check: Check,
) {
    let case = case(&[CREATE, DELETE, &patch(op, values, flaw)]);
    let kind = match op {
        "WriteColumns" => "write.write_columns",
        "UpdateColumns" => "write.update_columns",
        _ => "write.overlay",
    };
    let sabotage = match assert_passes(&case).ops[kind].refused {
        0 => "drop_commit",
        _ => "accept",
    };
    let finding = replay(&case, &format!("{sabotage}@{kind}")).0;
    assert_eq!(finding.unwrap().check, check);
}

#[rstest]
fn a_harmless_flaw_reads_back_right(
    #[values("WriteColumns", "Overlay")] op: &str,
    #[values(
        "Reversed",
        "Nullable",
        r#"Metadata({"lance-encoding:packed": "true"})"#
    )]
    flaw: &str,
) {
    assert_passes(&case(&[CREATE, DELETE, &patch(op, SET_S, flaw)]));
}

/// The compaction leaves the column in a file that it shares.
#[rstest]
fn an_index_serves_no_stale_value(#[values("WriteColumns", "UpdateColumns", "Overlay")] op: &str) {
    let case = case(&[
        CREATE,
        r#"WriteColumns(on: "k", columns: ["a"], rows: [[1, 11]])"#,
        "Compact()",
        r#"Append(columns: ["a", "s"], rows: [[20, [0, 0]]])"#,
        r#"CreateIndex(name: "i", column: "a", kind: BTree)"#,
        &patch(op, SET_A, "None"),
        r#"Scan(filter: Eq("a", 20))"#,
    ]);
    assert_eq!(assert_passes(&case).index_queries, 1);
    let finding = replay(&case, "extra_row@read.scan").0;
    assert_eq!(finding.unwrap().check, Check::Scan);
}

#[test]
fn a_newer_overlay_stays_on_top_of_a_staged_replacement() {
    let case = case(&[
        CREATE,
        r#"Stage(name: "w")"#,
        &patch("WriteColumns", SET_A, "None"),
        r#"Overlay(on: "k", columns: ["a"], rows: [[2, 22]])"#,
        r#"Commit(name: "w")"#,
    ]);
    let counts = assert_passes(&case).ops["write.write_columns"];
    assert_eq!(counts.rebases + counts.conflicts, 1);
}

#[test]
fn a_sparse_overlay_writes_no_null_past_the_fragments_end() {
    let overlay =
        r#"Overlay(on: "k", columns: ["a"], rows: [[1, None], [2, 22]], sparse: true, flaw: Long)"#;
    assert_passes(&case(&[CREATE, overlay]));
}
