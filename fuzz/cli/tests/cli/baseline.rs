// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `--baseline` and `--memory`: red means that a change broke Lance.

use rstest::rstest;
use serde_json::Value;

use crate::sandbox::*;

const ERROR: &str = "error@write.delete";

/// `old` is a baseline with this sabotage, and `in/a.ron` deletes a row.
fn with_baseline(sabotage: &str) -> Sandbox {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, APPEND, SCAN, DELETE]);
    sandbox.build_with("old", sabotage);
    sandbox
}

fn signals(summary: &Value) -> Vec<&Value> {
    each(&summary["findings"], "signal")
}

#[rstest]
#[case::new_bug("", LOSE_ROW, "regression")]
#[case::new_flaky_bug("", "lose_row@write.delete%70", "regression")]
#[case::old_bug(LOSE_ROW, LOSE_ROW, "backlog")]
#[case::worse_kind(ERROR, LOSE_ROW, "regression")]
#[case::milder_kind(LOSE_ROW, ERROR, "backlog")]
#[case::behind_a_bug_that_is_now_fixed("error@write.append", LOSE_ROW, "backlog")]
#[case::refused_write("", "refuse@write.delete", "changed")]
#[case::refused_read("", "refuse@read.scan", "regression")]
fn only_what_the_baseline_lacks_is_red(#[case] old: &str, #[case] new: &str, #[case] signal: &str) {
    let sandbox = with_baseline(old);
    let status = i32::from(signal == "regression");
    let replayed = sandbox.run(new, "replay in --runs 30 --baseline old --json");
    assert_eq!(replayed.exits(status).json()["cases"][0]["signal"], signal);

    let json = sandbox.json(new, "triage in --baseline old --out out", status);
    assert_eq!(signals(&json), [signal]);
    assert_eq!(json["findings"][0]["commits"].is_object(), status == 1);
    let lead = ["No regression", "1 regression"][status as usize];
    let page = sandbox.read("out/summary.md");
    let heading = format!("# Lance fuzzing: {lead}");
    assert!(page.starts_with(&heading), "{page}");
    let rule = r#"NEW_RULE: [InvalidInput], "a planted refusal", "#;
    assert_eq!(page.contains(rule), signal == "changed", "{page}");
}

#[test]
fn a_flaky_old_bug_is_backlog() {
    let flaky = "lose_row@write.delete%50";
    let sandbox = with_baseline(flaky);
    let ran = sandbox.run(flaky, "replay in --runs 60 --baseline old --json");
    assert_eq!(ran.exits(0).json()["cases"][0]["on_baseline"], "fails");
}

#[test]
fn shrinking_keeps_the_difference() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, SCAN, APPEND, DELETE]);
    // The baseline has the bug only where there is no append.
    let pick = r#"while read -r request; do
        [[ $request == *Append* ]] && sabotage= || sabotage=lose_row@write.delete
        echo "$request" | LANCE_FUZZ_SABOTAGE=$sabotage "$target" | tail -n +2
    done"#;
    let script = format!("target='{}'\n\"$target\" < /dev/null\n{pick}", target());
    sandbox.script("old", &script);

    let json = sandbox.run(LOSE_ROW, "triage in --baseline old --json");
    let bug = &json.exits(1).json()["findings"][0];
    assert_eq!(bug["ops"], 3, "{bug}");
    assert!(bug["case"].as_str().unwrap().contains("Append"));
}

#[test]
fn no_mute_hides_a_regression_in_a_run() {
    let (sandbox, every_case) = (with_baseline(""), "error@write.create");
    sandbox.write("known.ron", case(&[CREATE]));
    sandbox.exits(every_case, "add known.ron --name known", 0);
    let run = "run --cases 1 --seed 1 --jobs 1 --baseline old --json";
    let json = sandbox.exits(every_case, run, 1).json();
    assert_eq!(signals(&json), ["regression"]);
    assert_eq!(json["findings"][0]["hidden_by"], "known");

    sandbox.build_with("old", every_case);

    let json = sandbox.exits(every_case, run, 0).json();
    assert!(json["known_hits_compared"].as_u64() > Some(0));
}

#[test]
fn a_baseline_with_another_fuzzer_proves_nothing() {
    let sandbox = with_baseline("");
    let rename = r#"sed -u 's/"fuzzer":"/&other /'"#;
    sandbox.script("old", &format!("'{}' | {rename}", target()));
    let ran = sandbox.run(LOSE_ROW, "triage in --baseline old --json");
    let json = ran.ends(0, "another fuzzer").json();
    assert_eq!(signals(&json), ["backlog"]);
    assert_eq!(json["findings"][0]["on_baseline"], "passes");
}

/// A folder like an unpacked archive, with the suite as it is now.
fn pack(sandbox: &Sandbox, sabotage: &str) {
    sandbox.build_with("packed/lance-fuzz/dataset_ops", sabotage);
    let crashes = sandbox.path("packed/lance-fuzz/crashes/dataset_ops");
    std::fs::create_dir_all(&crashes).unwrap();
    copy(&sandbox.path(SUITE), &crashes);
}

