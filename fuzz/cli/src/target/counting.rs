// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The target that is built to count the lines it runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use lance_fuzz_model::protocol::{Build, MUTE_VAR};

use super::{Target, op_deadline};
use crate::files;
use crate::suite::Suite;

/// Unoptimised, Lance is several times slower, and its futures are larger.
const OP_DEADLINE: Duration = Duration::from_secs(300);
const THREAD_STACK_BYTES: usize = 16 << 20;

const COUNTERS: &str = "counters";

impl Target {
    /// It steps over the open bugs of `suite`, as the campaign that kept a case did.
    pub fn prepare_counting(path: &Path, suite: &Suite) -> Result<(Self, Build)> {
        let mut target = Self::at(path, op_deadline(OP_DEADLINE)?)?;
        let crashes = suite.gather_in(target.scratch.path().join("crashes"))?;
        // All processes map one file (`%m`) and count straight into it (`%c`), so none has anything
        // to lose by dying. The path starts at a job's folder, since `TMPDIR` may hold a `%`.
        let profile = format!("../{COUNTERS}/%m%c.profraw");
        target.environment = vec![
            ("LLVM_PROFILE_FILE", profile.into()),
            ("RUST_MIN_STACK", THREAD_STACK_BYTES.to_string().into()),
            (MUTE_VAR, crashes.into()),
        ];
        let (target, build) = target.introduced()?;
        ensure!(
            !files::entries_if_any(&target.counters())?.is_empty(),
            "{} counts no lines: scripts/build-coverage builds a target that does",
            path.display()
        );
        Ok((target, build))
    }

    /// The folder of LLVM's raw profile.
    pub fn counters(&self) -> PathBuf {
        self.scratch.path().join(COUNTERS)
    }
}
