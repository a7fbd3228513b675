// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the process does with a finding that no known bug explains.

use std::sync::Mutex;

use super::mode::mode;
use super::{flags, journal, lock, say, worker};
use crate::prelude::*;

/// What libFuzzer would save, if there is no worker's folder to save in.
pub static INPUT: Mutex<Option<Case>> = Mutex::new(None);

/// A worker saves the finding. A plain target aborts, and libFuzzer then saves its input.
pub fn report(case: &Case, finding: Finding) {
    match &mode().worker {
        Some(worker) => worker::save_finding(&worker.folder, case, &finding),
        None => {
            if lock(&INPUT).as_ref() != Some(case) {
                save_beside_artifacts(case);
            }
            say(format_args!("\nFINDING: {finding}"));
            say("To see it again, give the artifact named below to `fuzz/lance-fuzz replay`.\n");
            journal::remove();
            std::process::abort();
        }
    }
}

/// libFuzzer can only save its own input, whose replay would stop at a known bug.
fn save_beside_artifacts(cleared: &Case) {
    let prefix = flags::value("artifact_prefix").unwrap_or_default();
    let file = format!("{prefix}new-{}.ron", cleared.digest());
    match std::fs::write(&file, cleared.to_text()) {
        Ok(()) => say(format_args!(
            "\nThe input meets a known bug first. Without those steps: {file}"
        )),
        Err(error) => say(format_args!("\ncannot write {file}: {error}")),
    }
}
