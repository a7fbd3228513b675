// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each check passes on what Lance does, and fires when that is sabotaged.

use lance_fuzz_model::finding::{Check, Kind};
use lance_fuzz_model::protocol::{DEADLINE_VAR, MEMORY_VAR, SABOTAGE_VAR};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_tests::{assert_passes, case, replay, replay_with, target};
use rstest::rstest;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "v", type: FixedSizeList(Float32, 2))],
    rows: [[1, "a cat", [0, 1]], [2, "a dog", [0, 2]], [3, None, [0, 4]]],
    file_rows: 2)"#;
const WORDS: &str = r#"CreateIndex(name: "i", column: "s", kind: Inverted)"#;
const DELETE: &str = r#"Delete(filter: Eq("id", 1))"#;
const UPDATE: &str = r#"Update(set: [("s", Literal("b"))])"#;
const MERGE: &str = r#"MergeInsert(on: ["id"], columns: ["id"], rows: [[9]], insert: true)"#;
const REFUSED: &str = r#"DropColumn(name: "missing")"#;
const SCAN: &str = r#"Scan(filter: Lt("id", 3))"#;
const TAKE: &str = "Take(offsets: [2, 0])";
const NEAREST: &str = r#"Nearest(column: "v", query: [0.0, 0.0], k: 2)"#;
const MEMTABLE: &str = r#"MemtableSearch(column: "s", words: "a", freeze_rows: 1)"#;
const MATCH: &str = r#"Match(column: "s", words: "a")"#;

#[rstest]
#[case(DELETE, "lose_row@write.delete", Check::Rows, "missing row")]
#[case(DELETE, "drop_commit@write.delete", Check::Rows, "extra row")]
#[case(UPDATE, "drop_commit@write.update", Check::Rows, "wrong cell")]
#[case(DELETE, "miscount@write.delete", Check::ReportedCounts, "wrong count")]
#[case(UPDATE, "miscount@write.update", Check::ReportedCounts, "wrong count")]
#[case(
    MERGE,
    "miscount@write.merge_insert",
    Check::ReportedCounts,
    "wrong count"
)]
#[case(DELETE, "rename_column@write.delete", Check::Schema, "wrong schema")]
#[case(
    DELETE,
    "lose_index@write.delete",
    Check::IndexList,
    "wrong list of indices"
)]
#[case(DELETE, "error@write.delete", Check::Success, "error: a planted error")]
#[case(
    REFUSED,
    "error@schema.drop_column",
    Check::Refusal,
    "error: a planted error"
)]
#[case(
    REFUSED,
    "accept@schema.drop_column",
    Check::Refusal,
    "accepted a bad request"
)]
#[case(
    REFUSED,
    "lose_row@schema.drop_column",
    Check::Unchanged,
    "missing row"
)]
#[case(SCAN, "lose_row@read.scan", Check::Scan, "missing row")]
#[case(SCAN, "misorder@read.scan", Check::Scan, "wrong order")]
#[case("Count()", "miscount@read.count", Check::Count, "wrong count")]
#[case(
    r#"Count(filter: IsNull("s"))"#,
    "miscount@read.count",
    Check::Count,
    "wrong count"
)]
#[case(TAKE, "stale_value@read.take", Check::Take, "wrong cell")]
#[case(TAKE, "misorder@read.take", Check::Take, "wrong order")]
#[case(NEAREST, "lose_row@search.nearest", Check::Nearest, "missing row")]
#[case(NEAREST, "extra_row@search.nearest", Check::Nearest, "extra row")]
#[case(NEAREST, "misorder@search.nearest", Check::Nearest, "wrong order")]
#[case(NEAREST, "wrong_distance@search.nearest", Check::Nearest, "wrong cell")]
#[case(MATCH, "lose_row@search.match", Check::TextMatch, "missing row")]
#[case(MEMTABLE, "lose_row@search.memtable", Check::TextMatch, "missing row")]
#[case(
    MEMTABLE,
    "wrong_distance@search.memtable",
    Check::Ranking,
    "wrong cell"
)]
#[case("Reopen", "stale_value@read.reopen", Check::Reopen, "wrong cell")]
#[case("Reopen", "invalid@read.reopen", Check::Validate, "invalid structure")]
#[case(
    "Compact()",
    "panic@compact.compact",
    Check::NoPanic,
    "panic in src/sabotage.rs"
)]
#[case(
    "Compact()",
    "harness@compact.compact",
    Check::Harness,
    "harness fault"
)]
fn a_check_fires_only_under_sabotage(
    #[case] op: &str,
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    let case = case(&[CREATE, WORDS, op]);
    assert_eq!(replay(&case, "").0, None);
    let finding = replay(&case, sabotage).0.expect("the check fires");
    assert_eq!((finding.check, finding.step), (check, 2), "{finding}");
    assert!(
        finding.symptom.to_string().starts_with(symptom),
        "{finding}"
    );
}

