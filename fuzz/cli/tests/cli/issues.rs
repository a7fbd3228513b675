// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `issues`, with a stand-in for `gh`.

use serde_json::{Value, json};

use crate::project::{issues, machine};
use crate::sandbox::*;

/// A report with two bugs, in a delete and in an append.
fn reported() -> Sandbox {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, DELETE]);
    sandbox.write("in/b.ron", case(&[CREATE, APPEND]));
    let both = format!("{LOSE_ROW},panic@write.append");
    sandbox.exits(&both, "triage in --out out", 1);
    sandbox
}

fn amend(sandbox: &Sandbox, finding: usize, fields: Value) {
    let mut summary: Value = serde_json::from_str(&sandbox.read("out/summary.json")).unwrap();
    for (name, value) in fields.as_object().unwrap() {
        summary["findings"][finding][name] = value.clone();
    }
    sandbox.write("out/summary.json", summary.to_string());
}

fn regression(good: &str, bad: &str) -> Value {
    json!({ "signal": "regression", "commits": { "good": good, "bad": bad } })
}

fn file(sandbox: &Sandbox, options: &str) -> Ran {
    let mut command = sandbox.command("", &format!("issues out --repo example/lance {options}"));
    Ran::of(command.envs(machine(sandbox)).env("GH_TOKEN", "token"))
}

#[test]
fn they_are_capped_and_wait_when_github_cannot_be_asked() {
    let sandbox = reported();
    sandbox.write("github-is-down", "");
    file(&sandbox, "--max 1").ends(2, "`gh api --paginate` failed");
    std::fs::remove_file(sandbox.path("github-is-down")).unwrap();
    file(&sandbox, "--dry-run").ends(0, "would file");
    assert_eq!(issues(&sandbox).len(), 0);
    for (filed, words) in [(1, "over the cap"), (2, "filed"), (2, "duplicate")] {
        file(&sandbox, "--max 1").ends(0, words);
        assert_eq!(issues(&sandbox).len(), filed);
    }
    let (title, body) = &issues(&sandbox)[0];
    assert!(title.starts_with("bug: [planted] "), "{title}");
    assert!(body.starts_with("**Backlog.**"), "{body}");
}

#[test]
fn a_regression_comes_first_and_a_change_of_behaviour_never() {
    let sandbox = reported();
    amend(&sandbox, 1, regression("aaa", "bbb"));
    file(&sandbox, "--max 1").ends(0, "over the cap");
    amend(&sandbox, 0, json!({ "signal": "changed" }));
    file(&sandbox, "--max 9").exits(0);
    let [(_, body)] = &issues(&sandbox)[..] else {
        panic!("{:?}", issues(&sandbox));
    };
    let words = "**Regression.** The case passes on Lance aaa, and fails on bbb.";
    assert!(body.starts_with(words), "{body}");
}

#[test]
fn a_regression_is_a_duplicate_only_of_an_issue_about_the_same_change() {
    let sandbox = reported();
    file(&sandbox, "--max 9").exits(0);
    for (good, bad, filed) in [("aaa", "bbb", 3), ("aaa", "ccc", 3), ("ddd", "eee", 4)] {
        amend(&sandbox, 0, regression(good, bad));
        file(&sandbox, "--max 9").exits(0);
        assert_eq!(issues(&sandbox).len(), filed, "{good} to {bad}");
    }
}
