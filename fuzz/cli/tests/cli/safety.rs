// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A command deletes only what it wrote, and ends with status 0 only when its work is done.

use crate::sandbox::*;

#[test]
fn a_run_leaves_the_users_folders_in_its_output_folder() {
    let sandbox = Sandbox::new();
    let run = || sandbox.run("", "run --time 1s --triage-time 1s --jobs 1 --out .");
    run();
    sandbox.write("workers/api/main.py", "mine");
    run();
    assert_eq!(sandbox.names("earlier").len(), 1);
    assert_eq!(sandbox.names("workers"), ["api"]);
    assert_eq!(sandbox.read("workers/api/main.py"), "mine");
}

#[test]
fn triage_takes_up_what_is_pending_in_its_output_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("sound.ron", case(&[CREATE]));
    let triage = || sandbox.run(LOSE_ROW, "triage sound.ron --out out --json");
    triage().exits(0);
    sandbox.write("out/pending/left.ron", case(&[CREATE, DELETE]));
    let json = triage().exits(1).json();
    assert_eq!(json["findings"][0]["symptom"], "missing row");
}
