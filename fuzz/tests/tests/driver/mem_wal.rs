// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The MemWAL: its checks fire, and what Lance rightly does passes.

use crate::*;

const WORDS: &str = r#"CreateIndex(name: "i", column: "s", kind: Inverted)"#;
const PUT: &str =
    r#"WalPut(columns: ["id", "s", "v"], rows: [[1, "a cat", [0, 1]], [2, "a dog", [0, 2]]])"#;
const DELETE: &str = r#"WalDelete(columns: ["id"], rows: [[1]])"#;
const FENCED: &str = r#"WalDelete(columns: ["id"], rows: [[1]], fenced: true)"#;
const LOOKUP: &str = r#"WalLookup(on: ["id"], rows: [[2]])"#;
const NEAREST: &str = r#"WalNearest(column: "v", query: [0.0, 0.0], k: 2)"#;
const MATCH: &str = r#"WalMatch(column: "s", terms: "a")"#;
const MAINTAIN: &str = r#"WalMaintain(maintained_indexes: ["i"])"#;
const FLUSH: &str = "WalFlush()";
const OPEN: &str = "WalOpen()";

/// A table with a primary key, these fields, and vectors of this item.
fn create(fields: &str, item: &str, rows: &str) -> String {
    let key = r#"(name: "id", type: Int32, nullable: false, metadata: {"lance-schema:unenforced-primary-key": "true"})"#;
    let vector = format!(r#"(name: "v", type: FixedSizeList({item}, 2))"#);
    format!("Create(schema: [{key}, {fields} {vector}], rows: [{rows}])")
}

/// The base table is empty, so a sabotage of rows shows only in the MemWAL.
fn after_a_put(ops: &[&str]) -> String {
    let create = create(r#"(name: "s", type: Utf8),"#, "Float32", "");
    case(&[&[&create, WORDS, "WalInit()", OPEN, PUT], ops].concat())
}

#[rstest]
#[case(&[], "drop_put@mem_wal.put", Check::MemWal, "missing row")]
#[case(&[DELETE], "drop_put@mem_wal.delete", Check::MemWal, "extra row")]
#[case(&[FLUSH], "stale_value@mem_wal.flush", Check::MemWal, "wrong cell")]
#[case(&["WalClose(abort: true)", OPEN], "lose_row@mem_wal.open", Check::MemWal, "missing row")]
#[case(&["WalClose()"], "extra_row@mem_wal.close", Check::MemWal, "extra row")]
#[case(&[r#"DropColumn(name: "v")"#], "lose_row@schema.drop_column", Check::MemWal, "missing row")]
#[case(&[OPEN, FENCED], "accept@mem_wal.delete", Check::ExpectedError, "accepted a bad request")]
#[case(&[], "drop_commit@mem_wal.init", Check::WalState, "wrong list of indices")]
#[case(&[MAINTAIN], "drop_commit@mem_wal.maintain", Check::WalState, "wrong list of indices")]
#[case(&[MAINTAIN], "invalid@mem_wal.maintain", Check::WalState, "error")]
#[case(&[r#"WalDelete(columns: ["id"], rows: [[1], [2]])"#, FLUSH, "WalCompact()"],
    "drop_commit@mem_wal.compact", Check::WalState, "wrong count")]
#[case(&[FLUSH, "WalCompact()"], "drop_commit@mem_wal.compact", Check::Rows, "missing row")]
#[case(&["Fault(files: MemWal, effect: Crash)", DELETE], "lose_row@mem_wal.delete", Check::Recovery, "missing row")]
#[case(&["WalScan()"], "stale_value@mem_wal.scan", Check::WalRead, "wrong cell")]
#[case(&["WalScan(limit: 1)"], "lose_row@mem_wal.scan", Check::WalRead, "missing row")]
#[case(&["WalScan(limit: 1)"], "extra_row@mem_wal.scan", Check::WalRead, "extra row")]
#[case(&[LOOKUP], "lose_row@mem_wal.lookup", Check::WalRead, "missing row")]
#[case(&[NEAREST], "lose_row@mem_wal.nearest", Check::Nearest, "missing row")]
#[case(&[NEAREST], "wrong_distance@mem_wal.nearest", Check::Nearest, "wrong cell")]
#[case(&[FLUSH, MATCH], "lose_row@mem_wal.match", Check::TextMatch, "missing row")]
#[case(&[r#"WalSearch(query: Match(column: "s", terms: "a"))"#], "lose_row@mem_wal.search", Check::TextMatch, "missing row")]
#[case(&[r#"WalSearch(query: Match(column: "s", terms: "a"), limit: 1)"#], "lose_row@mem_wal.search", Check::Ranking, "missing row")]
#[case(&[r#"WalSearch(query: Match(column: "s", terms: "a cat"))"#], "misorder@mem_wal.search", Check::Ranking, "wrong order")]
fn a_sabotage_is_found(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    let finding = assert_fires(&after_a_put(ops), sabotage, check);
    let said = finding.symptom.to_string();
    assert!(said.starts_with(symptom), "{finding}");
}

#[rstest]
#[case::a_fenced_writer_is_refused(&[OPEN, FENCED, "WalFlush(fenced: true)", "WalClose(fenced: true)"])]
#[case::a_write_fits_a_memtable(&[FLUSH, "WalOpen(max_memtable_rows: 1)", PUT])]
#[case::no_cast(&[r#"AlterColumn(path: "id", data_type: Int64)"#])]
#[case::no_required_column(&[r#"AlterColumn(path: "s", nullable: false)"#])]
#[case::no_new_name_for_the_key(&[r#"AlterColumn(path: "id", rename: "k")"#])]
#[case::no_computed_column(&[r#"AddColumn(name: "n", type: Int64, sql: Literal(1))"#])]
#[case::a_null_is_not_computed(&[r#"AddColumn(name: "n", type: Int64, sql: Literal(None))"#])]
#[case::an_sstable_without_an_index_is_not_searched(&[FLUSH, NEAREST])]
#[case::a_compacted_key_is_the_tables(&[FLUSH, "WalCompact()", r#"Delete(filter: Eq("id", 2))"#, LOOKUP])]
fn no_false_alarm(#[case] ops: &[&str]) {
    assert_passes(&after_a_put(ops));
}

#[test]
fn a_vector_search_may_meet_a_base_row_that_it_need_not_find() {
    let create = create("", "Float32", "[1, [1, 1]]");
    assert_passes(&case(&[&create, "WalInit()", OPEN, NEAREST]));
}

#[rstest]
fn a_vector_index_is_refused_or_opens_a_writer(
    #[values("Float16", "Float32", "Float64", "UInt8")] item: &str,
) {
    let metric = if item == "UInt8" { "Hamming" } else { "L2" };
    let options = format!("kind: IvfFlat, num_partitions: 1, metric: {metric}");
    let index = format!(r#"CreateIndex(name: "i", column: "v", {options})"#);
    let init = r#"WalInit(maintained_indexes: ["i"])"#;
    assert_passes(&case(&[&create("", item, "[1, [0, 1]]"), &index, init]));
}
