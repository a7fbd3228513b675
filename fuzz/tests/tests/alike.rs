// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates, and descriptions of indices: their checks fire.

use lance_fuzz_model::finding::Check;
use lance_fuzz_model::symptom::Symptom::{self, *};
use lance_fuzz_tests::{assert_passes, case, replay};
use rstest::rstest;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "v", type: FixedSizeList(Float32, 2))],
    rows: [[1, "a b c d e f", [0, 1]], [2, "a b c d e", [0, 2]], [3, "x y", [0, 4]]])"#;
const HASHES: &str = r#"CreateIndex(name: "i", column: "s", kind: MinHashLsh, size: 1)"#;
const SIMILAR: [&str; 2] = [HASHES, r#"Similar(column: "s", text: "a b c d e")"#];
const BEST: [&str; 2] = [
    HASHES,
    r#"Similar(column: "s", text: "a b c d e", limit: 1)"#,
];
const PAIRS: [&str; 2] = [
    r#"CreateIndex(name: "i", column: "v", kind: IvfFlat)"#,
    r#"Duplicates(column: "v", within: 1.0)"#,
];
const DESCRIBE: [&str; 2] = [
    r#"CreateIndex(name: "i", column: "id", kind: ZoneMap)"#,
    r#"DescribeIndex(name: "i")"#,
];

#[rstest]
#[case(SIMILAR, "lose_row@search.similar", Check::Similar, MissingRow)]
#[case(SIMILAR, "extra_row@search.similar", Check::Similar, ExtraRow)]
#[case(SIMILAR, "misorder@search.similar", Check::Similar, WrongOrder)]
#[case(SIMILAR, "wrong_distance@search.similar", Check::Similar, WrongCell)]
#[case(BEST, "lose_row@search.similar", Check::Ranking, MissingRow)]
#[case(BEST, "wrong_distance@search.similar", Check::Ranking, WrongCell)]
#[case(PAIRS, "lose_row@search.duplicates", Check::Duplicates, MissingRow)]
#[case(PAIRS, "extra_row@search.duplicates", Check::Duplicates, ExtraRow)]
#[case(
    PAIRS,
    "wrong_distance@search.duplicates",
    Check::Duplicates,
    WrongCell
)]
#[case(
    DESCRIBE,
    "lose_index@index.describe",
    Check::Description,
    WrongIndices
)]
#[case(DESCRIBE, "miscount@index.describe", Check::Description, WrongCount)]
#[case(DESCRIBE, "misorder@index.describe", Check::Description, WrongCell)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: [&str; 2],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: Symptom,
) {
    let case = case(&[CREATE, ops[0], ops[1]]);
    assert_eq!(replay(&case, "").0, None);
    let finding = replay(&case, sabotage).0.expect("the check fires");
    assert_eq!((finding.check, finding.symptom), (check, symptom));
}

#[test]
fn pairs_may_be_refused_through_a_legacy_index() {
    let index = r#"CreateIndex(name: "i", column: "v", kind: IvfPq, vector: (codebook: true, legacy: true))"#;
    assert_passes(&case(&[CREATE, index, PAIRS[1]]));
}
