// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A command deletes only what it wrote, and ends with status 0 only when its work is done.

use rstest::rstest;

use crate::reproducers::filed;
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

#[test]
fn a_crash_file_that_is_shrunk_in_place_keeps_its_bug_and_comments() {
    let sandbox = Sandbox::new();
    let trigger = r#"trigger: [(has: ["write.delete"])]"#;
    let old = filed("MissingRow", &[CREATE, SCAN, DELETE]).replace("trigger: []", trigger);
    sandbox.write("a.ron", format!("// Why.\n{old}"));
    sandbox.run(LOSE_ROW, "shrink a.ron --out ./a.ron").exits(0);
    let json = sandbox.run("", "show a.ron --json").exits(0).json();
    assert_eq!(
        (&json["bug"]["title"], list(&json["steps"]).len()),
        (&"A".into(), 2)
    );
    assert!(sandbox.read("a.ron").starts_with("// Why.\n"));

    sandbox.write("a.ron", &old);
    let ran = sandbox.run("error@read.scan", "shrink a.ron --out a.ron");
    ran.exits(2).says("another symptom or trigger");
    assert_eq!(sandbox.read("a.ron"), old);
}

#[rstest]
#[case(filed("Hang", &[CREATE]), "another crash file")]
#[case(case(&[CREATE]).replace("format: 1", "format: 2"), "no case that this build can read")]
#[case("# Notes".to_owned(), "no case that this build can read")]
fn shrink_replaces_no_other_file_but_a_plain_case(#[case] old: String, #[case] words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    sandbox.write("b", &old);
    sandbox
        .run(LOSE_ROW, "shrink a.ron --out b")
        .exits(2)
        .says(words);
    assert_eq!(sandbox.read("b"), old);
}

#[test]
fn a_page_of_the_users_is_not_taken_for_the_list_of_bugs() {
    let sandbox = Sandbox::new();
    sandbox.write("fuzz/docs/bugs.md", "mine");
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    sandbox.run("", "bugs --write").exits(2).says("not made by");
    sandbox.run(LOSE_ROW, "add a.ron --no-shrink").exits(0);
    assert_eq!(sandbox.read("fuzz/docs/bugs.md"), "mine");
}

#[rstest]
#[case("README.md", "# Notes", true)]
#[case("empty", "", true)]
#[case("crash-da39a3ee5e6b4b0d3255bfef95601890afd80709", "", false)]
#[case("text", &case(&[CREATE]), false)]
fn a_file_that_is_no_case_is_called_so(
    #[case] name: &str,
    #[case] text: &str,
    #[case] warns: bool,
) {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    let ran = sandbox.run("", &format!("show {name}")).exits(0);
    assert_eq!(ran.stderr.contains("is not a case file"), warns, "{ran:?}");
}
