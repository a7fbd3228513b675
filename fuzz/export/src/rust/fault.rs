// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Faults and late rivals, by a wrapper around the test's store.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::{Family, Op};

use super::text;
use crate::layout::indent;
use crate::plan::{Plan, Step};

pub const IMPORTS: &[(&str, &str)] = &[
    ("std::sync", "Mutex"),
    ("futures", "boxed=StreamExt"),
    ("futures::stream", "BoxStream"),
    ("lance_io::object_store", "WrappingObjectStore"),
    (
        "object_store",
        "CopyOptions GetOptions GetResult ListResult MultipartUpload ObjectMeta ObjectStore \
         PutMultipartOptions PutOptions PutPayload PutResult ObjectMeta=ObjectStoreExt",
    ),
    ("object_store::list", "PaginatedListStore"),
    ("uuid", "Uuid"),
];

pub const HELPERS: &[(&str, &str)] = &[("Faulty", include_str!("faulty_store.rs.txt"))];

/// Local files would bypass the wrapper.
pub const URI: &str = "let store = Faulty::default();
let uri: &str = &format!(\"shared-memory://{}/table\", Uuid::new_v4());";

pub const WRAPPING: &str =
    "\ndataset = dataset.with_object_store_wrappers([Arc::new(store.clone()) as _]);";

/// Puts the wrapper around a handle that was just opened. Those made from it keep it.
pub fn wrapping(plan: &Plan) -> &'static str {
    match plan.scripts_store() {
        true => WRAPPING,
        false => "",
    }
}

/// The request under the step's fault. If it fails and leaves no trace, it is made again.
pub fn around(step: &Step, request: &str) -> Result<String, Misfit> {
    let Some(fault) = step.fault() else {
        return Ok(request.to_owned());
    };
    let arm = format!(
        "store.arm({}, {}, {}, {});",
        text(&fault.request.to_string()),
        text(fault.files.marker()),
        fault.after,
        text(&format!("{:?}", fault.effect))
    );
    if step.op.kind().family() == Family::MemWal && !step.op.kind().is_query() {
        return super::mem_wal::under_fault(step, &arm, request);
    }
    let attempt = attempt(request);
    if matches!(step.op, Op::Commit(_)) {
        return Ok(format!(
            "let start = dataset.latest_version_id().await?;\n{arm}\n{attempt}\n{ONCE}"
        ));
    }
    let has_no_version = matches!(step.op, Op::Tag(_) | Op::DropTag(_));
    let done = if has_no_version { DONE_ALREADY } else { "" };
    let body = indent(&format!("{attempt}\n{AGAIN}{done}\nbreak result?;"));
    Ok(format!(
        "let start = dataset.version().version;\n{arm}\nloop {{\n{}\n}}",
        body.trim_end()
    ))
}

/// Makes the request once, and leaves how it went in `result`.
pub fn attempt(request: &str) -> String {
    format!(
        "let result: lance::Result<()> = async {{\n{}\n    Ok(())\n}}\n.await;\n{NO_PANIC}",
        indent(request)
    )
}

const NO_PANIC: &str = r#"// Any error will do under a fault, except that of a task that panicked.
if let Err(error) = &result {
    assert!(!error.to_string().contains("panicked"), "{error}");
}"#;
const AGAIN: &str = "if store.disarm() && result.is_err() {
    dataset.checkout_latest().await?;
    if dataset.version().version == start {
        continue;
    }
    break;
}";
const DONE_ALREADY: &str = "
// The try that failed may have had its effect.
if let Err(Error::RefConflict { .. } | Error::RefNotFound { .. }) = result {
    break;
}";
/// Staged work is committed once. Where that leaves no version, the old one must read in full.
const ONCE: &str = "if !store.disarm() || result.is_ok() {
    result?;
} else if dataset.latest_version_id().await? == start {
    dataset.checkout_latest().await?;
    dataset.scan().try_into_batch().await?;
    return Ok(());
}";
