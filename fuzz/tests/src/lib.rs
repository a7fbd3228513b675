// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs the built target, so that Lance is compiled once and tested as it is fuzzed.
//!
//! A test asks no more of Lance than the model does. Where the model allows a refusal, Lance may
//! lift it any day, so no test counts such refusals or reads their words.

use std::io::Write;
use std::process::{Command, Stdio};

use lance_fuzz_model::finding::Finding;
use lance_fuzz_model::protocol::{Event, Request, SABOTAGE_VAR, SERVE_VAR, Stats};
use lance_fuzz_model::text;

pub fn target() -> Command {
    let path = std::env::var_os("LANCE_FUZZ_TARGET");
    Command::new(path.expect("LANCE_FUZZ_TARGET names the built target: run fuzz/test.sh"))
}

/// The text of a case with default settings.
pub fn case(ops: &[&str]) -> String {
    format!("Case(format: 1, ops: [{}])", ops.join(",\n"))
}

/// Runs a case in a fresh process, under the sabotage if it is not empty.
pub fn replay(case: &str, sabotage: &str) -> (Option<Finding>, Stats) {
    replay_with(target().env(SABOTAGE_VAR, sabotage), case)
}

/// Asserts that a case has no finding, and not for want of checking: each of its ops reached Lance,
/// and what Lance did with it was judged.
#[track_caller]
pub fn assert_passes(case: &str) -> Stats {
    let (finding, stats) = replay(case, "");
    assert_eq!(finding, None);
    let ops = text::parse(case.as_bytes()).expect("the case is valid").ops;
    let judged = ops.iter().filter(|op| !op.is_prefix()).count();
    // One more for the closing reopen, which a case that made no table does without.
    let has_table = stats.ops["write.create"].refused == 0;
    assert_eq!(
        stats.ops_checked,
        judged as u64 + u64::from(has_table),
        "{stats:?}"
    );
    stats
}

pub fn replay_with(target: &mut Command, case: &str) -> (Option<Finding>, Stats) {
    let target = target
        .env(SERVE_VAR, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let child = target.stderr(Stdio::piped()).spawn();
    let mut child = child.expect("the target starts");
    let request = Request {
        case: case.to_owned(),
        handover: None,
    };
    let line = serde_json::to_string(&request).expect("a request is JSON");
    writeln!(child.stdin.take().expect("stdin is piped"), "{line}").expect("the target reads");
    let output = child.wait_with_output().expect("the target ends");
    let last = String::from_utf8_lossy(&output.stdout)
        .lines()
        .last()
        .map(serde_json::from_str);
    match last {
        Some(Ok(Event::Done { finding, stats })) => (finding.map(|it| *it), stats),
        other => panic!(
            "the target ended with {} after {other:?}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        ),
    }
}
