// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `--pylance` on real releases. These never change, so a test may rest on a bug in one.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rstest::rstest;
use serde_json::{Value, json};

use crate::reproducers::PYLANCE;
use crate::sandbox::*;

const NEWER: &str = "15.0.0";
const UPDATE: &str = r#"Update(set: [("c1", Literal("b"))])"#;

fn command(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command("", arguments);
    command
        .env_remove("LANCE_FUZZ_TARGET")
        .env("LANCE_FUZZ_CACHE", env!("CARGO_TARGET_TMPDIR"))
        .envs(std::env::var_os("LANCE_FUZZ_PYTHON").map(|path| ("LANCE_FUZZ_PYTHON", path)));
    command
}

fn run(sandbox: &Sandbox, arguments: &str) -> Ran {
    Ran::of(&mut command(sandbox, arguments))
}

fn python(sandbox: &Sandbox, release: &str) -> PathBuf {
    run(sandbox, &format!("about --pylance {release}")).exits(0);
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("pylance/{release}/bin/python"))
}

/// The command on a wheel in which `body` replaces a method of `LanceDataset`. It may call `real`.
fn spoiled(sandbox: &Sandbox, (method, body): (&str, &str), arguments: &str) -> Command {
    sandbox.write(
        "spoil.py",
        format!(
            "import os, runpy, sys, time, lance\n\
             real = lance.LanceDataset.{method}\n\
             def spoiled(ds, *args, **options):\n    {body}\n\
             lance.LanceDataset.{method} = spoiled\n\
             sys.argv = sys.argv[-2:]\n\
             sys.path.insert(0, '.')\n\
             runpy.run_path(sys.argv[0], run_name='__main__')\n"
        ),
    );
    let (real, spoil) = (python(sandbox, PYLANCE), sandbox.path("spoil.py"));
    let python = sandbox.script("python", &format!("exec {real:?} {spoil:?} \"$@\""));
    let variables = format!("LANCE_FUZZ_WHEEL={PYLANCE} LANCE_FUZZ_WHEEL_PYTHON={python:?}");
    let target = sandbox.script("target", &format!("{variables} exec {CLI:?} \"$@\""));
    let mut command = command(sandbox, arguments);
    command.env("LANCE_FUZZ_TARGET", target);
    command
}

fn finding(ran: Ran) -> Value {
    ran.exits(1).json()["cases"][0]["finding"].clone()
}

#[rstest]
#[case::loses_a_row("delete", "return real(ds, 'id <= 2')", 1, json!("MissingRow"))]
#[case::keeps_a_row("delete", "return real(ds, 'id = 9')", 1, json!("ExtraRow"))]
#[case::deletes_another_row("delete", "return real(ds, 'id = 3')", 1, json!("WrongCell"))]
#[case::miscounts("delete", "return {**real(ds, *args), 'num_deleted_rows': 2}", 1, json!("WrongCount"))]
#[case::drops_a_column("delete", "stats = real(ds, *args); ds.drop_columns(['c1']); return stats", 1, json!("WrongSchema"))]
#[case::sets_a_key("delete", "ds.update_config({'a': 'b'}); return real(ds, *args)", 1, json!("WrongMetadata"))]
#[case::builds_no_index("create_scalar_index", "pass", 2, json!("WrongIndices"))]
#[case::trains_no_index("create_scalar_index", "real(ds, *args, **options, train=False)", 2, json!("WrongIndices"))]
#[case::takes_backwards("take", "return real(ds, args[0][::-1])", 3, json!("WrongOrder"))]
#[case::takes_a_bad_request("drop_columns", "pass", 4, json!({ "Accepted": "there is no such column" }))]
#[case::dies("delete", "os.abort()", 1, json!({ "Abort": "SIGABRT" }))]
#[case::eats_memory("delete", "return b'x' * (1 << 30)", 1, json!("Memory"))]
fn a_fault_has_the_drivers_step_and_symptom(
    #[case] method: &str,
    #[case] body: &str,
    #[case] step: usize,
    #[case] symptom: Value,
) {
    let sandbox = Sandbox::new();
    let index = r#"CreateIndex(name: "i", column: "id", kind: BTree)"#;
    let ops = [
        CREATE,
        DELETE,
        index,
        "Take(offsets: [0, 1])",
        r#"DropColumn(name: "none")"#,
    ];
    sandbox.write("a.ron", case(&ops));
    let mut replay = spoiled(&sandbox, (method, body), "replay a.ron --runs 1 --json");
    let finding = finding(Ran::of(replay.env("LANCE_FUZZ_MEMORY", "900")));
    assert_eq!(
        (&finding["step"], &finding["symptom"]),
        (&json!(step), &symptom),
        "{finding}"
    );
}

