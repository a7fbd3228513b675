// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A command deletes only what it wrote, and ends with status 0 only when its work is done.

use rstest::rstest;

use crate::sandbox::*;

#[test]
fn a_run_leaves_the_users_folders_in_its_output_folder() {
    let sandbox = Sandbox::new();
    let run = || sandbox.run("", "run --cases 1 --triage-time 1s --jobs 1 --out .");
    run();
    sandbox.write("workers/api/main.py", "mine");
    run();
    assert_eq!(sandbox.names("earlier").len(), 1);
    assert_eq!(sandbox.names("workers"), ["api"]);
    assert_eq!(sandbox.read("workers/api/main.py"), "mine");
}

#[test]
fn triage_takes_up_what_is_pending_in_its_output_folder() {
    let sandbox = Sandbox::with_case("sound.ron", &[CREATE]);
    let triage = || sandbox.run(LOSE_ROW, "triage sound.ron --out out --json");
    triage().exits(0);
    sandbox.write("out/pending/left.ron", case(&[CREATE, DELETE]));
    let json = triage().exits(1).json();
    assert_eq!(json["findings"][0]["symptom"], "missing row");
}

#[test]
fn a_crash_file_that_is_shrunk_in_place_keeps_its_bug_and_comments() {
    let sandbox = Sandbox::new();
    let trigger = r#"trigger: [(has: [Op(Delete)])]"#;
    let old = filed("MissingRow", &[CREATE, SCAN, DELETE]).replace("trigger: []", trigger);
    sandbox.write("a.ron", format!("// Why.\n{old}"));
    sandbox.exits(LOSE_ROW, "shrink a.ron --out ./a.ron", 0);
    let json = sandbox.json("", "show a.ron", 0);
    assert_eq!(json["bug"]["title"], "A");
    assert_eq!(list(&json["steps"]).len(), 2);
    assert!(sandbox.read("a.ron").starts_with("// Why.\n"));

    sandbox.write("a.ron", &old);
    let ran = sandbox.run("error@read.scan", "shrink a.ron --out a.ron");
    ran.ends(2, "another symptom or trigger");
    assert_eq!(sandbox.read("a.ron"), old);
}

#[rstest]
#[case(filed("Hang", &[CREATE]), "another crash file")]
#[case(case(&[CREATE]).replace("format: 2", "format: 99"), "no case that this build can read")]
#[case("# Notes".to_owned(), "no case that this build can read")]
fn shrink_replaces_no_other_file_but_a_plain_case(#[case] old: String, #[case] words: &str) {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    sandbox.write("b", &old);
    sandbox.says(LOSE_ROW, "shrink a.ron --out b", 2, words);
    assert_eq!(sandbox.read("b"), old);
}

#[test]
fn a_page_of_the_users_is_not_taken_for_the_list_of_bugs() {
    let sandbox = Sandbox::new();
    sandbox.write("fuzz/docs/bugs.md", "mine");
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    sandbox.says("", "bugs --write", 2, "not made by");
    sandbox.exits(LOSE_ROW, "add a.ron --no-shrink", 0);
    assert_eq!(sandbox.read("fuzz/docs/bugs.md"), "mine");
}

#[rstest]
#[case("README.md", "# Notes", true)]
#[case("empty", "", true)]
#[case("crash-da39a3ee5e6b4b0d3255bfef95601890afd80709", "", false)]
#[case("text", &case(&[CREATE]), false)]
fn a_file_that_is_no_case_warns(#[case] name: &str, #[case] text: &str, #[case] warns: bool) {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    let ran = sandbox.exits("", &format!("show {name}"), 0);
    assert_eq!(ran.stderr.contains("is not a case file"), warns, "{ran:?}");
}
