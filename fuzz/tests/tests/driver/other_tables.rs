// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops on a table, a namespace or a store of their own, and the checks that no query could make.

use crate::*;

const CREATE: &str =
    r#"Create(schema: [(name: "id", type: Int32)], rows: [[1], [2]], max_rows_per_file: 1)"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "id", kind: BTree)"#;
const RECALL: &str = "Recall(kind: IvfHnswFlat)";
const TEXTS: &str = r#"Overwrite(schema: [(name: "s", type: Utf8)], rows: [["cat"], ["cat"], ["cat dog"], ["dog"]])"#;
const INVERTED: &str = r#"CreateIndex(name: "i", column: "s", kind: Inverted)"#;
const VECTORS: &str = r#"Overwrite(schema: [(name: "v", type: FixedSizeList(Float32, 2))], rows: [[[1, 1]], [[1, 2]], [[9, 9]]])"#;
const IVF: &str = r#"CreateIndex(name: "i", column: "v", kind: IvfFlat)"#;
const LARGE: &str = "LargeColumn(rows: 20, cell_bytes: 64, upsert: true)";

#[rstest]
#[case(&[RECALL], "lose_neighbours@search.recall", Check::Recall, "missing row")]
#[case(&[RECALL], "lose_row@search.recall", Check::Recall, "missing row")]
#[case(&[RECALL], "wrong_distance@search.recall", Check::Recall, "wrong cell")]
#[case(&[LARGE], "lose_row@size.large_column", Check::LargeColumn, "missing row")]
#[case(&[LARGE], "stale_value@size.large_column", Check::LargeColumn, "wrong cell")]
#[case(&[r#"Namespace(calls: [CreateTable(["a"])])"#], "lose_index@namespace.calls", Check::Namespace, "missing row")]
#[case(&[INDEX, r#"Scan(filter: Eq("id", 1))"#], "skip_index@read.scan", Check::IndexUse, "wrong list of indices")]
#[case(&[TEXTS, INVERTED, r#"Search(query: Match(column: "s", terms: "cat"), limit: 2)"#], "break_ties@search.text", Check::Ties, "wrong cell")]
#[case(&[VECTORS, IVF, r#"Nearest(column: "v", query: [1, 1], k: 2)"#], "break_ties@search.nearest", Check::Ties, "wrong cell")]
#[case(&[TEXTS, INVERTED, r#"Delete(filter: Eq("s", "dog"))"#, r#"Search(query: Match(column: "s", terms: "cat"))"#], "reverse_scores@search.text", Check::Ranking, "wrong cell")]
#[case(&["Compact()"], "skip_compaction@compact.compact", Check::Compaction, "wrong count")]
#[case(&["Compact()"], "miscount@compact.compact", Check::Compaction, "wrong count")]
#[case(&[r#"Recreate(schema: [(name: "a", type: Int8)], rows: [[1]])"#], "lose_row@write.recreate", Check::Rows, "missing row")]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    assert_last_fires(&[&[CREATE], ops].concat(), sabotage, check, symptom);
}

#[rstest]
fn no_index_is_owed_beside_a_list_of_rows(
    #[values("RowId", "RowAddress", "RowOffset")] column: &str,
) {
    let op = format!(r#"SystemColumnFilter(column: {column}, offsets: [0], filter: Eq("id", 1))"#);
    assert_passes(&case(&[CREATE, INDEX, &op]));
}

#[rstest]
fn an_index_is_owed_beside_any_other_test_of_a_system_column(
    #[values("RowId", "RowAddress", "Created", "Updated")] column: &str,
    #[values("NotIn", "AtLeast", "Below")] test: &str,
) {
    let op = format!(
        r#"SystemColumnFilter(column: {column}, test: {test}, offsets: [0], filter: Eq("id", 1))"#
    );
    let settings = "settings: (enable_stable_row_ids: true)";
    let case = format!("Case(format: 2, {settings}, ops: [{CREATE}, {INDEX}, {op}])");
    assert_fires(
        &case,
        "skip_index@read.system_column_filter",
        Check::IndexUse,
    );
}

#[test]
fn damage_excuses_any_answer_but_no_panic_and_stays_in_its_copy() {
    let damaged = case(&[CREATE, "Damage(files: Data, edits: [Truncate(0)])"]);
    assert_fires(&damaged, "panic@damage.damage", Check::NoPanic);
    let whole = case(&[CREATE, "Damage(files: Data, edits: [])"]);
    assert_eq!(replay(&whole, "lose_row@damage.damage").0, None);
}

#[test]
fn a_case_on_s3_reaches_nothing_without_the_commands_server() {
    let on_s3 = format!("Case(format: 2, settings: (storage: S3), ops: [{CREATE}])");
    let finding = finding(&on_s3, "");
    assert_eq!(finding.kind, Kind::HarnessFault, "{finding}");
}
