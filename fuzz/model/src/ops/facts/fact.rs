// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Every fact. Crash files store these names, so a rename needs a new case format.

use crate::base::mismatch::Check;
use crate::eval::distance::Metric;
use crate::ops::commit::{FaultEffect, Folder, Request};
use crate::ops::damage::Harm;
use crate::ops::prelude::*;
use crate::ops::read::Route;
use crate::ops::read::lineage::{Change, NumberTest};
use crate::ops::read::{Materialization, Producer};
use crate::ops::schema::Feature;
use crate::ops::size::Cells;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fact {
    Op(OpKind),
    /// The step commits a staged op of this kind.
    Commits(OpKind),
    /// An op of this kind landed while the step's op was staged.
    After(OpKind),
    /// An option of this name is set, is zero, or is huge.
    Sets(String),
    Zero(String),
    Huge(String),
    File(FileVersion),
    WritesFile(FileVersion),
    Env(String),

    // How the step was seen to fail.
    Check(Check),
    Differs, // The wrong cell or declaration is in this column.
    UsedIndex(bool),

    // A column's type, that of anything inside it, and its values.
    Class(Class),
    Type(String),
    OfClass(Class),
    OfType(String),
    Encoding(String),
    EncodingValue(String, String),
    Holds(Trait),
    Source(Trait),
    Literal(Trait),

    // An op has a predicate in this role; a column is tested in it; it uses this syntax.
    Has(Role),
    In(Role),
    Uses(Role, Syntax),
    JsonPath(String),

    // The table, its columns and filters on them.
    AccessorOfAnotherType, // A JSON index has the accessor's path, and another type.
    ExactIndex,
    ExternalManifestStore,
    FileUri,
    LocalStorage,
    ManyRows,
    Metadata,
    NestedField,
    NestedTwice,
    NoToken,         // `contains_tokens` is given a text without a token.
    NulMayMeetSpace, // `contains` looks for a NUL, or for a space where a cell has a NUL.
    OddName,
    OfOddName,  // A field inside the column has an odd name.
    OfRequired, // A field inside the column is not nullable.
    Packed,
    PatternWithEscape,
    OnS3,
    OddPrefix,
    NamedLikeResult(String), // The column has a name that Lance adds to results.
    PrimaryKey,
    ReadByExpression,
    Required,
    StableRowIds,
    ThousandsOfRows,

    // Writes. A `Staged...` fact names a kind of `Malformed` column.
    AddsFragment,
    Assigned,
    Bulk,
    ByOffset,
    ByPrimaryKey,
    Compared, // A merge compares the column in the source and in the table.
    Conditional,
    DeletesBySource,
    DeletesMatched,
    EveryFragment,
    ExternalBlobs,
    FailsOnMatch,
    FirstSeen,
    IgnoresIndex,
    IngestedBlobs,
    Inserts,
    Key, // A merge joins on the column.
    LeftOut,
    LookedUp, // Rows get their new values by this column.
    MixesFileVersions,
    NamedAsNullable, // `Malformed::NullableSchema`.
    NoRowsPerFile,   // `max_rows_per_file` is zero.
    OneFragment,
    PartialSchema,
    Patched, // `WriteColumns`, `UpdateColumns` or `Overlay` writes the column.
    ReorderedColumns,
    RepeatsKey,
    RewritesColumn,
    SchemaMetadata,
    SeveralAssignments,
    SeveralBatches,
    SeveralColumns,
    SlicedArrays,
    SmallFiles,
    SmallPages,
    Sparse,
    StagedAsAnotherType,
    StagedAsNullable,
    StagedAsRequired,
    StagedAsWideBlob,
    StagedAtFallingAddresses,
    StagedInReverse,
    StagedLong,
    StagedShort,
    StagedWithOtherMetadata,
    Updates,
    UsesIndex,
    ValuesUnderNulls,
    ViewTypes,

    // Changes of the schema and of metadata.
    Changed(Alteration),
    FieldChanged(Alteration), // The change is to a field inside the column.
    CastsTo(Class),
    SetsKey(String),
    Enables(Feature),
    CastsToDate32,
    CastsWithMetadata,
    FromJoin,
    FromStream,
    FromUdf,
    GetsMetadata,
    InFixedSizeList,
    InLargeList,
    InList,
    InPackedStruct,
    MiscountedStream,
    RemovesKey,
    RenumberedFields,
    ReplacesMap,
    SetsFieldMetadata,
    SetsSchemaMetadata,
    SetsTableConfig,
    SetsTableMetadata,
    SeveralSourceBatches,
    SystemName, // A column is given the name of a system column.

    // Reads.
    Materialization(Materialization),
    AggregatedBy(String),
    Delta(Change),
    Tests(String), // The system column that a filter tests.
    NumberTest(NumberTest),
    Aggregate,
    BlobsTaken,
    ByAddress,
    ByRowId,
    ByteRange,
    CompactsCopy,
    DeletesFromCopy,
    Descending,
    EarlierIds,  // Row ids or addresses come from an earlier version.
    EndsEarlier, // A delta ends before the latest version.
    FallingOffsets,
    FromFragment,
    GroupKey,
    Limit,
    NameWithCapitals,
    NullsFirst,
    Offset,
    OrderBy,
    PlannedBlobRead,
    ProjectedNested,
    Projection,
    RepeatedOffsets,
    Selected,
    SeveralFiles,
    SeveralGroups,
    SharedBlobFile,
    SortKey,
    SortKeyNested,
    SortKeyNotSelected,
    Substrait(Producer),
    TakesFromCopy,
    ThroughDatasetSql,
    ThroughScanner,

    // Indices of any kind.
    Index(IndexKind),
    GetsIndex(IndexKind),
    Target(IndexKind),
    SegmentsOf(IndexKind),
    AnotherIndex,
    Appends,
    Bounded, // `OptimizeIndices` is given a limit on its work.
    BoundedSegments,
    Described,
    GetsExactIndex,
    HugeSize,
    InferredType,
    LoadsPositions,
    MergedSegments,
    Merges,
    NamedIndices,
    NestedIndex,
    NoSeeds,
    OneSegment,
    PartialResults,
    PartialSegments,
    Prewarmed,
    Rebalances,
    Replaces,
    Retrains,
    Seeds,
    Segments,
    SizeZero,
    SmallZones,
    Untrained,

    // Text indices and searches.
    Tokenizer(String),
    TextFormat(u8),
    AllWords, // The operator is `And`.
    BooleanQuery,
    BoostQuery,
    Boosted,
    CapsTokenLength,
    CombinedFields,
    CustomStopWords,
    ExactScores,
    FoldsToAscii,
    FrozenPartition,
    Fuzzy,
    FuzzyByLength,
    FuzzyCap,
    FuzzyPrefix,
    InPhrase,
    ItemsAsDocuments,
    LargeBlocks,
    LowerCase,
    MultiMatch,
    Must,
    MustNot,
    NestedQuery,
    NoColumnNamed,
    NoInvertedIndex,
    Phrase,
    Positions,
    Postfilter,
    PrefixNGrams,
    Searched,
    SearchedByItem,
    SearchedByMinHash,
    SearchedInLists,
    SearchedInStruct,
    SeveralPostingBlocks,
    SeveralTextColumns,
    Should,
    Slop,
    SlopOverThreeWords,
    SplitIntoNGrams,
    Stems,
    StopWords,
    TokenAtLengthCap,
    TopK,
    UnindexedRows,
    ZeroBoost,

    // Vector indices and searches.
    Metric(Metric),
    Vectors(String),
    AccurateMode,
    AdaptiveProbes,
    BatchOfQueries,
    Coreset,
    DistanceRange,
    FastMode,
    FourBits,
    GivenCentroids,
    GivenCodebook,
    HugeK,
    IndexedVectorsOnly,
    LegacyFormat,
    LowerBound,
    MatrixRotation,
    MayReturnRowsUnscored,
    Multivector,
    NestedVector,
    Paired, // `DuplicatePairs` reads the column.
    RefinePasses,
    SearchEffort,
    SeveralQueryVectors,
    SingleNeighbour,
    Spills,
    Streaming,
    ThroughVectorIndex,
    UpperBound,
    VectorPostfilter,
    VectorPrefilter,
    ZeroK,

    // Compaction and reclustering.
    AnyDeletionCounts, // `materialize_deletions` is `Always`.
    BinaryCopy,
    CompactRemap,
    DeferredRemap,
    DeletionsDoNotCount,
    FewFragments, // `max_source_fragments` is set.
    Forced,       // A binary copy, or the drop of a branch, is forced.
    Remapped,
    SeveralParts,
    SmallBlocks,
    SmallTarget,
    SomeFragmentsStay,

    // Tags, branches, clones and cleanup.
    BeforeTime,
    BeforeVersion,
    ByBranch,
    ByTag,
    Cascade, // A cleanup cleans branches too.
    ChangesBranch,
    Deep,
    DottedName,
    InheritedIndex,
    Interval,
    ListedVersions,
    MayCleanAutomaticallyPastTag,
    MovesTag,
    NameInUse,
    NamedAsFolder,
    NestedName,
    NonAsciiName,
    OlderVersion,
    OnBranch,
    OnClone,
    OnOlderVersion,
    RetainsVersions,
    Shallow,
    SkipsTaggedVersions,
    TrailingSlash,
    UnverifiedFiles,

    // Concurrent writers, and faults of the store.
    Failed(Request),
    FaultUnder(Folder),
    FaultIs(FaultEffect),
    CastConcurrently,
    ConflictAtPut,
    Detached,
    DroppedConcurrently,
    MayRetry,
    Races(OpKind), // A client of the race runs an op of this kind.
    Scheduled,     // The clients' requests interleave.
    SharedSession,
    Sweep,
    Staged, // The op is staged, or `OptimizeIndices` runs in stages.

    // Large tables, damaged files and namespaces.
    Cells(Cells),
    Damaged(Folder),
    DamagedBy(Harm),
    Calls(String), // A method of a namespace.
    PartOfBatch,   // The rows of a `DistributedIndex` are no multiple of 1,024.
    Route(Route),
    OddPath(String),

    // The MemWAL.
    Aborts,
    BatchedLookup,
    FencedWriter,
    FrozenMemtableGrace,
    IndicesOnly,
    ListsIndices,
    Maintained,
    MayFlush,
    MemtableIndices,
    NoPrimaryKey,
    ReadsMemWal,
    SecondShard,
    ShardKey,
    Sharding,
    SmallMemtable,
    WritesNotDurable,

    /// In a format 1 trigger, any one of these will do.
    AnyOf(Vec<Self>),
    /// Text from a format 1 trigger that names no fact. No step has it.
    Unknown(String),
}

