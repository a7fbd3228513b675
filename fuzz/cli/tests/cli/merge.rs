// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `corpus merge`: what it keeps, and what it must not delete.

use crate::sandbox::*;

/// Keeps only the smallest case.
const PRUNE: &str = "--jobs 1 --least 10000 --json";

/// Writes a file that is named by its hash, and returns that name.
fn entry(sandbox: &Sandbox, folder: &str, text: &str) -> String {
    let name = sha1_smol::Sha1::from(text).digest().to_string();
    sandbox.write(&format!("{folder}/{name}"), text);
    name
}

/// The same case in a file of its own, which is larger for a larger number.
fn twin(number: usize) -> String {
    format!("{}//{}\n", case(&[CREATE]), "x".repeat(number))
}

#[test]
fn merge_prunes_and_never_loses_the_old_corpus() {
    let sandbox = Sandbox::new();
    let rich = case(&[CREATE, APPEND, COMPACT, SCAN, DELETE]);
    sandbox.write("new/rich", &rich);
    let text = format!("{}// Kept by name.\n", case(&[CREATE]));
    sandbox.write("old/written.ron", text);
    for copy in 0..30 {
        let text = format!("{}// {copy}\n", case(&[CREATE]));
        entry(&sandbox, "old", &text);
    }
    let merge = "corpus merge new --into old --jobs 1 --json";
    let old = sandbox.names("old");

    let script = r#"[[ $LANCE_FUZZ_SERVE ]] && exec "$real"; exit 1"#;
    let mut broken = sandbox.with_target(script, merge);
    Ran::of(&mut broken).ends(2, "ran no corpus entry");
    assert_eq!(sandbox.names("old"), old);

    let json = sandbox.exits("abort@write.delete", merge, 0).json();
    assert_eq!(json["inputs"], 32);
    assert_eq!(json["unmeasured"], 1);
    let kept = sandbox.names("old");
    assert!(kept.len() <= 10, "{kept:?}");
    assert!(kept.contains(&"written.ron".to_owned()), "{kept:?}");
    let mut texts = kept.iter().map(|name| sandbox.read(&format!("old/{name}")));
    assert!(texts.any(|text| text == rich));
    assert_eq!(sandbox.names("new"), ["rich"]);
}

#[test]
fn merge_sets_aside_the_finding_of_a_case_that_it_prunes() {
    let sandbox = Sandbox::new();
    let sound = entry(&sandbox, "old", &case(&[CREATE, APPEND, DELETE]));
    let other_delete = DELETE.replace("Delete", "FragmentDelete");
    entry(&sandbox, "old", &case(&[CREATE, APPEND, &other_delete]));
    let sabotage = "lose_row@write.fragment_delete";
    let args = "corpus merge old --into old --jobs 1 --least 10000";
    sandbox.says(sabotage, args, 0, "had a new finding");
    assert_eq!(sandbox.names("old"), [sound]);
    sandbox.says(sabotage, "replay fuzz/artifacts/merge", 1, "missing row");
}

#[test]
fn a_new_state_keeps_a_case_and_least_prunes_it() {
    let sandbox = Sandbox::with_case("new/a", &[CREATE, APPEND, DELETE]);
    sandbox.write("new/b", format!("{}//", case(&[CREATE, DELETE, APPEND])));
    let merged = |args| sandbox.exits("", args, 0).json();
    let all = merged("corpus merge new --into all --jobs 1 --json");
    // `Create` has two states. Then each case has three pairs of a write and the op after it.
    assert_eq!((&all["kept"], &all["states"]), (&2.into(), &8.into()));
    let few = merged("corpus merge new --into few --jobs 1 --least 10000 --json");
    assert_eq!((&few["kept"], &few["pruned"]), (&1.into(), &1.into()));
}

#[test]
fn only_what_the_fuzzer_wrote_and_can_read_is_deleted() {
    let sandbox = Sandbox::new();
    let texts = [
        twin(0),
        twin(1).replace("format: 2", "format: 99"),
        twin(2).replace("rows:", "lines:"),
        "another fuzzer's input ".repeat(20),
    ];
    let mut kept = texts.map(|text| entry(&sandbox, "old", &text)).to_vec();
    let edited = entry(&sandbox, "old", &twin(3));
    sandbox.write(&format!("old/{edited}"), twin(4));
    kept.push(edited);
    kept.sort();
    entry(&sandbox, "old", &twin(5));

    let ran = sandbox.run("", &format!("corpus merge old --into old {PRUNE}"));
    let json = ran.ends(0, "update lance-fuzz").json();
    assert_eq!(json["unreadable"], 2);
    assert_eq!(json["pruned"], 1);
    assert_eq!(sandbox.names("old"), kept);
}

#[test]
fn a_source_inside_the_corpus_is_left_as_it_is() {
    let sandbox = Sandbox::new();
    let names = [0, 1, 2].map(|number| entry(&sandbox, "all/theirs", &twin(number)));
    let merge = format!("corpus merge all/theirs --into ./all {PRUNE}");
    sandbox.exits("", &merge, 0);
    assert_eq!(sandbox.names("all/theirs").len(), 3);
    assert_eq!(sandbox.names("all"), [&names[0], "theirs"]);
}

#[test]
fn a_merge_that_could_not_measure_fails_and_prunes_nothing() {
    let sandbox = Sandbox::new();
    for number in 0..3 {
        entry(&sandbox, "old", &twin(number));
    }
    let merge = format!("corpus merge old --into old {PRUNE}");
    sandbox.says("harness@write.create", &merge, 2, "none was pruned");
    assert_eq!(sandbox.names("old").len(), 3);

    // The status of a target that cannot write, and an interrupt.
    for (ending, words) in [("exit 2", "could not go on"), ("kill $PPID", "interrupted")] {
        let script = format!(r#"[[ $LANCE_FUZZ_SERVE ]] && exec "$real"; "$real" "$@"; {ending}"#);
        let mut command = sandbox.with_target(&script, &merge);
        Ran::of(&mut command).ends(2, words);
        assert_eq!(sandbox.names("old").len(), 3);
    }
}
