// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Schema changes: the checks see each of them, and what Lance rightly does passes.

use crate::*;

const CREATE: &str = r#"Create(
    schema: [(name: "a", type: Int32), (name: "s", type: Struct([(name: "x", type: Int32), (name: "y", type: Utf8)]))],
    rows: [[1, [1, "a"]], [300, None], [3, [2, None]]],
    max_rows_per_file: 2)"#;
const RENAME: &str = r#"AlterColumn(path: "s.x", rename: "z")"#;
const CAST: &str = r#"AlterColumn(path: "a", data_type: Int64)"#;
const OVERFLOW: &str = r#"AlterColumn(path: "a", data_type: Int8)"#;
const REQUIRE: &str = r#"AlterColumn(path: "a", nullable: false)"#;
const JOIN: &str = r#"AddData(name: "b", type: Utf8, from: Join, on: "a", rows: [[1, "x"]])"#;
const SHORT: &str =
    r#"AddData(name: "b", type: Utf8, from: ShortStream, on: "a", rows: [[1, "x"]])"#;

#[rstest]
#[case(&[RENAME], "drop_commit@schema.alter_column", Check::Schema)]
#[case(&[REQUIRE], "drop_commit@schema.alter_column", Check::Schema)]
#[case(&[CAST], "stale_value@schema.alter_column", Check::Rows)]
#[case(&[OVERFLOW], "accept@schema.alter_column", Check::ExpectedError)]
#[case(&[JOIN], "stale_value@schema.add_data", Check::Rows)]
#[case(&[SHORT], "accept@schema.add_data", Check::ExpectedError)]
#[case(&[r#"DropColumn(name: "s.x")"#], "drop_commit@schema.drop_column", Check::Schema)]
fn sabotage_is_found(#[case] ops: &[&str], #[case] sabotage: &str, #[case] check: Check) {
    assert_fires(&case(&[&[CREATE], ops].concat()), sabotage, check);
}

#[test]
fn an_index_must_follow_a_rename() {
    let index = r#"CreateIndex(name: "i", column: "s.x", kind: BTree)"#;
    let case = case(&[CREATE, index, RENAME, r#"Scan(filter: Eq("s.z", 2))"#]);
    assert_eq!(assert_passes(&case).index_queries, 1);
    assert_eq!(
        finding(&case, "lose_index@schema.alter_column").check,
        Check::IndexList
    );
}

#[rstest]
#[case::a_deleted_row_overflows_no_cast(&[r#"Delete(filter: Eq("a", 300))"#, OVERFLOW])]
#[case::a_dictionary_is_cast_with_its_unused_values(&[
    r#"AlterColumn(path: "a", data_type: Dictionary(Int8, Int32))"#,
    r#"Delete(filter: Eq("a", 300))"#,
    OVERFLOW,
])]
#[case::a_null_struct_keeps_its_field_nullable(&[r#"AlterColumn(path: "s.x", nullable: false)"#])]
#[case::a_struct_goes_with_its_last_field(
    &[r#"DropColumn(name: "s.x")"#, r#"DropColumn(name: "s.y")"#]
)]
fn no_false_alarm(#[case] ops: &[&str]) {
    assert_passes(&case(&[&[CREATE], ops].concat()));
}

#[rstest]
#[case(r#"[Json("f", Float)], Eq("it", 1.5)"#)]
#[case(r#"[JsonExtract("$.f")], Eq("it", "1")"#)]
fn a_required_column_may_compute_a_null(#[case] test: &str) {
    let create =
        r#"Create(schema: [(name: "a", type: Json, nullable: false)], rows: [["{\"i\":1}"]])"#;
    let add = format!(r#"AddColumn(name: "b", type: Boolean, sql: Test(Of("a", {test})))"#);
    assert_passes(&case(&[create, &add]));
}
