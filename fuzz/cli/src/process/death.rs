// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Names the cause when a process that runs Lance dies.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM};
use signal_hook::low_level::signal_name;

use super::Process;
use crate::prelude::*;

/// A sanitizer's report has three stacks, with the long names of futures in them.
const TAIL_BYTES: u64 = 4 << 20;
const QUOTED_LINES: usize = 8;
const SANITIZER: &str = "ERROR: AddressSanitizer: ";
const FRAMES_PER_STACK: usize = 30;
/// The status with which the target reports a broken set-up.
const BROKEN_SET_UP: i32 = 2;
const LIBFUZZER_TIMEOUT: i32 = 70;
const LIBFUZZER_OUT_OF_MEMORY: i32 = 71;
const LIBFUZZER_INTERRUPTED: i32 = 72;

impl Process {
    /// The end of the log, or nothing if that cannot be read.
    pub fn log_tail(&self) -> String {
        let mut bytes = Vec::new();
        let read = |mut file: File| {
            let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
            file.seek(SeekFrom::Start(start))?;
            file.read_to_end(&mut bytes)
        };
        File::open(&self.log).and_then(read).ok();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Waits for the process to end. `actual` has its exit status and its last output.
    pub fn cause_of_death(&mut self) -> Mismatch {
        let (status, log) = match self.child.wait() {
            Ok(status) => (status, self.log_tail()),
            Err(error) => return Mismatch::harness(error),
        };
        let (symptom, actual) = (symptom(status, &log), last_output(status, &log));
        Mismatch::new(Check::Survival, symptom, "the process survives", actual)
    }
}

fn last_output(status: ExitStatus, log: &str) -> String {
    if let Some(start) = log.find(SANITIZER) {
        return sanitizer_report(&log[start..]);
    }
    // Lines that start with `#` or `INFO:` are libFuzzer's progress.
    let is_progress = |line: &str| line.starts_with('#') || line.starts_with("INFO:");
    let lines = log.lines().filter(|line| !is_progress(line));
    let text = format!("{status}\n{}", lines.tail(QUOTED_LINES).join("\n"));
    text.trim_end().to_owned()
}

/// The top of each stack, without the map of shadow memory that follows them.
fn sanitizer_report(report: &str) -> String {
    let is_near_the_top = |line: &&str| {
        let frame = line.trim_start().strip_prefix('#');
        let depth = frame.and_then(|frame| frame.split(' ').next()?.parse::<usize>().ok());
        depth.is_none_or(|depth| depth < FRAMES_PER_STACK)
    };
    let stacks = report.split("\nShadow bytes").next().unwrap_or(report);
    let lines = stacks.trim_end().lines().filter(is_near_the_top);
    // The path of the target follows each function's name.
    let lines = lines.map(|line| line.split(" (/").next().unwrap_or(line));
    lines.map(|line| format!("{line:.200}")).join("\n")
}

/// Turns a finding that a full disk has caused into a harness fault.
pub fn unless_disk_is_full(finding: Finding, case: &Case) -> Finding {
    let causes = ["No space left on device", "Disk quota exceeded"];
    match causes.iter().any(|cause| finding.actual.contains(cause)) {
        true => Mismatch::harness("the disk is full").in_step(case, finding.step),
        false => finding,
    }
}

fn symptom(status: ExitStatus, log: &str) -> Symptom {
    let abort = |cause: &str| Symptom::Abort(cause.to_owned());
    if log.contains("has overflowed its stack") || log.contains("Sanitizer: stack-overflow") {
        return abort("stack overflow");
    }
    if let Some((_, report)) = log.split_once(SANITIZER) {
        return abort(report.split_whitespace().next().unwrap_or_default());
    }
    match (status.code(), status.signal()) {
        _ if log.contains("memory allocation of ") => Symptom::Memory,
        (Some(LIBFUZZER_TIMEOUT), _) => Symptom::Hang,
        (Some(LIBFUZZER_OUT_OF_MEMORY), _) => Symptom::Memory,
        (Some(BROKEN_SET_UP), _) => Symptom::harness("the target gave up"),
        (Some(LIBFUZZER_INTERRUPTED), _) | (_, Some(SIGKILL | SIGTERM | SIGINT | SIGHUP)) => {
            Symptom::harness("a target process was killed from outside")
        }
        (Some(code), _) => abort(&format!("exit status {code}")),
        // libFuzzer owns `main`, so Rust has no handler that would tell the two apart.
        (_, Some(SIGSEGV)) => abort("stack overflow or bad memory access (SIGSEGV)"),
        (_, signal) => abort(signal.and_then(signal_name).unwrap_or("unknown signal")),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(6, "", "abort: SIGABRT")]
    #[case(9, "", "harness fault: a target process was killed from outside")]
    #[case(2 << 8, "", "harness fault: the target gave up")]
    #[case(6, "thread 'a' has overflowed its stack", "abort: stack overflow")]
    #[case(6, "memory allocation of 9 bytes failed", "out of memory")]
    #[case(70 << 8, "", "hang")]
    #[case(1 << 8, "==1==ERROR: AddressSanitizer: double-free on 0x1", "abort: double-free")]
    fn a_death_has_a_cause(#[case] status: i32, #[case] log: &str, #[case] expected: &str) {
        let symptom = symptom(ExitStatus::from_raw(status), log);
        assert_eq!(symptom.to_string(), expected);
    }

    #[test]
    fn a_sanitizer_keeps_the_top_of_each_stack() {
        let frame = |name, depth| format!("    #{depth} 0x1 in {name}{depth}; (/bin/a+0x1)\n");
        let stack = |name| (0..200).map(|depth| frame(name, depth)).join("");
        let (read, free) = (stack("read"), stack("free"));
        let log = format!(
            "#12 NEW\n==1=={SANITIZER}heap-use-after-free\n{read}freed by thread T0 here:\n{free}\
             SUMMARY: AddressSanitizer\nShadow bytes around\n0xfd",
        );
        let text = last_output(ExitStatus::from_raw(1 << 8), &log);
        for kept in ["use-after-free", "read0;", "read29;", "free0;", "SUMMARY"] {
            assert!(text.contains(kept), "{kept} in {text}");
        }
        assert!(!text.contains("read30;") && !text.contains("0xfd") && !text.contains("/bin"));
    }
}
