// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `run`. Real Lance has live bugs, so other findings may come beside a planted one.

use std::process::Child;

use itertools::izip;
use lance_fuzz_model::Case;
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
    let args = "run --cases 8 --seed 2 --triage-time 1s --jobs 1 --focus compact --no-mute --json";
    let json = sandbox.run("", args).json();
    assert_eq!(list(&json["problems"]).len(), 0);
    let counts = ["cases", "ops_checked", "edges", "states"];
    for figure in counts.iter().chain(&["cpu_seconds", "lance_seconds"]) {
        assert!(json[figure].as_f64().unwrap() > 0.0, "{figure}");
    }
    // A case that ends its worker is not among the `cases`.
    let [cases, workers] = ["cases", "workers_started"].map(|count| json[count].as_u64().unwrap());
    assert!((8..=20).contains(&(cases + workers - 1)), "{json}");
    assert_eq!(json["harness_faults"], 0);
    assert_eq!(json["cut_short_by_known"], 0);
    assert!(json["ops"]["write.create"]["executed"].as_u64() > Some(0));
    assert_eq!(json["corpus_added"], sandbox.names(CORPUS).len());
    assert!(!sandbox.names(CORPUS).is_empty());
    sandbox.has(&format!("{OUT}/summary.md"), "| write.create |");
    sandbox.has(&format!("{OUT}/report.html"), "<polyline points=\"70,230 ");
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[test]
fn a_filed_bug_is_counted_and_no_longer_reported() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE]);
    sandbox.exits(EVERY_CASE, "add a.ron --name planted", 0);
    let args = "run --cases 1 --seed 1 --jobs 1 --json";
    let ran = sandbox.run(EVERY_CASE, args);
    let json = ran.exits(0).json();
    let runs = ["cases", "restarts"].map(|count| json[count].as_u64().unwrap());
    assert_eq!(json["known_bugs"][0]["hits"], runs[0] + runs[1]);
    assert_eq!(json["cut_short_by_known"], json["cases"]);
    assert!(json["known_hits_shrunk"].as_u64() > Some(0));
}

#[test]
fn a_blind_run_leaves_the_corpus_alone() {
    let sandbox = Sandbox::with_case("corpus/a.ron", &[CREATE]);
    let args = "run --cases 3 --seed 1 --triage-time 1ms --jobs 1 --blind --corpus corpus --json";
    let json = sandbox.run("", args).json();
    assert!(json["cases"].as_u64() > Some(0));
    assert_eq!(json["corpus_size"], 0);
    assert_eq!(sandbox.names("corpus"), ["a.ron"]);
}

#[test]
fn a_worker_starts_with_the_seeds_in_order_of_name() {
    let sandbox = Sandbox::with_case("se,eds/1.ron", &[CREATE, APPEND, APPEND, DELETE]);
    sandbox.write("se,eds/2.ron", case(&[CREATE, DELETE]));
    let mut run = sandbox.command(
        "abort@write.delete",
        "run --time 10m --jobs 1 --seeds se,eds",
    );
    let run = spawn(&mut run);
    let pending = || sandbox.names(&format!("{OUT}/pending"));
    let first = case(&[CREATE, APPEND, APPEND, DELETE])
        .parse::<Case>()
        .unwrap();
    let oldest = || sandbox.sh(&format!("cat $(ls -tr {OUT}/pending/*.ron | head -1)"));
    wait_until("a finding", || {
        pending().iter().any(|name| name.ends_with(".ron"))
    });
    let found: Case = oldest().parse().unwrap();
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
    Ran::wait(run).exits(2);
    assert_eq!(found.ops, first.ops);
}

#[test]
fn a_large_corpus_leaves_time_to_fuzz() {
    let sandbox = Sandbox::new();
    for id in 0..3000 {
        let delete = DELETE.replace('1', &id.to_string());
        sandbox.write(&format!("big/{id}"), case(&[CREATE, &delete]));
    }
    // Only a worker that gets past its share of the corpus can add to it. A busy machine needs longer.
    let adds = |time: &&str| {
        let args =
            format!("run --time {time} --seed 2 --triage-time 1ms --jobs 1 --corpus big --json");
        let json = sandbox.run("", &args).json();
        assert_eq!(json["corpus_size"], 3000);
        json["corpus_added"] != 0
    };
    assert!(["3s", "10s", "40s", "160s"].iter().any(adds));
}

