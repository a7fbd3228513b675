// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Names the cause when a target process dies, the same way for a worker and for a replay.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::symptom::Symptom;
use signal_hook::consts::SIGSEGV;
use signal_hook::low_level::signal_name;

const TAIL_BYTES: u64 = 64 << 10;
const QUOTED_LINES: usize = 8;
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
    // Lines that start with `#` or `INFO:` are libFuzzer's progress.
    let is_news = |line: &&str| !line.starts_with('#') && !line.starts_with("INFO:");
    let lines: Vec<_> = tail.lines().filter(is_news).collect();
    let last = lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n");
    format!("{status}\n{last}").trim_end().to_owned()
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
    if let Some((_, report)) = log.split_once("ERROR: AddressSanitizer: ") {
        return abort(report.split_whitespace().next().unwrap_or_default());
    }
    if log.contains("memory allocation of ") {
        return Symptom::Memory;
    }
    match (status.code(), status.signal()) {
        (Some(LIBFUZZER_TIMEOUT), _) => Symptom::Hang,
        (Some(LIBFUZZER_OUT_OF_MEMORY), _) => Symptom::Memory,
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
    #[case(9, "", "abort: SIGKILL")]
    #[case(6, "thread 'a' has overflowed its stack", "abort: stack overflow")]
    #[case(6, "memory allocation of 9 bytes failed", "out of memory")]
    #[case(70 << 8, "", "hang")]
    #[case(1 << 8, "==1==ERROR: AddressSanitizer: double-free on 0x1", "abort: double-free")]
    fn a_death_has_a_cause(#[case] status: i32, #[case] log: &str, #[case] expected: &str) {
        let symptom = symptom(ExitStatus::from_raw(status), log);
        assert_eq!(symptom.to_string(), expected);
    }
}
