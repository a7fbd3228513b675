// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each check passes on what Lance does, and fires when that is sabotaged.

use lance_fuzz_protocol::{DEADLINE_VAR, MEMORY_VAR, SABOTAGE_VAR};

use crate::*;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "v", type: FixedSizeList(Float32, 2))],
    rows: [[1, "a cat", [0, 1]], [2, "a dog", [0, 2]], [3, None, [0, 4]]],
    max_rows_per_file: 2)"#;
const WORDS: &str = r#"CreateIndex(name: "i", column: "s", kind: Inverted)"#;
const DELETE: &str = r#"Delete(filter: Eq("id", 1))"#;
const UPDATE: &str = r#"Update(set: [("s", Literal("b"))])"#;
const MERGE: &str =
    r#"MergeInsert(on: ["id"], columns: ["id"], rows: [[9]], when_not_matched: InsertAll)"#;
const REFUSED: &str = r#"DropColumn(name: "missing")"#;
const SCAN: &str = r#"Scan(filter: Lt("id", 3))"#;
const TAKE: &str = "Take(offsets: [2, 0])";
const NEAREST: &str = r#"Nearest(column: "v", query: [0.0, 0.0], k: 2)"#;
const MEMTABLE: &str = r#"MemtableSearch(column: "s", terms: "a", freeze_threshold_rows: 1)"#;
const MATCH: &str = r#"Match(column: "s", terms: "a")"#;

#[rstest]
#[case(&[DELETE], "lose_row@write.delete", Check::Rows, "missing row")]
#[case(&[DELETE], "drop_commit@write.delete", Check::Rows, "extra row")]
#[case(&[UPDATE], "drop_commit@write.update", Check::Rows, "wrong cell")]
#[case(&[DELETE], "miscount@write.delete", Check::ReportedCounts, "wrong count")]
#[case(&[UPDATE], "miscount@write.update", Check::ReportedCounts, "wrong count")]
#[case(&[MERGE], "miscount@write.merge_insert", Check::ReportedCounts, "wrong count")]
#[case(&[DELETE], "rename_column@write.delete", Check::Schema, "wrong schema")]
#[case(&[DELETE], "lose_index@write.delete", Check::IndexList, "wrong list of indices")]
#[case(&[DELETE], "error@write.delete", Check::Success, "error: a planted error")]
#[case(&[REFUSED], "error@schema.drop_column", Check::ExpectedError, "error: a planted error")]
#[case(&[REFUSED], "accept@schema.drop_column", Check::ExpectedError, "accepted a bad request")]
#[case(&[REFUSED], "lose_row@schema.drop_column", Check::Unchanged, "missing row")]
#[case(&[SCAN], "lose_row@read.scan", Check::Scan, "missing row")]
#[case(&[SCAN], "misorder@read.scan", Check::Scan, "wrong order")]
#[case(&["Count()"], "miscount@read.count", Check::Count, "wrong count")]
#[case(&[r#"Count(filter: IsNull("s"))"#], "miscount@read.count", Check::Count, "wrong count")]
#[case(&[TAKE], "stale_value@read.take", Check::Take, "wrong cell")]
#[case(&[TAKE], "misorder@read.take", Check::Take, "wrong order")]
#[case(&[NEAREST], "lose_row@search.nearest", Check::Nearest, "missing row")]
#[case(&[NEAREST], "extra_row@search.nearest", Check::Nearest, "extra row")]
#[case(&[NEAREST], "misorder@search.nearest", Check::Nearest, "wrong order")]
#[case(&[NEAREST], "wrong_distance@search.nearest", Check::Nearest, "wrong cell")]
#[case(&[MATCH], "lose_row@search.match", Check::TextMatch, "missing row")]
#[case(&[MEMTABLE], "lose_row@search.memtable", Check::TextMatch, "missing row")]
#[case(&[MEMTABLE], "wrong_distance@search.memtable", Check::Ranking, "wrong cell")]
#[case(&["Reopen()"], "stale_value@read.reopen", Check::Reopen, "wrong cell")]
#[case(&["Reopen()"], "invalid@read.reopen", Check::Validate, "invalid structure")]
#[case(&["Compact()"], "panic@compact.compact", Check::NoPanic, "panic in src/sabotage.rs")]
#[case(&["Compact()"], "harness@compact.compact", Check::Harness, "harness fault")]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    let finding = assert_fires(&case(&[&[CREATE, WORDS], ops].concat()), sabotage, check);
    assert_eq!(finding.step, 2, "{finding}");
    let said = finding.symptom.to_string();
    assert!(said.starts_with(symptom), "{finding}");
}

#[test]
fn a_wrong_filter_has_one_symptom_whichever_op_meets_it() {
    let sabotage = "drop_commit@write.delete,lose_row@read.scan";
    let finding = finding(&case(&[CREATE, DELETE]), sabotage);
    assert_eq!((finding.symptom, finding.step), (Symptom::MissingRow, 1));
}

#[test]
fn refused_and_executed_ops_are_counted_apart() {
    let ops = [CREATE, REFUSED, r#"DropColumn(name: "s")"#, REFUSED];
    let counts = assert_passes(&case(&ops)).ops["schema.drop_column"];
    assert_eq!((counts.refused, counts.executed), (2, 1));
}

#[test]
fn every_case_ends_with_a_reopen() {
    let finding = finding(&case(&[CREATE]), "invalid@read.reopen");
    assert_eq!((finding.kind, finding.step), (Kind::InvalidStructure, 1));
}

#[rstest]
#[case("hang@write.delete", DEADLINE_VAR, "2", Symptom::Hang)]
#[case("memory@write.delete", MEMORY_VAR, "600", Symptom::Memory)]
fn the_watchdog_names_the_step(
    #[case] sabotage: &str,
    #[case] limit: &str,
    #[case] value: &str,
    #[case] symptom: Symptom,
) {
    let variables = [(SABOTAGE_VAR, sabotage), (limit, value)];
    let (finding, _) = replay_with(target().envs(variables), &case(&[CREATE, DELETE]));
    let finding = finding.unwrap();
    assert_eq!((finding.symptom, finding.step), (symptom, 1));
}

#[test]
fn a_finding_names_the_call_and_the_first_differing_cell() {
    let finding = finding(&case(&[CREATE, UPDATE]), "drop_commit@write.update");
    assert_eq!(finding.call, "UPDATE SET s = 'b'");
    let detail = r#"column s of row (id: 1, s: "b", v: [0.0, 1.0])"#;
    assert_eq!(finding.detail, detail);
    assert_eq!(&*finding.expected, r#""b""#);
    assert_eq!(&*finding.actual, r#""a cat""#);
}

#[test]
fn a_plan_that_uses_no_index_is_not_counted() {
    let (_, stats) = replay(&case(&[CREATE, WORDS, SCAN]), "");
    assert!(stats.index_uses.is_empty());
}
