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

use lance_fuzz_model::format::case::Case;

use crate::sandbox::*;

/// The release that the model was written against.
pub const PYLANCE: &str = "14.0.2";

const TABLE: &str = r#"Create(schema: [(name: "id", type: Int32), (name: "s", type: Utf8), (name: "v", type: FixedSizeList(Float32, 1))], rows: [[1, "a", [0]], [2, "a b", [1]], [3, "c", [1]]])"#;
const WORDS: &str = r#"CreateIndex(name: "words", column: "s", kind: Inverted)"#;
const BY_ID: &str = r#"CreateIndex(name: "by_id", column: "id", kind: BTree)"#;

/// The symptom and the ops after `TABLE` of cases that must fail if their delete keeps its row.
const DELETES: [(&str, &[&str]); 9] = [
    ("ExtraRow", &[DELETE]),
    ("WrongCount", &[DELETE]),
    ("WrongCount", &[DELETE, "Count()"]),
    ("ExtraRow", &[DELETE, r#"Scan(filter: Lt("id", 3))"#]),
    ("ExtraRow", &[DELETE, "Scan(limit: 1)"]),
    ("ExtraRow", &[BY_ID, DELETE, INDEXED_SCAN]),
    ("ExtraRow", &[DELETE, NEAREST]),
    ("ExtraRow", &[WORDS, DELETE, MATCH]),
    (r#"Accepted("it")"#, &[DELETE, FAILING_MERGE]),
];
const INDEXED_SCAN: &str = r#"Scan(filter: Gt("id", 0), limit: 1)"#;
const NEAREST: &str = r#"Nearest(column: "v", query: [0.0], k: 1)"#;
const MATCH: &str = r#"Match(column: "s", terms: "a")"#;
const FAILING_MERGE: &str =
    r#"MergeInsert(on: ["id"], columns: ["id"], rows: [[2]], when_matched: Fail)"#;

/// Other cases, each with a change to the exported code that must make it fail.
const OTHERS: [(&str, &[&str], [&str; 2]); 3] = [
    (
        "WrongOrder",
        &["Take(offsets: [2, 0])"],
        ["take(positions", "take(REVERSED"],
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
];

/// Each string would end a literal or a comment, or run as code, if it were pasted in as it is.
const ODD: &str = r#"Case(
    format: 2,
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

fn sample(sandbox: &Sandbox, name: &str, args: &str, must_fail: bool) -> Sample {
    Sample {
        name: name.replace('-', "_"),
        code: sandbox.exits("", &format!("export {args}"), 0).stdout,
        must_fail,
    }
}

fn fixture(name: &str) -> String {
    fs::read_to_string(checkout().join(format!("model/tests/fixtures/format-2/{name}.ron")))
        .unwrap()
}

/// Cases that Lance gets right, and the spoiled copies of some.
fn samples(sandbox: &Sandbox, language: &str, basics: String, reversed: &str) -> Vec<Sample> {
    let export = |name: &str, text: String| {
        sandbox.write("case.ron", text);
        sample(sandbox, name, &format!("case.ron --{language}"), false)
    };
    let mut samples = vec![export("basics", basics), export("odd", ODD.to_owned())];
    for file in names_in(&checkout().join("model/tests/fixtures/format-2")) {
        let name = file.trim_end_matches(".ron");
        let is_rust_only = name.ends_with("rust-only") || name == "every-op";
        let is_expressible = language == "rust" || !is_rust_only;
        if is_expressible && !["basics", "crash-file"].contains(&name) {
            samples.push(export(&format!("fixture_{name}"), fixture(name)));
        }
    }
    // The merge passes only if the row that it matches is deleted instead.
    let deletes = DELETES.map(|(symptom, ops)| match ops.contains(&FAILING_MERGE) {
        true => (symptom, ops, ["\"id = 1\"", "\"id = 2\""]),
        false => (symptom, ops, ["\"id = 1\"", "\"id = 9\""]),
    });
    let spoiled = deletes.into_iter().chain(OTHERS);
    for (number, (symptom, ops, [right, wrong])) in spoiled.enumerate() {
        let text = filed(symptom, &[&[TABLE], ops].concat());
        let sound = export(&format!("sound_{number}"), text);
        let code = sound.code.replace("take(&positions", "take(positions");
        let spoiled = Sample {
            name: format!("spoiled_{number}"),
            code: code.replace(right, &wrong.replace("REVERSED", reversed)),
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
            || failure.split('|').any(|text| ran.stderr.contains(text));
        if (ran.status != Some(0)) != sample.must_fail || !is_assertion {
            wrong += &format!("{}: {ran:?}\n{}\n", sample.name, sample.code);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// The whole suite, each case with what a replay makes of it.
fn suite(sandbox: &Sandbox) -> Vec<Sample> {
    sandbox.install_suite();
    let replayed = sandbox.run("", "replay --json").json();
    let export = |case: &serde_json::Value| {
        let path = case["path"].as_str().unwrap();
        let stem = Path::new(path).file_stem().unwrap().to_str().unwrap();
        let (name, args) = (format!("suite_{stem}"), format!("{path} --rust"));
        sample(sandbox, &name, &args, case["reproduced"] == true)
    };
    // A case that hangs or fills the memory has no watchdog here.
    let ends = |case: &&serde_json::Value| {
        !matches!(case["finding"]["kind"].as_str(), Some("hang" | "memory"))
    };
    // Whether a race shows in one run says nothing about the next.
    let is_steady = |case: &&serde_json::Value| {
        let text = sandbox.read(case["path"].as_str().unwrap());
        let bug = text.parse::<Case>().unwrap().bug;
        bug.unwrap().rate >= 1.0
    };
    let cases = list(&replayed["cases"]).iter().filter(ends);
    cases.filter(is_steady).map(export).collect()
}

/// Builds the binary that `fuzz/reproducers` describes. A warning in exported code is an error.
fn compile(samples: &[Sample]) -> PathBuf {
    let (mut source, mut listed) = (String::new(), String::new());
    for Sample { name, code, .. } in samples {
        let (head, tail) = code.split_once("\n#[tokio::test]\nasync fn ").unwrap();
        let (function, _) = tail.split_once('(').unwrap();
        let main = "#[tokio::main(flavor = \"current_thread\")]\npub async fn";
        source += &format!("#[deny(warnings)]\nmod {name} {{\n{head}\n{main} {tail}}}");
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
    let mut samples = samples(&sandbox, "rust", fixture("basics"), "&[0, 2]");
    samples.extend(suite(&sandbox));
    let binary = compile(&samples);
    let failure = "assertion|unexpected row|a row matches|[0.0]";
    assert_outcomes(&samples, failure, |sample| {
        Ran::of(sandbox.program(&binary).arg(&sample.name))
    });
}

/// `bisect` needs no target.
pub fn bisect(sandbox: &Sandbox, arguments: &str) -> Ran {
    let mut command = sandbox.command("", &format!("bisect {arguments}"));
    Ran::of(command.env_remove("LANCE_FUZZ_TARGET"))
}

#[test]
fn exported_python_passes_until_a_call_is_spoiled() {
    let sandbox = Sandbox::with_case("first.ron", &[CREATE]);
    bisect(&sandbox, &format!("first.ron --releases {PYLANCE}")).exits(0);
    let python =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("pylance/{PYLANCE}/bin/python"));
    // Less the two options that pylance lacks.
    let basics = fixture("basics").replace(", [8, 7]]", "]");
    let basics = basics.replace(", source_dedupe_behavior: FirstSeen", "");
    let basics = basics.replace(", index_remap_mode: Compact", "");
    let samples = samples(&sandbox, "python", basics, "[0, 2]");
    assert_outcomes(&samples, "AssertionError", |sample| {
        sandbox.write("reproducer.py", &sample.code);
        Ran::of(sandbox.program(&python).arg("reproducer.py"))
    });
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