/// What is remarkable about a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, EnumIter)]
pub enum Trait {
    Null,
    InnerNull,
    NegativeNan,
    NonFinite,
    Zero,
    Extreme,
    Empty,
    NonAscii,
}

/// Where in an op a predicate or a function call stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Filter,
    Test,
    SourceCondition,
    TargetCondition,
    DeleteCondition,
    Computed,
}

/// A part of a predicate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, EnumIter)]
pub enum Syntax {
    And,
    Or,
    Not,
    IsTrue,
    IsFalse,
    IsUnknown,
    Constant,
    Equality,
    In,
    IsNull,
    IsDistinct,
    Flag,
    AgainstColumn,
    Contains,
    StartsWith,
    Like,
    ContainsTokens,
    ArrayHas,
    Range,
    TwoLists,
    JoinsLists,
    Nested,
    Function,
    JsonGet,
    InnerJsonGet,
    JsonPath,
    Arithmetic,
    Cast,
    Regex,
    Ilike,
    ListFunction,
    NumberFunction,
    StringFunction,
    Intersects,
    Chain,
    BareLiteral,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Alteration {
    Added,
    Computed,
    Dropped,
    Filled,
    Renamed,
    Cast,
    MadeRequired,
    MadeNullable,
}

impl Fact {
    /// Whether it comes from a finding, and not from the case.
    pub fn is_observed(&self) -> bool {
        matches!(self, Self::Check(_) | Self::Differs | Self::UsedIndex(_))
    }

    pub fn is_among(&self, present: &BTreeSet<Self>) -> bool {
        match self {
            Self::AnyOf(alternatives) => alternatives.iter().any(|fact| fact.is_among(present)),
            _ => present.contains(self),
        }
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
