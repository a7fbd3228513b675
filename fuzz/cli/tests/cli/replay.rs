// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `show`, `replay`, the gate, and the refusal of bad input.

use lance_fuzz_model::base::limits::MAX_FILE_BYTES;
use rstest::rstest;

use crate::sandbox::*;

#[rstest]
#[case::truncated(case(&[CREATE, DELETE])[..60].to_owned(), "bad.ron:4: ")]
#[case::mistyped(case(&[CREATE, "Erase()"]), "bad.ron:5: ")]
#[case::unknown_column(case(&[CREATE, &DELETE.replace("id", "nope")]), "bad.ron:5: step 2")]
#[case::newer(case(&[CREATE]).replace("format: 2", "format: 99"), "bad.ron:2: ")]
#[case::empty(String::new(), "bad.ron:1: ")]
#[case::huge(" ".repeat(MAX_FILE_BYTES + 1), "bad.ron: larger than the limit")]
fn a_bad_case_is_refused_before_the_target_is_needed(#[case] text: String, #[case] words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("bad.ron", text);
    for command in ["replay", "show", "shrink", "add"] {
        let mut command = sandbox.command("", &format!("{command} bad.ron"));
        Ran::of(command.env("LANCE_FUZZ_TARGET", "missing")).ends(2, words);
    }
}

#[rstest]
#[case("replay missing.ron", "cannot read missing.ron")]
#[case("replay", "holds no crash files")]
#[case("replay --crashes missing", "cannot read the folder missing")]
#[case("run --crashes typo", "cannot read the folder typo")]
#[case("run --baseline typo", "cannot use the baseline typo")]
#[case("triage tmp", "found no artifacts")]
#[case("run --time soon", "invalid value 'soon'")]
#[case("run --time 0s", "above zero")]
#[case("run --jobs 0", "invalid value '0'")]
#[case("run --focus everything", "possible values: write")]
#[case("run --seeds missing", "cannot read the folder missing")]
#[case("add a.ron --name ../a", "only letters")]
fn bad_usage_names_its_cause(#[case] args: &str, #[case] words: &str) {
    Sandbox::new().run("", args).ends(2, words);
}

#[test]
fn show_reads_text_as_editors_save_it_and_raw_bytes() {
    let sandbox = Sandbox::new();
    let clean = case(&[CREATE, DELETE]);
    sandbox.write("clean.ron", &clean);
    let text = format!("\u{feff}// Note\n\n{clean}").replace('\n', "\r\n");
    sandbox.write("saved.ron", text);
    sandbox.write("crash-1", [0xff, 7, 0, 200, 31, 99]);
    let shown = sandbox.says("", "show clean.ron", 0, "2. DELETE");
    assert_eq!(sandbox.run("", "show saved.ron").stdout, shown.stdout);
    let raw = sandbox.json("", "show crash-1", 0);
    assert!(!list(&raw["steps"]).is_empty());
}

#[test]
fn a_finding_comes_with_a_command_that_reproduces_it() {
    let sandbox = Sandbox::with_case("odd/it's $HOME.ron", &[CREATE, DELETE]);
    sandbox.says("", "replay odd", 0, "no finding");
    let mut replay = sandbox.command(LOSE_ROW, "replay odd");
    let found = Ran::of(replay.env("LANCE_FUZZ_COMMAND", CLI)).exits(1);
    for words in ["missing row", "step 2:", "expected:", "actual:"] {
        assert_has(&found.stdout, words);
    }
    let (_, line) = found.stdout.split_once("reproduce: ").unwrap();
    let mut shell = sandbox.program("sh");
    shell.args(["-c", line]).env("LANCE_FUZZ_TARGET", target());
    Ran::of(&mut shell).ends(1, "missing row");
}

#[rstest]
#[case("panic", "panic", 1)]
#[case("abort", "abort", 1)]
#[case("stack_overflow", "abort", 1)]
#[case("hang", "hang", 1)]
#[case("harness", "harness_fault", 2)]
fn replay_outlives_its_target(#[case] sabotage: &str, #[case] kind: &str, #[case] status: i32) {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, APPEND, DELETE, SCAN]);
    let mut replay = sandbox.command(&format!("{sabotage}@write.delete"), "replay a.ron --json");
    let ran = Ran::of(replay.env("LANCE_FUZZ_DEADLINE", "2"));
    let finding = &ran.exits(status).json()["cases"][0]["finding"];
    assert_eq!(finding["kind"], kind);
    assert_eq!(finding["step"], 2);
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[test]
fn the_gate_fails_only_for_what_got_worse() {
    let sandbox = Sandbox::new();
    let (error, file) = ("error@write.delete", format!("{SUITE}/planted.ron"));
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    sandbox.exits(error, "add a.ron --name planted --no-shrink", 0);
    let open = sandbox.read(&file);

    let json = sandbox.json(error, "replay", 0);
    assert_eq!(json["cases"][0]["path"], file);
    assert_eq!(json["cases"][0]["status"], "open");
    assert_eq!(json["cases"][0]["reproduced"], true);
    sandbox.says(error, &format!("replay {file}"), 1, "known as: planted");
    sandbox.says("", "replay", 0, "`status: fixed`");
    sandbox.says(LOSE_ROW, "replay", 1, "worse");

    sandbox.write(&file, open.replace("message: \"", "message: \"Once: "));
    sandbox.says(error, "replay", 0, "WARN");

    sandbox.write(&file, open.replace("status: open", "status: fixed"));
    sandbox.says("", "replay", 0, "fixed, and passes");
    let mut gate = sandbox.command(error, "replay");
    let in_actions = Ran::of(gate.env("GITHUB_ACTIONS", "true"));
    in_actions.ends(1, &format!("\n::error file={file},title="));

    sandbox.write(&file, open.replace("rate: 1.0", "rate: 0.5"));
    let verdict = |args| sandbox.exits("", args, 0).json()["cases"][0]["verdict"].clone();
    assert_eq!(verdict("replay --runs 2 --json"), "too_rare");
    assert_eq!(verdict("replay --json"), "no_longer_fails");

    sandbox.edit(&file, "status: open", "status: fixed");
    assert_eq!(sandbox.json("", "replay", 0)["cases"][0]["runs"], 10);

    sandbox.write(&file, &open[..open.len() / 2]);
    sandbox.says("", "replay", 2, "planted.ron:");
}
