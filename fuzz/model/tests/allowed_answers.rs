// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where Lance has a choice of answers, the checks take each right one and no wrong one.

pub mod common;

use common::*;
use lance_fuzz_model::base::compare::Answer;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::schema::pick;
use lance_fuzz_model::base::symptom::Symptom::{self, ExtraRow, MissingRow, WrongCell, WrongOrder};
use lance_fuzz_model::ops::errors::CAST_LOSSY;
use lance_fuzz_model::ops::read::sql::Reference;
use lance_fuzz_model::ops::read::{Tuning, check as read};
use lance_fuzz_model::ops::vector::check as vector;

fn symptom_of(verdict: Result<(), Mismatch>) -> Option<Symptom> {
    verdict.err().map(|mismatch| mismatch.symptom)
}

/// Rows 1 and 2 tie, row 4 has no distance, and row 5 has no vector.
const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "v", type: FixedSizeList(Float32, 1))],
    rows: [[0, [0]], [1, [1]], [2, [-1]], [3, [2]], [4, [NaN]], [5, None]])"#;
const DISTANCES: [f64; 6] = [0.0, 1.0, 1.0, 4.0, f64::NAN, f64::NAN];

/// The last op, the table that it runs on, and an answer with the rows at these positions.
fn answering(ops: &str, ids: &[usize]) -> (Table, Op, Answer) {
    let mut case = parse(ops).unwrap();
    let table = Table::clone(&case.tables()[case.ops.len() - 1]);
    let (schema, rows) = (table.schema.clone(), pick(&table.rows, ids));
    (table, case.ops.pop().unwrap(), Answer { schema, rows })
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
    let query = format!(r#"{CREATE}, Nearest(column: "v", query: [0.0], k: {k})"#);
    let (table, Op::Nearest(op), answer) = answering(&query, ids) else {
        unreachable!()
    };
    let verdict = vector::nearest(&table, &op, &answer, &pick(&DISTANCES, ids));
    assert_eq!(symptom_of(verdict), symptom);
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
    let query = format!(r#"{CREATE}, Scan(filter: Lt("id", 5), limit: 2, offset: 1)"#);
    let (table, Op::Scan(op), answer) = answering(&query, ids) else {
        unreachable!()
    };
    let verdict = read::indexed_scan(&table, &op, &answer);
    assert_eq!(symptom_of(verdict), symptom);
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
    let alter = format!(r#"AlterColumn(path: "a", data_type: {to})"#);
    let case = parse(&format!("{create}, {alter}")).unwrap();
    let expectation = case.states()[1].expect(&case.ops[1]).unwrap();
    assert!(expectation.success.is_some());
    assert_eq!(expectation.errors.contains(&CAST_LOSSY), may_be_refused);
}

/// At distances 0, 1, 4 and 9 from the query.
const ON_A_RAY: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "v", type: FixedSizeList(Float32, 1))],
    rows: [[0, [0]], [1, [1]], [2, [2]], [3, [3]]])"#;
const INF: f64 = f64::INFINITY;
const POSTFILTER: &str = r#"k: 3, filter: Ne("id", 0), prefilter: false"#;
const FEW_PASS: &str = r#"k: 2, filter: Lt("id", 2), nprobes: Auto"#;

