// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reclustering, remapping, the cache of bytes and the legacy copy: each runs, and is checked.

use crate::*;

const CREATE: &str = r#"Create(schema: [(name: "a", type: Int32)], rows: [[1], [2], [3], [4]], max_rows_per_file: 2)"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree, zone_size: 1)"#;
const UNTRAINED: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree, train: false)"#;
const MERGED: &str = r#"CreateIndex(name: "i", column: "a", kind: BloomFilter, segments: (fragments_per_segment: 1, merged: true))"#;
const RECLUSTER: &str = "Recluster(num_fragments: 2)";
const REMAP: &str = r#"RemapIndex(name: "i")"#;
const SCAN: &str = r#"Scan(filter: Gt("a", 1))"#;

#[rstest]
#[case(&[RECLUSTER], "lose_row@compact.recluster", Check::Rows)]
#[case(&[RECLUSTER, REMAP], "lose_index@compact.remap_index", Check::IndexList)]
#[case(&[RECLUSTER, REMAP, "CleanupFragReuse()"], "lose_index@compact.cleanup_frag_reuse", Check::IndexList)]
#[case(&["SerializeCache()", SCAN], "mix_up_cache@index.serialize_cache", Check::Scan)]
#[case(&["LegacyCopy()"], "stale_value@read.legacy_copy", Check::LegacyCopy)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
) {
    assert_fires(&case(&[&[CREATE, INDEX], ops].concat()), sabotage, check);
}

#[test]
fn an_index_answers_after_a_recluster_and_after_its_remap() {
    let ops = [
        CREATE,
        INDEX,
        RECLUSTER,
        SCAN,
        REMAP,
        "CleanupFragReuse()",
        SCAN,
    ];
    assert_eq!(assert_passes(&case(&ops)).index_queries, 2);
}

#[rstest]
#[case::hide_an_index_that_covers_nothing(&[UNTRAINED, RECLUSTER, r#"DescribeIndex(name: "i")"#])]
#[case::refuse_to_merge_segments(&[RECLUSTER, MERGED])]
fn a_reclustered_table_may(#[case] ops: &[&str]) {
    assert_passes(&case(&[&[CREATE], ops].concat()));
}

#[test]
fn a_reclustered_table_may_refuse_an_overlay() {
    let create = r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: Int32)], rows: [[1, 1], [2, 2]])"#;
    let overlay = r#"Overlay(on: "a", columns: ["b"], rows: [[1, 5]])"#;
    assert_passes(&case(&[create, RECLUSTER, overlay]));
}
