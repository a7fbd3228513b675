// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The command away from any checkout: unpacked from the archive, or as `cargo install` leaves it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use lance_fuzz_model::format::bug::Status;
use lance_fuzz_model::format::case::Case;
use lance_fuzz_protocol::STATS_FILE;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::sandbox::*;

const OWN_SUITE: &str = "desk/lance-fuzz-work/crashes/dataset_ops";
const WORKERS: &str = "desk/lance-fuzz-work/artifacts/run/workers";
const RUN: &str = "run --time 10m --jobs 1 --json";

/// A script, in place of a copy of the large binary.
fn real_target(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.script(name, &format!("exec '{}' \"$@\"", target()))
}

/// `bin/lance-fuzz` is a link into the unpacked archive.
fn unpacked() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut pack = sandbox.program(checkout().join("scripts/pack"));
    pack.env("LANCE_FUZZ_CLI", CLI);
    pack.env("LANCE_FUZZ_TARGET", real_target(&sandbox, "built"));
    Ran::of(pack.arg("a.tar")).exits(0);
    sandbox.sh("tar -xf a.tar && mv lance-fuzz 'moved here' && mkdir bin");
    sandbox.sh("ln -s '../moved here/lance-fuzz' bin/lance-fuzz");
    sandbox
}

/// Runs `bin/lance-fuzz` from `desk/`.
fn at_desk(sandbox: &Sandbox, args: &str) -> Command {
    fs::create_dir_all(sandbox.path("desk")).unwrap();
    let mut command = sandbox.program(sandbox.path("bin/lance-fuzz"));
    command.args(args.split(' '));
    command.current_dir(sandbox.path("desk"));
    command.env("LANCE_FUZZ_CACHE", sandbox.path("cache"));
    command
}

/// Asserts that a run knew the shipped open bugs, and so many of the user's own.
#[track_caller]
fn assert_knows(summary: &Value, own: usize) {
    let is_open = |path: &PathBuf| {
        let case = fs::read_to_string(path).unwrap().parse::<Case>().unwrap();
        case.bug.unwrap().status == Status::Open
    };
    let folders =
        ["dataset_ops", "read_from_bytes"].map(|name| checkout().join("crashes").join(name));
    let paths = folders
        .iter()
        .flat_map(|folder| names_in(folder).into_iter().map(|name| folder.join(name)));
    let open = paths.filter(is_open).count() + own;
    assert_eq!(summary["known_bugs"].as_array().unwrap().len(), open);
}

/// Stops the run once it has ended a case, however long a busy machine takes for that.
fn until_a_case_has_run(sandbox: &Sandbox, run: &mut Command) -> Ran {
    let mut run = spawn(run);
    let has_stats = |worker: &String| sandbox.path(WORKERS).join(worker).join(STATS_FILE).exists();
    wait_until("a case", || {
        sandbox.names(WORKERS).iter().any(has_stats) || run.try_wait().unwrap().is_some()
    });
    if run.try_wait().unwrap().is_none() {
        kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    }
    Ran::wait(run)
}

#[track_caller]
fn assert_fuzzes_with_seeds_and_known_bugs(sandbox: &Sandbox, run: &mut Command) {
    let ran = until_a_case_has_run(sandbox, run).exits(2);
    let summary: Value = ran.says("interrupted").json();
    assert_knows(&summary, 0);
    let mut seeds = names_in(&checkout().join("corpus/dataset_ops"));
    seeds.retain(|name| name.ends_with(".ron"));
    assert_eq!(summary["corpus_size"], seeds.len());
    assert_eq!(sandbox.names("desk"), ["lance-fuzz-work"]);
    let actual = sandbox.names("desk/lance-fuzz-work");
    assert_eq!(actual, ["artifacts", "corpus"]);
}

#[test]
fn the_archive_fuzzes_with_no_rust_and_writes_only_under_the_current_folder() {
    let sandbox = unpacked();
    let listing = || sandbox.sh("find 'moved here'");
    let before = listing();
    let mut run = at_desk(&sandbox, RUN);
    assert_fuzzes_with_seeds_and_known_bugs(&sandbox, run.env("PATH", "/usr/bin:/bin"));
    assert_eq!(listing(), before);
    assert!(!sandbox.path("cache").exists());
}

