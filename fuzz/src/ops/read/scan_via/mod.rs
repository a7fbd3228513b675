// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads the table's rows by one of the routes.

mod copies;
mod files;
mod nodes;
pub mod reads;
mod reopened;

use futures::FutureExt;
use lance_fuzz_model::ops::read::{Route, ScanVia};

use super::answer;
use crate::prelude::*;

pub fn scan_via(harness: &mut Harness, op: &ScanVia) -> Result<()> {
    let (dataset, table) = (&harness.handle()?, harness.table());
    let (filter, part) = (harness.optional_sql(op.filter.as_ref())?, op.part(&table));
    let filter = filter.as_deref();
    macro_rules! route {
        ($($route:ident => $function:path,)+) => {
            match op.route {
                $(Route::$route => $function(dataset, filter, part).boxed_local(),)+
            }
        };
    }
    if op.route == Route::Uring && !has_uring() {
        return Err(lance::Error::not_supported("the kernel offers no io_uring").into());
    }
    let batches = harness.call(route! {
        Analyzed => reads::via_analyzed,
        ShippedPlan => reads::via_shipped_plan,
        TableProvider => reads::via_table_provider,
        FragmentSlices => reads::via_fragment_slices,
        RowIdPrefilter => reads::via_row_id_prefilter,
        DeletedRows => reads::via_deleted_rows,
        TakeScan => reads::via_take_scan,
        Sample => reads::via_sample,
        PhysicalSlices => reads::via_physical_slices,
        Sharded => reads::via_sharded,
        ScanNode => nodes::via_scan_node,
        PartitionedRead => nodes::via_partitioned_read,
        File => files::via_file,
        BlockingFile => files::via_blocking_file,
        ConcatenatedFiles => files::via_concatenated_files,
        EncodedBatch => files::via_encoded_batch,
        ForeignFile => copies::via_foreign_file,
        OtherBases => copies::via_other_bases,
        CopiedIndices => copies::via_copied_indices,
        Uring => copies::via_uring,
        Namespace => copies::via_namespace,
        WalOnly => copies::via_wal_only,
        OldManifestNames => reopened::via_old_manifest_names,
        BatchCommit => reopened::via_batch_commit,
        JsonSchema => reopened::via_json_schema,
        VendedOptions => reopened::via_vended_options,
    })?;
    // With no batch there is no schema to compare, and only the rows are left to check.
    let found = match batches.is_empty() {
        true => Answer {
            schema: table.schema.clone(),
            rows: Vec::new(),
        },
        false => answer(harness, Check::Route, &batches)?,
    };
    Ok(op.check(&table, &found)?)
}

#[cfg(target_os = "linux")]
fn has_uring() -> bool {
    // SAFETY: with no parameters, the call fails: with EFAULT, unless it is missing or forbidden.
    unsafe { libc::syscall(libc::SYS_io_uring_setup, 1, std::ptr::null_mut::<u8>()) };
    std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
}

#[cfg(not(target_os = "linux"))]
fn has_uring() -> bool {
    false
}
