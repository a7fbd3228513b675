// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of reads fire under sabotage, and stay quiet where Lance only looks wrong.

use lance_fuzz_model::finding::Check;
use lance_fuzz_tests::{assert_passes, case, replay};
use rstest::rstest;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "p", type: Struct([(name: "x", type: Int32)]))],
    rows: [[1, "b", [1]], [2, "a", None], [3, None, [3]], [4, "c", [4]]],
    file_rows: 2)"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "id", kind: BTree)"#;
const PAGES: &str = r#"Paging(rows: 2, filter: Gt("id", 1))"#;
const PARTS: &str = r#"Partition(filter: Of("s", [Upper], Eq("it", "A")))"#;
const TUNED: &str = r#"Scan(tuning: (batch_size: 1, cache_bytes: 0))"#;
const UNORDERED: &str = r#"Scan(tuning: (unordered: true))"#;
const COMPUTED: &str = r#"Sql(select: [(column: "s", calls: [Reverse])], scanner: true)"#;
const ORDERED: &str = r#"Sql(select: [(column: "id")], order: [(column: "s")], limit: 3)"#;
const GROUPED: &str = r#"Sql(aggregates: [Sum(column: "id")], scanner: true)"#;
const FRAGMENT: &str = r#"Take(offsets: [0, 1], columns: ["p.x"], fragment: 1)"#;

#[rstest]
#[case(PAGES, "lose_row@read.paging", Check::Paging, "missing row")]
#[case(PAGES, "extra_row@read.paging", Check::Paging, "extra row")]
#[case(PARTS, "lose_row@read.partition", Check::Partition, "missing row")]
#[case(PARTS, "extra_row@read.partition", Check::Partition, "extra row")]
#[case(TUNED, "misorder@read.scan", Check::Invariance, "wrong order")]
#[case(UNORDERED, "stale_value@read.scan", Check::Invariance, "wrong cell")]
#[case(COMPUTED, "stale_value@read.sql", Check::Sql, "wrong cell")]
#[case(ORDERED, "misorder@read.sql", Check::Sql, "wrong order")]
#[case(ORDERED, "lose_row@read.sql", Check::Sql, "missing row")]
#[case(GROUPED, "stale_value@read.sql", Check::Sql, "wrong cell")]
#[case(FRAGMENT, "misorder@read.take", Check::Take, "wrong order")]
fn a_check_fires_only_under_sabotage(
    #[case] op: &str,
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    let case = case(&[CREATE, INDEX, op]);
    assert_eq!(replay(&case, "").0, None);
    let finding = replay(&case, sabotage).0.expect("the check fires");
    assert_eq!((finding.check, finding.step), (check, 2), "{finding}");
    assert_eq!(finding.symptom.to_string(), symptom, "{finding}");
}

#[rstest]
#[case::a_batch_has_rows(&[CREATE, INDEX, r#"Scan(filter: Gt("id", 1), tuning: (batch_size: 0))"#])]
#[case::strict_batches_have_no_byte_limit(
    &[CREATE, "Scan(tuning: (strict_batch_size: true, batch_size_bytes: 9))"]
)]
#[case::an_accessor_may_refuse_what_it_cannot_convert(
    &[
        r#"Create(schema: [(name: "j", type: Json)], rows: [["{\"s\":\"cat\"}"]])"#,
        r#"Delete(filter: Of("j", [Json("s", Int)], Eq("it", 1)))"#,
    ]
)]
#[case::a_take_may_order_the_fields_of_a_struct_either_way(
    &[
        r#"Create(schema: [(name: "p", type: Struct([(name: "x", type: Int32), (name: "y", type: Int32)]))], rows: [[[1, 2]]])"#,
        r#"Take(offsets: [0], columns: ["p.y", "p.x"])"#,
        r#"Take(offsets: [0], columns: ["p.y", "p.x"], fragment: 0)"#,
    ]
)]
fn no_false_alarm(#[case] ops: &[&str]) {
    assert_passes(&case(ops));
}
