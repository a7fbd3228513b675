// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance is blamed only for what fails again in a fresh process with a sound set-up.

use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::*;

const ADD_FIXED: &str = "add a.ron --name fixed --status fixed --symptom MissingRow";

fn with_a_fixed_case() -> Sandbox {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    sandbox.exits("", ADD_FIXED, 0);
    sandbox
}

/// Runs the gate on a target that does `first` before it starts.
fn gate_after(sandbox: &Sandbox, first: &str) -> std::process::Command {
    let here = sandbox.path("");
    let script = format!("cd {here:?}\n{first}\nexec \"$real\"");
    sandbox.with_target(&script, "replay --json")
}

#[test]
fn the_users_variables_do_not_reach_lance() {
    let sandbox = with_a_fixed_case();
    let mut gate = gate_after(&sandbox, "env > seen");
    let variables = [
        "LANCE_IO_THREADS",
        "LANCE_MEM_POOL_SIZE",
        "TOKIO_WORKER_THREADS",
    ];
    Ran::of(gate.envs(variables.map(|name| (name, "")))).exits(0);
    let seen = sandbox.read("seen");
    assert!(variables.iter().all(|name| !seen.contains(name)), "{seen}");
    assert!(seen.contains("detect_odr_violation=0"), "{seen}");
}

#[test]
fn a_failure_that_never_comes_again_does_not_block() {
    let sandbox = with_a_fixed_case();
    // The first process only says which build it is.
    let second_fails = format!(
        "echo >> starts; (($(wc -l < starts) != 2)) || export LANCE_FUZZ_SABOTAGE={LOSE_ROW}"
    );
    let ran = Ran::of(&mut gate_after(&sandbox, &second_fails)).exits(0);
    assert_eq!(ran.json()["cases"][0]["verdict"], "unconfirmed");
}

#[test]
fn a_target_that_someone_kills_or_stops_is_no_bug_in_lance() {
    for signal in [Signal::KILL, Signal::STOP] {
        let sandbox = with_a_fixed_case();
        let hangs = "echo $$ >> pids; export LANCE_FUZZ_SABOTAGE=hang@write.delete";
        let gate = spawn(&mut gate_after(&sandbox, hangs));
        let pids = || std::fs::read_to_string(sandbox.path("pids")).unwrap_or_default();
        wait_until("the case", || pids().lines().count() == 2);
        let pid = Pid::from_raw(pids().lines().last().unwrap().parse().unwrap());
        kill_process(pid.unwrap(), signal).unwrap();
        let ran = Ran::wait(gate).exits(2);
        assert!(!ran.stdout.contains("regressed"), "{ran:?}");
    }
}

/// The command waits a minute for a target to start.
#[test]
fn the_time_for_which_the_gate_is_suspended_is_no_hang() {
    let sandbox = with_a_fixed_case();
    let waits = "echo $$ >> pids; while [[ ! -e go ]]; do sleep 0.1; done";
    let gate = spawn(&mut gate_after(&sandbox, waits));
    wait_until("the target", || sandbox.path("pids").exists());
    kill_process(Pid::from_child(&gate), Signal::STOP).unwrap();
    thread::sleep(Duration::from_secs(61));
    kill_process(Pid::from_child(&gate), Signal::CONT).unwrap();
    thread::sleep(Duration::from_secs(1));
    sandbox.write("go", "");
    Ran::wait(gate).exits(0);
}

#[test]
fn a_fixed_case_in_a_subfolder_is_part_of_the_gate() {
    let sandbox = with_a_fixed_case();
    let filed = sandbox.read(&format!("{SUITE}/fixed.ron"));
    sandbox.write(&format!("{SUITE}/deep/fixed.ron"), &filed);
    sandbox.says("", "replay", 2, "have one name");
    sandbox.write(&format!("{SUITE}/fixed.ron"), filed.replace(DELETE, SCAN));
    let [from, to] = ["fixed", "other"].map(|name| sandbox.path(&format!("{SUITE}/{name}.ron")));
    std::fs::rename(from, to).unwrap();
    sandbox.says(LOSE_ROW, "replay", 1, "FAIL  fixed");
}

#[test]
fn a_full_disk_that_an_earlier_run_met_does_not_fail_the_next() {
    let sandbox = Sandbox::new();
    sandbox.record("a", &[CREATE, DELETE], 1);
    sandbox.edit("in/a.json", "\"none\"", "\"No space left on device\"");
    let json = sandbox.json("", "triage in", 0);
    assert_eq!(json["verdict"], "No new findings.");
}

#[test]
fn findings_that_triage_had_no_time_for_are_not_a_clean_run() {
    let sandbox = Sandbox::new();
    sandbox.record("a", &[CREATE, DELETE], 1);
    sandbox.says(LOSE_ROW, "triage in --time 1ns", 2, "ran out of time");
}
