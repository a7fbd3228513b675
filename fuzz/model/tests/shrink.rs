// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Shrinking and triggers, against made-up bugs that need no Lance.

pub mod common;

use common::*;
use lance_fuzz_model::ops::facts::{Fact, Role, Syntax};
use lance_fuzz_model::state::index::{Index, IndexKind};
use lance_fuzz_model::triage::shrink::{Verdict, shrink};

/// The made-up bug: any filter on a column that has a zone map and a NULL.
fn failing_step(case: &Case) -> Option<usize> {
    let is_zone_map = |index: &Index| index.kind == IndexKind::ZoneMap;
    case.ops.iter().zip(case.tables()).position(|(op, table)| {
        let mut columns = op.filter().into_iter().flat_map(|filter| filter.columns());
        columns.any(|column| {
            table.indices_on(column).any(is_zone_map) && table.cells(column).any(Value::is_null)
        })
    })
}

fn verdict(case: &Case) -> Verdict {
    failing_step(case).map_or(Verdict::Passes, |step| Verdict::Fails { step })
}

fn failing_cases() -> impl Iterator<Item = Case> {
    let cases = (0..).map(generate::from_seed);
    cases.filter(|case| failing_step(case).is_some())
}

#[test]
fn a_case_shrinks_to_what_the_bug_needs() {
    for case in failing_cases().take(5) {
        let shrunk = shrink(&case, verdict);
        assert!(failing_step(&shrunk).is_some());
        let kinds = shrunk.ops.iter().map(Op::kind).collect_vec();
        let needed = [OpKind::Create, OpKind::CreateIndex, OpKind::Scan];
        assert_eq!(kinds, needed, "{}", shrunk.to_text());
        assert_eq!(shrunk.row_count(), 1);
        assert_eq!(shrunk.settings, Default::default());
        let table = shrunk.tables().pop().unwrap();
        assert_eq!(
            [&*table.schema[0].name, &*table.indices[0].name],
            ["c1", "i1"]
        );
    }
}

#[test]
fn a_trigger_tells_the_bug_from_similar_cases() {
    let shrunk = shrink(&failing_cases().next().unwrap(), verdict);
    let trigger = Trigger::derive(&Trace::of(&shrunk), shrunk.ops.len() - 1);
    for case in failing_cases().take(8) {
        let step = failing_step(&case).unwrap();
        assert!(trigger.matches(&Trace::of(&case), step), "{trigger}");
    }
    // A MemWAL's facts tell of rows that the made-up bug does not look at.
    let is_query = |op: &Op| op.kind().is_query() && op.kind().family() != Family::MemWal;
    let cases = (0..60).map(generate::from_seed);
    for case in cases.filter(|case| failing_step(case).is_none()) {
        let trace = Trace::of(&case);
        let mut queries = (0..case.ops.len()).filter(|step| is_query(&case.ops[*step]));
        let matched = queries.find(|step| trigger.matches(&trace, *step));
        assert_eq!(matched, None, "{trigger}\n{}", case.to_text());
    }
}

#[test]
fn out_of_time_keeps_the_best_so_far() {
    let case = failing_cases().next().unwrap();
    let mut budget = 0..6;
    let shrunk = shrink(&case, |case| {
        budget.next().map_or(Verdict::Stop, |_| verdict(case))
    });
    assert!(failing_step(&shrunk).is_some() && shrunk.ops.len() < case.ops.len());
}

const CREATE: &str =
    r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: Int32)], rows: [[1, 2]])"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree)"#;
const ON_BRANCH: &str = r#"INDEX, Branch(name: "x", switch: true), Compact()"#;

/// A fact that ties a trigger to its cause holds for a case with the cause, and not for its near
/// miss, in which one text replaces another.
#[rstest]
#[case::cast(Fact::CastConcurrently, [r#"path: "a""#, r#"path: "b""#],
    r#"Stage(name: "w"), Append(columns: ["a"], rows: [[5]]), AlterColumn(path: "a", data_type: Int64), Commit(name: "w")"#)]
#[case::drop(Fact::DroppedConcurrently, [r#"name: "a""#, r#"name: "b""#],
    r#"Stage(name: "w"), INDEX, DropColumn(name: "a"), Commit(name: "w")"#)]
#[case::inherited(Fact::InheritedIndex, ["switch: true", "switch: false"], ON_BRANCH)]
#[case::own_index(Fact::InheritedIndex,
    ["Compact()", r#"DropIndex(name: "i"), CreateIndex(name: "j", column: "a", kind: BTree), Compact()"#], ON_BRANCH)]
#[case::lists(Fact::Uses(Role::Filter, Syntax::JoinsLists), [r#"In("a", [2])"#, r#"Or(Eq("b", 1), In("a", [2]))"#],
    r#"Scan(filter: Not(And(In("a", [1]), In("a", [2]))))"#)]
fn a_near_miss_lacks_the_fact(#[case] fact: Fact, #[case] miss: [&str; 2], #[case] ops: &str) {
    let has_fact = |ops: &str| {
        let case = parse(&format!("{CREATE}, {}", ops.replace("INDEX", INDEX))).unwrap();
        let steps = Trigger::derive(&Trace::of(&case), case.ops.len() - 1).steps;
        let mut columns = steps.last().unwrap().columns.values();
        columns.any(|facts| facts.contains(&fact))
    };
    assert!(has_fact(ops));
    assert!(!has_fact(&ops.replace(miss[0], miss[1])));
}
