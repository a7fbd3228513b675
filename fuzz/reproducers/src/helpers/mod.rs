// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The imports and helpers that an exported test may need. Nothing calls them here: they are
//! compiled so that the compiler and the linters see them.
//!
//! The exporter (`export/src/rust/module.rs`) copies only the items that a test uses, which it
//! finds by their names. Blank lines part the items. It resolves a `lance_from_15` attribute, which
//! must be on a statement of one line.

#![allow(dead_code, unused_imports)]

mod checks;
mod commit;
mod damage;
mod external;
mod index;
mod mem_wal;
mod namespace;
mod race;
mod refs;
mod size;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arrow::array::{
    ArrayRef, AsArray, BinaryArray, BooleanArray, FixedSizeListArray, Float32Array, Int32Array,
    ListArray, RecordBatch, RecordBatchIterator, RecordBatchReader, StructArray, UInt64Array,
    new_null_array,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{
    cast, concat_batches, filter_record_batch, interleave, is_not_null, nullif, take_record_batch,
};
use arrow::datatypes::{
    DataType, Field, Fields, Float32Type, Int32Type, Schema, TimeUnit, UInt64Type, i256,
};
use arrow::ipc::writer::StreamWriter;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use futures::future::try_join_all;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use lance::dataset::builder::DatasetBuilder;
use lance::dataset::cleanup::{CleanupPolicy, CleanupPolicyBuilder};
use lance::dataset::fragment::write::FragmentCreateBuilder;
use lance::dataset::index::DatasetIndexRemapperOptions;
use lance::dataset::index::frag_reuse::cleanup_frag_reuse_index;
use lance::dataset::mem_wal::index::{FtsMemIndex, FtsQueryExpr, SearchOptions};
use lance::dataset::mem_wal::scanner::{
    InMemoryMemTables, LsmDataSourceCollector, LsmPointLookupPlanner,
};
use lance::dataset::mem_wal::{
    DatasetMemWalExt, LsmScanner, ShardManifestStore, ShardSnapshot, ShardWriter,
    ShardWriterConfig, arrow_schema_with_field_ids, validate_maintained_indexes,
};
use lance::dataset::optimize::remapping::remap_column_index;
use lance::dataset::optimize::{
    CompactionMode, CompactionOptions, IndexRemapMode, commit_compaction, compact_files,
    plan_compaction,
};
use lance::dataset::scanner::{AggregateExpr, ColumnOrdering, MaterializationStyle};
use lance::dataset::transaction::{
    Operation, RewriteGroup, Transaction, UpdateMode, UpdatedFragmentOffsets,
};
use lance::dataset::write::merge_insert::{MergeInsertWriteMode, SourceDedupeBehavior};
use lance::dataset::{
    BatchUDF, BlobRangeRequest, ColumnAlteration, CommitBuilder, DeleteBuilder, ExternalBlobMode,
    InsertBuilder, MergeInsertBuilder, NewColumnTransform, UpdateBuilder, WhenMatched,
    WhenNotMatched, WhenNotMatchedBySource, WriteMode, WriteParams,
};
use lance::deps::datafusion::prelude::SessionContext;
use lance::deps::datafusion::scalar::ScalarValue;
use lance::index::DatasetIndexExt;
use lance::index::frag_reuse::frag_reuse_entry_appending;
use lance::index::optimize::{commit_optimize_indices, plan_optimize_indices};
use lance::index::vector::dedup::{DuplicatePairsOptions, find_duplicate_pairs_with_options};
use lance::index::vector::{IndexFileVersion, VectorIndexParams};
use lance::session::Session;
use lance::{BlobArrayBuilder, Dataset, Error, blob_field};
use lance_core::cache::{CacheBackend, CacheCodec, CacheEntry, InternalCacheKey, LanceCache};
use lance_core::datatypes::BlobHandling;
use lance_core::utils::tempfile::TempStrDir;
use lance_file::version::LanceFileVersion;
use lance_file::writer::FileWriterOptions;
use lance_index::frag_reuse::row_map::{RowMapWriter, SourceRows};
use lance_index::frag_reuse::stable_partition::MAPPING_FILE;
use lance_index::mem_wal::CompactedSsTable;
use lance_index::optimize::OptimizeOptions;
use lance_index::scalar::inverted::query::{
    BooleanQuery, BoostQuery, CombinedFieldsQuery, MatchQuery, MultiMatchQuery, Occur, Operator,
    PhraseQuery,
};
use lance_index::scalar::inverted::{DocumentGranularity, InvertedListFormatVersion};
use lance_index::scalar::lance_format::LanceIndexStore;
use lance_index::scalar::minhash_lsh::MinHashQuery;
use lance_index::scalar::{
    BuiltinIndexType, FullTextSearchQuery, IndexStore, InvertedIndexParams, ScalarIndexParams,
};
use lance_index::vector::ApproxMode;
use lance_index::vector::bq::{RQBuildParams, RQRotationType};
use lance_index::vector::hnsw::builder::HnswBuildParams;
use lance_index::vector::ivf::IvfBuildParams;
use lance_index::vector::pq::PQBuildParams;
use lance_index::vector::sq::builder::SQBuildParams;
use lance_index::{FtsPrewarmOptions, IndexType, PrewarmOptions};
use lance_io::object_store::{ObjectStoreParams, WrappingObjectStore};
use lance_linalg::distance::DistanceType;
use lance_namespace::LanceNamespace;
use lance_namespace::models::{
    CreateNamespaceRequest, CreateTableRequest, DescribeTableRequest, DropNamespaceRequest,
    DropTableRequest, ListNamespacesRequest, ListTablesRequest, RenameTableRequest,
};
use lance_namespace_impls::DirectoryNamespaceBuilder;
use lance_table::format::pb::fragment_reuse_index_details::transition::Mapping;
use lance_table::format::pb::fragment_reuse_index_details::{
    FragmentDigest, StablePartition, Transition,
};
use lance_table::format::{Fragment, IndexMetadata};
use lance_table::io::commit::CommitHandler;
use lance_table::io::commit::external_manifest::{
    ExternalManifestCommitHandler, ExternalManifestStore,
};
use lance_table::io::manifest::read_manifest_indexes;
use object_store::list::PaginatedListStore;
use object_store::{
    CopyOptions, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    ObjectStoreExt, PutMultipartOptions, PutOptions, PutPayload, PutResult,
};
use serde_json::json;
use uuid::Uuid;

use self::checks::*;
use self::commit::*;
