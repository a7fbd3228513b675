// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Index ops: their checks fire, and what Lance rightly does passes.

use crate::*;

const CREATE: &str = r#"Create(
    schema: [(name: "a", type: Int32), (name: "s", type: Utf8), (name: "j", type: Json)],
    rows: [[1, "a cat", "{\"i\":1}"], [2, "a dog", "{\"i\":2}"], [3, None, "{\"s\":\"x\"}"]],
    max_rows_per_file: 1)"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree)"#;
const JSON_IS_1: &str = r#"Of("j", [Json("i", Int)], Eq("it", 1))"#;
const UNTRAINED: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree, train: false)"#;
const SEGMENTS: &str =
    r#"CreateIndex(name: "i", column: "a", kind: Bitmap, segments: (fragments_per_segment: 1))"#;

#[rstest]
#[case(&[INDEX], "miscount@index.create")]
#[case(&[UNTRAINED], "miscount@index.create")]
#[case(&[SEGMENTS], "miscount@index.create")]
#[case(&[SEGMENTS], "drop_commit@index.create")]
#[case(&[UNTRAINED, "OptimizeIndices()"], "miscount@index.optimize")]
#[case(&[UNTRAINED, "OptimizeIndices(max_rows_per_task: 1, stages: Apart)"], "miscount@index.optimize")]
fn wrong_coverage_is_found(#[case] ops: &[&str], #[case] sabotage: &str) {
    let case = case(&[&[CREATE], ops].concat());
    let finding = assert_fires(&case, sabotage, Check::IndexList);
    assert_eq!(finding.symptom, Symptom::WrongIndices);
}

#[rstest]
#[case(r#"column: "s", kind: Fm"#, r#"Contains("s", "cat")"#, "Fm")]
#[case(r#"column: "j", kind: Json, json: ("i", Int)"#, JSON_IS_1, "Json")]
fn plans_are_counted_by_kind(#[case] index: &str, #[case] filter: &str, #[case] kind: &str) {
    let index = format!(r#"CreateIndex(name: "i", {index})"#);
    let scan = format!("Scan(filter: {filter})");
    let stats = assert_passes(&case(&[CREATE, &index, &scan]));
    assert_eq!(stats.index_uses.keys().collect::<Vec<_>>(), [kind]);
}

#[rstest]
#[case::a_partial_commit_leaves_rows_unindexed(
    &[UNTRAINED, "OptimizeIndices(max_rows_per_task: 1, stages: Partial)", r#"Scan(filter: Gt("a", 1))"#]
)]
#[case::an_untrained_json_index_infers_text(&[
    r#"CreateIndex(name: "i", column: "j", kind: Json, json: ("i", Int), infer_type: true, train: false)"#,
    "OptimizeIndices()",
])]
#[case::only_a_json_btree_takes_new_rows(&[
    r#"CreateIndex(name: "i", column: "j", kind: Json, json: ("i", Int), target_index_type: Bitmap)"#,
    r#"Append(columns: ["a"], rows: [[4]])"#,
    "OptimizeIndices()",
])]
#[case::json_segments_do_not_merge(
    &[r#"CreateIndex(name: "i", column: "j", kind: Json, json: ("i", Int), segments: (fragments_per_segment: 1, merged: true))"#]
)]
#[case::a_zone_holds_a_row(&[r#"CreateIndex(name: "i", column: "a", kind: ZoneMap, rows_per_zone: 0)"#])]
#[case::an_empty_table_has_no_segment(&["Delete(filter: Always(true))", SEGMENTS])]
fn no_false_alarm(#[case] ops: &[&str]) {
    assert_passes(&case(&[&[CREATE], ops].concat()));
}
