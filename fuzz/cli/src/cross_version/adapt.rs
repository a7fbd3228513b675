// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What must change in a case before two releases can share its dataset.

use lance_fuzz_model::Settings;
use lance_fuzz_model::base::settings::{FileVersion, Storage};
use lance_fuzz_model::ops::Family;
use lance_fuzz_model::ops::compact::RemapMode;
use lance_fuzz_model::ops::index::Stages;
use lance_fuzz_model::ops::write::{Create, Dedupe, External, Files, FragmentAppend, Overwrite};

use crate::prelude::*;

/// Why no op of this kind may be run by the older release, if so.
pub fn barrier(op: &Op) -> Option<String> {
    let cause = match op {
        Op::Stage(_) => "staged work lives in one process",
        Op::Overlay(_) => "overlay files are unstable between releases",
        _ if op.kind().family() == Family::MemWal => "a MemWAL's writer lives in one process",
        _ => return None,
    };
    Some(cause.to_owned())
}

/// Lance promises nothing across releases for an unstable file version
/// (`ConcreteFileVersion::is_unstable`), so the newest stable one is used instead.
fn make_stable(version: &mut FileVersion) {
    *version = FileVersion::V2_2.min(*version);
}

pub fn settings(case: &Case) -> Settings {
    let mut settings = case.settings.clone();
    make_stable(&mut settings.data_storage_version);
    if !settings.storage.is_local() {
        // A clone stores its source's URI, and one of memory has a scheme.
        let has_clone = case.ops.iter().any(|op| matches!(op, Op::CloneTable(_)));
        settings.move_to(if has_clone {
            Storage::FileUri
        } else {
            Storage::Path
        });
    }
    settings
}

/// The op in a form that needs no store in memory, and no file that only one process keeps.
pub fn op(original: &Op) -> Option<Op> {
    let mut op = original.clone();
    match &mut op {
        Op::Fault(_) | Op::Race(_) | Op::Damage(_) => return None,
        Op::Stage(op) if op.racing => return None,
        // It would remove what the other release has written.
        Op::Recreate(op) => return Some(Overwrite(op.0.clone()).into()),
        _ if original.kind().properties().is_apart => return None,
        Op::Commit(op) => op.conflict_at_put = false,
        _ => {}
    }
    if let Some(mode @ Some(_)) = op.field_mut::<Option<External>>("external_blob_mode") {
        *mode = Some(External::Ingest);
    }
    let version = "data_storage_version";
    op.field_mut(version).into_iter().for_each(make_stable);
    (op.field_mut::<Option<FileVersion>>(version)
        .into_iter()
        .flatten())
    .for_each(make_stable);
    Some(op)
}

/// The write without the options that pylance has gained only lately, or lacks, if it has any.
pub fn simplified(original: &Op) -> Option<Op> {
    let mut op = original.clone();
    match &mut op {
        Op::Create(Create(op)) | Op::Overwrite(Overwrite(op)) => op.files = Files::default(),
        Op::Append(op) | Op::FragmentAppend(FragmentAppend(op)) => {
            (op.files, op.data_storage_version) = (Files::default(), None)
        }
        Op::Update(op) => op.data_storage_version = None,
        Op::MergeInsert(op) => {
            (op.source_dedupe_behavior, op.data_storage_version) = (Dedupe::Fail, None);
            (op.write_mode, op.analyzed) = (None, false);
        }
        Op::Compact(op) => {
            (
                op.index_remap_mode,
                op.max_source_fragments,
                op.data_storage_version,
            ) = (RemapMode::Direct, None, None)
        }
        Op::OptimizeIndices(op) => {
            (op.max_rows_per_task, op.max_rows_per_segment) = (None, None);
            (op.enable_partition_rebalancing, op.stages) = (false, Stages::Together);
        }
        Op::CreateIndex(op) => op.segments = None,
        _ => {}
    }
    (op != *original).then_some(op)
}
