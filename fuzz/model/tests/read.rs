// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the checks of reads allow Lance, and what the generator asks of it.

use std::collections::BTreeSet;

use lance_fuzz_model::check::Answer;
use lance_fuzz_model::check::read::{self, Reference};
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::finding::Check;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::read::Tuning;
use lance_fuzz_model::symptom::Symptom;
use lance_fuzz_model::trigger::forms;
use lance_fuzz_model::types::{Field, Type};
use lance_fuzz_model::value::Value;
use lance_fuzz_model::{Case, generate, text};
use rstest::rstest;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "k", type: Float64), (name: "s", type: Utf8)],
    rows: [[1, 1.0, "a"], [2, 2.0, "a"], [3, 2.0, "a"], [4, None, "a"]])"#;

fn parse(op: &str) -> Result<Case, String> {
    let text = format!("Case(format: 1, ops: [{CREATE}, {op}])");
    text::parse(text.as_bytes()).map_err(|error| error.to_string())
}

fn ids(ids: &[i128]) -> Answer {
    Answer {
        schema: vec![Field::new("id", Type::Int32)],
        rows: ids.iter().map(|id| vec![Value::Int(*id)]).collect(),
    }
}

#[rstest]
#[case(&[1, 2], None)]
#[case(&[1, 3], None)]
#[case(&[2, 1], Some(Symptom::WrongOrder))]
#[case(&[1, 4], Some(Symptom::WrongOrder))]
#[case(&[1, 1], Some(Symptom::ExtraRow))]
#[case(&[1], Some(Symptom::MissingRow))]
fn only_ties_are_left_to_lance(#[case] actual: &[i128], #[case] symptom: Option<Symptom>) {
    let case = parse(r#"Sql(select: [(column: "id")], order: [(column: "k")], limit: 2)"#).unwrap();
    let Op::Sql(op) = &case.ops[1] else {
        panic!("{case:?}");
    };
    let reference = Reference::of(&Model::tables(&case)[1], op).unwrap();
    let verdict = reference.judge(&reference.own_answer().unwrap(), &ids(actual));
    assert_eq!(verdict.err().map(|it| it.symptom), symptom);
}

#[test]
fn an_index_may_not_move_a_row_to_another_part() {
    let unindexed = [ids(&[1, 2]), ids(&[3]), ids(&[])];
    assert!(read::same_parts(&unindexed, &unindexed).is_ok());
    let wrong = read::same_parts(&unindexed, &[ids(&[1]), ids(&[2, 3]), ids(&[])]).unwrap_err();
    assert_eq!(
        (wrong.check, wrong.symptom),
        (Check::Invariance, Symptom::MissingRow)
    );
}

#[rstest]
#[case(r#"Scan(filter: Of("s", [Upper], Eq("it", "A")))"#, "only Partition")]
#[case(r#"Scan(filter: Eq("id", None))"#, "use IsNull")]
#[case(r#"Scan(filter: Columns("id", Lt, "s"))"#, "cannot be compared")]
#[case(
    r#"Partition(filter: Of("id", [Divide(0)], IsNull("it")))"#,
    "bad argument"
)]
#[case(
    r#"Partition(filter: Of("s", [Matches("(")], Flag("it")))"#,
    "bad argument"
)]
#[case(r#"Partition(filter: Of("s", [Upper], Eq("s", "A")))"#, "no column s")]
#[case(r#"Sql(aggregates: [Sum(column: "k")])"#, "no one right answer")]
#[case(r#"Sql(aggregates: [Rows], limit: 1)"#, "no order, limit or offset")]
#[case(r#"Sql(tuning: (unordered: true))"#, "tuned only by")]
#[case(
    r#"Sql(aggregates: [Min(column: "id"), Min(column: "id", calls: [Cast(Int64)])])"#,
    "twice"
)]
#[case("Paging(rows: 0)", "at least 1")]
fn a_read_that_makes_no_sense_is_refused_with_its_cause(#[case] op: &str, #[case] cause: &str) {
    let error = parse(op).unwrap_err();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_large_table_is_not_read_a_row_at_a_time() {
    let tuning = Tuning {
        batch_size: Some(1),
        batch_size_bytes: Some(1),
        ..Tuning::default()
    };
    assert_eq!(tuning.affordable(512), tuning);
    assert_eq!(tuning.affordable(16_384).sizes(), [("batch_size", 32)]);
}

#[test]
fn every_form_of_read_is_generated() {
    let mut seen = BTreeSet::new();
    for case in (0..400).map(generate::from_seed) {
        let tables = Model::tables(&case);
        seen.extend(
            case.ops
                .iter()
                .zip(&tables)
                .flat_map(|(op, table)| forms(op, table)),
        );
    }
    let wanted = "filter IS TRUE, filter IS FALSE, filter IS UNKNOWN, filter IS DISTINCT, \
        filter LIKE, filter starts_with, filter contains, filter contains_tokens, literal NULL, \
        filter array_has, filter nested, filter json_get, filter JSON path, filter two lists, \
        filter against a column, filter cast, filter arithmetic, filter regex, computed cast, \
        filter string function, order_by, group key, aggregate sum, through the scanner, \
        through Dataset::sql, projected nested, from a fragment, falling offsets, \
        repeated offsets, batch_size zero, batch_size huge, fragment_readahead, use_stats false, \
        target_parallelism, materialization AllLate, cache_bytes zero";
    let missing: Vec<_> = wanted
        .split(", ")
        .filter(|it| !seen.contains(*it))
        .collect();
    assert_eq!(missing, [""; 0]);
}
