// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates, and descriptions of indices: their checks fire.

use crate::*;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "v", type: FixedSizeList(Float32, 2))],
    rows: [[1, "a b c d e f", [0, 1]], [2, "a b c d e", [0, 2]], [3, "x y", [0, 4]]])"#;
const HASHES: &str = r#"CreateIndex(name: "i", column: "s", kind: MinHashLsh, shingle_size: 1)"#;
const SIMILAR: &str = r#"MinHashSearch(column: "s", text: "a b c d e")"#;
const BEST: &str = r#"MinHashSearch(column: "s", text: "a b c d e", limit: 1)"#;
const VECTORS: &str = r#"CreateIndex(name: "i", column: "v", kind: IvfFlat)"#;
const PAIRS: &str = r#"DuplicatePairs(column: "v", distance_threshold: 1.0)"#;
const ZONES: &str = r#"CreateIndex(name: "i", column: "id", kind: ZoneMap)"#;
const DESCRIBE: &str = r#"DescribeIndex(name: "i")"#;

#[rstest]
#[case(&[HASHES, SIMILAR], "lose_row@search.min_hash", Check::MinHashSearch, Symptom::MissingRow)]
#[case(&[HASHES, SIMILAR], "extra_row@search.min_hash", Check::MinHashSearch, Symptom::ExtraRow)]
#[case(&[HASHES, SIMILAR], "misorder@search.min_hash", Check::MinHashSearch, Symptom::WrongOrder)]
#[case(&[HASHES, SIMILAR], "wrong_distance@search.min_hash", Check::MinHashSearch, Symptom::WrongCell)]
#[case(&[HASHES, BEST], "lose_row@search.min_hash", Check::Ranking, Symptom::MissingRow)]
#[case(&[HASHES, BEST], "wrong_distance@search.min_hash", Check::Ranking, Symptom::WrongCell)]
#[case(&[VECTORS, PAIRS], "lose_row@search.duplicate_pairs", Check::DuplicatePairs, Symptom::MissingRow)]
#[case(&[VECTORS, PAIRS], "extra_row@search.duplicate_pairs", Check::DuplicatePairs, Symptom::ExtraRow)]
#[case(&[VECTORS, PAIRS], "wrong_distance@search.duplicate_pairs", Check::DuplicatePairs, Symptom::WrongCell)]
#[case(&[ZONES, DESCRIBE], "lose_index@index.describe", Check::Description, Symptom::WrongIndices)]
#[case(&[ZONES, DESCRIBE], "miscount@index.describe", Check::Description, Symptom::WrongCount)]
#[case(&[ZONES, DESCRIBE], "misorder@index.describe", Check::Description, Symptom::WrongCell)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: Symptom,
) {
    let finding = assert_fires(&case(&[&[CREATE], ops].concat()), sabotage, check);
    assert_eq!(finding.symptom, symptom);
}

#[test]
fn pairs_may_be_refused_through_a_legacy_index() {
    let index = r#"CreateIndex(name: "i", column: "v", kind: IvfPq, vector: (codebook: true, version: Legacy))"#;
    assert_passes(&case(&[CREATE, index, PAIRS]));
}
