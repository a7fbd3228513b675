// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the target makes of its environment, and says of itself, before any case.

use std::process::Stdio;

use lance_fuzz_model::protocol::{Event, SERVE_VAR};
use lance_fuzz_tests::{case, replay_with, target};

#[test]
fn the_shells_lance_variables_change_no_verdict() {
    let case = case(&[
        r#"Create(schema: [(name: "a", type: Int32)], rows: [[1], [2]])"#,
        r#"CreateIndex(name: "i", column: "a", kind: BTree)"#,
    ]);
    let variables = [("LANCE_IO_THREADS", ""), ("LANCE_MEM_POOL_SIZE", "1")];
    let (finding, stats) = replay_with(target().envs(variables), &case);
    assert_eq!(finding, None);
    assert_eq!(stats.ops["index.create"].executed, 1);
}

#[test]
fn a_full_build_lacks_nothing_and_names_no_path() {
    let mut target = target();
    let output = target.env(SERVE_VAR, "1").stdin(Stdio::null()).output();
    let Event::Ready(build) = serde_json::from_slice(&output.unwrap().stdout).unwrap() else {
        panic!("the target does not begin with Ready");
    };
    assert_eq!(build.missing_areas, []);
    assert_eq!(build.fuzzer.map(|digest| digest.len()), Some(16));
    assert!(!build.lance_source.contains('/'), "{}", build.lance_source);
}
