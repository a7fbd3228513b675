// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of blobs and metadata fire under sabotage, and encodings raise no false alarm.

use lance_fuzz_model::finding::Check;
use lance_fuzz_tests::{assert_passes, case, replay};
use rstest::rstest;

const CREATE: &str = r#"Create(
    schema: [(name: "b", type: Blob)], rows: [[b"abc"], [b""], [None]], meta: {"owner": "me"})"#;
const FILES: &str = r#"TakeBlobs(column: "b", offsets: [1, 2, 0])"#;
const RANGES: &str = r#"TakeBlobs(column: "b", offsets: [0, 1], call: Planned, range: (1, 2))"#;

#[rstest]
#[case::empty_is_not_null(FILES, "stale_value@read.blobs", Check::Blobs, "wrong cell")]
#[case(FILES, "lose_row@read.blobs", Check::Blobs, "missing row")]
#[case(RANGES, "misorder@read.blobs", Check::Blobs, "wrong order")]
#[case(
    "Compact()",
    "lose_metadata@compact.compact",
    Check::Schema,
    "wrong schema"
)]
fn a_check_fires_only_under_sabotage(
    #[case] op: &str,
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    let case = case(&[CREATE, op]);
    assert_eq!(replay(&case, "").0, None);
    let finding = replay(&case, sabotage).0.expect("the check fires");
    assert_eq!((finding.check, finding.step), (check, 1), "{finding}");
    assert_eq!(finding.symptom.to_string(), symptom);
}

#[test]
fn the_fixture_reads_blobs_of_every_storage_class() {
    let text = std::fs::read_to_string("../model/tests/fixtures/format-1/blobs.ron");
    let forms = replay(&text.unwrap(), "").1.forms;
    for class in ["Inline", "Packed", "Dedicated", "External"] {
        assert!(forms.contains_key(&format!("{class} blob")), "{forms:?}");
    }
}

#[rstest]
#[case("FixedSizeList(Boolean, 2)", "[true, false]")]
#[case("List(FixedSizeList(Boolean, 1))", "[[true], [false]]")]
#[case(
    "FixedSizeList(FixedSizeList(Boolean, 2), 4)",
    "[[true, false], [true, true], [false, false], [true, false]]"
)]
#[case("List(Boolean)", "[true, false]")]
fn the_full_zip_layout_may_refuse_lists_of_booleans_that_end_inside_a_byte(
    #[case] ty: &str,
    #[case] cell: &str,
) {
    let meta = r#"{"lance-encoding:structural-encoding": "fullzip"}"#;
    let create =
        format!(r#"Create(schema: [(name: "c", type: {ty}, meta: {meta})], rows: [[{cell}]])"#);
    assert_passes(&case(&[&create]));
}