#[test]
fn a_wrong_filter_has_one_symptom_whichever_op_meets_it() {
    let sabotage = "drop_commit@write.delete,lose_row@read.scan";
    let finding = replay(&case(&[CREATE, DELETE]), sabotage).0.unwrap();
    assert_eq!((finding.symptom, finding.step), (Symptom::MissingRow, 1));
}

#[test]
fn refused_and_executed_ops_are_counted_apart() {
    let counts = assert_passes(&case(&[
        CREATE,
        REFUSED,
        r#"DropColumn(name: "s")"#,
        REFUSED,
    ]))
    .ops["schema.drop_column"];
    assert_eq!((counts.refused, counts.executed), (2, 1));
}

#[test]
fn every_case_ends_with_a_reopen() {
    let finding = replay(&case(&[CREATE]), "invalid@read.reopen").0.unwrap();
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
    let case = case(&[CREATE, DELETE]);
    let finding = replay_with(
        target().env(SABOTAGE_VAR, sabotage).env(limit, value),
        &case,
    )
    .0
    .unwrap();
    assert_eq!((finding.symptom, finding.step), (symptom, 1));
}

#[test]
fn a_finding_names_the_call_and_the_first_differing_cell() {
    let finding = replay(&case(&[CREATE, UPDATE]), "drop_commit@write.update")
        .0
        .unwrap();
    assert_eq!(finding.call, "UPDATE SET s = 'b'");
    assert_eq!(
        finding.detail,
        r#"column s of row (id: 1, s: "b", v: [0.0, 1.0])"#
    );
    assert_eq!(
        (&*finding.expected, &*finding.actual),
        (r#""b""#, r#""a cat""#)
    );
}

#[test]
fn lance_agrees_with_the_format_fixtures() {
    for entry in std::fs::read_dir("../model/tests/fixtures/format-1").unwrap() {
        let path = entry.unwrap().path();
        let (finding, stats) = replay(&std::fs::read_to_string(&path).unwrap(), "");
        assert_eq!(finding, None, "{path:?}");
        assert!(
            stats.ops.values().all(|counts| counts.skipped == 0),
            "{path:?}: {stats:?}"
        );
    }
}

#[test]
fn plans_that_use_each_kind_of_index_are_counted() {
    let text = std::fs::read_to_string("../model/tests/fixtures/format-1/every-op.ron");
    let uses = replay(&text.unwrap(), "").1.index_uses;
    let kinds = [
        "Bitmap",
        "BloomFilter",
        "Inverted",
        "IvfFlat",
        "LabelList",
        "NGram",
        "ZoneMap",
    ];
    for kind in kinds {
        assert!(uses.contains_key(kind), "{kind}: {uses:?}");
    }
    assert!(
        replay(&case(&[CREATE, WORDS, SCAN]), "")
            .1
            .index_uses
            .is_empty()
    );
}
