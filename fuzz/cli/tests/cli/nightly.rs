// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plays the main jobs of `fuzz-nightly.yml`, night after night.

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use crate::actions::Run;
use crate::project::*;
use crate::sandbox::*;

pub const WORKFLOW: &str = "fuzz-nightly.yml";
const JOBS: [&str; 7] = [
    "plan", "build", "fuzz", "canary", "gate", "report", "issues",
];
const TRIAGE: &str = "report: Triage across shards";

pub fn scheduled(sandbox: &Sandbox) -> Run<'_> {
    let mut run = start(sandbox, WORKFLOW, "schedule");
    run.context["github"]["event"]["schedule"] = run.workflow["on"]["schedule"][0]["cron"].clone();
    run.context["inputs"]["shards"] = "1".into();
    run
}

fn night(project: &Project) -> Run<'_> {
    scheduled(&project.sandbox).play(&JOBS)
}

fn report(run: &Run) -> Value {
    summary_in(run, "fuzz-report")
}

/// What later runs will read of this one.
fn kept(run: &Run) -> Vec<String> {
    let mut names = names_in(&run.artifact(""));
    names.retain(|name| name.starts_with("fuzz-kept"));
    names
}

#[test]
fn the_first_night_only_reports_and_the_second_is_green_with_the_same_bugs() {
    let project = Project::new();
    let commit = project.commit_lance(BUGGY);
    let first = report(&night(&project).ends_green().shows("only reports"));
    assert!(first["baseline"].is_null());
    assert_eq!(signals(&first), ["backlog"]);
    assert_eq!(first["findings"][0]["is_new"], true);

    // From here on, only the first night's artifact has this entry.
    project.git(&format!("rm {GROWN}"));
    project.commit();
    let mut second = scheduled(&project.sandbox);
    second.context["inputs"]["shards"] = "2".into();
    let run = second.play(&JOBS).ends_green();
    let second = report(&run);
    assert_eq!(second["baseline"]["lance_commit"], commit);
    assert_eq!(list(&second["seeds"]).len(), 2);
    assert_eq!(signals(&second), ["backlog"]);
    assert!(!each(&second["findings"], "is_new").contains(&&json!(true)));
    assert!(run.artifact("fuzz-shard-corpus-2/b.ron").exists());
    assert!(issues(&project.sandbox).is_empty(), "nobody asked for any");
}

#[rstest]
fn a_regression_stays_red_until_it_is(#[values("fixed", "filed")] remedy: &str) {
    let project = Project::new();
    let night = || {
        let mut run = scheduled(&project.sandbox);
        run.context["vars"]["LANCE_FUZZ_FILE_ISSUES"] = "true".into();
        run.play(&JOBS)
    };
    let good = project.commit_lance(SOUND);
    night().ends_green();
    let bad = project.commit_lance(BUGGY);
    let mut bug = None;
    for baseline in [&good, &bad] {
        let run = night().fails_in(&[TRIAGE]).shows("missing row");
        let summary = report(&run);
        assert_eq!(summary["baseline"]["lance_commit"], *baseline);
        let finding = &summary["findings"][0];
        assert_eq!(finding["signal"], "regression");
        assert_eq!(finding["commits"], json!({ "good": good, "bad": bad }));
        let file = finding["file"].as_str().unwrap();
        bug = Some(run.artifact("fuzz-report").join(file));
        project.commit();
    }
    let [(title, body)] = &issues(&project.sandbox)[..] else {
        panic!("{:?}", issues(&project.sandbox));
    };
    assert!(title.starts_with("bug: regression: "), "{title}");
    assert!(body.contains(&good) && body.contains(&bad), "{body}");

    if remedy == "filed" {
        let mut add = project.sandbox.command(LOSE_ROW, "add --no-shrink");
        add.env("LANCE_FUZZ_HOME", "repository/fuzz");
        Ran::of(add.arg(bug.unwrap())).exits(0);
        project.commit();
    } else {
        project.commit_lance(SOUND);
    }
    night().ends_green();
}

#[test]
fn a_fixed_bug_that_is_back_stays_red_from_the_second_night_on() {
    let project = Project::with_lance(FIXED_BUG_IS_BACK);
    night(&project).ends_green();
    night(&project).fails_in(&["gate: Replay the crash suite"]);
}

#[rstest]
#[case::fault(FUZZER_FAILS, "0", &["report: Merge and prune the corpus", TRIAGE])]
#[case::canary(SOUND, "1", &["canary: Check that a planted bug gets through"])]
#[case::area(LACKS_AN_AREA, "0", &["canary: Check that no area stopped compiling"])]
#[case::build(DOES_NOT_COMPILE, "0", &["build: Build"])]
fn the_baseline_waits_for_a_night_that_does_its_work(
    #[case] lance: &str,
    #[case] canary: &str,
    #[case] failed: &[&str],
) {
    let project = Project::new();
    let good = project.commit_lance(SOUND);
    night(&project).ends_green();
    project.commit_lance(lance);
    let mut broken = scheduled(&project.sandbox);
    broken.machine.push(("CANARY", canary.to_owned()));
    broken.play(&JOBS).fails_in(failed);
    project.commit_lance(SOUND);
    let next = report(&night(&project).ends_green());
    assert_eq!(next["baseline"]["lance_commit"], good);
}

