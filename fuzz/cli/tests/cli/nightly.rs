// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plays the nightly workflow's own steps for two nights in a row, with a stand-in for `gh`.

use std::fs;

use rstest::rstest;
use serde_json::Value;

use crate::monorepo::assemble;
use crate::runner::{Job, Runner};
use crate::sandbox::*;
use crate::toy;

/// Keeps each issue as `N.title` and `N.body`, and lists them as `gh` does.
const GH: &str = r#"
set -eu
[[ $GH_TOKEN == token && ${*: -1} == --repo=example/lance ]]
mkdir -p "$ISSUES" && cd "$ISSUES"
case "$1 $2" in
  "label create") ;;
  "issue list")
    separator=
    printf '['
    for body in *.body; do
      [[ -e $body ]] || continue
      printf '%s{"url": "issues/%s", "body": "%s"}' "$separator" "${body%.body}" "$(tail -n 1 "$body")"
      separator=,
    done
    printf ']'
    ;;
  "issue create")
    number=$(($(find . -name '*.body' | wc -l) + 1))
    printf '%s' "${3#--title=}" > "$number.title"
    cp "${4#--body-file=}" "$number.body"
    echo "issues/$number"
    ;;
  *) exit 1 ;;
esac"#;

/// The target that it builds is a note of the folder that it was built from.
const CARGO_FUZZ: &str = r#"
set -eu
[[ $2 == build ]] || exit 0
folder=$CARGO_TARGET_DIR/$(rustc --print host-tuple)/release
mkdir -p "$folder"
pwd > "$folder/dataset_ops"
chmod +x "$folder/dataset_ops""#;

/// In an op that few cases have, since a failing case never joins the corpus.
const PLANTED: &str = "panic@write.overwrite";
const OVERWRITE: &str = r#"Overwrite(schema: [(name: "id", type: Int32)])"#;

/// The corpus that the first night leaves in the cache.
const SAVED: &str = "cache/fuzz-corpus-1-1";

/// It would leave a file behind if it ever became code.
const LANCE_REF: &str = "v1 $(touch injected)";

