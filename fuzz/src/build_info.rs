// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What this target is made of, as `build.rs` found it.

use lance_fuzz_model::base::release::Major;
use lance_fuzz_protocol::{Build, MissingArea};
use lance_table::format::WriterVersion;

include!(concat!(env!("OUT_DIR"), "/build_info.rs"));

pub fn describe() -> Build {
    let writer = WriterVersion::default();
    let prerelease = writer.prerelease.map(|name| format!("-{name}"));
    let missing = MISSING.iter().map(|(name, error)| MissingArea {
        name: (*name).to_owned(),
        error: (*error).to_owned(),
    });
    Build {
        lance_version: format!("{}{}", writer.version, prerelease.unwrap_or_default()),
        lance_source: LANCE_SOURCE.to_owned(),
        lance_commit: LANCE_COMMIT.map(str::to_owned),
        fuzzer: Some(FUZZER.to_owned()),
        missing_areas: missing.collect(),
        sanitizer: cfg!(fuzz_sanitizer = "address").then(|| "address".to_owned()),
        sabotage: None,
    }
}

pub fn lacks(area: &str) -> bool {
    MISSING.iter().any(|(name, _)| *name == area)
}

/// The release whose meanings hold for every case that this target runs.
pub fn release() -> Major {
    Major::of(&WriterVersion::default().version)
}