#[test]
fn a_filed_bug_is_the_users_and_joins_the_shipped_ones() {
    let sandbox = unpacked();
    sandbox.write("desk/a.ron", case(&[CREATE, DELETE]));
    let planted =
        |args: &str| Ran::of(at_desk(&sandbox, args).env("LANCE_FUZZ_SABOTAGE", LOSE_ROW));
    let shipped = &sandbox.names("moved here/crashes/dataset_ops")[0];
    let shipped_file = format!("moved here/crashes/dataset_ops/{shipped}");
    let original = sandbox.read(&shipped_file);

    planted(&format!("add a.ron --name {shipped}")).ends(2, "holds another bug");
    planted("add a.ron --name mine").exits(0);
    let actual = &planted("replay a.ron --json").json()["cases"][0]["known_as"];
    assert_eq!(actual, "mine");
    planted(&format!("add a.ron --same-as {shipped}")).exits(0);
    assert_eq!(sandbox.names(OWN_SUITE).len(), 2);
    assert_ne!(sandbox.read(&format!("{OWN_SUITE}/{shipped}")), original);
    assert_eq!(sandbox.read(&shipped_file), original);

    let ran = until_a_case_has_run(&sandbox, &mut at_desk(&sandbox, RUN));
    assert_knows(&ran.json(), 1);
}

/// With a stand-in for cargo that logs its calls, and finds the target already built.
#[cfg(feature = "carried")]
#[test]
fn an_installed_command_builds_the_sources_that_it_carries() {
    let sandbox = Sandbox::new();
    let log = sandbox.path("cargo.log");
    let cargo = format!(
        "[[ $1 != -vV ]] || echo 'host: triple'\n\
         [[ $* != 'fuzz build'* ]] || echo \"$CARGO_TARGET_DIR\" * >> '{}'",
        log.display()
    );
    sandbox.script("bin/cargo", &cargo);
    sandbox.script("bin/protoc", "");
    Ran::of(sandbox.program("cp").args([CLI, "bin"])).exits(0);
    let path = format!("{}:/usr/bin:/bin", sandbox.path("bin").display());
    let installed = |args| {
        let mut command = at_desk(&sandbox, args);
        command.env("PATH", &path).env_remove("CARGO_TARGET_DIR");
        command
    };
    // Inside the monorepo the sources take Lance by path, and so cannot build anywhere else.
    if checkout().join("pinned.lock").exists() {
        Ran::of(&mut installed(RUN)).ends(2, "only in a Lance checkout");
        return;
    }
    for folder in ["cache/target", "chosen"] {
        real_target(&sandbox, &format!("{folder}/triple/release/dataset_ops"));
    }
    assert_fuzzes_with_seeds_and_known_bugs(&sandbox, &mut installed(RUN));
    sandbox.write("desk/a.ron", case(&[CREATE]));
    Ran::of(installed("replay a.ron").env("CARGO_TARGET_DIR", sandbox.path("chosen"))).exits(0);

    let log = sandbox.read("cargo.log");
    let builds: Vec<_> = log.lines().collect();
    for (index, folder) in ["/cache/target ", "/chosen "].iter().enumerate() {
        assert!(builds[index].contains(folder), "{log}");
        assert!(builds[index].contains(" Cargo.lock Cargo.toml "), "{log}");
    }
    assert_eq!(sandbox.names("cache/sources").len(), 1);

    crate::monorepo::assemble(&sandbox, "lance");
    Ran::of(&mut installed("adopt ../lance")).exits(0);
    sandbox.write("lance/fuzz/README.md", "older");
    let mut update = installed("adopt . --force");
    Ran::of(update.current_dir(sandbox.path("lance"))).exits(0);
    let mut from_checkout = sandbox.command("", "adopt lance");
    Ran::of(from_checkout.env("LANCE_FUZZ_HOME", checkout())).ends(0, "Nothing to change");
}