fn workflow(name: &str) -> Value {
    let path = checkout().join("../.github/workflows").join(name);
    serde_norway::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn gh_environment(sandbox: &Sandbox) -> Vec<(&'static str, String)> {
    sandbox.script("bin/gh", GH);
    let path = std::env::var("PATH").unwrap();
    vec![
        ("PATH", format!("{}:{path}", sandbox.path("bin").display())),
        ("ISSUES", sandbox.path("issues").display().to_string()),
    ]
}

fn titles(sandbox: &Sandbox) -> Vec<String> {
    let names = sandbox.names("issues").into_iter();
    let titles = names.filter(|name| name.ends_with(".title"));
    titles
        .map(|name| sandbox.read(&format!("issues/{name}")))
        .collect()
}

fn runner<'a>(sandbox: &'a Sandbox, workflow: &'a Value, run_id: u32) -> Runner<'a> {
    // The build job packs these in place of two large binaries.
    let stand_in = |name, real: &str| {
        let path = sandbox.script(name, &format!("exec '{real}' \"$@\""));
        path.display().to_string()
    };
    let machine = [
        ("LANCE_FUZZ_CLI", stand_in("built/cli", CLI)),
        ("LANCE_FUZZ_TARGET", stand_in("built/target", &target())),
        ("LANCE_FUZZ_SABOTAGE", PLANTED.to_owned()),
        ("GITHUB_ACTIONS", "true".to_owned()),
        ("GITHUB_REPOSITORY", "example/lance".to_owned()),
        ("GITHUB_SERVER_URL", "https://example.com".to_owned()),
    ];
    let expressions = [
        ("inputs.time || '120m'", "3s"),
        ("inputs.shards || '4'", "2"),
        ("inputs.lance_ref || 'main'", LANCE_REF),
        ("github.run_id", &run_id.to_string()),
        ("github.run_attempt", "1"),
        ("github.token", "token"),
    ];
    Runner {
        sandbox,
        workflow,
        run_id,
        expressions: expressions
            .map(|(text, value)| (text, value.to_owned()))
            .into(),
        machine: [gh_environment(sandbox), machine.into()].concat(),
    }
}

#[track_caller]
fn green(job: Job) -> Job {
    assert_eq!(job.failed, [""; 0], "{}", job.log);
    job
}

/// Returns the night's summary.
fn play_night(runner: &mut Runner) -> Value {
    let build = green(runner.play("build", 0));
    let shards: Vec<u32> = serde_json::from_str(&build.written("plan.output")["shards"]).unwrap();
    for shard in shards {
        runner.expressions.insert("matrix.shard", shard.to_string());
        green(runner.play("fuzz", shard));
    }
    let report = runner.play("report", 0);
    assert_eq!(report.failed, ["Triage across shards"], "{}", report.log);
    let page = fs::read_to_string(report.workspace.join("GITHUB_STEP_SUMMARY")).unwrap();
    assert!(page.contains("write.overwrite: panic"), "{page}");
    green(runner.play("issues", 0));
    let summary = fs::read(runner.artifact("fuzz-report").join("summary.json")).unwrap();
    serde_json::from_slice(&summary).unwrap()
}

#[test]
fn the_second_night_builds_on_the_first_and_files_no_duplicate() {
    let sandbox = Sandbox::new();
    sandbox.install_scripts("repository/fuzz");
    sandbox.write("repository/rust/lance/Cargo.toml", "");
    sandbox.write(
        "repository/fuzz/corpus/dataset_ops/a.ron",
        case(&[CREATE, OVERWRITE]),
    );
    let mut workflow = workflow("fuzz-nightly.yml");
    workflow["env"]["TRIAGE_TIME"] = "12s".into();
    workflow["env"]["MERGE_TIME"] = "3s".into();
    workflow["env"]["MAX_ISSUES"] = "20".into();
    let planted = || {
        let titles = titles(&sandbox).into_iter();
        titles
            .filter(|it| it.starts_with("bug: [planted] write.overwrite: panic"))
            .count()
    };

    let mut night = runner(&sandbox, &workflow, 1);
    let first = play_night(&mut night);
    assert_eq!(
        (&first["corpus_size"], list(&first["seeds"]).len()),
        (&1.into(), 2)
    );
    assert_eq!(planted(), 1, "{:?}", titles(&sandbox));
    let canary = green(night.play("canary", 0));
    assert!(
        canary.log.contains("The canary was caught"),
        "{}",
        canary.log
    );
    let saved = sandbox.names(SAVED);
    assert!(!saved.is_empty(), "a red night must save its corpus");
    // A night this short replays two entries, picked at random. The planted case must be one.
    for name in &saved[1..] {
        fs::remove_file(sandbox.path(SAVED).join(name)).unwrap();
    }

    let second = play_night(&mut runner(&sandbox, &workflow, 2));
    assert_eq!(second["corpus_size"], 2);
    assert_eq!(planted(), 1, "{:?}", titles(&sandbox));
    assert_eq!(sandbox.names("cache").len(), 2);
}

#[test]
fn the_second_night_says_how_coverage_changed() {
    let sandbox = Sandbox::new();
    toy::assemble(&sandbox, "repository");
    sandbox.write(
        "repository/fuzz/corpus/dataset_ops/a.ron",
        toy::case_of("plain"),
    );
    let workflow = workflow("fuzz-nightly.yml");
    let summary = |run_id| {
        let mut night = runner(&sandbox, &workflow, run_id);
        let build = sandbox.path(&format!("build-{run_id}"));
        night
            .machine
            .push(("CARGO_TARGET_DIR", build.display().to_string()));
        let format = "hashFiles('fuzz/cli/src/coverage/report.rs', 'fuzz/model/src/protocol.rs')";
        night.expressions.insert(format, "format".to_owned());
        let job = green(night.play("coverage", 0));
        assert!(night.artifact("fuzz-coverage").join("index.html").exists());
        fs::read_to_string(job.workspace.join("GITHUB_STEP_SUMMARY")).unwrap()
    };
    let first = summary(1);
    assert!(
        first.contains("(3 of 17)") && !first.contains("Change"),
        "{first}"
    );
    sandbox.write(&format!("{SAVED}/grown"), toy::case_of("async"));
    let second = summary(2);
    assert!(second.contains("Change: +3 lines"), "{second}");
}

#[test]
fn the_corpus_is_run_across_releases() {
    let sandbox = Sandbox::new();
    sandbox.install_scripts("repository/fuzz");
    sandbox.write("repository/rust/lance/Cargo.toml", "");
    sandbox.write("repository/fuzz/corpus/dataset_ops/a.ron", case(&[CREATE]));
    sandbox.write(&format!("{SAVED}/b.ron"), case(&[CREATE, DELETE]));
    let workflow = workflow("fuzz-nightly.yml");
    let mut night = runner(&sandbox, &workflow, 2);
    night.machine.extend(crate::releases::environment());
    let planted = "lose_old_row@write.delete".to_owned();
    night.machine.push(("LANCE_FUZZ_SABOTAGE", planted));
    let older = crate::releases::OLDER.to_owned();
    night.expressions.insert("matrix.release", older);
    green(night.play("build", 0));

    let job = night.play("releases", 0);
    assert_eq!(
        job.failed,
        ["Run a sample across the upgrade"],
        "{}",
        job.log
    );
    let page = fs::read_to_string(job.workspace.join("GITHUB_STEP_SUMMARY")).unwrap();
    assert!(
        page.contains("2 of 2 cases crossed, with 1 finding"),
        "{page}"
    );
    assert!(
        night
            .artifact("fuzz-releases-10.0.0")
            .join("corpus/grown/b.ron")
            .exists()
    );
}

/// Plays each job up to its build.
#[rstest]
fn a_repository_of_its_own_builds_in_the_lance_that_was_asked_for(
    #[values("build", "sanitizer", "platforms")] name: &str,
) {
    let sandbox = Sandbox::new();
    assemble(&sandbox, &format!("lance-format/lance/{LANCE_REF}"));
    // The fuzzer's files with no Lance beside them, wherever this test itself runs.
    assemble(&sandbox, "repository");
    let mut adopt = sandbox.command("", "adopt repository");
    Ran::of(adopt.env("LANCE_FUZZ_HOME", checkout())).exits(0);
    fs::remove_dir_all(sandbox.path("repository/rust")).unwrap();
    sandbox.script("bin/cargo-fuzz", CARGO_FUZZ);

    let mut workflow = workflow("fuzz-nightly.yml");
    let steps = workflow["jobs"][name]["steps"].as_array_mut().unwrap();
    let is_build = |step: &Value| {
        step["name"]
            .as_str()
            .is_some_and(|it| it.starts_with("Build"))
    };
    steps.truncate(steps.iter().position(is_build).unwrap() + 1);
    // This machine need not have that job's toolchain.
    workflow["jobs"][name]["env"].take();
    let mut night = runner(&sandbox, &workflow, 1);
    night
        .machine
        .retain(|(name, _)| *name != "LANCE_FUZZ_TARGET");
    night.machine.push((
        "CARGO_TARGET_DIR",
        sandbox.path("build").display().to_string(),
    ));
    let job = green(night.play(name, 0));

    let built = match job.written("GITHUB_ENV").get("LANCE_FUZZ_TARGET") {
        Some(target) => Ran::of(sandbox.program("cat").arg(target)),
        None => Ran::of(sandbox.program("tar").current_dir(&job.workspace).args([
            "-xOf",
            "fuzz-build.tar",
            "lance-fuzz/dataset_ops",
        ])),
    };
    built.says(&format!("/{name}-0/lance/fuzz\n"));
    assert!(!job.workspace.join("injected").exists());
}

#[test]
fn issues_are_capped_and_wait_when_github_cannot_be_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.ron", case(&[CREATE, DELETE]));
    sandbox.write("in/b.ron", case(&[CREATE, OVERWRITE]));
    sandbox
        .run(&format!("{LOSE_ROW},{PLANTED}"), "triage in --out out")
        .exits(1);
    let file = |token, options: &str| {
        let args = format!("issues out --repo example/lance {options}");
        let mut issues = sandbox.command("", &args);
        Ran::of(issues.envs(gh_environment(&sandbox)).env("GH_TOKEN", token))
    };
    file("expired", "--max 1")
        .exits(2)
        .says("`gh issue list` failed");
    file("token", "--dry-run").exits(0).says("would file");
    assert_eq!(titles(&sandbox).len(), 0);
    for (filed, words) in [(1, "over the cap"), (2, "filed"), (2, "duplicate")] {
        file("token", "--max 1").exits(0).says(words);
        assert_eq!(titles(&sandbox).len(), filed);
    }
}

#[test]
fn actions_are_pinned_and_only_the_issues_job_may_write() {
    for workflow in ["fuzz-nightly.yml", "fuzz-replay.yml"].map(workflow) {
        assert_eq!(
            workflow["permissions"].to_string(),
            r#"{"contents":"read"}"#
        );
        for (name, job) in workflow["jobs"].as_object().unwrap() {
            assert_eq!(job.get("permissions").is_some(), name == "issues");
            assert!(job["timeout-minutes"].is_u64(), "{name}");
            for action in list(&job["steps"])
                .iter()
                .filter_map(|it| it["uses"].as_str())
            {
                let (_, commit) = action.split_once('@').unwrap();
                assert_eq!(hex::decode(commit).map(|it| it.len()), Ok(20), "{action}");
            }
        }
    }
}