#[rstest]
#[case("abort", "abort")]
#[case("stack_overflow", "abort")]
#[case("hang", "hang")]
#[case("memory", "memory")]
fn a_run_outlives_its_workers(#[case] sabotage: &str, #[case] kind: &str) {
    let sandbox = Sandbox::new();
    let args = "run --cases 2 --seed 1 --jobs 1 --json";
    let mut run = sandbox.command(&format!("{sabotage}@write.create"), args);
    let deadline = if kind == "hang" { "1" } else { "30" };
    run.env("LANCE_FUZZ_DEADLINE", deadline);
    let json = Ran::of(run.env("LANCE_FUZZ_MEMORY", "600")).exits(1).json();
    let mut findings = list(&json["findings"]).iter();
    let is_found = findings.any(|bug| bug["kind"] == kind && bug["state"] == "confirmed");
    assert!(is_found, "{json}");
    assert!(json["workers_started"].as_u64() > Some(1));
    assert_eq!(json["harness_faults"], 0);
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

/// A long run whose target processes write their ids into `pids`.
fn start_long_run(sandbox: &Sandbox) -> Child {
    let pids = sandbox.path("pids");
    let script = format!("echo $$ >> {pids:?}; exec \"$real\" \"$@\"");
    let mut run = sandbox.with_target(&script, "run --time 10m --jobs 1 --json");
    spawn(run.env("LANCE_FUZZ_SABOTAGE", EVERY_CASE))
}

/// An orphan stays a zombie for as long as no init process reaps it.
fn is_running(sandbox: &Sandbox, pid: &str) -> bool {
    let state = sandbox.sh(&format!("ps -o stat= -p {pid} || true"));
    let exists = test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_ok();
    exists && !state.trim().starts_with('Z')
}

#[rstest]
fn the_next_run_takes_up_a_stopped_one(
    #[values(Signal::INT, Signal::TERM, Signal::KILL)] signal: Signal,
) {
    let sandbox = Sandbox::new();
    let run = start_long_run(&sandbox);
    let pending = || sandbox.names(&format!("{OUT}/pending"));
    wait_until("a finding", || {
        pending().iter().any(|name| name.ends_with(".ron"))
    });
    let found = pending();
    kill_process(Pid::from_child(&run), signal).unwrap();
    let stopped = Ran::wait(run);
    let pids = sandbox.read("pids");
    wait_until("no workers", || {
        !pids.lines().any(|pid| is_running(&sandbox, pid))
    });
    if signal != Signal::KILL {
        let json = stopped.exits(2).json();
        assert_eq!(json["was_interrupted"], true);
        assert_eq!(json["findings"][0]["state"], "untriaged");
        assert_eq!(sandbox.names("tmp"), [""; 0]);
    }

    let corpus = sandbox.names(CORPUS);
    sandbox.exits(EVERY_CASE, "run --cases 1 --seed 1 --jobs 1", 1);
    let triaged = sandbox.names(&format!("{OUT}/artifacts"));
    for (before, after) in [(found, triaged), (corpus, sandbox.names(CORPUS))] {
        assert!(before.iter().all(|name| after.contains(name)), "{after:?}");
    }
    assert_eq!(sandbox.names("tmp"), [""; 0]);
}

#[rstest]
#[case(Signal::STOP, "a worker froze")]
#[case(Signal::KILL, "harness fault")]
fn a_worker_that_someone_stops_is_no_bug_in_lance(#[case] signal: Signal, #[case] words: &str) {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE]);
    sandbox.exits(EVERY_CASE, "add a.ron", 0);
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
    let stopped = Ran::wait(run);
    let json = stopped.ends(2, words).json();
    assert_eq!(json["harness_faults"], 1);
    assert_eq!(list(&json["findings"]).len(), 0);
}

#[test]
fn a_run_that_cannot_work_fails() {
    let sandbox = Sandbox::new();
    sandbox.says("", "run --min-free 99999999999", 2, "is full");
    let workers = ["echo 'no luck' >&2; exit 0", "exec sleep 60"];
    let messages = ["workers end before they run a case", "no case was executed"];
    for (worker, words, time) in izip!(workers, messages, ["10m", "2s"]) {
        let script = format!("[[ $LANCE_FUZZ_WORKER ]] || exec \"$real\"\n{worker}");
        let mut run = sandbox.with_target(&script, &format!("run --time {time} --jobs 2"));
        Ran::of(&mut run).ends(2, words);
    }
}

#[test]
fn the_canary_fails_when_no_finding_gets_through() {
    let sandbox = Sandbox::new();
    let script = r#"unset LANCE_FUZZ_SABOTAGE; exec "$real" "$@""#;
    let mut canary = sandbox.with_target(script, "canary --time 2s --jobs 1");
    Ran::of(&mut canary).ends(1, "MISSED");
}