/// A search through an index must give just what that index and those options promise.
#[rstest]
#[case::estimates("IvfSq", "k: 2", &[(3, 0.5), (1, 0.7)], None)]
#[case::too_few_estimates("IvfSq", "k: 2", &[(0, 0.0)], Some(MissingRow))]
#[case::falling_estimates("IvfSq", "k: 2", &[(0, 0.7), (1, 0.5)], Some(WrongOrder))]
#[case::refined("IvfSq", "k: 2, refine_factor: 1", &[(1, 1.0), (3, 9.0)], None)]
#[case::not_refined("IvfSq", "k: 2, refine_factor: 1", &[(1, 1.0), (3, 8.0)], Some(WrongCell))]
#[case::all_refined("IvfSq", "k: 2, refine_factor: 2", &[(1, 1.0), (3, 9.0)], Some(MissingRow))]
#[case::a_walk_misses("IvfHnswFlat", "k: 2", &[(2, 4.0)], None)]
#[case::a_walk_does_not_estimate("IvfHnswFlat", "k: 2", &[(2, 3.0)], Some(WrongCell))]
#[case::a_walk_repeats("IvfHnswFlat", "k: 2", &[(2, 4.0), (2, 4.0)], Some(ExtraRow))]
#[case::one_probe("IvfFlat", "k: 2, nprobes: Only(1)", &[], None)]
#[case::adaptive("IvfFlat", "k: 2, nprobes: Auto", &[(2, 4.0), (3, 9.0)], None)]
#[case::adaptive_stops_early("IvfFlat", "k: 2, nprobes: Auto", &[(0, 0.0)], Some(MissingRow))]
#[case::unscored("IvfFlat", FEW_PASS, &[(0, 0.0), (1, INF)], None)]
#[case::unscored_among_many("IvfFlat", "k: 2, nprobes: Auto", &[(0, 0.0), (1, INF)], Some(WrongCell))]
#[case::other_metric("IvfSq", "k: 1, metric: Dot", &[(0, 0.5)], Some(WrongCell))]
#[case::postfilter("IvfFlat", POSTFILTER, &[(1, 1.0), (2, 4.0)], None)]
#[case::postfilter_short("IvfFlat", POSTFILTER, &[(1, 1.0)], Some(MissingRow))]
#[case::postfilter_as_prefilter("IvfFlat", POSTFILTER, &[(1, 1.0), (2, 4.0), (3, 9.0)], Some(ExtraRow))]
#[case::range("IvfFlat", "k: 9, lower_bound: 1.0, upper_bound: 9.0", &[(1, 1.0), (2, 4.0)], None)]
#[case::lower_is_inclusive("IvfFlat", "k: 9, lower_bound: 4.0", &[(3, 9.0)], Some(MissingRow))]
#[case::upper_is_exclusive("IvfFlat", "k: 9, upper_bound: 1.0", &[(0, 0.0), (1, 1.0)], Some(ExtraRow))]
#[case::estimate_out_of_range("IvfSq", "k: 9, upper_bound: 1.0", &[(0, 1.5)], Some(ExtraRow))]
fn through_an_index(
    #[case] kind: &str,
    #[case] options: &str,
    #[case] found: &[(usize, f64)],
    #[case] symptom: Option<Symptom>,
) {
    let index = format!(r#"CreateIndex(name: "i", column: "v", kind: {kind})"#);
    let ops = format!(r#"{ON_A_RAY}, {index}, Nearest(column: "v", query: [0.0], {options})"#);
    let (ids, distances): (Vec<_>, Vec<_>) = found.iter().copied().unzip();
    let (table, Op::Nearest(op), answer) = answering(&ops, &ids) else {
        unreachable!()
    };
    let verdict = vector::indexed_nearest(&table, &op, &answer, &distances);
    assert_eq!(symptom_of(verdict), symptom);
}

const WITH_TIES: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "k", type: Float64), (name: "s", type: Utf8)],
    rows: [[1, 1.0, "a"], [2, 2.0, "a"], [3, 2.0, "a"], [4, None, "a"]])"#;

fn ids(ids: &[i128]) -> Answer {
    Answer {
        schema: vec![Field::new("id", Type::Int32)],
        rows: ids.iter().map(|id| vec![Value::Int(*id)]).collect(),
    }
}

#[rstest]
#[case(&[1, 2], None)]
#[case(&[1, 3], None)]
#[case(&[2, 1], Some(WrongOrder))]
#[case(&[1, 4], Some(WrongOrder))]
#[case(&[1, 1], Some(ExtraRow))]
#[case(&[1], Some(MissingRow))]
fn only_ties_are_left_to_lance(#[case] actual: &[i128], #[case] symptom: Option<Symptom>) {
    let query = r#"Sql(select: [(column: "id")], order: [(column: "k")], limit: 2)"#;
    let (table, Op::Sql(op), _) = answering(&format!("{WITH_TIES}, {query}"), &[]) else {
        unreachable!()
    };
    let reference = Reference::of(&table, &op).unwrap();
    let verdict = reference.judge(&reference.own_answer().unwrap(), &ids(actual));
    assert_eq!(symptom_of(verdict), symptom);
}