#[test]
fn a_step_that_never_ends_is_a_hang() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    let mut replay = spoiled(
        &sandbox,
        ("delete", "time.sleep(1e6)"),
        "replay a.ron --runs 1 --json",
    );
    let finding = finding(Ran::of(replay.env("LANCE_FUZZ_DEADLINE", "2")));
    assert_eq!(finding["symptom"], "Hang");
}

#[test]
fn a_panic_is_known_by_its_place() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ron",
        case(&[CREATE, UPDATE, "TakeRows(offsets: [2, 0], back: 1)"]),
    );
    let finding = finding(run(
        &sandbox,
        &format!("replay a.ron --pylance {PYLANCE} --runs 1 --json"),
    ));
    assert_eq!(
        finding["symptom"]["Panic"]["file"],
        "lance/src/dataset/take.rs"
    );
}

#[test]
fn a_bug_that_came_with_a_release_is_a_regression() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 2))], rows: [[[4.0, 4.0]], [None]])"#, r#"CreateIndex(name: "i", column: "v", kind: IvfFlat)"#, "OptimizeIndices(mode: Retrain)"]));
    let arguments = format!("replay a.ron --pylance {NEWER} --baseline {PYLANCE} --json");
    let json = run(&sandbox, &arguments)
        .exits(1)
        .says("KMeans cannot train")
        .json();
    assert_eq!(json["cases"][0]["signal"], "regression");
}

#[test]
fn a_coreset_of_like_vectors_may_be_refused() {
    let sandbox = Sandbox::new();
    let create = r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 1))], rows: [[[1.0]], [[2.0]]], bulk: (rows: 2000))"#;
    let index = r#"CreateIndex(name: "i", column: "v", kind: IvfFlat, size: 257, vector: (sample_rate: 3, streaming: (rate: 1, coreset: 1)))"#;
    sandbox.write("a.ron", case(&[create, index]));
    run(
        &sandbox,
        &format!("replay a.ron --pylance {NEWER} --runs 1"),
    )
    .exits(0);
}

/// Each ends with an op on which the two releases differ on purpose.
#[rstest]
#[case::grams_with_positions(&[CREATE, r#"CreateIndex(name: "i", column: "c1", kind: Inverted, text: (tokenizer: Ngram(2, 2), positions: true))"#])]
#[case::small_ef(&[r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 2))], rows: [[[1.0, 1.0]], [[2.0, 2.0]], [[3.0, 4.0]]])"#, r#"CreateIndex(name: "i", column: "v", kind: IvfHnswFlat, size: 1)"#, r#"Nearest(column: "v", query: [0.0, 0.0], k: 2, ef: 1)"#])]
#[case::reserved_folder(&[CREATE, r#"Branch(name: "b/_indices")"#])]
#[case::delta_of_an_earlier_range(&[CREATE, UPDATE, UPDATE, "Delta(rows: Updated, commits: 1, back: 1)"])]
#[case::legacy_blob(&[r#"Create(schema: [(name: "b", type: LegacyBlob)])"#])]
fn each_release_is_judged_by_its_own_meanings(#[case] ops: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ron",
        case(ops).replace(
            "    ops:",
            "    settings: (stable_row_ids: true),\n    ops:",
        ),
    );
    for release in [PYLANCE, NEWER] {
        run(
            &sandbox,
            &format!("replay a.ron --pylance {release} --runs 1"),
        )
        .exits(0);
        let script = run(
            &sandbox,
            &format!("export a.ron --python --pylance {release}"),
        );
        sandbox.write("a.py", script.exits(0).stdout);
        Ran::of(sandbox.program(python(&sandbox, release)).arg("a.py")).exits(0);
    }
}

#[test]
fn the_case_goes_on_after_a_refusal_that_is_allowed() {
    let sandbox = Sandbox::new();
    let refused = "Compact(mode: ForceBinaryCopy)";
    sandbox.write("a.ron", case(&[CREATE, APPEND, DELETE, refused, "Count()"]));
    let miscount = ("count_rows", "return 9");
    let mut replay = spoiled(&sandbox, miscount, "replay a.ron --runs 1 --json");
    assert_eq!(finding(Ran::of(&mut replay))["step"], 4);
}

#[test]
fn a_version_that_a_refused_op_leaves_is_followed() {
    let sandbox = Sandbox::new();
    let race = [
        r#"Stage(name: "w")"#,
        COMPACT,
        UPDATE,
        r#"Commit(name: "w")"#,
    ];
    let fork = [
        r#"Branch(name: "b", switch: true)"#,
        APPEND,
        "TakeRows(offsets: [0], back: 1)",
    ];
    sandbox.write(
        "a.ron",
        case(&[&[CREATE, APPEND][..], &race, &fork].concat()),
    );
    run(
        &sandbox,
        &format!("replay a.ron --pylance {PYLANCE} --runs 1"),
    )
    .exits(0);
}

