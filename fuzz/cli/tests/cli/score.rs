// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `score`, on a stand-in whose first bug is a sabotage.

use serde_json::{Value, json};

use crate::sandbox::*;

/// Every case reaches the first two bugs. Only the first does anything.
const TARGET: &str = r#"
[[ ${LANCE_FUZZ_PLANTED:-} != 0 ]] || export LANCE_FUZZ_SABOTAGE=panic@write.create
reached=${LANCE_FUZZ_REACHED:-}
unset LANCE_FUZZ_PLANTED LANCE_FUZZ_REACHED
[[ $reached ]] || exec "$real"
exec 3<&0
exec "$real" < <(while read -r request <&3; do
  printf '\1\1' | dd of="$reached" conv=notrunc 2>/dev/null
  printf '%s\n' "$request"
done)"#;

/// The same, where the first bug is on for as long as its switch in the file is.
const SWITCHED: &str = r#"
file=${LANCE_FUZZ_REACHED:-}
unset LANCE_FUZZ_REACHED
[[ $file ]] || exec "$real" "$@"
sabotage() { [[ $(od -An -j4096 -N1 -tu1 "$file") != *1 ]] || echo panic@write.create; }
[[ ${LANCE_FUZZ_SERVE:-} ]] || LANCE_FUZZ_SABOTAGE=$(sabotage) exec "$real" "$@"
"$real" </dev/null
while read -r request; do
  printf '\1\1' | dd of="$file" conv=notrunc 2>/dev/null
  LANCE_FUZZ_SABOTAGE=$(sabotage) "$real" <<<"$request" | tail -n +2
done"#;

fn list_bugs(sandbox: &Sandbox, file: fn(usize) -> String) {
    let bug = |number| {
        json!({
            "number": number, "file": file(number), "line": 2, "function": "write",
            "function_lines": { "start": 1, "end": 3 }, "change": "skips a statement",
        })
    };
    sandbox.write(
        "planted.json",
        Value::from_iter([0, 1, 2].map(bug)).to_string(),
    );
}

#[test]
fn each_kind_of_run_is_timed_to_its_first_report() {
    let sandbox = Sandbox::with_case("fuzz/corpus/dataset_ops/a.ron", &[CREATE]);
    list_bugs(&sandbox, |_| "lance/src/dataset.rs".to_owned());
    let args = "score --search --bug 0 --repeats 2 --out out --json";
    let mut score = sandbox.with_target(SWITCHED, args);
    let ran = Ran::of(score.env("LANCE_FUZZ_PLANTED_TARGET", sandbox.path("target")));
    let json = ran.exits(0).json();
    for kind in ["blind", "guided", "aimed"] {
        assert_eq!(json["sample"][kind]["found"], 2);
        assert!(json["sample"][kind]["median_cpu_seconds"].as_f64() > Some(0.0));
    }
    sandbox.has("out/summary.md", "| aimed at the bug's file | 2 of 2 |");
}

#[test]
fn a_bug_is_found_or_survives_or_is_not_reached() {
    let sandbox = Sandbox::new();
    list_bugs(&sandbox, |number| format!("lance/src/{number}.rs"));
    let score = |args: &str| {
        let mut score = sandbox.with_target(TARGET, &format!("score --cases 3 --out out {args}"));
        Ran::of(score.env("LANCE_FUZZ_PLANTED_TARGET", sandbox.path("target")))
    };
    let json = score("--json --no-triage --bug 0").exits(0).json();
    assert_eq!([&json["found"], &json["reports"]], [1, 0]);

    let json = score("--json").exits(0).json();
    let counts = [
        "planted",
        "reached",
        "found",
        "reports",
        "muted_cases",
        "among_first_suspects",
    ];
    assert_eq!(counts.map(|name| &json[name]), [3, 2, 1, 1, 0, 0]);
    assert_eq!(each(&json["survivors"]["lance/src/1.rs"], "number"), [1]);
    sandbox.has("out/summary.md", "| lance/src/1.rs | 2 | write |");

    let found = sandbox.names("out/bugs/0/bugs").remove(0);
    sandbox.exits(
        "panic@write.create",
        &format!("add out/bugs/0/bugs/{found}"),
        0,
    );
    let json = score("--json --half tuning").exits(0).json();
    assert_eq!(json["muted_cases"], json["bugs"][0]["failing"]);
    assert_eq!(
        [&json["planted"], &json["found"], &json["reports"]],
        [2, 1, 0]
    );
    score("--bug 3").ends(2, "there is no bug 3");
}
