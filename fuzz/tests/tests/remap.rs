// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering, remapping, the cache of bytes and the legacy copy: each really runs, and is checked.

use lance_fuzz_model::finding::Check;
use lance_fuzz_tests::{assert_passes, case, replay};
use rstest::rstest;

const CREATE: &str =
    r#"Create(schema: [(name: "a", type: Int32)], rows: [[1], [2], [3], [4]], file_rows: 2)"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree, size: 1)"#;
const RECLUSTER: &str = "Recluster(parts: 2)";
const REMAP: &str = r#"RemapIndex(name: "i")"#;
const SCAN: &str = r#"Scan(filter: Gt("a", 1))"#;

#[rstest]
#[case(&[RECLUSTER], "lose_row@compact.recluster", Check::Rows)]
#[case(&[RECLUSTER, REMAP], "lose_index@compact.remap_index", Check::IndexList)]
#[case(&[RECLUSTER, REMAP, "TrimRemaps()"], "lose_index@compact.trim_remaps", Check::IndexList)]
#[case(&["SerializeCache()", SCAN], "mix_up_cache@index.serialize_cache", Check::Scan)]
#[case(&["Legacy()"], "stale_value@read.legacy", Check::Legacy)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
) {
    let case = case(&[&[CREATE, INDEX], ops].concat());
    assert_eq!(replay(&case, "").0, None);
    assert_eq!(replay(&case, sabotage).0.map(|it| it.check), Some(check));
}

#[test]
fn an_index_answers_after_a_recluster_and_after_its_remap() {
    let ops = [CREATE, INDEX, RECLUSTER, SCAN, REMAP, "TrimRemaps()", SCAN];
    assert_eq!(assert_passes(&case(&ops)).index_queries, 2);
}

#[test]
fn a_reclustered_table_may_hide_an_index_that_covers_nothing() {
    let untrained = r#"CreateIndex(name: "i", column: "a", kind: BTree, untrained: true)"#;
    let ops = [CREATE, untrained, RECLUSTER, r#"DescribeIndex(name: "i")"#];
    assert_passes(&case(&ops));
}

#[test]
fn a_reclustered_table_may_refuse_to_merge_segments() {
    let merged = r#"CreateIndex(name: "i", column: "a", kind: BloomFilter, segments: (fragments: 1, merged: true))"#;
    assert_passes(&case(&[CREATE, RECLUSTER, merged]));
}

#[test]
fn a_reclustered_table_may_refuse_an_overlay() {
    let create = r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: Int32)], rows: [[1, 1], [2, 2]])"#;
    let overlay = r#"Overlay(on: "a", columns: ["b"], rows: [[1, 5]])"#;
    assert_passes(&case(&[create, RECLUSTER, overlay]));
}
