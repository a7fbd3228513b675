// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plays `fuzz-replay.yml` for pushes and pull requests.

use std::fs;

use rstest::rstest;

use crate::actions::Run;
use crate::project::*;
use crate::sandbox::*;

const WORKFLOW: &str = "fuzz-replay.yml";
const JOBS: [&str; 2] = ["gate", "baseline"];
const BUILD: &str = "gate: Build, and fetch the base's build";
const AREAS: &str = "gate: Check that no area stopped compiling";
const GATE: &str = "gate: Replay the crash suite";
const FUZZ: &str = "gate: Fuzz";

fn push<'a>(project: &'a Project, lance: &str) -> Run<'a> {
    project.commit_lance(lance);
    start(&project.sandbox, WORKFLOW, "push").play(&JOBS)
}

/// As on GitHub, the run checks out the change as merged into its base.
fn pull_request<'a>(project: &'a Project, lance: &str) -> Run<'a> {
    project.git("switch --detach main");
    project.write("rust/lance/src/lib.rs", "// A change.");
    let change = project.commit_lance(lance);
    project.git("switch --force-create merged main");
    project.git(&format!("merge --no-ff --no-edit {change}"));
    start(&project.sandbox, WORKFLOW, "pull_request").play(&JOBS)
}

#[test]
fn an_innocent_one_passes_though_its_base_is_buggy() {
    let project = Project::new();
    let lance = format!("{BUGGY},lose_row@compact.compact");
    push(&project, &lance).ends_green();
    let run = pull_request(&project, &lance).ends_green();
    let summary = summary_in(&run, "fuzz-report");
    assert!(summary["baseline"].is_object());
    assert_eq!(signals(&summary), ["backlog"]);
}

#[test]
fn a_guilty_one_is_blocked_though_the_workflow_skipped_its_base() {
    let project = Project::new();
    push(&project, SOUND).ends_green();
    project.write("docs/index.md", "Outside the path filter.");
    project.commit();
    let run = pull_request(&project, BUGGY).fails_in(&[FUZZ]);
    assert_eq!(signals(&summary_in(&run, "fuzz-report")), ["regression"]);
}

#[rstest]
fn one_that_brings_a_fixed_bug_back_is_blocked(#[values(true, false)] is_base_kept: bool) {
    let project = Project::with_lance(SOUND);
    if is_base_kept {
        push(&project, SOUND).ends_green();
    }
    pull_request(&project, FIXED_BUG_IS_BACK).fails_in(&[GATE]);
}

#[rstest]
#[case::expired("artifacts/1/.expired")]
#[case::uploaded_by_a_fork("artifacts/1/.fork")]
#[case::out_of_reach("github-is-down")]
#[case::of_an_earlier_base("repository/rust/lance/src/other.rs")]
fn with_no_baseline_at_hand_fuzzing_only_reports(#[case] marker: &str) {
    let project = Project::new();
    push(&project, SOUND).ends_green();
    project.sandbox.write(marker, "");
    project.commit();
    let run = pull_request(&project, BUGGY).ends_green();
    let summary = summary_in(&run.shows("only reports"), "fuzz-report");
    assert!(summary["baseline"].is_null());
    assert_eq!(signals(&summary), ["backlog"]);
}

#[test]
fn a_fault_of_the_fuzzer_is_a_warning() {
    let project = Project::new();
    push(&project, SOUND).ends_green();
    let run = pull_request(&project, FUZZER_FAILS).ends_green();
    run.shows("could not do its work");
}

#[rstest]
#[case(SOUND, DOES_NOT_COMPILE, &[BUILD], "compiles on the base, and not with this change")]
#[case(DOES_NOT_COMPILE, DOES_NOT_COMPILE, &[], "does not compile on the base either")]
#[case(SOUND, LACKS_AN_AREA, &[AREAS], "error[E0063]")]
#[case(LACKS_AN_AREA, LACKS_AN_AREA, &[], "mem_wal does not compile, so it is not fuzzed")]
fn only_the_one_that_breaks_the_driver_is_blocked(
    #[case] base: &str,
    #[case] change: &str,
    #[case] failed: &[&str],
    #[case] words: &str,
    #[values(true, false)] is_base_kept: bool,
) {
    let project = Project::with_lance(base);
    if is_base_kept {
        push(&project, base);
    }
    pull_request(&project, change).fails_in(failed).shows(words);
}

#[test]
fn whatever_goes_into_a_build_starts_the_workflow() {
    let script = fs::read_to_string(checkout().join("ci/build-name")).unwrap();
    let (_, inputs) = script.split_once("INPUTS=(").unwrap();
    let (inputs, _) = inputs.split_once(')').unwrap();
    let workflow = workflow(WORKFLOW);
    for event in ["push", "pull_request"] {
        let paths = list(&workflow["on"][event]["paths"]);
        for input in inputs.split(' ') {
            let forms = [input.into(), format!("{input}/**").into()];
            assert!(forms.iter().any(|form| paths.contains(form)), "{input}");
        }
    }
}

#[test]
fn the_fuzzers_own_tests_run_only_when_it_changes() {
    let tests = workflow("fuzz-tests.yml");
    for event in tests["on"].as_object().unwrap().values() {
        let paths = list(&event["paths"]);
        assert_eq!(paths, ["fuzz/**", ".github/workflows/fuzz-*.yml"]);
    }
    let project = Project::new();
    let sandbox = &project.sandbox;
    sandbox.script("repository/fuzz/test.sh", "exit 1");
    sandbox.script("repository/fuzz/scripts/lint", "exit 1");
    push(&project, SOUND).ends_green();
    pull_request(&project, SOUND).ends_green();
    start(&project.sandbox, "fuzz-tests.yml", "pull_request")
        .play(&["check"])
        .fails_in(&["check: Run the script"; 2]);
}
