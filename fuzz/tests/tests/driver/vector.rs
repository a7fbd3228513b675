// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each check of a vector search passes on what Lance does, and fires when that is sabotaged.

use lance_fuzz_model::state::index::IndexKind;
use strum::IntoEnumIterator;

use crate::*;

const CREATE: &str = r#"Create(
    schema: [
        (name: "id", type: Int32),
        (name: "v", type: FixedSizeList(Float32, 8)),
        (name: "b", type: FixedSizeList(UInt8, 1)),
        (name: "m", type: List(FixedSizeList(Float32, 2))),
    ],
    rows: [
        [1, [1, 0, 0, 0, 0, 0, 0, 0], [1], [[1, 0], [0, 1]]],
        [2, [0, 2, 0, 0, 0, 0, 0, 0], [3], [[1, 1]]],
        [3, [0, 0, -4, 0, 0, 0, 0, 0], [15], [[-1, 0]]],
        [4, [0, 0, 0, 8, 0, 0, 0, 0], [255], None],
    ],
    max_rows_per_file: 2)"#;
const SHORTEST: &str = "FixedSizeList(Float32, 1)";
const STREAMING: &str = "num_partitions: 2, vector: (sample_rate: 2, streaming: (sample_rate: 1))";
const CORESET: &str = "num_partitions: 257, vector: (sample_rate: 2, max_iters: 1,
    streaming: (sample_rate: 1, coreset_rate: 1, refine_passes: 1))";
const ZERO: &str = "[0, 0, 0, 0, 0, 0, 0, 0]";

fn index_with(kind: &str, options: &str) -> String {
    format!(r#"CreateIndex(name: "i", column: "v", kind: {kind}, {options})"#)
}

fn index(kind: &str) -> String {
    let given = format!("centroids: [{ZERO}], codebook: {}", kind.ends_with("Pq"));
    index_with(kind, &format!("vector: ({given})"))
}

/// A table with one column, `v`.
fn create(ty: &str, options: &str) -> String {
    format!(r#"Create(schema: [(name: "v", type: {ty})], {options})"#)
}

fn nearest(options: &str) -> String {
    format!(r#"Nearest(column: "v", query: {ZERO}, {options})"#)
}

#[test]
fn plans_use_each_kind() {
    for kind in IndexKind::iter().filter(|kind| kind.is_vector()) {
        let kind = format!("{kind:?}");
        let stats = assert_passes(&case(&[CREATE, &index(&kind), &nearest("k: 2")]));
        assert_eq!(stats.index_uses.keys().collect::<Vec<_>>(), [&kind]);
    }
}

#[rstest]
#[case::postfilter(nearest(r#"k: 3, filter: Ne("id", 1), prefilter: false"#))]
#[case::range(nearest("k: 3, lower_bound: 4.0, upper_bound: 64.0"))]
#[case::batch(nearest("k: 2, more_queries: [[0, 0, 0, 8, 0, 0, 0, 0]]"))]
#[case::hamming(r#"Nearest(column: "b", query: [0], k: 3, metric: Hamming)"#.into())]
#[case::multivector(r#"Nearest(column: "m", query: [1, 0], more_queries: [[0, 1]], k: 3, metric: Cosine)"#.into())]
fn each_form_is_checked(#[case] query: String) {
    let case = case(&[CREATE, &query]);
    assert_eq!(replay(&case, "").0, None);
    for (sabotage, symptom) in [
        ("lose_row", "missing row"),
        ("extra_row", "extra row"),
        ("misorder", "wrong order"),
        ("wrong_distance", "wrong cell"),
    ] {
        let finding = finding(&case, &format!("{sabotage}@search.nearest"));
        assert_eq!(finding.check, Check::Nearest);
        assert_eq!(finding.symptom.to_string(), symptom);
    }
}

#[rstest]
#[case::zero_k("IvfFlat", "k: 0")]
#[case::effort("IvfFlat", "k: 1, nprobes: Effort(101)")]
#[case::metric("IvfFlat", "k: 1, metric: Hamming")]
#[case::zero_refine("IvfSq", "k: 1, refine_factor: 0")]
#[case::small_ef("IvfHnswFlat", "k: 2, ef: 1")]
fn a_bad_search_may_be_refused(#[case] kind: &str, #[case] options: &str) {
    assert_passes(&case(&[CREATE, &index(kind), &nearest(options)]));
}

#[rstest]
#[case::streaming("IvfFlat", STREAMING)]
#[case::coreset("IvfFlat", CORESET)]
#[case::matrix("IvfRq", "vector: (rotation_type: Matrix)")]
#[case::legacy("IvfPq", "vector: (max_iters: 1, version: Legacy)")]
fn each_way_to_build_is_searched_and_checked(#[case] kind: &str, #[case] options: &str) {
    let rows = format!(r#"rows: [[{ZERO}]], bulk: (rows: 520, patterns: {{"v": Rising}})"#);
    let create = create("FixedSizeList(Float32, 8)", &rows);
    let search = nearest("k: 2, refine_factor: 260");
    let case = case(&[&create, &index_with(kind, options), &search]);
    assert_eq!(assert_passes(&case).index_queries, 1);
    let finding = finding(&case, "lose_row@search.nearest");
    assert_eq!(finding.check, Check::Nearest);
}

#[rstest]
#[case("sample_rate: 0")]
#[case("sample_rate: 1, coreset_rate: 3")]
fn bad_streaming_rates_may_be_refused(#[case] rates: &str) {
    let options = format!("vector: (sample_rate: 2, streaming: ({rates}))");
    assert_passes(&case(&[CREATE, &index_with("IvfFlat", &options)]));
}

#[test]
fn an_empty_sample_may_be_refused_by_the_codebook() {
    let create = r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 2))],
        rows: [[[1, 2]]], bulk: (rows: 20, patterns: {"v": Rising}))"#;
    let options = "vector: (centroids: [[0, 0]], sample_rate: 0, num_bits: 4)";
    assert_passes(&case(&[create, &index_with("IvfPq", options)]));
}

