// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `run`. Real Lance has live bugs, so other findings may come beside a planted one.

use std::process::{Child, Stdio};

use rstest::rstest;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::sandbox::*;

const OUT: &str = "fuzz/artifacts/run";
const CORPUS: &str = "fuzz/corpus/grown";
/// Ends every case at once, so that triage has no real bug to spend its time on.
const EVERY_CASE: &str = "error@write.create";

#[test]
fn a_run_reports_its_figures_and_keeps_its_corpus() {
    let sandbox = Sandbox::new();
    let args = "run --time 4s --triage-time 1s --jobs 1 --focus compact --no-mute --json";
    let json = sandbox.run("", args).json();
    assert_eq!(list(&json["problems"]).len(), 0);
    for figure in [
        "cases",
        "ops_checked",
        "cpu_seconds",
        "lance_seconds",
        "edges",
        "states",
    ] {
        assert!(json[figure].as_f64().unwrap() > 0.0, "{figure}");
    }
    assert_eq!(
        (&json["harness_faults"], &json["cut_short_by_known"]),
        (&0.into(), &0.into())
    );
    assert!(json["ops"]["write.create"]["executed"].as_u64() > Some(0));
    assert_eq!(json["corpus_added"], sandbox.names(CORPUS).len());
    assert!(!sandbox.names(CORPUS).is_empty());
    assert!(
        sandbox
            .read(&format!("{OUT}/summary.md"))
            .contains("| write.create |")
    );
    assert!(
        sandbox
            .read(&format!("{OUT}/report.html"))
            .contains("<polyline points=\"70,230 ")
    );
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[test]
fn a_filed_bug_is_counted_and_no_longer_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE]));
    sandbox.run(EVERY_CASE, "add a.ron --name planted").exits(0);
    let ran = sandbox.run(
        EVERY_CASE,
        "run --time 2s --triage-time 10s --jobs 1 --json",
    );
    let json = ran.exits(0).json();
    let runs = ["cases", "restarts"].map(|it| json[it].as_u64().unwrap());
    assert_eq!(json["known_bugs"][0]["hits"], runs[0] + runs[1]);
    assert_eq!(json["cut_short_by_known"], json["cases"]);
    assert!(json["known_hits_shrunk"].as_u64() > Some(0));
}

#[test]
fn a_blind_run_leaves_the_corpus_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/a.ron", case(&[CREATE]));
    let args = "run --time 3s --triage-time 1ms --jobs 1 --blind --corpus corpus --json";
    let json = sandbox.run("", args).json();
    assert!(json["cases"].as_u64() > Some(0));
    assert_eq!(json["corpus_size"], 0);
    assert_eq!(sandbox.names("corpus"), ["a.ron"]);
}

#[test]
fn a_large_corpus_leaves_time_to_fuzz() {
    let sandbox = Sandbox::new();
    for id in 0..3000 {
        let delete = DELETE.replace('1', &id.to_string());
        sandbox.write(&format!("big/{id}"), case(&[CREATE, &delete]));
    }
    let args = "run --time 3s --triage-time 1ms --jobs 1 --corpus big --fresh 33 --json";
    let json = sandbox.run("", args).json();
    assert_eq!(json["corpus_size"], 3000);
    assert!(
        json["corpus_added"].as_u64() > Some(0),
        "it never got past the corpus"
    );
}

