// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The launcher's decisions, with a stand-in for cargo that logs its calls and builds nothing.

use std::process::Command;

use rstest::rstest;

use crate::sandbox::*;

const RELEASE: &str = "build/triple/release";

fn with_stand_in_cargo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install_scripts("fuzz");
    sandbox.write("cases/a.ron", case(&[CREATE]));
    let log = sandbox.path("cargo.log");
    let cargo = format!(
        "echo \"${{RUSTC_WRAPPER:-}}[$PWD] $*\" >> '{}'\n[[ $1 == -vV ]] && echo 'host: triple'\n\
         [[ $* != \"${{FAILING:-}}\" ]]",
        log.display()
    );
    sandbox.script("bin/cargo", &cargo);
    sandbox.script("bin/protoc", "");
    sandbox.script("build/debug/lance-fuzz", &format!("exec '{CLI}' \"$@\""));
    let text = format!("exec '{}'", target());
    sandbox.script(&format!("{RELEASE}/dataset_ops"), &text);
    sandbox
}

/// Runs from `cases/`, to show that paths are the user's.
fn launch(sandbox: &Sandbox, checkout: &str, args: &str) -> Command {
    let mut command = sandbox.program(sandbox.path(checkout).join("lance-fuzz"));
    command.args(args.split(' '));
    command.env("PATH", sandbox.search_path());
    command.current_dir(sandbox.path("cases"));
    command.env("CARGO_TARGET_DIR", "../build");
    command
}

#[test]
fn lance_is_built_only_when_needed_and_as_a_bare_cargo_fuzz_would() {
    let sandbox = with_stand_in_cargo();
    let quick = ["--help", "show a.ron", "run --no", "replay b"];
    for (args, status) in quick.into_iter().zip([0, 0, 2, 2]) {
        Ran::of(&mut launch(&sandbox, "fuzz", args)).exits(status);
    }
    assert!(!sandbox.read("cargo.log").contains("fuzz build"));

    let mut replay = launch(&sandbox, "fuzz", "replay a.ron --json");
    let ran = Ran::of(replay.env("RUSTC_WRAPPER", "sccache")).exits(0);
    let actual = &ran.says("ignoring RUSTC_WRAPPER").json()["cases"][0]["path"];
    assert_eq!(actual, "a.ron");
    let fuzz = sandbox.path("fuzz").canonicalize().unwrap();
    let build = format!("\n[{}] fuzz build dataset_ops\n", fuzz.display());
    sandbox.has("cargo.log", &build);

    Ran::of(replay.env("FAILING", "fuzz build dataset_ops")).ends(2, "does not build");
}

#[test]
fn help_needs_no_tool_but_cargo() {
    let sandbox = with_stand_in_cargo();
    sandbox.script("bin/protoc", "exit 1");
    Ran::of(&mut launch(&sandbox, "fuzz", "--help")).exits(0);
    let log = sandbox.read("cargo.log");
    let calls = log.lines().map(|line| line.split_once("] ").unwrap().1);
    let calls: Vec<_> = calls.filter(|call| *call != "-vV").collect();
    assert_eq!(
        calls,
        ["build --quiet --no-default-features -p lance-fuzz-cli"]
    );
}

#[test]
fn a_missing_protoc_is_fetched_without_root() {
    let sandbox = with_stand_in_cargo();
    let root = sandbox.path("").display().to_string();
    sandbox.script("bin/protoc", "exit 1");
    for installer in ["bin/sudo", "bin/apt-get"] {
        sandbox.script(installer, &format!("touch '{root}unasked'"));
    }
    let cargo = format!(
        "case \"$*\" in\n\
         -vV) echo 'host: triple' ;;\n\
         run*scripts/protoc/Cargo.toml) printf '%s\\n' '{root}'fetched/{{protoc,include}} ;;\n\
         'fuzz build'*) echo \"$PROTOC $PROTOC_INCLUDE\" > '{root}used' ;;\n\
         esac"
    );
    sandbox.script("bin/cargo", &cargo);
    let mut replay = launch(&sandbox, "fuzz", "replay a.ron");
    replay.env_remove("PROTOC");
    Ran::of(&mut replay).ends(2, "sudo apt-get install protobuf-compiler");

    sandbox.script("fetched/protoc", "");
    Ran::of(&mut replay).exits(0);
    let paths = format!("{root}fetched/protoc {root}fetched/include\n");
    assert_eq!(sandbox.read("used"), paths);
    assert!(!sandbox.path("unasked").exists());

    Ran::of(replay.env("PROTOC", "/nowhere")).ends(2, "PROTOC is /nowhere");
}

#[rstest]
#[case("3", "2h", 0, "shards=[1,2,3]\n")]
#[case("0", "2h", 2, "shards must be")]
#[case("65", "2h", 2, "shards must be")]
#[case("1", "5h", 2, "at most 240m")]
#[case("1", "soon", 2, "time must be")]
fn a_night_is_planned_from_checked_inputs(
    #[case] shards: &str,
    #[case] time: &str,
    #[case] status: i32,
    #[case] words: &str,
) {
    let mut plan = Command::new(checkout().join("ci/plan-night"));
    Ran::of(plan.args([shards, time])).ends(status, words);
}
