// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Row identity and metadata: their checks fire, and what Lance rightly does passes.

use crate::*;

const CREATE: &str = r#"Create(
    schema: [(name: "k", type: Int32), (name: "a", type: Int32)],
    rows: [[1, 1], [2, 2], [3, 3]], max_rows_per_file: 2)"#;
const STABLE: &str = "EnableFeature(feature: StableRowIds)";
const FIXED: &str = "EnableFeature(feature: NonReusableFieldIds)";
const WRITES: [&str; 3] = [
    r#"Append(columns: ["k", "a"], rows: [[4, 4]])"#,
    r#"Update(set: [("a", Literal(0))], filter: Eq("k", 2))"#,
    r#"Delete(filter: Eq("k", 1))"#,
];
const ADD: &str = r#"AddColumn(name: "b", type: Int8)"#;
const LINEAGE: &str = "Lineage(back: 3)";
const TAKE: &str = "TakeRows(offsets: [2, 0, 1], back: 3)";

#[rstest]
#[case(&[LINEAGE], "lose_row@read.lineage", Check::Lineage, "missing row")]
#[case(&[LINEAGE], "wrong_row_id@read.lineage", Check::Lineage, "wrong _rowid")]
#[case(&[LINEAGE], "wrong_created@read.lineage", Check::Lineage, "wrong _row_created_at_version")]
#[case(&[LINEAGE], "wrong_updated@read.lineage", Check::Lineage, "wrong _row_last_updated_at_version")]
#[case(&[TAKE], "misorder@read.take_rows", Check::TakeRows, "wrong order")]
#[case(&[TAKE], "extra_row@read.take_rows", Check::TakeRows, "extra row")]
#[case(&["Delta(rows: Inserted, commits: 3)"], "lose_row@read.delta", Check::Delta, "missing row")]
#[case(&["Delta(rows: Updated, commits: 3)"], "stale_value@read.delta", Check::Delta, "wrong cell")]
#[case(&["Delta(rows: Deleted, commits: 3)"], "extra_row@read.delta", Check::Delta, "extra row")]
#[case(&["SystemColumnFilter(column: RowAddress, offsets: [1])"], "lose_row@read.system_column_filter", Check::SystemColumnFilter, "missing row")]
fn a_wrong_read_is_found(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    let ops = [&[CREATE, STABLE], &WRITES[..], ops].concat();
    assert_last_fires(&ops, sabotage, check, symptom);
}

#[test]
fn a_lost_update_is_found_though_it_changed_no_value() {
    let update = r#"Update(set: [("a", Column("a"))])"#;
    let case = case(&[CREATE, STABLE, update, "Lineage()"]);
    let finding = assert_fires(&case, "drop_commit@write.update", Check::Lineage);
    let symptom = finding.symptom.to_string();
    assert_eq!(symptom, "wrong _row_last_updated_at_version");
}

#[rstest]
#[case(&[r#"SetMetadata(of: Config, entries: {"a": "b"})"#], "drop_commit@history.set_metadata")]
#[case(&[r#"SetMetadata(of: Table, entries: {"a": "b"})"#, "Compact()"], "lose_metadata@compact.compact")]
#[case(&[FIXED, r#"DropColumn(name: "a")"#, ADD], "reuse_field_id@schema.add_column")]
fn wrong_metadata_is_found(#[case] ops: &[&str], #[case] sabotage: &str) {
    let ops = [&[CREATE], ops].concat();
    assert_last_fires(&ops, sabotage, Check::Metadata, "wrong metadata");
}

#[test]
fn a_migration_beneath_an_index_must_be_refused() {
    let index = r#"CreateIndex(name: "i", column: "k", kind: BTree)"#;
    let (ops, sabotage) = ([CREATE, index, STABLE], "accept@history.enable_feature");
    let reason = "accepted a bad request: row ids cannot be made stable beneath an index";
    assert_last_fires(&ops, sabotage, Check::ExpectedError, reason);
}

#[test]
fn a_clone_starts_at_the_version_that_a_refused_compaction_left() {
    let ops = [
        CREATE,
        STABLE,
        r#"Stage(name: "s")"#,
        "Compact()",
        WRITES[2],
        r#"Commit(name: "s")"#,
        r#"CloneTable(name: "c", deep: true, switch: true)"#,
        WRITES[0],
        LINEAGE,
        "Delta(rows: Deleted, commits: 3)",
    ];
    assert_passes(&case(&ops));
}
