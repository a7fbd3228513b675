// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ways to a table's rows that are not a plain scan or take.

use strum::IntoStaticStr;

use super::{Producer, Scan, query};
use crate::ops::prelude::*;
use crate::state::storage;

/// The most parts that a route cuts the rows into, since each costs a few requests.
const MOST_PARTS: usize = 32;

/// Reads the rows that pass the filter by another of Lance's APIs. The table has rows, and no blob column.
#[options]
pub struct ScanVia {
    #[field(required)]
    pub route: Route,
    /// `TakeScan`, `Sample`, `PhysicalSlices`, `ScanNode` and `PartitionedRead` take none.
    #[field(operand, draw = predicate::usual_tree)]
    pub filter: Option<Predicate>,
    /// The size of the slices, ranges or files, where the route has any. The default is all rows.
    #[field(draw = small_size)]
    pub rows_per_part: Option<u32>,
}

/// A way to read a table. Those from `File` on copy its rows first, and read the copy.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Arbitrary,
    Serialize,
    Deserialize,
    IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Route {
    /// A scan, after `analyze_plan` and `analyze_count_plan` have run it.
    #[default]
    Analyzed,
    /// The plan's reads go through protobuf, as on their way to another machine.
    ShippedPlan,
    /// `LanceTableProvider` under a top-k from each end, with `TopKLateMaterialization`.
    TableProvider,
    /// Two scans `with_fragment_slices`, each of every other slice.
    FragmentSlices,
    /// One scan that allows some row ids, and one that blocks them.
    RowIdPrefilter,
    /// A scan with `include_deleted_rows`, less the rows that have no id.
    DeletedRows,
    /// `Dataset::take_scan`.
    TakeScan,
    /// `Dataset::sample` of all the rows of each fragment.
    Sample,
    /// `read_physical_slice`, less the rows in the deletion vector.
    PhysicalSlices,
    /// The rows that `evaluate_sharding_spec` puts in one bucket, alone as in their batch.
    Sharded,
    /// `LanceScanExec` for each range of rows, under `AddRowAddrExec`.
    ScanNode,
    /// `FilteredReadExec` in three partitions, for each range of rows.
    PartitionedRead,
    /// One file from `FileWriter`, which `FileReader` reads by ranges and by indices.
    File,
    /// The same, with the blocking reader.
    BlockingFile,
    /// Several files, joined by `concat_files`.
    ConcatenatedFiles,
    /// `encode_batch` and `decode_batch`, directly or through bytes.
    EncodedBatch,
    /// A dataset that is given a finished file, by `create_from_file` or `create_data_file`.
    ForeignFile,
    /// A dataset with files in two more bases, which is compacted and then deeply cloned.
    OtherBases,
    /// A dataset that gets the table's indices by `initialize_indices`, behind a Moka cache.
    CopiedIndices,
    /// A dataset at a `file+uring://` URI.
    Uring,
    /// A table in a directory namespace, which `query_table` reads.
    Namespace,
    /// A shard with no memtable, whose log `WalTailer` reads.
    WalOnly,
    /// A dataset with the older manifest names, which may be migrated, and is opened at a tag.
    OldManifestNames,
    /// A dataset whose appends are committed by `execute_batch`, and opened from its serialized manifest.
    BatchCommit,
    /// A dataset whose schema has been through the two JSON forms, where they can hold a column.
    JsonSchema,
    /// A table that a `Dataset` makes and opens in a namespace, with storage options that expire.
    VendedOptions,
}

impl Route {
    /// The function of the driver, and of a reproducer, that takes this route.
    pub fn function(self) -> String {
        format!("via_{}", <&str>::from(self))
    }

    fn takes_filter(self) -> bool {
        !matches!(
            self,
            Self::TakeScan
                | Self::Sample
                | Self::PhysicalSlices
                | Self::ScanNode
                | Self::PartitionedRead
        )
    }

    /// Only a scanner and a dataset's writer convert JSON to and from its stored form.
    fn converts_json(self) -> bool {
        use Route::*;
        !matches!(
            self,
            ShippedPlan
                | TableProvider
                | PhysicalSlices
                | ScanNode
                | PartitionedRead
                | File
                | BlockingFile
                | ConcatenatedFiles
                | EncodedBatch
                | ForeignFile
        )
    }
}

impl Operation for ScanVia {
    const PROPERTIES: Properties = Properties::query(4, None).without_faults();

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        let table = binder.table();
        if self.check_table(&table).is_err() {
            return binder.plain_scan(self.filter);
        }
        self.rows_per_part = self.rows_per_part.map(|rows| rows.max(least_part(&table)));
        binder.optional_filter(&mut self.filter);
        if self.check_filter(&table).is_err() {
            self.filter = None;
        }
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        self.check_table(table)?;
        let read = query(table, &[], self.filter.as_ref())?;
        self.check_filter(table)?;
        let is_large = self.part(table) >= least_part(table) as usize;
        ensure!(is_large, "the rows are cut into at most {MOST_PARTS} parts");
        let read = if self.route >= Route::File {
            read.storing(table)
        } else {
            read
        };
        // A namespace writes in Lance's default version, whichever that is.
        let has_limits = |version| !storage::limits(table, version).is_empty();
        let may_not_fit = [FileVersion::V2_1, FileVersion::V2_2]
            .into_iter()
            .any(has_limits);
        Ok(read
            .may_refuse(
                self.route == Route::Namespace && may_not_fit,
                errors::NOT_WRITTEN,
            )
            .may_refuse(
                self.route == Route::ConcatenatedFiles,
                errors::NOT_CONCATENATED,
            )
            .may_refuse(self.route == Route::Uring, errors::NO_URING))
    }

    fn describe(&self, table: &Table) -> Result<String, InvalidOp> {
        let filter = where_clause(&self.filter, table)?;
        Ok(format!("SELECT *{filter}, via {:?}", self.route))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Route(self.route), true);
        facts.imply(Fact::Op(OpKind::Scan), true);
        facts.options(self);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![scan_of(self.filter.as_ref())]
    }
}

impl ScanVia {
    pub fn part(&self, table: &Table) -> usize {
        self.rows_per_part
            .map_or(table.rows.len(), |rows| rows as usize)
    }

    pub fn check(&self, table: &Table, answer: &Answer) -> Checked {
        let rows = passing(table, self.filter.as_ref()).cloned().collect_vec();
        compare::same_multiset(Check::Route, &table.schema, &rows, answer)
    }

    fn check_table(&self, table: &Table) -> Result<(), InvalidOp> {
        let is_plain = !table.rows.is_empty() && !table.has_blobs();
        ensure!(is_plain, "a route needs rows, and no blob column");
        let has_json = (table.schema.iter()).any(|field| field.ty.any(&|ty| *ty == Type::Json));
        let route = self.route;
        ensure!(
            route.converts_json() || !has_json,
            "{route:?} does not convert JSON"
        );
        Ok(())
    }

    fn check_filter(&self, table: &Table) -> Result<(), InvalidOp> {
        let route = self.route;
        ensure!(
            self.filter.is_none() || route.takes_filter(),
            "{route:?} takes no filter"
        );
        // A shipped plan has its filter as Substrait.
        let is_shipped = route == Route::ShippedPlan && self.filter.is_some();
        let scan = Scan {
            filter: self.filter.clone(),
            substrait: is_shipped.then_some(Producer::Pyarrow),
            ..Scan::default()
        };
        scan.substrait_filter(table).map(drop)
    }
}

fn least_part(table: &Table) -> u32 {
    table.rows.len().div_ceil(MOST_PARTS) as u32
}
