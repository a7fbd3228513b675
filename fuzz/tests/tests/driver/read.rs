// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of reads fire under sabotage, and stay quiet where Lance only looks wrong.

use crate::*;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "p", type: Struct([(name: "x", type: Int32)]))],
    rows: [[1, "b", [1]], [2, "a", None], [3, None, [3]], [4, "c", [4]]],
    max_rows_per_file: 2)"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "id", kind: BTree)"#;
const PAGES: &str = r#"Paging(page_size: 2, filter: Gt("id", 1))"#;
const PARTS: &str = r#"TernaryPartition(filter: Of("s", [Upper], Eq("it", "A")))"#;
const TUNED: &str = r#"Scan(tuning: (batch_size: 1, cache_size_bytes: 0))"#;
const UNORDERED: &str = r#"Scan(tuning: (scan_in_order: false))"#;
const COMPUTED: &str = r#"Sql(select: [(column: "s", calls: [Reverse])], scanner: true)"#;
const ORDERED: &str = r#"Sql(select: [(column: "id")], order: [(column: "s")], limit: 3)"#;
const GROUPED: &str = r#"Sql(aggregates: [Sum(column: "id")], scanner: true)"#;
const FRAGMENT: &str = r#"Take(offsets: [0, 1], columns: ["p.x"], fragment: 1)"#;
const BLOBS: &str = r#"Create(
    schema: [(name: "b", type: Blob)], rows: [[b"abc"], [b""], [None]], metadata: {"owner": "me"})"#;
const FILES: &str = r#"TakeBlobs(column: "b", offsets: [1, 2, 0])"#;
const RANGES: &str = r#"TakeBlobs(column: "b", offsets: [0, 1], call: Planned, range: (1, 2))"#;

#[rstest]
#[case(&[CREATE, INDEX, PAGES], "lose_row@read.paging", Check::Paging, "missing row")]
#[case(&[CREATE, INDEX, PAGES], "extra_row@read.paging", Check::Paging, "extra row")]
#[case(&[CREATE, INDEX, PARTS], "lose_row@read.ternary_partition", Check::TernaryPartition, "missing row")]
#[case(&[CREATE, INDEX, PARTS], "extra_row@read.ternary_partition", Check::TernaryPartition, "extra row")]
#[case(&[CREATE, INDEX, TUNED], "misorder@read.scan", Check::Invariance, "wrong order")]
#[case(&[CREATE, INDEX, UNORDERED], "stale_value@read.scan", Check::Invariance, "wrong cell")]
#[case(&[CREATE, INDEX, COMPUTED], "stale_value@read.sql", Check::Sql, "wrong cell")]
#[case(&[CREATE, INDEX, ORDERED], "misorder@read.sql", Check::Sql, "wrong order")]
#[case(&[CREATE, INDEX, ORDERED], "lose_row@read.sql", Check::Sql, "missing row")]
#[case(&[CREATE, INDEX, GROUPED], "stale_value@read.sql", Check::Sql, "wrong cell")]
#[case(&[CREATE, INDEX, FRAGMENT], "misorder@read.take", Check::Take, "wrong order")]
#[case::empty_is_not_null(&[BLOBS, FILES], "stale_value@read.blobs", Check::Blobs, "wrong cell")]
#[case(&[BLOBS, FILES], "lose_row@read.blobs", Check::Blobs, "missing row")]
#[case(&[BLOBS, RANGES], "misorder@read.blobs", Check::Blobs, "wrong order")]
#[case(&[BLOBS, "Compact()"], "lose_metadata@compact.compact", Check::Schema, "wrong schema")]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    assert_last_fires(ops, sabotage, check, symptom);
}

#[rstest]
#[case::a_batch_has_rows(&[CREATE, INDEX, r#"Scan(filter: Gt("id", 1), tuning: (batch_size: 0))"#])]
#[case::strict_batches_have_no_byte_limit(
    &[CREATE, "Scan(tuning: (strict_batch_size: true, batch_size_bytes: 9))"]
)]
#[case::an_accessor_may_refuse_what_it_cannot_convert(&[
    r#"Create(schema: [(name: "j", type: Json)], rows: [["{\"s\":\"cat\"}"]])"#,
    r#"Delete(filter: Of("j", [Json("s", Int)], Eq("it", 1)))"#,
])]
#[case::a_take_may_order_the_fields_of_a_struct_either_way(&[
    r#"Create(schema: [(name: "p", type: Struct([(name: "x", type: Int32), (name: "y", type: Int32)]))], rows: [[[1, 2]]])"#,
    r#"Take(offsets: [0], columns: ["p.y", "p.x"])"#,
    r#"Take(offsets: [0], columns: ["p.y", "p.x"], fragment: 0)"#,
])]
fn no_false_alarm(#[case] ops: &[&str]) {
    assert_passes(&case(ops));
}
