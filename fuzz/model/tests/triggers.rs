// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Facts that tie a trigger to its cause: each must hold for a case that has the cause, and not
//! for its near miss.

use lance_fuzz_model::bug::Status;
use lance_fuzz_model::text;
use lance_fuzz_model::trigger::{Trace, Trigger};
use rstest::rstest;

const CREATE: &str =
    r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: Int32)], rows: [[1, 2]])"#;

#[rstest]
#[case::cast(
    "cast by a rival",
    r#"Stage(name: "w"), Append(columns: ["a"], rows: [[5]]), AlterColumn(name: "a", cast: Int64), Commit(name: "w")"#,
    [r#"name: "a""#, r#"name: "b""#]
)]
#[case::drop(
    "dropped by a rival",
    r#"Stage(name: "w"), CreateIndex(name: "i", column: "a", kind: BTree), DropColumn(name: "a"), Commit(name: "w")"#,
    [r#"name: "a""#, r#"name: "b""#]
)]
#[case::inherited(
    "inherited index",
    r#"CreateIndex(name: "i", column: "a", kind: BTree), Branch(name: "x", switch: true), Compact()"#,
    ["switch: true", "switch: false"]
)]
#[case::own_index(
    "inherited index",
    r#"CreateIndex(name: "i", column: "a", kind: BTree), Branch(name: "x", switch: true), Compact()"#,
    ["Compact()", r#"DropIndex(name: "i"), CreateIndex(name: "j", column: "a", kind: BTree), Compact()"#]
)]
#[case::lists(
    "filter joins lists",
    r#"Scan(filter: Not(And(In("a", [1]), In("a", [2]))))"#,
    [r#"In("a", [2])"#, r#"Or(Eq("b", 1), In("a", [2]))"#]
)]
fn a_near_miss_lacks_the_fact(#[case] fact: &str, #[case] ops: &str, #[case] miss: [&str; 2]) {
    let has_fact = |ops: &str| {
        let case = text::parse(format!("Case(format: 1, ops: [{CREATE}, {ops}])").as_bytes());
        let case = case.unwrap();
        let steps = Trigger::derive(&case, case.ops.len() - 1).steps;
        let mut columns = steps.last().unwrap().columns.values();
        columns.any(|facts| facts.contains(fact))
    };
    assert!(has_fact(ops));
    assert!(!has_fact(&ops.replace(miss[0], miss[1])));
}

/// The gate compares only symptoms, so it would not notice a trigger that has lost its own case.
#[test]
fn every_open_bug_has_a_trigger_that_its_own_case_matches() {
    for entry in std::fs::read_dir("../crashes/dataset_ops").unwrap() {
        let path = entry.unwrap().path();
        let case = text::parse(&std::fs::read(&path).unwrap()).unwrap();
        let (bug, trace) = (case.bug.as_ref().unwrap(), Trace::of(&case));
        let matches = (0..=case.ops.len()).any(|step| bug.trigger.matches(&trace, step));
        assert!(matches || bug.status == Status::Fixed, "{}", path.display());
    }
}