#[test]
fn an_index_may_not_move_a_row_to_another_part() {
    let unindexed = [ids(&[1, 2]), ids(&[3]), ids(&[])];
    assert!(read::same_parts(&unindexed, &unindexed).is_ok());
    let wrong = read::same_parts(&unindexed, &[ids(&[1]), ids(&[2, 3]), ids(&[])]).unwrap_err();
    assert_eq!(wrong.check, Check::Invariance);
    assert_eq!(wrong.symptom, MissingRow);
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

const KEYED: &str = r#"Create(schema: [(name: "id", type: Int32, nullable: false, metadata: {"lance-schema:unenforced-primary-key": "true"}), (name: "n", type: Int32)], rows: [[1, 10]])"#;
const BUMP: &str = r#"Update(set: [("n", Add("n", 1))])"#;
const APPEND: &str = r#"Append(columns: ["id", "n"], rows: [[2, 20]])"#;
const INSERT: &str = r#"MergeInsert(on: ["id"], columns: ["id", "n"], rows: [[2, 21]], when_not_matched: InsertAll)"#;

/// The rows of each table that the commit may leave.
fn outcomes(staged: &str, concurrent: &str) -> Vec<String> {
    let ops = format!(r#"{KEYED}, Stage(name: "a"), {staged}, {concurrent}, Commit(name: "a")"#);
    let case = parse(&ops).unwrap();
    let expectation = case.states()[4].expect(&case.ops[4]).unwrap();
    let effects = expectation.success.iter().chain(&expectation.others);
    let tables = effects.map(|effect| &effect.table.as_ref().unwrap().rows);
    let rows = tables.map(|rows| rows.iter().map(|row| row.iter().join(":")).join(" "));
    rows.dedup().collect()
}

#[rstest]
#[case::an_update_is_rebased_or_run_again(BUMP, APPEND, &["1:11 2:20", "1:11 2:21"])]
#[case::no_update_is_lost(BUMP, BUMP, &["1:12"])]
#[case::no_deleted_row_returns(BUMP, r#"Delete(filter: Eq("id", 1))"#, &[""])]
#[case::an_overlay_wins_even_with_the_value_that_it_read(
    r#"Overlay(on: "id", columns: ["n"], rows: [[1, 10]])"#,
    r#"WriteColumns(on: "id", columns: ["n"], rows: [[1, 12]])"#, &["1:10"])]
#[case::a_declared_key_stays_unique(INSERT, APPEND, &["1:10 2:20"])]
#[case::rows_follow_a_rename_and_a_cast(
    APPEND, r#"AlterColumn(path: "n", rename: "m", data_type: Int64)"#, &["1:10 2:20"])]
#[case::no_null_lands_in_a_column_that_has_become_required(
    &APPEND.replace("20", "None"), r#"AlterColumn(path: "n", nullable: false)"#, &[])]
fn a_stale_write(#[case] staged: &str, #[case] concurrent: &str, #[case] tables: &[&str]) {
    assert_eq!(outcomes(staged, concurrent), tables);
}

/// On Lance 14 a negative NaN is below every number, and on 15 above them.
#[test]
fn each_case_keeps_the_meanings_of_its_release() {
    let ops = r#"Append(columns: ["id", "n"], rows: [[2, -NaN]]), Delete(filter: Eq("id", 1)),
        Checkout(at: Back(1)), Scan(filter: Lt("n", 0.0)),
        Branch(name: "b", switch: true), Scan(filter: Lt("n", 0.0)), Switch(to: "main"),
        WalInit(), WalOpen(), WalPut(columns: ["id", "n"], rows: [[3, -NaN]]),
        WalScan(filter: Lt("n", 0.0))"#;
    let create = KEYED.replace(r#""n", type: Int32"#, r#""n", type: Float64"#);
    let text = format!("Case(format: 2, ops: [{create}, {ops}])");
    let cases = [14, 15].map(|major| text::parse(text.as_bytes(), Major(major)).unwrap());
    let answer = |(op, model): (&Op, Model)| match op {
        Op::Scan(op) => Some(read::scan_answer(&model.table, op).unwrap()),
        Op::WalScan(op) => model.wal.scan(&model.table, op).ok().map(|(all, _)| all),
        _ => None,
    };
    let found = cases.map(|case| {
        let answers = case.ops.iter().zip(case.states()).filter_map(answer);
        answers.map(|answer| answer.rows.len()).collect_vec()
    });
    assert_eq!(found, [[1, 1, 2], [0, 0, 0]]);
}
