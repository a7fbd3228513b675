// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Names the cause when a target process dies, the same way for a worker and for a replay.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use lance_fuzz_model::Case;
use lance_fuzz_model::finding::{Check, Finding, Mismatch};
use lance_fuzz_model::symptom::Symptom;
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGTERM};
use signal_hook::low_level::signal_name;

pub const FROZEN: &str = "a target process was stopped from outside, and not continued";

/// A sanitizer's report has three stacks, with the long names of futures in them.
const TAIL_BYTES: u64 = 4 << 20;
const QUOTED_LINES: usize = 8;
const SANITIZER: &str = "ERROR: AddressSanitizer: ";
const FRAMES_PER_STACK: usize = 30;
const FRAME_CHARS: usize = 200;
/// How the target itself gives up on a broken set-up.
const GAVE_UP: i32 = 2;
const LIBFUZZER_INTERRUPTED: i32 = 72;
const LIBFUZZER_TIMEOUT: i32 = 70;
const LIBFUZZER_OUT_OF_MEMORY: i32 = 71;

/// The end of a process's log, or nothing if that cannot be read.
fn tail(log: &Path) -> String {
    let mut bytes = Vec::new();
    let read = |mut file: File| {
        let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut bytes)
    };
    File::open(log).and_then(read).ok();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// How a process ended, and the last that it said.
pub fn last_words(status: ExitStatus, log: &Path) -> String {
    let tail = tail(log);
    if let Some(start) = tail.find(SANITIZER) {
        return sanitizer_report(&tail[start..]);
    }
    // Lines that start with `#` or `INFO:` are libFuzzer's progress.
    let is_news = |line: &&str| !line.starts_with('#') && !line.starts_with("INFO:");
    let lines: Vec<_> = tail.lines().filter(is_news).collect();
    let last = lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n");
    format!("{status}\n{last}").trim_end().to_owned()
}

/// The top of each stack, without the map of shadow memory that follows them.
fn sanitizer_report(report: &str) -> String {
    let is_near_the_top = |line: &&str| {
        let frame = line.trim_start().strip_prefix('#');
        let depth = frame.and_then(|frame| frame.split(' ').next()?.parse::<usize>().ok());
        depth.is_none_or(|depth| depth < FRAMES_PER_STACK)
    };
    let lines = report
        .lines()
        .take_while(|line| !line.starts_with("Shadow bytes"));
    let lines = lines.filter(is_near_the_top);
    // After a function's name comes the path of the target.
    let lines = lines.map(|line| line.split_once(" (/").map_or(line, |(frame, _)| frame));
    let lines = lines.map(|line| line.chars().take(FRAME_CHARS).collect::<String>());
    lines.collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

pub fn blame_the_disk(finding: Finding, case: &Case) -> Finding {
    let causes = ["No space left on device", "Disk quota exceeded"];
    match causes.iter().any(|cause| finding.actual.contains(cause)) {
        true => Mismatch::harness("the disk is full").in_step(case, finding.step),
        false => finding,
    }
}

pub fn mismatch(status: ExitStatus, log: &Path) -> Mismatch {
    Mismatch::new(
        Check::Survival,
        symptom(status, &tail(log)),
        "the process survives",
        last_words(status, log),
    )
}

fn symptom(status: ExitStatus, log: &str) -> Symptom {
    let abort = |cause: &str| Symptom::Abort(cause.to_owned());
    if log.contains("has overflowed its stack") || log.contains("Sanitizer: stack-overflow") {
        return abort("stack overflow");
    }
    if let Some((_, report)) = log.split_once(SANITIZER) {
        return abort(report.split_whitespace().next().unwrap_or_default());
    }
    if log.contains("memory allocation of ") {
        return Symptom::Memory;
    }
    match (status.code(), status.signal()) {
        (Some(LIBFUZZER_TIMEOUT), _) => Symptom::Hang,
        (Some(LIBFUZZER_OUT_OF_MEMORY), _) => Symptom::Memory,
        (Some(GAVE_UP), _) => Symptom::harness("the target gave up"),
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
        let stack = |name| {
            let frames =
                (0..200).map(|depth| format!("    #{depth} 0x1 in {name}{depth}; (/bin/a+0x1)\n"));
            frames.collect::<String>()
        };
        let text = format!(
            "#12 NEW\n==1=={SANITIZER}heap-use-after-free\n{}freed by thread T0 here:\n{}\
             SUMMARY: AddressSanitizer\nShadow bytes around\n0xfd",
            stack("read"),
            stack("free")
        );
        let log = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&log, text).unwrap();
        let words = last_words(ExitStatus::from_raw(1 << 8), log.path());
        for kept in ["use-after-free", "read0;", "read29;", "free0;", "SUMMARY"] {
            assert!(words.contains(kept), "{kept} in {words}");
        }
        assert!(!words.contains("read30;") && !words.contains("0xfd") && !words.contains("/bin"));
    }
}
