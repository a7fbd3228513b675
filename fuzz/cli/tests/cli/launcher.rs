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
    sandbox.script(
        &format!("{RELEASE}/dataset_ops"),
        &format!("exec '{}'", target()),
    );
    sandbox
}

/// Runs from `cases/`, to show that paths are the user's.
fn launch(sandbox: &Sandbox, checkout: &str, args: &str) -> Command {
    let mut command = sandbox.program(sandbox.path(checkout).join("lance-fuzz"));
    let path = format!(
        "{}:{}",
        sandbox.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    command
        .args(args.split(' '))
        .current_dir(sandbox.path("cases"));
    command
        .env("PATH", path)
        .env("CARGO_TARGET_DIR", "../build");
    command
}

#[test]
fn lance_is_built_only_when_needed_and_as_a_bare_cargo_fuzz_would() {
    let sandbox = with_stand_in_cargo();
    for (args, status) in [
        ("--help", 0),
        ("show a.ron", 0),
        ("run --no", 2),
        ("replay b", 2),
    ] {
        Ran::of(&mut launch(&sandbox, "fuzz", args)).exits(status);
    }
    assert!(!sandbox.read("cargo.log").contains("fuzz build"));

    let mut replay = launch(&sandbox, "fuzz", "replay a.ron --json");
    let ran = Ran::of(replay.env("RUSTC_WRAPPER", "sccache")).exits(0);
    assert_eq!(
        ran.says("ignoring RUSTC_WRAPPER").json()["cases"][0]["path"],
        "a.ron"
    );
    let fuzz = sandbox.path("fuzz").canonicalize().unwrap();
    let build = format!("\n[{}] fuzz build dataset_ops\n", fuzz.display());
    assert!(sandbox.read("cargo.log").contains(&build));

    Ran::of(replay.env("FAILING", "fuzz build dataset_ops"))
        .exits(2)
        .says("does not build");
}

#[test]
fn only_what_is_stale_is_rebuilt() {
    let sandbox = with_stand_in_cargo();
    let fingerprints = format!("{RELEASE}/.fingerprint");
    for name in ["lance-1", "lance-fuzz-1", "lance-fuzz-model-1"] {
        sandbox.write(&format!("{fingerprints}/{name}/lib"), "");
    }
    let replay = |checkout| Ran::of(&mut launch(&sandbox, checkout, "replay a.ron"));
    for _ in 0..2 {
        replay("fuzz").exits(0);
        assert_eq!(sandbox.names(&fingerprints).len(), 3);
    }
    sandbox.install_scripts("other/fuzz");
    replay("other/fuzz").exits(0).says("another checkout");
    assert_eq!(sandbox.names(&fingerprints), ["lance-1"]);

    sandbox.write("other/fuzz/scripts/rustc-wrapper", "edited");
    replay("other/fuzz").says("rustc-wrapper has changed");
    assert!(!sandbox.path(RELEASE).exists());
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
    let mut plan = Command::new(checkout().join("scripts/plan-night"));
    Ran::of(plan.args([shards, time])).exits(status).says(words);
}
