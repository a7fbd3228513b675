// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Behaviour of Lance that looks wrong to a naive model, and is right.

use crate::*;

const CREATE: &str =
    r#"Create(schema: [(name: "a", type: Int32)], rows: [[1], [2], [3]], max_rows_per_file: 2)"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree)"#;

fn full_dictionary() -> String {
    let rows: Vec<_> = (0..128).map(|key| format!(r#"["v{key}"]"#)).collect();
    let schema = r#"[(name: "a", type: Dictionary(Int8, Utf8))]"#;
    let rows = rows.join(", ");
    format!("Create(schema: {schema}, rows: [{rows}, [None]])")
}

#[rstest]
// Compaction moves the indexed rows behind the appended one.
#[case::an_index_may_choose_the_rows_of_a_page(
    &[CREATE, INDEX, r#"Append(columns: ["a"], rows: [[4]])"#, "Compact()", r#"Scan(filter: Gt("a", 0), limit: 2)"#]
)]
#[case::the_indexed_engine_wraps_its_error(
    &[CREATE, INDEX, r#"MergeInsert(on: ["a"], columns: ["a"], rows: [[2]], when_matched: Fail)"#]
)]
#[case::an_error_may_come_through_a_stream(&[
    CREATE,
    INDEX,
    r#"AddColumn(name: "b", type: Int32)"#,
    r#"MergeInsert(on: ["a"], columns: ["a"], rows: [[2], [2]], when_matched: UpdateAll)"#,
])]
#[case::a_full_dictionary_has_no_key_for_null_in_2_0(
    &[&full_dictionary(), "ChangeFileVersion(data_storage_version: V2_0)"]
)]
#[case::the_allocator_aligns_small_blocks_as_the_systems_does(&[
    r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: List(Decimal128(9, 2)), metadata: {"lance-encoding:structural-encoding": "fullzip"})], rows: [[1, []], [3, [-2, 1]]])"#,
    r#"Scan(filter: Eq("a", 1))"#,
])]
#[case::unsigned_items_need_typed_literals(&[
    r#"Create(schema: [(name: "a", type: List(UInt64))], rows: [[[1, 2]], [[3]]])"#,
    r#"Scan(filter: Or(HasAny("a", [1]), HasAll("a", [3, 4])))"#,
])]
#[case::a_newer_file_promotes_a_legacy_blob_column(&[
    CREATE,
    "ChangeFileVersion(data_storage_version: V2_1)",
    r#"Overwrite(schema: [(name: "b", type: LegacyBlob)], rows: [[b"a"]])"#,
    r#"Append(columns: ["b"], rows: [[b"b"]], data_storage_version: V2_3)"#,
    r#"Append(columns: ["b"], rows: [[b"c"]])"#,
])]
#[case::an_older_file_cannot_hold_a_promoted_blob_column(&[
    CREATE,
    "ChangeFileVersion(data_storage_version: V2_1)",
    r#"Overwrite(schema: [(name: "a", type: Int32), (name: "b", type: LegacyBlob)])"#,
    r#"Append(columns: ["a", "b"], rows: [[1, b"b"]], data_storage_version: V2_3)"#,
    r#"Update(set: [("a", Literal(2))])"#,
])]
#[case::an_older_file_may_meet_the_null_of_a_blob_before_its_type(&[
    r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: LegacyBlob)], rows: [[1, b"a"], [2, None]])"#,
    r#"WriteColumns(on: "a", columns: ["b"], rows: [[1, None]], data_storage_version: V2_0)"#,
])]
#[case::a_namespace_wraps_the_limits_of_its_file_version(&[
    r#"Create(schema: [(name: "a", type: Int32)], rows: [[1]])"#,
    "ChangeFileVersion(data_storage_version: V2_3)",
    r#"Overwrite(schema: [(name: "a", type: Int32, metadata: {"lance-encoding:structural-encoding": "sparse"})], rows: [[1]])"#,
    "ScanVia(route: Namespace)",
])]
#[case::a_null_primary_key_is_refused_as_a_schema(&[
    r#"Create(schema: [(name: "a", type: Int32, nullable: false, metadata: {"lance-schema:unenforced-primary-key": "true"})])"#,
    r#"Append(columns: ["a"], rows: [[None]])"#,
])]
#[case::no_schema_names_a_fixed_list_of_lists(
    &[CREATE, r#"AddColumn(name: "b", type: FixedSizeList(List(Int32), 1))"#]
)]
#[case::a_merge_that_must_fail_may_first_meet_a_limit_of_its_file_version(&[
    r#"Create(schema: [(name: "k", type: Int32), (name: "s", type: Struct([(name: "y", type: Int32)]))], rows: [[6, [2]]])"#,
    r#"MergeInsert(on: ["k"], columns: ["k", "s"], rows: [[1, None], [3, None], [5, [3]], [6, None]], when_matched: Fail, when_not_matched: InsertAll, source_batch_size: 1, data_storage_version: V2_0)"#,
])]
#[case::an_optimize_with_nothing_to_do_meets_no_conflict(&[
    CREATE,
    INDEX,
    r#"Stage(name: "w")"#,
    r#"OptimizeIndices(index_names: ["i"])"#,
    r#"Overwrite(schema: [(name: "z", type: Int32)])"#,
    r#"Commit(name: "w")"#,
])]
#[case::no_schema_names_a_dictionary_of_timestamps(&[
    r#"Create(schema: [(name: "c", type: Dictionary(Int32, Timestamp(Microsecond)))], rows: [[1], [2]])"#,
])]
fn no_false_alarm(#[case] ops: &[&str]) {
    assert_passes(&case(ops));
}

#[rstest]
fn a_list_of_bytes_may_be_asked_for_null(
    #[values("Binary", "LargeBinary", "FixedSizeBinary(1)")] item: &str,
    #[values("HasAny", "HasAll")] test: &str,
    #[values("None", "None, None", r#"b"a", None"#)] items: &str,
) {
    let create = format!(
        r#"Create(schema: [(name: "l", type: List({item}))], rows: [[[b"a"]], [[None]], [None]])"#
    );
    let query = format!(r#"TernaryPartition(filter: {test}("l", [{items}]))"#);
    assert_passes(&case(&[&create, &query]));
}

#[test]
fn a_commit_that_lance_refuses_is_a_refusal_with_an_external_manifest_store_too() {
    let stats = assert_passes(
        r#"Case(format: 2, settings: (enable_stable_row_ids: true, external_manifest_store: true), ops: [
        Create(schema: [(name: "n", type: Int32), (name: "b", type: Binary)], rows: [[1, b"b"], [2, b"a"]]),
        Stage(name: "w"),
        CreateIndex(name: "i", column: "b", kind: Fm),
        Delete(filter: Eq("n", 2)),
        Compact(defer_index_remap: true),
        Commit(name: "w"),
    ])"#,
    );
    assert_eq!(stats.ops["index.create"].refused, 1);
}
