// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where Lance has a choice of answers, the checks take each right one and no wrong one.

use lance_fuzz_model::check::{Answer, read, vector};
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::expect::refusal::CAST_LOSSY;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::symptom::Symptom::{self, ExtraRow, MissingRow, WrongOrder};
use lance_fuzz_model::table::{Table, pick};
use lance_fuzz_model::text;
use rstest::rstest;

/// Rows 1 and 2 tie, row 4 has no distance, and row 5 has no vector.
const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "v", type: FixedSizeList(Float32, 1))],
    rows: [[0, [0]], [1, [1]], [2, [-1]], [3, [2]], [4, [NaN]], [5, None]])"#;
const DISTANCES: [f64; 6] = [0.0, 1.0, 1.0, 4.0, f64::NAN, f64::NAN];

fn answering(query: &str, ids: &[usize]) -> (Table, Op, Answer) {
    let text = format!("Case(format: 1, ops: [{CREATE}, {query}])");
    let case = text::parse(text.as_bytes()).unwrap();
    let table = Table::clone(&Model::tables(&case)[1]);
    let answer = Answer {
        schema: table.schema.clone(),
        rows: pick(&table.rows, ids),
    };
    (table, case.ops[1].clone(), answer)
}

#[rstest]
#[case(2, &[0, 1], None)]
#[case(2, &[0, 2], None)]
#[case(9, &[0, 2, 1, 3], None)]
#[case(9, &[0, 2, 1, 3, 4], None)]
#[case::farther(2, &[0, 3], Some(MissingRow))]
#[case::nothing(2, &[], Some(MissingRow))]
#[case::undefined_in_place_of_a_near_one(2, &[0, 4], Some(MissingRow))]
#[case::too_many(2, &[0, 1, 2], Some(ExtraRow))]
#[case::twice(2, &[0, 0], Some(ExtraRow))]
#[case::no_vector(9, &[0, 1, 2, 3, 5], Some(ExtraRow))]
fn neighbours(#[case] k: u32, #[case] ids: &[usize], #[case] symptom: Option<Symptom>) {
    let query = format!(r#"Nearest(column: "v", query: [0.0], k: {k})"#);
    let (table, Op::Nearest(op), answer) = answering(&query, ids) else {
        unreachable!()
    };
    let verdict = vector::nearest(&table, &op, &answer, &pick(&DISTANCES, ids));
    assert_eq!(verdict.err().map(|it| it.symptom), symptom);
}

#[rstest]
#[case(&[1, 2], None)]
#[case(&[2, 4], None)]
#[case::short(&[1], Some(MissingRow))]
#[case::no_match(&[1, 5], Some(ExtraRow))]
#[case::twice(&[1, 1], Some(ExtraRow))]
#[case::reversed(&[2, 1], Some(WrongOrder))]
#[case::before_the_offset(&[0, 1], Some(WrongOrder))]
fn a_page_through_an_index(#[case] ids: &[usize], #[case] symptom: Option<Symptom>) {
    let query = r#"Scan(filter: Lt("id", 5), limit: 2, offset: 1)"#;
    let (table, Op::Scan(op), answer) = answering(query, ids) else {
        unreachable!()
    };
    let verdict = read::indexed_scan(&table, &op, &answer);
    assert_eq!(verdict.err().map(|it| it.symptom), symptom);
}

#[rstest]
#[case::overflows("Float64", "1e300", "Float32", true)]
#[case::is_cut("Timestamp(Millisecond)", "1500", "Timestamp(Second)", true)]
#[case::is_rounded("Decimal128(9, 2)", "125", "Decimal128(9, 1)", true)]
#[case::is_exact("Timestamp(Millisecond)", "2000", "Timestamp(Second)", false)]
fn only_a_lossy_cast_may_be_refused(
    #[case] from: &str,
    #[case] value: &str,
    #[case] to: &str,
    #[case] may_be_refused: bool,
) {
    let create = format!(r#"Create(schema: [(name: "a", type: {from})], rows: [[{value}]])"#);
    let text = format!(r#"Case(format: 1, ops: [{create}, AlterColumn(name: "a", cast: {to})])"#);
    let case = text::parse(text.as_bytes()).unwrap();
    let mut model = Model::new(&case.settings);
    model.assume(&case.ops[0]).unwrap();
    let expectation = model.expect(&case.ops[1]).unwrap();
    assert!(expectation.success.is_some());
    assert_eq!(expectation.refusals.contains(&CAST_LOSSY), may_be_refused);
}
