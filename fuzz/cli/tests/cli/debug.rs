// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `debug`, and what `show` says of a filed bug.

use crate::sandbox::*;

#[test]
fn the_dataset_stays_as_it_was_before_a_step() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, APPEND, DELETE]);
    sandbox.says(LOSE_ROW, "debug a.ron", 1, "missing row");
    let keep = "debug a.ron --keep kept --stop-before 3";
    sandbox.says(LOSE_ROW, keep, 0, "The dataset is in kept/table");
    assert_eq!(sandbox.names("kept/table/data").len(), 2);
    assert_eq!(sandbox.names("kept/table/_deletions"), [""; 0]);
    sandbox.says(LOSE_ROW, keep, 2, "kept is not empty");
    sandbox.says("", "debug a.ron --stop-before 4", 2, "the case has 3");
}

#[test]
fn lances_log_and_the_stack_of_a_panic_are_printed() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    let mut debug = sandbox.command("panic@write.delete", "debug a.ron");
    let ran = Ran::of(debug.env("RUST_LOG", "debug").env_remove("LANCE_LOG")).exits(1);
    for words in [
        " INFO lance::",
        "DEBUG lance_encoding::",
        "lance_fuzz::sabotage",
    ] {
        assert_has(&ran.stderr, words);
    }
}

#[test]
fn a_bug_is_shown_by_its_name_with_both_results() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    sandbox.exits(LOSE_ROW, "add a.ron --name lost --no-shrink", 0);
    sandbox
        .says("", "show lost", 0, "expected: 2 rows")
        .says("actual:   1 row")
        .says("severity: data loss");
    sandbox.says("", "show other", 2, "cannot read other");
}
