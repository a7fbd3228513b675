// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Blobs that come into a table by one of the other writers.

mod calls;

use futures::FutureExt;
use lance_core::utils::tempfile::TempStrDir;
use lance_fuzz_model::ops::write::{BlobWriter, BlobsVia};

use crate::prelude::*;

pub fn write_and_read(harness: &mut Harness, op: &BlobsVia) -> Result<()> {
    let (folder, blobs) = (TempStrDir::default(), op.blobs());
    let uri = folder.as_str();
    let written = harness.call(match op.writer {
        BlobWriter::DurableWal => calls::blobs_via_durable_wal(uri, &blobs).boxed_local(),
        BlobWriter::VolatileWal => calls::blobs_via_volatile_wal(uri, &blobs).boxed_local(),
        BlobWriter::Sidecars => calls::blobs_via_sidecars(uri, &blobs).boxed_local(),
        BlobWriter::Parts => calls::blobs_via_parts(uri, &blobs).boxed_local(),
        BlobWriter::ExternalBase => calls::blobs_via_external_base(uri, &blobs).boxed_local(),
    })?;
    for (nth, sizes) in written.described {
        let sizes = sizes.into_iter().map(|size| harness.sabotage.count(size));
        op.check_described(nth, sizes.collect())?;
    }
    let found = harness.call(Box::pin(calls::blobs_in(
        written.tables,
        op.compact,
        op.bytes_per_read,
    )))?;
    Ok(op.check(&harness.sabotage.answer(BlobsVia::answer(found)))?)
}
