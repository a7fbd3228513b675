// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `shrink` and `add`.

use lance_fuzz_model::bug::{Bug, Origin, Status};
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::text;

use crate::sandbox::*;

const LONG: [&str; 6] = [CREATE, SCAN, APPEND, COMPACT, DELETE, SCAN];

fn filed(sandbox: &Sandbox, name: &str) -> Bug {
    let file = sandbox.read(&format!("{SUITE}/{name}.ron"));
    text::parse(file.as_bytes()).unwrap().bug.unwrap()
}

#[test]
fn shrink_keeps_the_symptom_and_leaves_its_input() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&LONG));
    let shrunk = sandbox.run(LOSE_ROW, "shrink a.ron").exits(0).stdout;
    let small = text::parse(shrunk.as_bytes()).unwrap();
    assert!(small.ops.len() == 2 && small.row_count() <= 2, "{shrunk}");
    assert_eq!(sandbox.read("a.ron"), case(&LONG));
    sandbox.write("b.ron", shrunk);
    sandbox
        .run(LOSE_ROW, "replay b.ron")
        .exits(1)
        .says("missing row");
    sandbox
        .run("", "shrink b.ron")
        .exits(2)
        .says("does not fail");
}

#[test]
fn shrink_copes_with_a_bug_that_shows_half_the_time() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&LONG));
    let json = sandbox
        .run("panic@write.delete%50", "shrink a.ron --json")
        .exits(0)
        .json();
    assert!(json["ops"].as_u64() <= Some(3), "{json}");
    assert_eq!(json["finding"]["kind"], "panic");
}

#[test]
fn a_hang_is_not_shrunk_into_a_step_that_is_only_slow() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    // `Create` misses only the short deadline under which hangs are shrunk.
    let body = r#"[[ $LANCE_FUZZ_DEADLINE == 3 ]] && op=create || op=delete
        LANCE_FUZZ_SABOTAGE=hang@write.$op LANCE_FUZZ_DEADLINE=1 exec "$LANCE_FUZZ_REAL" "$@""#;
    let mut shrink = sandbox.command("", "shrink a.ron");
    shrink.env("LANCE_FUZZ_TARGET", sandbox.script("slow", body));
    let small = Ran::of(shrink.env("LANCE_FUZZ_REAL", target()))
        .exits(0)
        .stdout;
    assert!(small.contains("Delete"), "{small}");
}

#[test]
fn adding_a_bug_twice_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&LONG));
    sandbox.write("b.ron", case(&[CREATE, APPEND, DELETE]));
    let options = "--title Lost --origin written --upstream https://example.com/1 --note Why";
    sandbox
        .run(LOSE_ROW, &format!("add a.ron {options}"))
        .exits(0);
    let bug = filed(&sandbox, "lost");
    assert_eq!(
        (bug.status, bug.origin, bug.rate),
        (Status::Open, Origin::Written, 1.0)
    );
    assert_eq!(
        (&bug.symptom, bug.note.as_str()),
        (&Symptom::MissingRow, "Why")
    );

    for again in ["add a.ron", "add b.ron --title Other"] {
        sandbox.run(LOSE_ROW, again).exits(0).says("already filed");
    }
    let other = "panic@write.append";
    sandbox
        .run(other, "add b.ron --name lost")
        .exits(2)
        .says("holds another bug");
    assert_eq!(sandbox.names(SUITE), ["lost.ron"]);
    assert_eq!(filed(&sandbox, "lost"), bug);

    for _ in 0..2 {
        sandbox.run(other, "add b.ron --same-as lost").exits(0);
        assert_eq!(filed(&sandbox, "lost").also.len(), 1);
    }
    sandbox
        .run(other, "replay b.ron")
        .exits(1)
        .says("known as: lost");
}

#[test]
fn a_fixed_case_must_pass_and_name_its_symptom() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, DELETE]));
    let add = "add a.ron --status fixed --name old --symptom MissingRow";
    sandbox.run("", "add a.ron").exits(2).says("does not fail");
    sandbox
        .run("", "add a.ron --status fixed")
        .exits(2)
        .says("--symptom");
    sandbox.run(LOSE_ROW, add).exits(2).says("must pass");
    sandbox
        .run("harness@write.delete", "add a.ron")
        .exits(2)
        .says("fuzzer's fault");
    assert_eq!(sandbox.names(SUITE), [""; 0]);

    sandbox.run("", add).exits(0);
    assert_eq!(filed(&sandbox, "old").status, Status::Fixed);
    sandbox
        .run("", "add a.ron --status open")
        .exits(2)
        .says("edit `status`");
    sandbox
        .run(LOSE_ROW, "replay")
        .exits(1)
        .says("a fixed bug is back");
}

#[test]
fn shrinking_tries_a_case_without_its_knobs_in_a_new_process() {
    let sandbox = Sandbox::new();
    let settings = r#"format: 1, settings: (knobs: {"LANCE_DEFAULT_BATCH_SIZE": "7"}),"#;
    sandbox.write(
        "a.ron",
        case(&[CREATE, DELETE]).replace("format: 1,", settings),
    );
    let small = sandbox.run(LOSE_ROW, "shrink a.ron").exits(0).stdout;
    assert!(
        small.contains("Delete") && !small.contains("knobs"),
        "{small}"
    );
}
