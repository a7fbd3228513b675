// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `run --aim`, `--changed` and `--around`, and `corpus index`.

use lance_fuzz_model::Case;
use lance_fuzz_protocol::{SAMPLE_VAR, Sample};
use rstest::rstest;
use serde_json::Value;

use crate::sandbox::*;

const FILE: &str = "lance/src/dataset.rs";
/// Workers only repeat their corpus, so that nothing is reached by chance.
const REPEATING: &str =
    r#"LANCE_FUZZ_WORKER=${LANCE_FUZZ_WORKER/'"guided"'/'"repeat"'} exec "$real" "$@""#;

/// Its corpus has one case with a delete, among many without.
fn indexed() -> Sandbox {
    let sandbox = Sandbox::with_case("corpus/delete.ron", &[CREATE, DELETE]);
    for number in 0..20 {
        sandbox.write(&format!("corpus/{number}.ron"), case(&[CREATE, APPEND]));
    }
    assert_eq!(
        sandbox.json("", "corpus index --corpus corpus", 0)["indexed"],
        21
    );
    sandbox
}

fn aimed(sandbox: &Sandbox, aim: &str) -> Value {
    let args = format!("run --cases 12 --jobs 1 --corpus corpus --out out --json {aim}");
    let ran = Ran::of(&mut sandbox.with_target(REPEATING, &args));
    ran.exits(0).json()
}

#[test]
fn an_aimed_run_starts_from_what_reaches_its_aim_and_names_what_it_missed() {
    let sandbox = indexed();
    let json = aimed(&sandbox, &format!("--aim rust/{FILE}:Dataset::delete"));
    assert_eq!(json["corpus_size"], 1);
    assert_eq!(
        each(&json["aim"], "function"),
        ["lance::dataset::Dataset::delete"]
    );
    assert_eq!(json["aim"][0]["cases"], json["cases"]);
    assert_eq!(json["verdict"], "No new findings.");

    let json = aimed(
        &sandbox,
        &format!("--aim {FILE}:Dataset::delete --aim {FILE}:Dataset::restore"),
    );
    assert_eq!(
        json["verdict"],
        "No new findings; 1 aimed function never executed."
    );
    for report in ["out/summary.md", "out/report.html"] {
        sandbox.has(report, "Dataset::restore: no case reached it");
    }
}

#[test]
fn changed_functions_are_aimed_at_and_tests_are_not() {
    let sandbox = indexed();
    let json = aimed(&sandbox, &format!("--aim {FILE}:Dataset::delete"));
    let before = "\n".repeat(json["aim"][0]["line"].as_u64().unwrap() as usize - 2);
    let source = format!(
        "fn same() {{}}\n{before}fn delete() {{\n    old();\n}}\n#[cfg(test)]\nmod tests {{ fn helper() {{ old() }} }}\n"
    );
    let path = format!("rust/{FILE}");
    sandbox.write(&path, source);
    for args in ["init --quiet", "add rust", "commit --quiet --message base"] {
        sandbox.git(".", args);
    }
    assert_eq!(list(&aimed(&sandbox, "--changed HEAD")["aim"]).len(), 0);
    sandbox.has("out/summary.md", "No function of Lance has changed");

    sandbox.edit(&path, "old()", "new()");
    sandbox.write("rust/lance/src/a b.rs", "fn added() {}");
    let json = aimed(&sandbox, "--changed HEAD");
    assert_eq!(each(&json["aim"], "function"), ["added", "delete"]);
    assert!(json["aim"][1]["cases"].as_u64() > Some(0));
    assert_eq!(
        json["verdict"],
        "No new findings; 1 aimed function not measured."
    );
}

#[rstest]
#[case("--aim lance/src/nothing.rs", "has no code in lance/src/nothing.rs")]
#[case("--aim lance/src/dataset.rs:nothing", "has no function nothing in")]
#[case("--changed nothing", "cannot tell what has changed since nothing")]
#[case("--around nothing.ron", "cannot read nothing.ron")]
#[case("--around tmp", "tmp is no Lance dataset")]
#[case("--around broken", "Lance cannot read it")]
#[case("--aim lance --blind", "cannot be used with")]
fn a_bad_aim_is_refused(#[case] args: &str, #[case] words: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("broken/_versions/1.manifest", "no manifest");
    sandbox.says("", &format!("run {args}"), 2, words);
}

/// The cases of a run in which each one fails, and so is saved.
fn cases_around(sandbox: &Sandbox, path: &str) -> Vec<Case> {
    let args = "--cases 30 --triage-time 1ms --seed 1 --jobs 1 --out out";
    sandbox.run("error@write.create", &format!("run --around {path} {args}"));
    assert_eq!(sandbox.names("fuzz/corpus/grown"), [""; 0]);
    let names = sandbox.names("out/pending").into_iter();
    let read = |name| {
        sandbox
            .read(&format!("out/pending/{name}"))
            .parse()
            .unwrap()
    };
    let cases = Vec::from_iter(names.filter(|name| name.ends_with(".ron")).map(read));
    assert!(cases.len() >= 10, "{}", cases.len());
    cases
}

#[test]
fn a_run_around_a_case_draws_its_neighbours() {
    let sandbox = Sandbox::with_case("a.ron", &[&CREATE.replace("c1", "own"), DELETE]);
    let cases = cases_around(&sandbox, "a.ron");
    let near = cases
        .iter()
        .filter(|case| case.to_text().contains("name: \"own\""));
    assert!(near.count() > cases.len() / 2);
}

#[test]
fn a_run_around_a_dataset_starts_from_a_sample_and_only_reads() {
    let index = r#"CreateIndex(name: "by_text", column: "c1", kind: Bitmap)"#;
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, index]);
    sandbox.exits("", "debug a.ron --keep kept", 0);
    let listing = || sandbox.sh("find kept -printf '%p %s %T@\\n' | sort");
    let (before, folder) = (listing(), "kept/table");

    let printed = Ran::of(sandbox.program(target()).env(SAMPLE_VAR, folder)).exits(0);
    let sample: Sample = serde_json::from_str(&printed.stdout).unwrap();
    let expected: Case = sandbox.read("a.ron").parse().unwrap();
    assert_eq!(sample.case.parse::<Case>().unwrap(), expected);
    assert_eq!(sample.left_out, [""; 0]);

    let cases = cases_around(&sandbox, folder);
    assert!(cases.iter().any(|case| case.ops.len() > 2));
    assert!(cases.iter().all(|case| case.ops.starts_with(&expected.ops)));
    assert_eq!(listing(), before);
}