#[test]
fn a_night_that_cannot_ask_github_does_not_start_afresh() {
    let project = Project::with_lance(SOUND);
    project.sandbox.write("github-is-down", "");
    let run = night(&project).fails_in(&["build: Fetch what the last night kept"]);
    assert_eq!(kept(&run), [""; 0]);
}

#[test]
fn a_change_to_the_fuzzer_hides_no_regression() {
    let project = Project::new();
    let good = project.commit_lance(SOUND);
    night(&project).ends_green();
    project.write("fuzz/version.sh", "fuzzer=second\n");
    project.commit_lance(BUGGY);
    let summary = report(&night(&project).fails_in(&[TRIAGE]));
    assert_eq!(summary["baseline"]["fuzzer"], "second");
    assert_eq!(summary["findings"][0]["commits"]["good"], good);
}

#[test]
fn a_fuzzer_that_does_not_compile_on_the_last_lance_is_a_warning() {
    let project = Project::with_lance("[[ $fuzzer == first ]]");
    night(&project).ends_green();
    project.write("fuzz/version.sh", "fuzzer=second\n");
    project.commit_lance(SOUND);
    let run = night(&project).ends_green();
    assert!(run.artifact("fuzz-kept-night-build").exists());
    run.shows("could not be built on Lance");
}

#[rstest]
#[case::asked_to(true, "main", "main", 3)]
#[case::not_asked_to(false, "main", "main", 0)]
#[case::another_lance(true, "v1.0.0", "main", 0)]
#[case::another_branch(true, "main", "topic", 0)]
fn a_run_by_hand_keeps_nothing_unless_asked_to_on_main(
    #[case] keep: bool,
    #[case] lance_ref: &str,
    #[case] branch: &str,
    #[case] artifacts: usize,
) {
    let project = Project::with_lance(SOUND);
    let mut run = start(&project.sandbox, WORKFLOW, "workflow_dispatch");
    run.context["inputs"] = json!({ "shards": "1", "keep": keep, "lance_ref": lance_ref });
    run.context["github"]["ref_name"] = branch.into();
    let run = run.play(&JOBS).ends_green();
    assert!(run.artifact("fuzz-report").exists());
    assert_eq!(kept(&run).len(), artifacts, "{:?}", kept(&run));
}

#[test]
fn a_fork_runs_no_night_unasked() {
    let sandbox = Sandbox::new();
    let mut run = scheduled(&sandbox);
    run.context["vars"] = json!({});
    let others = [
        "releases",
        "coverage",
        "wheel",
        "sanitizer",
        "platforms",
        "costly",
        "huge",
    ];
    assert_eq!(run.play(&JOBS).play(&others).jobs.len(), 0);
}

#[test]
fn a_costly_kind_keeps_its_own_memory() {
    let project = Project::with_lance(SOUND);
    let mut run = scheduled(&project.sandbox);
    run.workflow["jobs"]["costly"]["strategy"]["matrix"]["kind"] = json!(["namespace"]);
    run.workflow["env"]["TRIAGE_TIME"] = "1s".into();
    let run = run.play(&["plan", "build", "costly"]).ends_green();
    assert_eq!(kept(&run), ["fuzz-kept-namespace-memory"]);
    assert_eq!(
        summary_in(&run, "fuzz-report-namespace")["focus"],
        "namespace"
    );
}

#[test]
fn the_canary_is_caught() {
    let project = Project::with_lance(SOUND);
    let mut run = scheduled(&project.sandbox);
    run.machine.push(("CANARY", String::new()));
    run.play(&["plan", "build", "canary"]).ends_green();
}

#[test]
fn actions_are_pinned_and_only_the_issues_job_may_write() {
    let mut steps = Vec::new();
    for workflow in [WORKFLOW, "fuzz-replay.yml", "fuzz-tests.yml"].map(workflow) {
        let permissions = workflow["permissions"].as_object().unwrap();
        assert!(permissions.values().all(|level| level == "read"));
        for (name, job) in workflow["jobs"].as_object().unwrap() {
            assert_eq!(job.get("permissions").is_some(), name == "issues");
            assert!(job["timeout-minutes"].is_u64(), "{name}");
            steps.extend_from_slice(list(&job["steps"]));
        }
    }
    for folder in fs::read_dir(checkout().join("ci/actions")).unwrap() {
        let action = crate::actions::read_yaml(&folder.unwrap().path().join("action.yml"));
        steps.extend_from_slice(list(&action["runs"]["steps"]));
    }
    let actions = steps.iter().filter_map(|step| step["uses"].as_str());
    for action in actions.filter(|action| !action.starts_with("./fuzz/ci/actions/")) {
        let (_, commit) = action.split_once('@').unwrap();
        assert_eq!(hex::decode(commit).unwrap().len(), 20, "{action}");
    }
}
