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

fn run(sandbox: &Sandbox, arguments: &str) -> Ran {
    let mut command = sandbox.command("", arguments);
    Ran::of(command.env_remove("LANCE_FUZZ_TARGET"))
}

fn replay(sandbox: &Sandbox, release: &str) -> Ran {
    let arguments = format!("replay a.ron --pylance {release} --runs 1 --json");
    run(sandbox, &arguments)
}

fn python(sandbox: &Sandbox, release: &str) -> PathBuf {
    run(sandbox, &format!("about --pylance {release}")).exits(0);
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("pylance/{release}/bin/python"))
}

/// The command on a wheel in which `body` replaces a method of `LanceDataset`. It may call `real`.
fn spoiled(sandbox: &Sandbox, (method, body): (&str, &str), arguments: &str) -> Command {
    let code = format!(
        "import os, runpy, sys, time, lance\n\
             real = lance.LanceDataset.{method}\n\
             def spoiled(ds, *args, **options):\n    {body}\n\
             lance.LanceDataset.{method} = spoiled\n\
             sys.argv = sys.argv[-2:]\n\
             sys.path.insert(0, '.')\n\
             runpy.run_path(sys.argv[0], run_name='__main__')\n"
    );
    sandbox.write("spoil.py", code);
    let (real, spoil) = (python(sandbox, PYLANCE), sandbox.path("spoil.py"));
    let python = sandbox.script("python", &format!("exec {real:?} {spoil:?} \"$@\""));
    let variables = format!("LANCE_FUZZ_WHEEL={PYLANCE} LANCE_FUZZ_WHEEL_PYTHON={python:?}");
    sandbox.with_target(&format!("{variables} exec {CLI:?} \"$@\""), arguments)
}

#[test]
fn the_newer_wheel_passes_the_routes_and_the_requests_to_a_namespace() {
    let sandbox = Sandbox::new();
    let fixture = checkout().join("model/tests/fixtures/format-2/routes.ron");
    sandbox.write("a.ron", std::fs::read(fixture).unwrap());
    replay(&sandbox, NEWER).exits(0);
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
    let (take, drop) = ("Take(offsets: [0, 1])", r#"DropColumn(name: "none")"#);
    sandbox.write("a.ron", case(&[CREATE, DELETE, index, take, drop]));
    let mut replay = spoiled(&sandbox, (method, body), "replay a.ron --runs 1 --json");
    let finding = finding(Ran::of(replay.env("LANCE_FUZZ_MEMORY", "900")));
    assert_eq!(finding["step"], step, "{finding}");
    assert_eq!(finding["symptom"], symptom, "{finding}");
}

#[test]
fn a_step_that_never_ends_is_a_hang() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    let sleep = ("delete", "time.sleep(1e6)");
    let mut replay = spoiled(&sandbox, sleep, "replay a.ron --runs 1 --json");
    let finding = finding(Ran::of(replay.env("LANCE_FUZZ_DEADLINE", "2")));
    assert_eq!(finding["symptom"], "Hang");
}

#[test]
fn a_panic_is_known_by_its_place() {
    let sandbox = Sandbox::with_case(
        "a.ron",
        &[CREATE, UPDATE, "TakeRows(offsets: [2, 0], back: 1)"],
    );
    let finding = finding(replay(&sandbox, PYLANCE));
    let actual = &finding["symptom"]["Panic"]["file"];
    assert_eq!(actual, "lance/src/dataset/take.rs");
}

#[test]
fn a_bug_that_came_with_a_release_is_a_regression() {
    let sandbox = Sandbox::with_case(
        "a.ron",
        &[
            r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 2))], rows: [[[4.0, 4.0]], [None]])"#,
            r#"CreateIndex(name: "i", column: "v", kind: IvfFlat)"#,
            "OptimizeIndices(mode: Retrain)",
        ],
    );
    let arguments = format!("replay a.ron --pylance {NEWER} --baseline {PYLANCE} --json");
    let ran = run(&sandbox, &arguments).ends(1, "KMeans cannot train");
    assert_eq!(ran.json()["cases"][0]["signal"], "regression");
}

