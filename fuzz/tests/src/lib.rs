// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs the built target, so that Lance is compiled once and tested as it is fuzzed.
//!
//! A test asks no more of Lance than the model does. Where the model only allows an error, Lance
//! may start to succeed any day, so no test counts such errors or reads their words.

use std::io::Write;
use std::process::{Command, Stdio};

use lance_fuzz_model::Case;
use lance_fuzz_model::base::mismatch::Check;
use lance_fuzz_model::triage::finding::Finding;
use lance_fuzz_protocol::{Event, Request, SABOTAGE_VAR, SERVE_VAR, Stats};

pub fn target() -> Command {
    let path = std::env::var_os("LANCE_FUZZ_TARGET");
    Command::new(path.expect("LANCE_FUZZ_TARGET names the built target: run fuzz/test.sh"))
}

/// The text of a case with default settings.
pub fn case(ops: &[&str]) -> String {
    format!("Case(format: 2, ops: [{}])", ops.join(",\n"))
}

/// Runs a case in a fresh process, under the sabotage if it is not empty.
pub fn replay(case: &str, sabotage: &str) -> (Option<Finding>, Stats) {
    replay_with(target().env(SABOTAGE_VAR, sabotage), case)
}

/// The finding that the sabotage must cause.
#[track_caller]
pub fn finding(case: &str, sabotage: &str) -> Finding {
    let (finding, _) = replay(case, sabotage);
    finding.unwrap_or_else(|| panic!("{sabotage} went unnoticed"))
}

/// Asserts that the case passes, and that under the sabotage this check finds it wrong.
#[track_caller]
pub fn assert_fires(case: &str, sabotage: &str, check: Check) -> Finding {
    assert_eq!(replay(case, "").0, None);
    let finding = finding(case, sabotage);
    assert_eq!(finding.check, check, "{finding}");
    finding
}

/// The same, where the finding must be in the last op and have this symptom.
#[track_caller]
pub fn assert_last_fires(ops: &[&str], sabotage: &str, check: Check, symptom: &str) {
    let finding = assert_fires(&case(ops), sabotage, check);
    assert_eq!(finding.step, ops.len() - 1, "{finding}");
    assert_eq!(finding.symptom.to_string(), symptom, "{finding}");
}

/// Asserts that a case has no finding, and not for want of checking: each of its ops reached Lance,
/// and what Lance did with it was judged.
#[track_caller]
pub fn assert_passes(case: &str) -> Stats {
    let (finding, stats) = replay(case, "");
    assert_eq!(finding, None);
    let ops = case.parse::<Case>().expect("the case is valid").ops;
    let judged = ops.iter().filter(|op| !op.is_prefix()).count();
    // One more for the closing reopen, which a case that made no table does without.
    let has_table = stats.ops["write.create"].refused == 0;
    let expected = judged as u64 + u64::from(has_table);
    assert_eq!(stats.ops_checked, expected, "{stats:?}");
    stats
}

pub fn replay_with(target: &mut Command, case: &str) -> (Option<Finding>, Stats) {
    target.env(SERVE_VAR, "1").stdin(Stdio::piped());
    let child = target.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.expect("the target starts");
    let request = Request {
        case: case.to_owned(),
        ..Request::default()
    };
    let line = serde_json::to_string(&request).expect("a request is JSON");
    writeln!(child.stdin.take().expect("stdin is piped"), "{line}").expect("the target reads");
    let output = child.wait_with_output().expect("the target ends");
    let (status, stdout) = (output.status, String::from_utf8_lossy(&output.stdout));
    let stderr = String::from_utf8_lossy(&output.stderr);
    match stdout.lines().last().map(serde_json::from_str) {
        Some(Ok(Event::Done { finding, stats })) => (finding.map(|finding| *finding), stats),
        other => panic!("the target ended with {status} after {other:?}\n{stderr}"),
    }
}
