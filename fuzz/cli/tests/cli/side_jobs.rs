// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plays the other jobs of `fuzz-nightly.yml`: the wheel, the releases, coverage and the weekly ones.

use rstest::rstest;
use serde_json::json;

use crate::actions::Run;
use crate::monorepo::assemble;
use crate::nightly::scheduled;
use crate::project::*;
use crate::sandbox::*;
use crate::{cross_version, toy};

fn weekly(sandbox: &Sandbox) -> Run<'_> {
    let mut run = scheduled(sandbox);
    run.context["github"]["event"]["schedule"] = run.workflow["on"]["schedule"][1]["cron"].clone();
    run.workflow["jobs"]["platforms"]["strategy"]["matrix"]["runner"] = json!(["here"]);
    // This machine need not have that job's toolchain.
    run.workflow["jobs"]["sanitizer"]["env"].take();
    run
}

#[test]
fn a_bug_in_the_wheel_is_listed_once_and_is_not_red() {
    let project = Project::with_lance(BUGGY);
    let script = "repository/fuzz/scripts/build-baseline";
    let mut build = project.sandbox.program(script);
    let wheel = Ran::of(build.arg("HEAD").envs(machine(&project.sandbox))).exits(0);
    project.commit_lance(DOES_NOT_COMPILE);
    for is_new in [true, false] {
        let mut run = scheduled(&project.sandbox);
        run.machine
            .push(("WHEEL", wheel.stdout.trim_end().to_owned()));
        let run = run.play(&["plan", "wheel"]).ends_green();
        let summary = summary_in(&run, "fuzz-report-wheel");
        assert_eq!(summary["findings"][0]["is_new"], is_new);
    }
}

#[test]
fn across_releases_only_a_finding_that_the_baseline_lacks_is_red() {
    let project = Project::new();
    let sandbox = &project.sandbox;
    let listed = format!("999.0.0, {}, 10.0.0rc1, 9.0.1, 9.0.0", cross_version::OLDER);
    sandbox.script("bin/pip", &format!("echo 'Available versions: {listed}'"));
    // The older release writes the first two ops.
    std::fs::remove_file(sandbox.path("repository").join(GROWN)).unwrap();
    let text = case(&[CREATE, DELETE, APPEND]);
    project.write("fuzz/corpus/dataset_ops/a.ron", &text);
    let night = || {
        let mut run = scheduled(sandbox);
        run.machine.extend(pylance_environment());
        run.workflow["jobs"]["releases"]["strategy"]["matrix"]["nth"] = json!([1]);
        let run = run.play(&["plan", "build", "releases"]);
        let build = run.artifact("fuzz-night/build.tar");
        copy(&build, &run.artifact("fuzz-kept-night-build/build.tar"));
        run
    };
    project.commit_lance(SOUND);
    night()
        .ends_green()
        .shows("From pylance 10.0.0, 1 of 1 cases crossed. Findings: 0.");
    project.commit_lance("sabotage=lose_old_row@write.delete");
    night().fails_in(&["releases: Run a sample across the upgrade"]);
    night()
        .ends_green()
        .shows("Findings: 1.")
        .shows("replay --written-by 10.0.0 --split 2");
}

#[test]
fn the_second_night_says_how_coverage_changed() {
    let sandbox = Sandbox::new();
    toy::assemble(&sandbox, "repository");
    install_workflow_scripts(&sandbox);
    let text = toy::case_of("plain");
    sandbox.write("repository/fuzz/corpus/dataset_ops/a.ron", text);
    let night = |words| {
        let mut run = scheduled(&sandbox);
        run.context["needs"]["report"]["result"] = "failure".into();
        sandbox.write("grown/b.ron", toy::case_of(words));
        let corpus = run.artifact("fuzz-kept-corpus");
        std::fs::create_dir_all(&corpus).unwrap();
        sandbox.sh(&format!("tar -czf {corpus:?}/corpus.tar.gz grown"));
        let build = sandbox.path(&format!("build-{}", run.id));
        run.machine
            .push(("CARGO_TARGET_DIR", build.display().to_string()));
        run.play(&["coverage"]).ends_green()
    };
    let first = night("plain").shows("(3 of 17)");
    assert!(first.artifact("fuzz-coverage/index.html").exists());
    night("async").shows("Change: +3 lines");
}

#[rstest]
#[case::sanitizer("sanitizer", BUGGY, "sanitizer: Fuzz under AddressSanitizer")]
#[case::platforms("platforms", FIXED_BUG_IS_BACK, "platforms: Replay the crash suite")]
fn a_weekly_job_is_red_only_for_what_it_did_not_start_with(
    #[case] job: &str,
    #[case] bug: &str,
    #[case] step: &str,
    #[values(true, false)] is_old: bool,
) {
    let project = Project::new();
    let week = |lance: &str| {
        project.commit_lance(&format!("sanitizer=address {lance}"));
        weekly(&project.sandbox).play(&["plan", "build", "wheel", job])
    };
    let first = week(if is_old { bug } else { SOUND }).ends_green();
    assert_eq!(first.jobs.len(), 2, "the nightly jobs must not run");
    if is_old {
        week(bug).ends_green();
    } else {
        week(bug).fails_in(&[step]);
        week(bug).fails_in(&[step]);
    }
}

#[test]
fn the_sanitizer_job_fails_without_a_sanitizer() {
    let project = Project::with_lance(SOUND);
    let step = "sanitizer: Check that the sanitizer is on, and that no area stopped compiling";
    let run = weekly(&project.sandbox).play(&["plan", "sanitizer"]);
    run.fails_in(&[step]);
}

/// Plays each job up to the choice of the folder to build.
#[rstest]
fn a_repository_of_its_own_builds_in_the_lance_that_was_asked_for(
    #[values("build", "coverage", "sanitizer", "platforms", "score")] job: &str,
) {
    // It would leave a file behind if it ever became code.
    let lance_ref = "v1 $(touch injected)";
    let sandbox = Sandbox::new();
    assemble(&sandbox, &format!("lance-format/lance/{lance_ref}"));
    // The fuzzer's files with no Lance beside them, wherever this test itself runs.
    assemble(&sandbox, "repository");
    let mut adopt = sandbox.command("", "adopt repository");
    Ran::of(adopt.env("LANCE_FUZZ_HOME", checkout())).exits(0);
    std::fs::remove_dir_all(sandbox.path("repository/rust")).unwrap();

    let mut run = weekly(&sandbox);
    run.context["inputs"]["lance_ref"] = lance_ref.into();
    run.context["needs"] = json!({
        "plan": { "result": "success", "outputs": { "is_night": "true", "is_weekly": "true" } },
        "report": { "result": "success" },
    });
    let steps = run.workflow["jobs"][job]["steps"].as_array_mut().unwrap();
    let is_prepare = |step: &serde_json::Value| step["uses"] == "./fuzz/ci/actions/prepare";
    let prepare = steps.iter().position(is_prepare);
    steps.truncate(prepare.unwrap() + 1);
    steps
        .push(json!({ "run": r#"ls "$FUZZ"/{pinned.lock,Cargo.lock} >> "$GITHUB_STEP_SUMMARY""# }));
    let run = run.play(&[job]).ends_green();
    assert!(!run.jobs[0].workspace().join("injected").exists());
    run.shows("lance/fuzz/pinned.lock");
}
