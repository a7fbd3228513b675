// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs what `export` prints: Rust against the target's build of Lance, Python on a pylance release.
//!
//! A reproducer that passes proves little, so each kind of assertion is also run with one call
//! spoiled, and must then fail.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::*;

/// The release that the model was written against.
pub const PYLANCE: &str = "14.0.2";

const TABLE: &str = r#"Create(schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "v", type: FixedSizeList(Float32, 1))], rows: [[1, "a", [0]], [2, "a b", [1]], [3, "c", [1]]])"#;
const WORDS: &str = r#"CreateIndex(name: "words", column: "s", kind: Inverted)"#;
const BY_ID: &str = r#"CreateIndex(name: "by_id", column: "id", kind: BTree)"#;
const KEEP_THE_ROW: [&str; 2] = ["\"id = 1\"", "\"id = 9\""];

/// The symptom, the ops after `TABLE`, and a change to the exported code that must make it fail.
const SPOILED: [(&str, &[&str], [&str; 2]); 12] = [
    ("ExtraRow", &[DELETE], KEEP_THE_ROW),
    ("WrongCount", &[DELETE], KEEP_THE_ROW),
    ("WrongCount", &[DELETE, "Count()"], KEEP_THE_ROW),
    (
        "ExtraRow",
        &[DELETE, r#"Scan(filter: Lt("id", 3))"#],
        KEEP_THE_ROW,
    ),
    ("ExtraRow", &[DELETE, "Scan(limit: 1)"], KEEP_THE_ROW),
    (
        "ExtraRow",
        &[BY_ID, DELETE, r#"Scan(filter: Gt("id", 0), limit: 1)"#],
        KEEP_THE_ROW,
    ),
    (
        "WrongOrder",
        &["Take(offsets: [2, 0])"],
        ["take(positions", "take(REVERSED"],
    ),
    (
        "ExtraRow",
        &[DELETE, r#"Nearest(column: "v", query: [0.0], k: 1)"#],
        KEEP_THE_ROW,
    ),
    (
        "ExtraRow",
        &[WORDS, DELETE, r#"Match(column: "s", words: "a")"#],
        KEEP_THE_ROW,
    ),
    (
        "WrongSchema",
        &[r#"DropColumn(name: "s")"#],
        ["[\"s\"]", "[\"v\"]"],
    ),
    (
        "WrongIndices",
        &[BY_ID, WORDS, r#"DropIndex(name: "words")"#],
        ["drop_index(\"words", "drop_index(\"by_id"],
    ),
    (
        r#"Accepted("it")"#,
        &[
            DELETE,
            r#"MergeInsert(on: ["id"], columns: ["id"], rows: [[2]], matched: Fail)"#,
        ],
        ["\"id = 1\"", "\"id = 2\""],
    ),
];

/// Each string would end a literal or a comment, or run as code, if it were pasted in as it is.
const ODD: &str = r#"Case(
    format: 1,
    bug: (title: "\"\"\"\nraise SystemExit(3) */ \\", status: fixed, origin: written, rate: 0.9, symptom: WrongCell, trigger: []),
    ops: [
        Create(schema: [(name: "a\"); {x} \\", type: Utf8), (name: "rows\nBArray", type: Binary)], rows: [["\"\"\"\r\n##[error]\u{202e}\u{0}é{}", b"\"\\\xff##["], ["NULL", None]]),
        Update(set: [("a\"); {x} \\", Concat("a\"); {x} \\", "'\""))]),
    ],
)"#;

struct Sample {
    name: String,
    code: String,
    must_fail: bool,
}

pub fn filed(symptom: &str, ops: &[&str]) -> String {
    let bug = format!(
        "format: 1,\n    bug: (title: \"A\", status: open, origin: written, rate: 1.0, \
         symptom: {symptom}, trigger: []),"
    );
    case(ops).replace("format: 1,", &bug)
}

fn fixture(name: &str) -> String {
    fs::read_to_string(checkout().join(format!("model/tests/fixtures/format-1/{name}.ron")))
        .unwrap()
}

/// Cases that Lance gets right, and the spoiled copies of some.
fn samples(sandbox: &Sandbox, language: &str, every_op: String, reversed: &str) -> Vec<Sample> {
    let export = |name: &str, text: String| {
        sandbox.write("case.ron", text);
        let code = sandbox
            .run("", &format!("export case.ron --{language}"))
            .exits(0)
            .stdout;
        let (name, must_fail) = (name.to_owned(), false);
        Sample {
            name,
            code,
            must_fail,
        }
    };
    let mut samples = vec![export("every_op", every_op), export("odd", ODD.to_owned())];
    for file in names_in(&checkout().join("model/tests/fixtures/format-1")) {
        let name = file.trim_end_matches(".ron");
        let is_expressible = language == "rust" || !name.ends_with("rust-only");
        if is_expressible && !["every-op", "crash-file"].contains(&name) {
            samples.push(export(
                &format!("fixture_{}", name.replace('-', "_")),
                fixture(name),
            ));
        }
    }
    for (number, (symptom, ops, [right, wrong])) in SPOILED.into_iter().enumerate() {
        let sound = export(
            &format!("sound_{number}"),
            filed(symptom, &[&[TABLE], ops].concat()),
        );
        let spoiled = Sample {
            name: format!("spoiled_{number}"),
            code: sound
                .code
                .replace("take(&positions", "take(positions")
                .replace(right, &wrong.replace("REVERSED", reversed)),
            must_fail: true,
        };
        samples.extend([sound, spoiled]);
    }
    samples
}

fn assert_outcomes(samples: &[Sample], failure: &str, run: impl Fn(&Sample) -> Ran) {
    let mut wrong = String::new();
    for sample in samples {
        let ran = run(sample);
        let is_assertion = !sample.name.starts_with("spoiled")
            || failure.split('|').any(|it| ran.stderr.contains(it));
        if (ran.status != Some(0)) != sample.must_fail || !is_assertion {
            writeln!(
                wrong,
                "{}: {:?}\n{}\n{}",
                sample.name, ran.status, sample.code, ran.stderr
            )
            .unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// The whole suite, each case with what a replay makes of it.
fn suite(sandbox: &Sandbox) -> Vec<Sample> {
    copy(
        &checkout().join("crashes/dataset_ops"),
        &sandbox.path(SUITE),
    );
    let replayed = sandbox.run("", "replay --json").json();
    let sample = |case: &serde_json::Value| {
        let path = case["path"].as_str().unwrap();
        let stem = Path::new(path).file_stem().unwrap().to_str().unwrap();
        Sample {
            name: format!("suite_{}", stem.replace('-', "_")),
            code: sandbox
                .run("", &format!("export {path} --rust"))
                .exits(0)
                .stdout,
            must_fail: case["reproduced"] == true,
        }
    };
    // A case that hangs or fills the memory has no watchdog here.
    let ends = |case: &&serde_json::Value| {
        !matches!(case["finding"]["kind"].as_str(), Some("hang" | "memory"))
    };
    // Whether a race shows in one run says nothing about the next.
    let is_steady = |case: &&serde_json::Value| {
        let text = sandbox.read(case["path"].as_str().unwrap());
        let bug = lance_fuzz_model::text::parse(text.as_bytes()).unwrap().bug;
        bug.unwrap().rate >= 1.0
    };
    list(&replayed["cases"])
        .iter()
        .filter(ends)
        .filter(is_steady)
        .map(sample)
        .collect()
}

/// Builds the binary that `fuzz/reproducers` describes. A warning in exported code is an error.
fn compile(samples: &[Sample]) -> PathBuf {
    let (mut source, mut listed) = (String::new(), String::new());
    for Sample { name, code, .. } in samples {
        let (head, tail) = code.split_once("\n#[tokio::test]\nasync fn ").unwrap();
        let (function, _) = tail.split_once('(').unwrap();
        let main = "#[tokio::main(flavor = \"current_thread\")]\npub async fn";
        writeln!(
            source,
            "#[deny(warnings)]\nmod {name} {{\n{head}\n{main} {tail}}}"
        )
        .unwrap();
        writeln!(listed, "({name:?}, {name}::{function}),").unwrap();
    }
    writeln!(source, "const TESTS: &[(&str, Test)] = &[\n{listed}];").unwrap();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exported.rs");
    // An untouched file needs no new build.
    if fs::read_to_string(&path).ok().as_ref() != Some(&source) {
        fs::write(&path, source).unwrap();
    }
    let built = Ran::of(Command::new(checkout().join("scripts/build-reproducers")).arg(path));
    built.exits(0).stdout.trim_end().into()
}

#[test]
fn exported_rust_fails_or_passes_as_its_case_does() {
    let sandbox = Sandbox::new();
    let mut samples = samples(&sandbox, "rust", fixture("every-op"), "&[0, 2]");
    samples.extend(suite(&sandbox));
    let binary = compile(&samples);
    let failure = "assertion|unexpected row|a row matches|[0.0]";
    assert_outcomes(&samples, failure, |it| {
        Ran::of(sandbox.program(&binary).arg(&it.name))
    });
}

/// The environments are kept beside the build, and set up by `bisect` itself.
pub fn bisect(sandbox: &Sandbox, arguments: &str) -> Ran {
    let mut command = sandbox.command("", &format!("bisect {arguments}"));
    command
        .env_remove("LANCE_FUZZ_TARGET")
        .env("LANCE_FUZZ_CACHE", env!("CARGO_TARGET_TMPDIR"));
    command.envs(std::env::var_os("LANCE_FUZZ_PYTHON").map(|it| ("LANCE_FUZZ_PYTHON", it)));
    Ran::of(&mut command)
}

#[test]
fn exported_python_passes_until_a_call_is_spoiled() {
    let sandbox = Sandbox::new();
    sandbox.write("first.ron", case(&[CREATE]));
    bisect(&sandbox, &format!("first.ron --releases {PYLANCE}")).exits(0);
    let python =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("pylance/{PYLANCE}/bin/python"));
    // Less the two options that pylance lacks.
    let every_op = fixture("every-op")
        .replace(", [8, 7]]", "]")
        .replace(", first_seen: true", "");
    let every_op = every_op.replace(", compact_remap: true", "");
    assert_outcomes(
        &samples(&sandbox, "python", every_op, "[0, 2]"),
        "AssertionError",
        |sample| {
            sandbox.write("reproducer.py", &sample.code);
            Ran::of(sandbox.program(&python).arg("reproducer.py"))
        },
    );
}

#[test]
fn python_keeps_the_key_type_of_a_dictionary_with_many_values() {
    let sandbox = Sandbox::new();
    let ops = [
        r#"Create(schema: [(name: "d", type: Dictionary(UInt8, Utf8))])"#,
        r#"Append(columns: ["d"], rows: [["a"]], bulk: (rows: 129, patterns: {"d": Rising}))"#,
    ];
    sandbox.write("many.ron", case(&ops));
    let ran = bisect(&sandbox, &format!("many.ron --releases {PYLANCE} --json"));
    assert_eq!(ran.exits(0).json()["releases"][0]["verdict"], "passes");
}
