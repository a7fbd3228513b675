// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `show`, `replay`, the gate, and the refusal of bad input.

use lance_fuzz_model::limits::MAX_FILE_BYTES;
use rstest::rstest;

use crate::sandbox::*;

#[rstest]
#[case::truncated(case(&[CREATE, DELETE])[..60].to_owned(), "bad.ron:4: ")]
#[case::mistyped(case(&[CREATE, "Erase()"]), "bad.ron:5: ")]
#[case::unknown_column(case(&[CREATE, &DELETE.replace("id", "nope")]), "bad.ron:5: step 2")]
#[case::newer(case(&[CREATE]).replace("format: 1", "format: 9"), "bad.ron:2: ")]
#[case::empty(String::new(), "bad.ron:1: ")]
#[case::huge(" ".repeat(MAX_FILE_BYTES + 1), "bad.ron: larger than the limit")]
fn a_bad_case_is_refused_before_the_target_is_needed(#[case] text: String, #[case] words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("bad.ron", text);
    for command in ["replay", "show", "shrink", "add"] {
        let mut command = sandbox.command("", &format!("{command} bad.ron"));
        Ran::of(command.env("LANCE_FUZZ_TARGET", "missing"))
            .exits(2)
            .says(words);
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
    Sandbox::new().run("", args).exits(2).says(words);
}

#[test]
fn show_reads_text_as_editors_save_it_and_raw_bytes() {
    let sandbox = Sandbox::new();
    let clean = case(&[CREATE, DELETE]);
    sandbox.write("clean.ron", &clean);
    sandbox.write(
        "saved.ron",
        format!("\u{feff}// Note\n\n{clean}").replace('\n', "\r\n"),
    );
    sandbox.write("crash-1", [0xff, 7, 0, 200, 31, 99]);
    let shown = sandbox.run("", "show clean.ron").exits(0).says("2. DELETE");
    assert_eq!(sandbox.run("", "show saved.ron").stdout, shown.stdout);
    let raw = sandbox.run("", "show crash-1 --json").exits(0).json();
    assert!(!list(&raw["steps"]).is_empty());
}

#[test]
fn a_finding_comes_with_a_command_that_reproduces_it() {
    let sandbox = Sandbox::new();
    sandbox.write("odd/it's $HOME.ron", case(&[CREATE, DELETE]));
    sandbox.run("", "replay odd").exits(0).says("no finding");
    let mut replay = sandbox.command(LOSE_ROW, "replay odd");
    let found = Ran::of(replay.env("LANCE_FUZZ_COMMAND", CLI)).exits(1);
    let found = found
        .says("missing row")
        .says("step 2:")
        .says("expected:")
        .says("actual:");
    let (_, line) = found.stdout.split_once("reproduce: ").unwrap();
    let mut shell = sandbox.program("sh");
    shell.args(["-c", line]).env("LANCE_FUZZ_TARGET", target());
    Ran::of(&mut shell).exits(1).says("missing row");
}

#[rstest]
#[case("panic", "panic", 1)]
#[case("abort", "abort", 1)]
#[case("stack_overflow", "abort", 1)]
#[case("hang", "hang", 1)]
#[case("harness", "harness_fault", 2)]
fn replay_outlives_its_target(#[case] sabotage: &str, #[case] kind: &str, #[case] status: i32) {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, APPEND, DELETE, SCAN]));
    let mut replay = sandbox.command(&format!("{sabotage}@write.delete"), "replay a.ron --json");
    let json = Ran::of(replay.env("LANCE_FUZZ_DEADLINE", "2"))
        .exits(status)
        .json();
    let finding = &json["cases"][0]["finding"];
    assert_eq!(
        (&finding["kind"], &finding["step"]),
        (&kind.into(), &2.into())
    );
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[test]
fn the_gate_fails_only_for_what_got_worse() {
    let sandbox = Sandbox::new();
    let (error, file) = ("error@write.delete", format!("{SUITE}/planted.ron"));
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    sandbox
        .run(error, "add a.ron --name planted --no-shrink")
        .exits(0);
    let open = sandbox.read(&file);

    let json = sandbox.run(error, "replay --json").exits(0).json();
    assert_eq!(json["cases"][0]["path"], file);
    assert_eq!(json["cases"][0]["status"], "open");
    assert_eq!(json["cases"][0]["reproduced"], true);
    sandbox
        .run(error, &format!("replay {file}"))
        .exits(1)
        .says("known as: planted");
    sandbox.run("", "replay").exits(0).says("`status: fixed`");
    sandbox.run(LOSE_ROW, "replay").exits(1).says("worse");

    sandbox.write(&file, open.replace("message: \"", "message: \"Once: "));
    sandbox.run(error, "replay").exits(0).says("WARN");

    sandbox.write(&file, open.replace("status: open", "status: fixed"));
    sandbox.run("", "replay").exits(0).says("fixed, and passes");
    let in_actions = Ran::of(
        sandbox
            .command(error, "replay")
            .env("GITHUB_ACTIONS", "true"),
    );
    in_actions
        .exits(1)
        .says(&format!("\n::error file={file},title="));

    sandbox.write(&file, open.replace("rate: 1.0", "rate: 0.5"));
    let verdict = |args| sandbox.run("", args).exits(0).json()["cases"][0]["verdict"].clone();
    assert_eq!(verdict("replay --runs 2 --json"), "too_rare");
    assert_eq!(verdict("replay --json"), "no_longer_fails");

    let flaky = open
        .replace("status: open", "status: fixed")
        .replace("rate: 1.0", "rate: 0.5");
    sandbox.write(&file, flaky);
    assert_eq!(
        sandbox.run("", "replay --json").exits(0).json()["cases"][0]["runs"],
        10
    );

    sandbox.write(&file, &open[..open.len() / 2]);
    sandbox.run("", "replay").exits(2).says("planted.ron:");
}
