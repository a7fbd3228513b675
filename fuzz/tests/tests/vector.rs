// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Each promise of a vector search passes on what Lance does, and fires when that is sabotaged.

use lance_fuzz_model::finding::Check;
use lance_fuzz_tests::{assert_passes, case, replay};
use rstest::rstest;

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
    file_rows: 2)"#;
const ZERO: &str = "[0, 0, 0, 0, 0, 0, 0, 0]";

fn index(kind: &str) -> String {
    let codebook = kind.ends_with("Pq");
    format!(
        r#"CreateIndex(name: "i", column: "v", kind: {kind},
            vector: (centroids: [{ZERO}], codebook: {codebook}))"#
    )
}

fn nearest(options: &str) -> String {
    format!(r#"Nearest(column: "v", query: {ZERO}, {options})"#)
}

#[rstest]
fn plans_use_each_kind(
    #[values(
        "IvfFlat",
        "IvfPq",
        "IvfSq",
        "IvfRq",
        "IvfHnswFlat",
        "IvfHnswPq",
        "IvfHnswSq"
    )]
    kind: &str,
) {
    let (finding, stats) = replay(&case(&[CREATE, &index(kind), &nearest("k: 2")]), "");
    assert_eq!(finding, None);
    assert_eq!(stats.index_uses.keys().collect::<Vec<_>>(), [kind]);
}

#[rstest]
#[case::postfilter(nearest(r#"k: 3, filter: Ne("id", 1), postfilter: true"#))]
#[case::range(nearest("k: 3, lower: 4.0, upper: 64.0"))]
#[case::batch(nearest("k: 2, more: [[0, 0, 0, 8, 0, 0, 0, 0]]"))]
#[case::hamming(r#"Nearest(column: "b", query: [0], k: 3, metric: Hamming)"#.into())]
#[case::multivector(r#"Nearest(column: "m", query: [1, 0], more: [[0, 1]], k: 3, metric: Cosine)"#.into())]
fn each_form_is_checked(#[case] query: String) {
    let case = case(&[CREATE, &query]);
    assert_eq!(replay(&case, "").0, None);
    for (sabotage, symptom) in [
        ("lose_row", "missing row"),
        ("extra_row", "extra row"),
        ("misorder", "wrong order"),
        ("wrong_distance", "wrong cell"),
    ] {
        let finding = replay(&case, &format!("{sabotage}@search.nearest")).0;
        let finding = finding.unwrap_or_else(|| panic!("{sabotage} went unnoticed"));
        assert_eq!(finding.check, Check::Nearest);
        assert_eq!(finding.symptom.to_string(), symptom);
    }
}

#[rstest]
#[case::zero_k("IvfFlat", "k: 0")]
#[case::effort("IvfFlat", "k: 1, probes: Effort(101)")]
#[case::metric("IvfFlat", "k: 1, metric: Hamming")]
#[case::zero_refine("IvfSq", "k: 1, refine: 0")]
#[case::small_ef("IvfHnswFlat", "k: 2, ef: 1")]
fn a_bad_search_may_be_refused(#[case] kind: &str, #[case] options: &str) {
    assert_passes(&case(&[CREATE, &index(kind), &nearest(options)]));
}

#[rstest]
#[case::streaming("IvfFlat", "size: 2, vector: (sample_rate: 2, streaming: (rate: 1))")]
#[case::coreset(
    "IvfFlat",
    "size: 257, vector: (sample_rate: 2, iterations: 1, streaming: (rate: 1, coreset: 1, passes: 1))"
)]
#[case::matrix("IvfRq", "vector: (matrix: true)")]
#[case::legacy("IvfPq", "vector: (iterations: 1, legacy: true)")]
fn each_way_to_build_is_searched_and_checked(#[case] kind: &str, #[case] options: &str) {
    let create = format!(
        r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 8))], rows: [[{ZERO}]],
            bulk: (rows: 520, patterns: {{"v": Rising}}))"#
    );
    let index = format!(r#"CreateIndex(name: "i", column: "v", kind: {kind}, {options})"#);
    let case = case(&[&create, &index, &nearest("k: 2, refine: 260")]);
    assert_eq!(assert_passes(&case).index_queries, 1);
    let finding = replay(&case, "lose_row@search.nearest").0;
    assert_eq!(finding.map(|it| it.check), Some(Check::Nearest));
}

#[rstest]
fn bad_streaming_rates_may_be_refused(#[values("rate: 0", "rate: 1, coreset: 3")] rates: &str) {
    let index = format!(
        r#"CreateIndex(name: "i", column: "v", kind: IvfFlat,
            vector: (sample_rate: 2, streaming: ({rates})))"#
    );
    assert_passes(&case(&[CREATE, &index]));
}

#[rstest]
#[case::only_null("None", 1)]
#[case::fewer_rows_than_partitions("[2]", 2)]
#[case::enough("[2]", 1)]
fn a_streaming_segment_may_need_vectors_of_its_own(#[case] second: &str, #[case] size: u32) {
    let create = format!(
        r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 1))],
            rows: [[[1]], [{second}]], file_rows: 1)"#
    );
    let index = format!(
        r#"CreateIndex(name: "i", column: "v", kind: IvfFlat, size: {size},
            segments: (fragments: 1), vector: (streaming: (rate: 1)))"#
    );
    assert_passes(&case(&[&create, &index]));
}

#[test]
fn like_vectors_may_not_fill_many_partitions() {
    let create = r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 1))],
        rows: [[[1]], [[2]]], bulk: (rows: 300))"#;
    let index = r#"CreateIndex(name: "i", column: "v", kind: IvfFlat, size: 257)"#;
    assert_passes(&case(&[create, index]));
}

/// Lance samples multivectors only from more than 128 rows.
#[rstest]
#[case::table("[None]", "")]
#[case::segment("[[[1, 2]]]", "segments: (fragments: 1)")]
fn multivectors_that_are_all_null_train_nothing(#[case] first: &str, #[case] options: &str) {
    let create = format!(
        r#"Create(schema: [(name: "v", type: List(FixedSizeList(Float32, 2)))], rows: [{first}])"#
    );
    let append = r#"Append(columns: ["v"], rows: [[None]], bulk: (rows: 300))"#;
    let index = format!(
        r#"CreateIndex(name: "i", column: "v", kind: IvfFlat, metric: Cosine,
            vector: (sample_rate: 1), {options})"#
    );
    assert_passes(&case(&[&create, append, &index]));
}

/// Fifty vectors that Lance drops nearly always crowd the one usable vector out of the sample.
#[test]
fn a_small_sample_may_have_no_usable_vector() {
    let create = format!(
        r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 1))], rows: [{}[[1]]])"#,
        "[[inf]], ".repeat(50)
    );
    let index = r#"CreateIndex(name: "i", column: "v", kind: IvfFlat, vector: (sample_rate: 1))"#;
    assert_passes(&case(&[&create, index]));
}
