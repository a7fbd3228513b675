// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Staged ops and their commits.
//!
//! pylance cannot hand the rows of a staged delete or merge to a commit. So those, like inserts and
//! scans, run whole at their commit, on a handle of the version that they were staged on.

use super::prelude::*;
use super::{op_code, read};

/// Whether the op does a part of its work when it is staged, and only the rest at its commit.
pub fn works_when_staged(staging: Staging) -> bool {
    match staging {
        Staging::Rewrites | Staging::Segments => true,
        Staging::Transaction | Staging::Stream | Staging::Handle | Staging::Retrying => false,
    }
}

/// After a commit the script goes on from the latest version, unless it has another allowed outcome.
pub fn afterwards(step: &Step) -> Code {
    let others = try_map(&step.others, |other| {
        Ok(lines![
            "# The write may also have been rebased, or run again.",
            scan_of(other),
            format!("other = {}", literal(&other.schema, &other.rows)?),
            "if sorted(rows(actual)) == sorted(rows(other)):\n    return",
        ])
    })?;
    let code = lines!["ds.checkout_latest()", others];
    Ok(only_if(matches!(step.op, Op::Commit(_)), code))
}

unsupported! {
    Fault => "pylance has no store that fails",
    Race => "pylance has no store that holds requests back",
    ConcurrentCreates => "pylance has no store that holds requests back",
}

impl ToPython for Stage {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("stale_handle racing");
        Ok(String::new())
    }
}

impl ToPython for Commit {
    fn code(&self, step: &Context) -> Code {
        let (mut staged, staging) = step.plan.staged_for(step, &self.name)?;
        if works_when_staged(staging) {
            return op_code(step.plan, &staged, Phase::Commit);
        }
        if let Op::Scan(scan) = &mut staged.op {
            // Caches of its own would need a new handle, which would be on the latest version.
            scan.tuning.cache_size_bytes = None;
        }
        let code = op_code(step.plan, &staged, Phase::Whole)?;
        Ok(format!("ds = {}\n{code}", staged.staged_work()))
    }
}

impl ToPython for ConcurrentScans {
    fn code(&self, step: &Context) -> Code {
        let (all, count) = (answer::filtered(step, &[])?, self.scans);
        let scan = read::scanning(step, "ds.to_table", pieces![read::filter(step)?]);
        Ok(lines![
            format!("with ThreadPoolExecutor({count}) as pool:"),
            format!("    scans = list(pool.map(lambda _: {scan}, range({count})))"),
            block("for actual in scans", &same_rows(&all.schema, &all.rows)?),
        ])
    }
}