#[rstest]
#[case::only_null("None", 1)]
#[case::fewer_rows_than_partitions("[2]", 2)]
#[case::enough("[2]", 1)]
fn a_streaming_segment_may_need_vectors_of_its_own(#[case] second: &str, #[case] size: u32) {
    let rows = format!("rows: [[[1]], [{second}]], max_rows_per_file: 1");
    let how = "segments: (fragments_per_segment: 1), vector: (streaming: (sample_rate: 1))";
    let index = index_with("IvfFlat", &format!("num_partitions: {size}, {how}"));
    assert_passes(&case(&[&create(SHORTEST, &rows), &index]));
}

#[test]
fn near_duplicate_vectors_may_not_fill_many_partitions() {
    let create = create(SHORTEST, "rows: [[[1]], [[2]]], bulk: (rows: 300)");
    let index = index_with("IvfFlat", "num_partitions: 257");
    assert_passes(&case(&[&create, &index]));
}

/// Lance samples multivectors only from more than 128 rows.
#[rstest]
#[case::table("rows: [[None]]", "")]
#[case::segment("rows: [[[[1, 2]]]]", "segments: (fragments_per_segment: 1)")]
fn multivectors_that_are_all_null_train_nothing(#[case] rows: &str, #[case] segments: &str) {
    let create = create("List(FixedSizeList(Float32, 2))", rows);
    let append = r#"Append(columns: ["v"], rows: [[None]], bulk: (rows: 300))"#;
    let options = format!("metric: Cosine, vector: (sample_rate: 1), {segments}");
    assert_passes(&case(&[&create, append, &index_with("IvfFlat", &options)]));
}

/// Fifty vectors that Lance drops nearly always push the one usable vector out of the sample.
#[test]
fn a_small_sample_may_have_no_usable_vector() {
    let rows = format!("rows: [{}[[1]]]", "[[inf]], ".repeat(50));
    let index = index_with("IvfFlat", "vector: (sample_rate: 1)");
    assert_passes(&case(&[&create(SHORTEST, &rows), &index]));
}
