// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A target's process: what it inherits, and whether it still runs.

use std::env;
use std::ffi::OsString;
use std::process::Child;

use lance_fuzz_model::protocol::{MUTE_VAR, SERVE_VAR, WORKER_VAR};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

/// Lance, DataFusion and tokio read dozens of variables. None in the user's shell may change a
/// verdict, so a target gets only these, and the fuzzer's own.
const INHERITED: [&str; 8] = [
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "RUST_BACKTRACE",
    "LLVM_PROFILE_FILE",
    "ASAN_SYMBOLIZER_PATH",
    "LSAN_OPTIONS",
];
const OWN_PREFIX: &str = "LANCE_FUZZ_";
const ASAN_VAR: &str = "ASAN_OPTIONS";
/// cargo-fuzz sets the first too. With the second, a huge allocation fails as it does without the
/// sanitizer. The last names a stack's functions where `llvm-symbolizer` is missing.
const ASAN_DEFAULTS: &str =
    "detect_odr_violation=0:allocator_may_return_null=1:detect_leaks=0:allow_addr2line=1:";
/// When a whole job is continued, we may wake a moment before the child does.
const FROZEN_AFTER_POLLS: u32 = 20;

/// The part of our environment that a target gets.
pub fn environment() -> Vec<(OsString, OsString)> {
    let is_passed_on = |name: &str| {
        INHERITED.contains(&name)
            || name.starts_with(OWN_PREFIX) && ![SERVE_VAR, WORKER_VAR, MUTE_VAR].contains(&name)
    };
    let passed_on = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed_on));
    let mut asan = OsString::from(ASAN_DEFAULTS);
    asan.push(env::var_os(ASAN_VAR).unwrap_or_default());
    passed_on.chain([(ASAN_VAR.into(), asan)]).collect()
}

/// A child that does not outlive its owner.
pub struct Process(pub Child, u32);

impl Process {
    pub fn new(child: Child) -> Self {
        Self(child, 0)
    }

    /// To be asked at each [poll](crate::clock::POLL): has a signal kept the process stopped?
    pub fn is_frozen(&mut self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let state = waitid(WaitId::Pid(Pid::from_child(&self.0)), options);
        let Self(_, polls) = self;
        *polls = match state {
            Ok(Some(state)) if state.stopped() => *polls + 1,
            _ => 0,
        };
        *polls >= FROZEN_AFTER_POLLS
    }

    pub fn stop(&mut self) {
        // Both fail only if the child is already gone.
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}
