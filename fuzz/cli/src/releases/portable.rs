// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What must change in a case before two releases can share its dataset.

use lance_fuzz_model::case::{FileVersion, Storage};
use lance_fuzz_model::op::data::{External, Files};
use lance_fuzz_model::op::index::Stages;
use lance_fuzz_model::op::{Family, Op};
use lance_fuzz_model::{Case, Settings};

/// Why no op of this kind may come before the hand-over, if so.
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
/// (`ConcreteFileVersion::is_unstable`), so the newest stable one stands in.
fn stabilise(version: &mut FileVersion) {
    *version = FileVersion::V2_2.min(*version);
}

pub fn portable_settings(case: &Case) -> Settings {
    let mut settings = case.settings.clone();
    stabilise(&mut settings.version);
    if settings.storage == Storage::Memory {
        // A clone stores its source's URI, and one of memory has a scheme.
        let has_clone = case.ops.iter().any(|op| matches!(op, Op::Clone(_)));
        settings.storage = match has_clone {
            true => Storage::FileUri,
            false => Storage::Path,
        };
    }
    settings
}

/// The op in a form that needs no store in memory, and no file that only one process keeps.
pub fn portable(op: &Op) -> Option<Op> {
    let ingest = |files: &mut Files| files.external = files.external.and(Some(External::Ingest));
    let mut op = op.clone();
    match &mut op {
        Op::Fault(_) => return None,
        // These work on a copy of the rows, and never read the dataset.
        Op::Legacy(_) | Op::MemtableSearch(_) => return None,
        Op::Commit(op) => op.late = false,
        Op::Create(op) | Op::Overwrite(op) => ingest(&mut op.files),
        Op::Append(op) | Op::FragmentAppend(op) => {
            ingest(&mut op.files);
            op.version.iter_mut().for_each(stabilise);
        }
        Op::Update(op) => op.version.iter_mut().for_each(stabilise),
        Op::MergeInsert(op) => op.version.iter_mut().for_each(stabilise),
        Op::Compact(op) => op.version.iter_mut().for_each(stabilise),
        Op::WriteColumns(op) => op.version.iter_mut().for_each(stabilise),
        Op::Migrate(op) => stabilise(&mut op.version),
        _ => {}
    }
    Some(op)
}

/// The write without the options that pylance has got lately or not at all, if it has any.
pub fn plainer(original: &Op) -> Option<Op> {
    let mut op = original.clone();
    match &mut op {
        Op::Create(op) | Op::Overwrite(op) => op.files = Files::default(),
        Op::Append(op) | Op::FragmentAppend(op) => {
            (op.files, op.version) = (Files::default(), None)
        }
        Op::Update(op) => op.version = None,
        Op::MergeInsert(op) => (op.first_seen, op.version) = (false, None),
        Op::Compact(op) => (op.compact_remap, op.max_fragments, op.version) = (false, None, None),
        Op::OptimizeIndices(op) => {
            (op.task_rows, op.segment_rows) = (None, None);
            (op.rebalance, op.stages) = (false, Stages::Together);
        }
        Op::CreateIndex(op) => op.segments = None,
        _ => {}
    }
    (op != *original).then_some(op)
}