#[test]
fn a_baseline_may_be_an_archive_or_its_folder() {
    let sandbox = with_baseline("");
    pack(&sandbox, "");
    sandbox.sh("tar -czf old.tar.gz -C packed lance-fuzz");
    for name in ["old.tar.gz", "packed", "packed/lance-fuzz"] {
        let ran = sandbox.run(LOSE_ROW, &format!("replay in --baseline {name}"));
        ran.ends(1, "regression");
    }
    sandbox.write("cut.tar.gz", "not an archive");
    let ran = sandbox.run("", "replay in --baseline cut.tar.gz");
    ran.ends(2, "cannot use the baseline cut.tar.gz");
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[test]
fn a_git_ref_is_built_once() {
    let sandbox = with_baseline("");
    sandbox.install_scripts("fuzz");
    let builds = sandbox.path("builds");
    let (builds, old) = (builds.display(), sandbox.path("old"));
    let builder = format!("echo >> '{builds}'; echo '{}'", old.display());
    sandbox.script("fuzz/scripts/build-target", &builder);
    let commit = "git init -q && git add fuzz && git -c user.name=a -c user.email=a commit -qm a";
    sandbox.sh(commit);
    let replay = |name: &str| {
        let mut replay = sandbox.command(LOSE_ROW, &format!("replay in --baseline {name}"));
        Ran::of(replay.env("CARGO_TARGET_DIR", sandbox.path("target")))
    };
    replay("HEAD").ends(1, "building the baseline");
    replay("HEAD~0").ends(1, "regression");
    assert_eq!(sandbox.read("builds"), "\n");
    replay("HEAD~1").ends(2, "no commit");
}

#[test]
fn the_gate_blocks_only_the_change_that_is_to_blame() {
    let (sandbox, file) = (with_baseline(""), format!("{SUITE}/bug.ron"));
    sandbox.exits(LOSE_ROW, "add in/a.ron --name bug", 0);
    pack(&sandbox, LOSE_ROW);
    sandbox.edit(&file, "status: open", "status: fixed");
    let gate = |baseline: &str, status| {
        let mut gate = sandbox.command(LOSE_ROW, &format!("replay --baseline {baseline} --json"));
        gate.env("GITHUB_ACTIONS", "true");
        let ran = Ran::of(gate.env("GITHUB_STEP_SUMMARY", "page.md"));
        ran.exits(status).json()["cases"][0]["verdict"].clone()
    };
    assert_eq!(gate("old", 1), "regressed");
    sandbox.has("page.md", "a fixed bug is back");
    // This change calls it fixed, and it is not.
    assert_eq!(gate("packed", 1), "regressed");
    pack(&sandbox, LOSE_ROW);
    assert_eq!(gate("packed", 0), "already_failing");
}

#[test]
fn a_change_may_file_the_bug_that_it_brings() {
    let sandbox = with_baseline("");
    pack(&sandbox, "");
    sandbox.exits(LOSE_ROW, "add in/a.ron --name new", 0);
    sandbox.exits(LOSE_ROW, "triage in --baseline packed", 0);
    // Once it has been filed, a baseline without it shows that it was fixed and is back.
    pack(&sandbox, "");
    sandbox.exits(LOSE_ROW, "triage in --baseline packed", 1);
}

const NIGHT: &str = "triage in --baseline old --memory memory.json --json";

#[rstest]
fn a_regression_stays_red_until_it_is_fixed_or_filed(#[values(true, false)] is_filed: bool) {
    let sandbox = with_baseline("");
    sandbox.exits(LOSE_ROW, "add in/a.ron --name lookalike", 0);
    let file = format!("{SUITE}/lookalike.ron");
    sandbox.edit(&file, "\"c1\"", "\"c9\"");
    let first = sandbox.exits(LOSE_ROW, NIGHT, 1).json();

    // The next baseline has the bug, and the next campaign does not meet it.
    sandbox.build_with("old", LOSE_ROW);
    sandbox.write("in/a.ron", case(&[CREATE]));
    let second = sandbox.exits(LOSE_ROW, NIGHT, 1).json();
    let [first, second] = [&first, &second].map(|night| &night["findings"][0]);
    assert_eq!(first["is_new"], true);
    assert_eq!(second["is_new"], false);
    assert_eq!(first["commits"], second["commits"]);

    if is_filed {
        let command = second["add_command"].as_str().unwrap();
        let (_, add) = command.split_once(" add ").unwrap();
        sandbox.says(LOSE_ROW, &format!("add {add}"), 0, "Filed as");
    }
    let sabotage = if is_filed { LOSE_ROW } else { "" };
    let last = sandbox.exits(sabotage, NIGHT, 0).json();
    assert_eq!(signals(&last), [""; 0]);
}

#[test]
fn backlog_is_new_once() {
    let sandbox = with_baseline(LOSE_ROW);
    let night = || sandbox.exits(LOSE_ROW, NIGHT, 0).json();
    let first = night();
    let actual = &first["verdict"];
    assert_eq!(actual, "No regression; 1 new finding for the backlog.");
    sandbox.write("in/a.ron", case(&[CREATE, DELETE, SCAN]));
    let second = night();
    assert_eq!(second["verdict"], "No regression.");
    assert_eq!(second["findings"][0]["is_new"], false);

    sandbox.write("memory.json", "notes");
    sandbox.says("", NIGHT, 2, "as --memory");
    assert_eq!(sandbox.read("memory.json"), "notes");
}