#[rstest]
#[case("abort", "abort")]
#[case("stack_overflow", "abort")]
#[case("hang", "hang")]
#[case("memory", "memory")]
fn a_run_outlives_its_workers(#[case] sabotage: &str, #[case] kind: &str) {
    let sandbox = Sandbox::new();
    let args = "run --time 4s --triage-time 4s --jobs 1 --json";
    let mut run = sandbox.command(&format!("{sabotage}@write.create"), args);
    run.env(
        "LANCE_FUZZ_DEADLINE",
        if kind == "hang" { "1" } else { "30" },
    );
    let json = Ran::of(run.env("LANCE_FUZZ_MEMORY", "600")).exits(1).json();
    let mut findings = list(&json["findings"]).iter();
    assert!(
        findings.any(|it| it["kind"] == kind && it["state"] == "confirmed"),
        "{json}"
    );
    assert!(json["workers_started"].as_u64() > Some(1));
    assert_eq!(json["harness_faults"], 0);
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

/// A long run whose target processes write their ids into `pids`.
fn start_long_run(sandbox: &Sandbox) -> Child {
    let pids = sandbox.path("pids");
    let script = format!(
        "echo $$ >> '{}'\nexec '{}' \"$@\"",
        pids.display(),
        target()
    );
    let mut run = sandbox.command(EVERY_CASE, "run --time 10m --jobs 1 --json");
    run.env("LANCE_FUZZ_TARGET", sandbox.script("target", &script));
    run.stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn is_running(sandbox: &Sandbox, pid: &str) -> bool {
    // An orphan stays a zombie for as long as no init process reaps it.
    let is_zombie = || {
        let state = sandbox
            .program("ps")
            .args(["-o", "stat=", "-p", pid])
            .output();
        state.is_ok_and(|it| it.stdout.trim_ascii().starts_with(b"Z"))
    };
    test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_ok() && !is_zombie()
}

#[rstest]
fn the_next_run_takes_up_a_stopped_one(
    #[values(Signal::INT, Signal::TERM, Signal::KILL)] signal: Signal,
) {
    let sandbox = Sandbox::new();
    let run = start_long_run(&sandbox);
    let pending = || sandbox.names(&format!("{OUT}/pending"));
    wait_until("a finding", || {
        pending().iter().any(|it| it.ends_with(".ron"))
    });
    let found = pending();
    kill_process(Pid::from_child(&run), signal).unwrap();
    let stopped = Ran::from(run.wait_with_output().unwrap());
    let pids = sandbox.read("pids");
    wait_until("no workers", || {
        !pids.lines().any(|it| is_running(&sandbox, it))
    });
    if signal != Signal::KILL {
        let json = stopped.exits(2).json();
        assert_eq!(json["was_interrupted"], true);
        assert_eq!(json["findings"][0]["state"], "untriaged");
        assert_eq!(sandbox.names("tmp"), [""; 0]);
    }

    let corpus = sandbox.names(CORPUS);
    sandbox.run(EVERY_CASE, "run --time 1s --jobs 1").exits(1);
    let triaged = sandbox.names(&format!("{OUT}/artifacts"));
    assert!(
        found.iter().all(|it| triaged.contains(it)),
        "{found:?} {triaged:?}"
    );
    assert!(corpus.iter().all(|it| sandbox.names(CORPUS).contains(it)));
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[rstest]
#[case(Signal::STOP, "a worker froze")]
#[case(Signal::KILL, "harness fault")]
fn a_worker_that_someone_stops_is_no_bug_in_lance(#[case] signal: Signal, #[case] words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE]));
    sandbox.run(EVERY_CASE, "add a.ron").exits(0);
    let run = start_long_run(&sandbox);
    let workers = || sandbox.names(&format!("{OUT}/workers"));
    wait_until("a worker at work", || {
        let stats = |name| sandbox.path(&format!("{OUT}/workers/{name}/stats.json"));
        workers().into_iter().any(|name| stats(name).exists())
    });
    let (first, pids) = (workers(), sandbox.read("pids"));
    let worker = Pid::from_raw(pids.lines().last().unwrap().parse().unwrap());
    kill_process(worker.unwrap(), signal).unwrap();
    wait_until("another worker", || {
        workers().iter().any(|name| !first.contains(name))
    });
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
    let stopped = Ran::from(run.wait_with_output().unwrap());
    let json = stopped.exits(2).says(words).json();
    assert_eq!(json["harness_faults"], 1);
    assert_eq!(list(&json["findings"]).len(), 0);
}

#[test]
fn a_run_that_cannot_work_fails() {
    let sandbox = Sandbox::new();
    sandbox
        .run("", "run --min-free 99999999999")
        .exits(2)
        .says("is full");
    for (worker, words) in [
        (
            "echo 'no luck' >&2; exit 0",
            "workers end before they run a case",
        ),
        ("exec sleep 60", "no case was executed"),
    ] {
        let script = format!("[[ $LANCE_FUZZ_SERVE ]] && exec '{}'\n{worker}", target());
        let mut run = sandbox.command("", "run --time 2s --jobs 2");
        run.env("LANCE_FUZZ_TARGET", sandbox.script("target", &script));
        Ran::of(&mut run).exits(2).says(words);
    }
}

#[test]
fn the_canary_fails_when_no_finding_gets_through() {
    let sandbox = Sandbox::new();
    let script = format!("unset LANCE_FUZZ_SABOTAGE\nexec '{}' \"$@\"", target());
    let mut canary = sandbox.command("", "canary --time 2s --jobs 1");
    canary.env("LANCE_FUZZ_TARGET", sandbox.script("target", &script));
    Ran::of(&mut canary).exits(1).says("MISSED");
}
