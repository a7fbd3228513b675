// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes: the checks see those made fragment by fragment, and malformed data reaches Lance.

use crate::*;

const CREATE: &str = r#"Create(
    schema: [
        (name: "k", type: Int32),
        (name: "a", type: Int32, nullable: false),
        (name: "s", type: Struct([(name: "x", type: Int32), (name: "y", type: Int32)]), nullable: false),
    ],
    rows: [[1, 10, [1, 2]], [2, 20, [3, 4]], [3, 30, [5, 6]], [4, 40, [7, 8]], [5, 50, [9, 0]]],
    max_rows_per_file: 3)"#;
const DELETE: &str = r#"Delete(filter: Eq("k", 1))"#;
const APPEND: &str = r#"FragmentAppend(columns: ["a", "s"], rows: [[6, [0, 0]]])"#;
const BY_OFFSET: &str = r#"FragmentDelete(filter: Gt("k", 2), by_offset: true)"#;
const ADD: &str = r#"FragmentAddColumn(name: "b", type: Int32, sql: Column("k"))"#;
const PACKED: &str = r#"Metadata({"lance-encoding:packed": "true"})"#;
const SET_A: &str = r#"columns: ["a"], rows: [[2, 21], [3, 31]]"#;
const SET_NULL: &str = r#"columns: ["a"], rows: [[2, None]]"#;
const SET_S: &str = r#"columns: ["s"], rows: [[2, [0, 1]]]"#;

fn patch(op: &str, values: &str, malformed: &str) -> String {
    format!(r#"{op}(on: "k", {values}, malformed: {malformed})"#)
}

#[rstest]
#[case(&patch("WriteColumns", SET_A, "None"), "write.write_columns", Check::Rows)]
#[case(&patch("UpdateColumns", SET_A, "None"), "write.update_columns", Check::Rows)]
#[case(&patch("Overlay", SET_A, "None"), "write.overlay", Check::Rows)]
#[case(APPEND, "write.fragment_append", Check::Rows)]
#[case(BY_OFFSET, "write.fragment_delete", Check::Rows)]
#[case(ADD, "schema.fragment_add_column", Check::Schema)]
fn a_lost_commit_is_found(#[case] op: &str, #[case] kind: &str, #[case] check: Check) {
    let case = case(&[CREATE, DELETE, op]);
    assert_eq!(assert_passes(&case).ops[kind].executed, 1);
    let finding = finding(&case, &format!("drop_commit@{kind}"));
    assert_eq!(finding.check, check);
}

/// Where the check is `Rows`, Lance may also do the write, if it does it right.
#[rstest]
#[case("WriteColumns", SET_A, "Type(Int64)", Check::Rows)]
#[case("WriteColumns", SET_A, "NullableSchema", Check::Rows)]
#[case("WriteColumns", SET_NULL, "Nullable", Check::ExpectedError)]
#[case("WriteColumns", SET_A, "Short", Check::ExpectedError)]
#[case("WriteColumns", SET_A, "Long", Check::ExpectedError)]
#[case("UpdateColumns", SET_A, "Type(Int64)", Check::Rows)]
#[case("UpdateColumns", SET_NULL, "Nullable", Check::ExpectedError)]
#[case("Overlay", SET_A, "Type(Int64)", Check::Rows)]
#[case("Overlay", SET_A, "Long", Check::ExpectedError)]
#[case("Overlay", SET_A, "Falling", Check::Rows)]
fn malformed_data_is_checked_whether_or_not_it_is_refused(
    #[case] op: &str,
    #[case] values: &str,
    #[case] malformed: &str,
    #[case] check: Check,
) {
    let case = case(&[CREATE, DELETE, &patch(op, values, malformed)]);
    let kind = case.parse::<Case>().unwrap().ops[2].kind().to_string();
    let sabotage = match assert_passes(&case).ops[&kind].refused {
        0 => "drop_commit",
        _ => "accept",
    };
    let finding = finding(&case, &format!("{sabotage}@{kind}"));
    assert_eq!(finding.check, check);
}

#[rstest]
fn harmless_malformed_data_reads_back_right(
    #[values("WriteColumns", "Overlay")] op: &str,
    #[values("Reversed", "Nullable", PACKED)] malformed: &str,
) {
    assert_passes(&case(&[CREATE, DELETE, &patch(op, SET_S, malformed)]));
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
    assert_eq!(finding(&case, "extra_row@read.scan").check, Check::Scan);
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
    let overlay = r#"Overlay(on: "k", columns: ["a"], rows: [[1, None], [2, 22]], sparse: true, malformed: Long)"#;
    assert_passes(&case(&[CREATE, overlay]));
}

#[rstest]
#[case("FixedSizeList(Boolean, 2)", "[true, false]")]
#[case("List(FixedSizeList(Boolean, 1))", "[[true], [false]]")]
#[case(
    "FixedSizeList(FixedSizeList(Boolean, 2), 4)",
    "[[true, false], [true, true], [false, false], [true, false]]"
)]
#[case("List(Boolean)", "[true, false]")]
fn the_full_zip_layout_may_refuse_lists_of_booleans_that_end_inside_a_byte(
    #[case] ty: &str,
    #[case] cell: &str,
) {
    let metadata = r#"{"lance-encoding:structural-encoding": "fullzip"}"#;
    let field = format!(r#"(name: "c", type: {ty}, metadata: {metadata})"#);
    let create = format!("Create(schema: [{field}], rows: [[{cell}]])");
    assert_passes(&case(&[&create]));
}
