// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The other routes to a table's rows, Lance's listings, and what the model cannot see of a table.

use crate::*;

const CREATE: &str = r#"Create(schema: [(name: "id", type: Int32), (name: "s", type: Utf8)], rows: [[1, "cat"], [2, "dog"], [3, "cat"]], max_rows_per_file: 2)"#;
const BLOOM: &str =
    r#"CreateIndex(name: "i", column: "id", kind: BloomFilter, number_of_items: 4)"#;
const INVERTED: &str = r#"CreateIndex(name: "i", column: "s", kind: Inverted)"#;
const BLOBS: &str = r#"Overwrite(schema: [(name: "b", type: Blob)], rows: [[b"a"]])"#;
const DELETE: &str = r#"Delete(filter: Eq("id", 1))"#;
const APPEND: &str = r#"Append(columns: ["id"], rows: [[4]])"#;

#[rstest]
fn every_route_is_checked(
    #[values(
        "Analyzed",
        "ShippedPlan",
        "TableProvider",
        "FragmentSlices",
        "RowIdPrefilter",
        "DeletedRows",
        "TakeScan",
        "Sample",
        "PhysicalSlices",
        "Sharded",
        "File",
        "BlockingFile",
        "ConcatenatedFiles",
        "EncodedBatch",
        "ForeignFile",
        "OtherBases",
        "CopiedIndices",
        "Namespace",
        "WalOnly",
        "ScanNode",
        "PartitionedRead",
        "OldManifestNames",
        "BatchCommit",
        "JsonSchema",
        "VendedOptions"
    )]
    route: &str,
) {
    let read = format!("ScanVia(route: {route}, rows_per_part: 1)");
    assert_last_fires(
        &[CREATE, DELETE, &read],
        "lose_row@read.scan_via",
        Check::Route,
        "missing row",
    );
}

#[rstest]
#[case(&["ListFiles()"], "lose_index@history.list_files", Check::Listing)]
#[case(&[DELETE], "lose_flag@write.delete", Check::Metadata)]
#[case(&[BLOOM, r#"DescribeIndex(name: "i")"#], "wrong_option@index.describe", Check::Description)]
#[case(&[BLOBS, r#"TakeBlobs(column: "b", offsets: [0], call: Files)"#], "dedicate_blobs@read.blobs", Check::Blobs)]
#[case(&[INVERTED, r#"SqlSearch(query: Match(column: "s", terms: "cat"))"#], "lose_row@search.sql", Check::TextMatch)]
#[case(&[r#"Stage(name: "w")"#, DELETE, r#"Delete(filter: Eq("id", 3))"#, APPEND, r#"Commit(name: "w")"#], "conflict@commit.commit", Check::Success)]
#[case(&["NamespaceTable(calls: [Insert])"], "lose_index@namespace.table", Check::Namespace)]
#[case(&["HammingClusters(hashes: [0, 1], words: 1, hamming_threshold: 1)"], "lose_row@search.hamming_clusters", Check::HammingClusters)]
#[case(&["HybridSearch(rows: 3, k: 2)"], "extra_row@search.hybrid", Check::HybridSearch)]
#[case(&["Analyze(analyzer: Json)"], "lose_row@search.analyze", Check::TextMatch)]
#[case(&["Analyze(analyzer: Code, memtable: Phrase)"], "lose_row@search.analyze", Check::TextMatch)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
) {
    let finding = assert_fires(&case(&[&[CREATE], ops].concat()), sabotage, check);
    assert_eq!(finding.step, ops.len(), "{finding}");
}

#[rstest]
fn each_distributed_index_is_checked(
    #[values(
        "BtreeSegments",
        "BtreeAddresses",
        "InvertedSegments",
        "InvertedShards",
        "VectorSegments",
        "PrecomputedPartitions",
        "LegacyPartitions",
        "ShuffledVectors"
    )]
    build: &str,
) {
    let op =
        format!("DistributedIndex(build: {build}, rows: 1024, max_rows_per_file: 400, deleted: 4)");
    assert_last_fires(
        &[CREATE, &op],
        "lose_row@index.distributed",
        Check::DistributedIndex,
        "missing row",
    );
}

#[test]
fn segments_with_two_metrics_are_refused() {
    assert_passes(&case(&[
        CREATE,
        "DistributedIndex(build: UnlikeSegments, rows: 2, max_rows_per_file: 1)",
    ]));
}

#[rstest]
fn each_writer_of_blobs_is_checked(
    #[values("DurableWal", "VolatileWal", "Sidecars", "Parts", "ExternalBase")] writer: &str,
) {
    let op = format!("BlobsVia(writer: {writer}, sizes: [1, None, 5, 300])");
    assert_last_fires(
        &[CREATE, &op],
        "lose_row@write.blobs_via",
        Check::Blobs,
        "missing row",
    );
}

#[test]
fn the_size_of_a_blob_in_a_memtable_is_checked() {
    let ops = [CREATE, "BlobsVia(writer: VolatileWal, sizes: [None, 5])"];
    assert_last_fires(
        &ops,
        "miscount@write.blobs_via",
        Check::Blobs,
        "wrong count",
    );
}

#[test]
fn thousands_of_small_batches_go_through_a_wal_without_a_hang() {
    assert_passes(
        r#"Case(format: 2, settings: (env: {"LANCE_DEFAULT_BATCH_SIZE": "7"}), ops: [
        Create(schema: [(name: "id", type: Int32)], rows: [[1]], bulk: (rows: 16400)),
        ScanVia(route: WalOnly, rows_per_part: 1000),
    ])"#,
    );
}

#[test]
fn writers_of_one_fragment_may_conflict() {
    let ops = [
        CREATE,
        r#"Stage(name: "w")"#,
        DELETE,
        r#"Delete(filter: Eq("id", 2))"#,
        r#"Commit(name: "w")"#,
    ];
    assert_eq!(replay(&case(&ops), "conflict@commit.commit").0, None);
}

#[rstest]
fn each_language_has_its_stems_and_stop_words(
    #[values(
        "Dutch", "French", "German", "Italian", "Russian", "Spanish", "Swedish"
    )]
    language: &str,
) {
    let options = [
        "",
        "stem: true",
        "remove_stop_words: true",
        "stem: true, remove_stop_words: true",
    ];
    let ops = options.map(|options| format!("Analyze(analyzer: {language}, {options})"));
    assert_passes(&case(&[CREATE, &ops[0], &ops[1], &ops[2], &ops[3]]));
}

#[rstest]
#[case("Int8", "1")]
#[case("Utf8", r#""a""#)]
#[case("Binary", r#"b"a""#)]
fn a_lookup_takes_a_key_of_a_wider_type(#[case] ty: &str, #[case] key: &str) {
    let marks = r#"nullable: false, metadata: {"lance-schema:unenforced-primary-key": "true"}"#;
    let create = format!(r#"Create(schema: [(name: "k", type: {ty}, {marks})])"#);
    let put = format!(r#"WalPut(columns: ["k"], rows: [[{key}]])"#);
    let lookup = format!(r#"WalLookup(on: ["k"], rows: [[{key}]], wide_keys: true)"#);
    assert_passes(&case(&[&create, "WalInit()", "WalOpen()", &put, &lookup]));
}
