// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A search through an index is held to just what that index and those options promise.

use lance_fuzz_model::check::{Answer, vector};
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::symptom::Symptom::{self, ExtraRow, MissingRow, WrongCell, WrongOrder};
use lance_fuzz_model::table::pick;
use lance_fuzz_model::text;
use rstest::rstest;

/// At distances 0, 1, 4 and 9 from the query.
const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "v", type: FixedSizeList(Float32, 1))],
    rows: [[0, [0]], [1, [1]], [2, [2]], [3, [3]]])"#;
const INF: f64 = f64::INFINITY;
const POSTFILTER: &str = r#"k: 3, filter: Ne("id", 0), postfilter: true"#;
const FEW_PASS: &str = r#"k: 2, filter: Lt("id", 2), probes: Auto"#;

#[rstest]
#[case::estimates("IvfSq", "k: 2", &[(3, 0.5), (1, 0.7)], None)]
#[case::too_few_estimates("IvfSq", "k: 2", &[(0, 0.0)], Some(MissingRow))]
#[case::falling_estimates("IvfSq", "k: 2", &[(0, 0.7), (1, 0.5)], Some(WrongOrder))]
#[case::refined("IvfSq", "k: 2, refine: 1", &[(1, 1.0), (3, 9.0)], None)]
#[case::not_refined("IvfSq", "k: 2, refine: 1", &[(1, 1.0), (3, 8.0)], Some(WrongCell))]
#[case::all_refined("IvfSq", "k: 2, refine: 2", &[(1, 1.0), (3, 9.0)], Some(MissingRow))]
#[case::a_walk_misses("IvfHnswFlat", "k: 2", &[(2, 4.0)], None)]
#[case::a_walk_does_not_estimate("IvfHnswFlat", "k: 2", &[(2, 3.0)], Some(WrongCell))]
#[case::a_walk_repeats("IvfHnswFlat", "k: 2", &[(2, 4.0), (2, 4.0)], Some(ExtraRow))]
#[case::one_probe("IvfFlat", "k: 2, probes: Only(1)", &[], None)]
#[case::adaptive("IvfFlat", "k: 2, probes: Auto", &[(2, 4.0), (3, 9.0)], None)]
#[case::adaptive_stops_early("IvfFlat", "k: 2, probes: Auto", &[(0, 0.0)], Some(MissingRow))]
#[case::unscored("IvfFlat", FEW_PASS, &[(0, 0.0), (1, INF)], None)]
#[case::unscored_among_many("IvfFlat", "k: 2, probes: Auto", &[(0, 0.0), (1, INF)], Some(WrongCell))]
#[case::other_metric("IvfSq", "k: 1, metric: Dot", &[(0, 0.5)], Some(WrongCell))]
#[case::postfilter("IvfFlat", POSTFILTER, &[(1, 1.0), (2, 4.0)], None)]
#[case::postfilter_short("IvfFlat", POSTFILTER, &[(1, 1.0)], Some(MissingRow))]
#[case::postfilter_as_prefilter("IvfFlat", POSTFILTER, &[(1, 1.0), (2, 4.0), (3, 9.0)], Some(ExtraRow))]
#[case::range("IvfFlat", "k: 9, lower: 1.0, upper: 9.0", &[(1, 1.0), (2, 4.0)], None)]
#[case::lower_is_inclusive("IvfFlat", "k: 9, lower: 4.0", &[(3, 9.0)], Some(MissingRow))]
#[case::upper_is_exclusive("IvfFlat", "k: 9, upper: 1.0", &[(0, 0.0), (1, 1.0)], Some(ExtraRow))]
#[case::estimate_out_of_range("IvfSq", "k: 9, upper: 1.0", &[(0, 1.5)], Some(ExtraRow))]
fn through_an_index(
    #[case] kind: &str,
    #[case] options: &str,
    #[case] found: &[(usize, f64)],
    #[case] symptom: Option<Symptom>,
) {
    let text = format!(
        r#"Case(format: 1, ops: [{CREATE}, CreateIndex(name: "i", column: "v", kind: {kind}),
            Nearest(column: "v", query: [0.0], {options})])"#
    );
    let case = text::parse(text.as_bytes()).unwrap();
    let (table, Op::Nearest(op)) = (&Model::tables(&case)[2], &case.ops[2]) else {
        unreachable!()
    };
    let (ids, distances): (Vec<_>, Vec<_>) = found.iter().copied().unzip();
    let answer = Answer {
        schema: table.schema.clone(),
        rows: pick(&table.rows, &ids),
    };
    let verdict = vector::indexed_nearest(table, op, &answer, &distances);
    assert_eq!(verdict.err().map(|it| it.symptom), symptom);
}