/// Each ends with an op on which the two releases differ on purpose.
#[rstest]
#[case::grams_with_positions(&[CREATE, r#"CreateIndex(name: "i", column: "c1", kind: Inverted, text: (base_tokenizer: Ngram(2, 2), with_position: true))"#])]
#[case::small_ef(&[r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 2))], rows: [[[1.0, 1.0]], [[2.0, 2.0]], [[3.0, 4.0]]])"#, r#"CreateIndex(name: "i", column: "v", kind: IvfHnswFlat, num_partitions: 1)"#, r#"Nearest(column: "v", query: [0.0, 0.0], k: 2, ef: 1)"#])]
#[case::reserved_folder(&[CREATE, r#"Branch(name: "b/_indices")"#])]
#[case::delta_of_an_earlier_range(&[CREATE, UPDATE, UPDATE, "Delta(rows: Updated, commits: 1, back: 1)"])]
#[case::legacy_blob(&[r#"Create(schema: [(name: "b", type: LegacyBlob)])"#])]
fn each_release_is_judged_by_its_own_meanings(#[case] ops: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ron",
        with_settings(&case(ops), "enable_stable_row_ids: true"),
    );
    for release in [PYLANCE, NEWER] {
        replay(&sandbox, release).exits(0);
        let export = format!("export a.ron --python --pylance {release}");
        let script = run(&sandbox, &export);
        sandbox.write("a.py", script.exits(0).stdout);
        Ran::of(sandbox.program(python(&sandbox, release)).arg("a.py")).exits(0);
    }
}

#[test]
fn the_case_goes_on_after_a_refusal_that_is_allowed() {
    let sandbox = Sandbox::new();
    let refused = "Compact(compaction_mode: ForceBinaryCopy)";
    sandbox.write("a.ron", case(&[CREATE, APPEND, DELETE, refused, "Count()"]));
    let miscount = ("count_rows", "return 9");
    let mut replay = spoiled(&sandbox, miscount, "replay a.ron --runs 1 --json");
    assert_eq!(finding(Ran::of(&mut replay))["step"], 4);
}

const STAGE: &str = r#"Stage(name: "w")"#;
const COMMIT: &str = r#"Commit(name: "w")"#;
const BRANCH: &str = r#"Branch(name: "b", switch: true)"#;

#[rstest]
#[case::coreset_of_like_vectors_may_be_refused(NEWER, &[
    r#"Create(schema: [(name: "v", type: FixedSizeList(Float32, 1))], rows: [[[1.0]], [[2.0]]], bulk: (rows: 2000))"#,
    r#"CreateIndex(name: "i", column: "v", kind: IvfFlat, num_partitions: 257, vector: (sample_rate: 3, streaming: (sample_rate: 1, coreset_rate: 1)))"#,
])]
#[case::version_that_a_refused_op_leaves_is_followed(PYLANCE, &[
    CREATE, APPEND, STAGE, COMPACT, UPDATE, COMMIT, BRANCH, APPEND, "TakeRows(offsets: [0], back: 1)",
])]
#[case::staged_scan_reads_its_own_version_whatever_its_caches(PYLANCE, &[
    CREATE, STAGE, "Scan(tuning: (cache_size_bytes: 0))", DELETE, COMMIT,
])]
#[case::written_columns_go_to_the_branch_that_is_checked_out(PYLANCE, &[
    CREATE, BRANCH, "Reopen()", r#"WriteColumns(on: "id", columns: ["c1"], rows: [[1, "b"]])"#,
])]
#[case::appended_fragment_goes_to_the_branch_that_is_checked_out(PYLANCE, &[
    CREATE, BRANCH, "Reopen()", r#"FragmentAppend(columns: ["id", "c1"], rows: [[4, "d"]])"#,
])]
fn a_sound_case_passes(#[case] release: &str, #[case] ops: &[&str]) {
    replay(&Sandbox::with_case("a.ron", ops), release).exits(0);
}

#[test]
fn what_python_cannot_say_is_no_verdict_on_lance() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, "Compact(index_remap_mode: Compact)"]);
    run(&sandbox, &format!("replay a.ron --pylance {PYLANCE}"))
        .ends(2, "Python cannot say compact.compact");
    // As in a release whose call lacks a keyword.
    sandbox.write("b.ron", case(&[CREATE, DELETE]));
    let lacking = ("delete", "return real(ds, *args, unknown=1)");
    Ran::of(&mut spoiled(&sandbox, lacking, "replay b.ron"))
        .ends(2, "Python cannot say write.delete: TypeError");
}

#[test]
fn bad_set_ups_are_named() {
    let sandbox = Sandbox::new();
    run(&sandbox, "about --pylance 15").ends(2, "\"15\" is not `newest` or a release");
    let ran = sandbox.run(LOSE_ROW, &format!("about --pylance {PYLANCE}"));
    ran.ends(2, "LANCE_FUZZ_SABOTAGE does not work");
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
    let bug = r#"    bug: (title: "t", status: open, origin: written, rate: 1.0, symptom: Error(file: "", message: "_ Bad file descriptor"), trigger: [(has: [Op(Delete)])]),"#;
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
        let text = case(&[CREATE, DELETE]).replace("    ops:", &format!("{bug}\n    ops:"));
        sandbox.write(&format!("{SUITE}/bug.ron"), text);
    }
}

#[test]
fn a_killed_worker_leaves_no_python() {
    let sandbox = Sandbox::new();
    let file = sandbox.path("pid");
    let note = format!("open({file:?}, 'w').write(f'{{os.getpid()}}\\n'); time.sleep(1e6)");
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