#[test]
fn a_staged_scan_reads_its_own_version_whatever_its_caches() {
    let sandbox = Sandbox::new();
    let scan = "Scan(tuning: (cache_bytes: 0))";
    sandbox.write(
        "a.ron",
        case(&[
            CREATE,
            r#"Stage(name: "w")"#,
            scan,
            DELETE,
            r#"Commit(name: "w")"#,
        ]),
    );
    run(
        &sandbox,
        &format!("replay a.ron --pylance {PYLANCE} --runs 1"),
    )
    .exits(0);
}

#[test]
fn what_python_cannot_say_is_no_verdict_on_lance() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, "Compact(compact_remap: true)"]));
    run(&sandbox, &format!("replay a.ron --pylance {PYLANCE}"))
        .exits(2)
        .says("Python cannot say compact.compact");
    // As in a release whose call lacks a keyword.
    sandbox.write("b.ron", case(&[CREATE, DELETE]));
    let lacking = ("delete", "return real(ds, *args, unknown=1)");
    Ran::of(&mut spoiled(&sandbox, lacking, "replay b.ron"))
        .exits(2)
        .says("Python cannot say write.delete: TypeError");
}

#[rstest]
#[case::written(r#"WriteColumns(on: "id", columns: ["c1"], rows: [[1, "b"]])"#)]
#[case::appended(r#"FragmentAppend(columns: ["id", "c1"], rows: [[4, "d"]])"#)]
fn a_fragments_files_go_to_the_branch_that_is_checked_out(#[case] op: &str) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ron",
        case(&[CREATE, r#"Branch(name: "b", switch: true)"#, "Reopen", op]),
    );
    run(
        &sandbox,
        &format!("replay a.ron --pylance {PYLANCE} --runs 1"),
    )
    .exits(0);
}

#[test]
fn bad_set_ups_are_named() {
    let sandbox = Sandbox::new();
    run(&sandbox, "about --pylance 15")
        .exits(2)
        .says("\"15\" is not `newest` or a release");
    let mut sabotaged = command(&sandbox, &format!("about --pylance {PYLANCE}"));
    Ran::of(sabotaged.env("LANCE_FUZZ_SABOTAGE", LOSE_ROW))
        .exits(2)
        .says("LANCE_FUZZ_SABOTAGE does not work");
}

/// The worker of a campaign, which runs until it is killed.
fn worker(sandbox: &Sandbox, fault: (&str, &str)) -> std::process::Child {
    spoiled(sandbox, fault, "");
    let orders =
        json!({ "folder": sandbox.path("out"), "crashes": sandbox.path(SUITE), "task": "blind" });
    let mut worker = sandbox.program(sandbox.path("target"));
    worker
        .arg("-seed=1")
        .env("LANCE_FUZZ_WORKER", orders.to_string());
    worker.stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_worker_saves_findings_and_known_hits_that_replay_alone() {
    let sandbox = Sandbox::new();
    let fault = ("delete", "os.close(-1)");
    let bug = r#"    bug: (title: "t", status: open, origin: written, rate: 1.0, symptom: Error(file: "", message: "_ Bad file descriptor"), trigger: [(has: ["write.delete"])]),"#;
    let is_case = |name: &String| name.ends_with(".ron");
    for folder in ["out/findings", "out/known/bug"] {
        let mut worker = worker(&sandbox, fault);
        let is_planted = |name: &String| {
            let finding = format!("{folder}/{}", name.replace(".ron", ".json"));
            is_case(name) && sandbox.read(&finding).contains("Bad file descriptor")
        };
        let planted = || sandbox.names(folder).into_iter().find(is_planted);
        wait_until("a delete fails", || planted().is_some());
        worker.kill().unwrap();
        worker.wait().unwrap();
        let path = format!("{folder}/{}", planted().unwrap());
        let recorded: Value =
            serde_json::from_str(&sandbox.read(&path.replace(".ron", ".json"))).unwrap();
        let mut replay = spoiled(&sandbox, fault, &format!("replay {path} --runs 1 --json"));
        assert_eq!(finding(Ran::of(&mut replay)), recorded);
        sandbox.write(
            &format!("{SUITE}/bug.ron"),
            case(&[CREATE, DELETE]).replace("    ops:", &format!("{bug}\n    ops:")),
        );
    }
}

#[test]
fn a_killed_worker_leaves_no_python() {
    let sandbox = Sandbox::new();
    let note = format!(
        "open({:?}, 'w').write(f'{{os.getpid()}}\\n'); time.sleep(1e6)",
        sandbox.path("pid")
    );
    let mut worker = worker(&sandbox, ("to_table", &note));
    let noted = || std::fs::read_to_string(sandbox.path("pid")).unwrap_or_default();
    wait_until("Python calls Lance", || noted().ends_with('\n'));
    worker.kill().unwrap();
    worker.wait().unwrap();
    // Where no process adopts orphans, it stays as a zombie, which has no command line.
    let command_line = format!("/proc/{}/cmdline", noted().trim());
    wait_until("Python ends", || {
        std::fs::read(&command_line).unwrap_or_default().is_empty()
    });
}
