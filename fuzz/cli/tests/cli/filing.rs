// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `shrink` and `add`.

use lance_fuzz_model::base::symptom::Symptom;
use lance_fuzz_model::format::bug::{Bug, Origin, Status};
use lance_fuzz_model::format::case::Case;

use crate::sandbox::*;

const LONG: [&str; 6] = [CREATE, SCAN, APPEND, COMPACT, DELETE, SCAN];

fn bug_of(sandbox: &Sandbox, name: &str) -> Bug {
    let file = sandbox.read(&format!("{SUITE}/{name}.ron"));
    file.parse::<Case>().unwrap().bug.unwrap()
}

#[test]
fn shrink_keeps_the_symptom_and_leaves_its_input() {
    let sandbox = Sandbox::with_case("a.ron", &LONG);
    let shrunk = sandbox.exits(LOSE_ROW, "shrink a.ron", 0).stdout;
    let small = shrunk.parse::<Case>().unwrap();
    assert!(small.ops.len() == 2 && small.row_count() <= 2, "{shrunk}");
    assert_eq!(sandbox.read("a.ron"), case(&LONG));
    sandbox.write("b.ron", shrunk);
    sandbox.says(LOSE_ROW, "replay b.ron", 1, "missing row");
    sandbox.says("", "shrink b.ron", 2, "does not fail");
}

#[test]
fn shrink_copes_with_a_bug_that_shows_half_the_time() {
    let sandbox = Sandbox::with_case("a.ron", &LONG);
    let json = sandbox.json("panic@write.delete%50", "shrink a.ron", 0);
    assert!(json["ops"].as_u64() <= Some(3), "{json}");
    assert_eq!(json["finding"]["kind"], "panic");
}

#[test]
fn a_hang_is_not_shrunk_into_a_step_that_is_only_slow() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    // `Create` misses only the short deadline under which hangs are shrunk.
    let body = r#"[[ $LANCE_FUZZ_DEADLINE == 3 ]] && op=create || op=delete
        LANCE_FUZZ_SABOTAGE=hang@write.$op LANCE_FUZZ_DEADLINE=1 exec "$real" "$@""#;
    let mut shrink = sandbox.with_target(body, "shrink a.ron");
    let small = Ran::of(&mut shrink).exits(0).stdout;
    assert!(small.contains("Delete"), "{small}");
}

#[test]
fn adding_a_bug_twice_changes_nothing() {
    let sandbox = Sandbox::with_case("a.ron", &LONG);
    sandbox.write("b.ron", case(&[CREATE, APPEND, DELETE]));
    let options = "--title Lost --origin written --upstream https://example.com/1 --note Why";
    sandbox.exits(LOSE_ROW, &format!("add a.ron {options}"), 0);
    let bug = bug_of(&sandbox, "lost");
    let actual = (bug.status, bug.origin, bug.rate);
    assert_eq!(actual, (Status::Open, Origin::Written, 1.0));
    assert_eq!(bug.symptom, Symptom::MissingRow);
    assert_eq!(bug.note.as_str(), "Why");

    for again in ["add a.ron", "add b.ron --title Other"] {
        sandbox.says(LOSE_ROW, again, 0, "already filed");
    }
    let other = "panic@write.append";
    sandbox.says(other, "add b.ron --name lost", 2, "holds another bug");
    assert_eq!(sandbox.names(SUITE), ["lost.ron"]);
    assert_eq!(bug_of(&sandbox, "lost"), bug);

    for _ in 0..2 {
        sandbox.exits(other, "add b.ron --same-as lost", 0);
        assert_eq!(bug_of(&sandbox, "lost").also.len(), 1);
    }
    sandbox.says(other, "replay b.ron", 1, "known as: lost");
}

#[test]
fn a_fixed_case_must_pass_and_name_its_symptom() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    let add = "add a.ron --status fixed --name old --symptom MissingRow";
    sandbox.says("", "add a.ron", 2, "does not fail");
    sandbox.says("", "add a.ron --status fixed", 2, "--symptom");
    sandbox.says(LOSE_ROW, add, 2, "must pass");
    sandbox.says("harness@write.delete", "add a.ron", 2, "fuzzer's fault");
    assert_eq!(sandbox.names(SUITE), [""; 0]);

    sandbox.exits("", add, 0);
    assert_eq!(bug_of(&sandbox, "old").status, Status::Fixed);
    sandbox.says("", "add a.ron --status open", 2, "edit `status`");
    sandbox.says(LOSE_ROW, "replay", 1, "a fixed bug is back");
}

#[test]
fn shrinking_tries_a_case_without_its_environment_in_a_new_process() {
    let sandbox = Sandbox::new();
    let env = r#"env: {"LANCE_DEFAULT_BATCH_SIZE": "7"}"#;
    sandbox.write("a.ron", with_settings(&case(&[CREATE, DELETE]), env));
    let small = sandbox.exits(LOSE_ROW, "shrink a.ron", 0).stdout;
    assert_has(&small, "Delete");
    assert!(!small.contains("env"), "{small}");
}

#[test]
fn a_bug_is_fixed_only_when_all_its_cases_pass() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    sandbox.write("b.ron", case(&[CREATE, APPEND]));
    let other = "panic@write.append";
    sandbox.exits(LOSE_ROW, "add a.ron --name lost", 0);
    sandbox.exits(other, "add b.ron --same-as lost", 0);
    let verdict =
        |sabotage, status| sandbox.json(sabotage, "replay", status)["cases"][0]["verdict"].clone();
    assert_eq!(
        [verdict(other, 0), verdict("", 0)],
        ["still_open", "no_longer_fails"]
    );
    sandbox.edit(&format!("{SUITE}/lost.ron"), "open", "fixed");
    sandbox.says(other, "replay", 1, "show --also 1");
    sandbox.write("c.ron", sandbox.exits("", "show --also 1 lost", 0).stdout);
    sandbox.says(other, "replay c.ron", 1, "panic");
    sandbox.says("", "show --also 2 lost", 2, "has 1 case under `also`");
}

#[test]
fn refresh_undoes_what_no_case_shows() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, DELETE]);
    sandbox.exits(LOSE_ROW, "add a.ron --name lost", 0);
    let file = format!("{SUITE}/lost.ron");
    let derived = sandbox.read(&file);
    sandbox.edit(&file, "Op(Delete), ", "");
    sandbox.edit(
        &file,
        "symptom:",
        "also: [(symptom: ExtraRow, trigger: [()])], symptom:",
    );
    sandbox
        .says("", "refresh", 0, "its own case passes")
        .says("0 of 1");
    sandbox.says(LOSE_ROW, "refresh lost", 0, "less 1 signature");
    assert_eq!(sandbox.read(&file), derived);
}
