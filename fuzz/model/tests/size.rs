// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a case may cost in memory.

use lance_fuzz_model::expect::Model;
use lance_fuzz_model::limits::MAX_CASE_BYTES;
use lance_fuzz_model::{Case, generate, text};
use rstest::rstest;

const CREATE: &str = r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: Utf8)], rows: [[1, "x"]], bulk: (rows: ROWS))"#;

/// The first op is on line 2.
fn parse(rows: usize, ops: &str) -> Result<Case, text::ParseError> {
    let create = CREATE.replace("ROWS", &rows.to_string());
    let ops = ops.replace("LONG", &format!("{:?}", "x".repeat(65_000)));
    text::parse(format!("Case(format: 1, ops: [\n{create},\n{ops}])").as_bytes())
}

#[rstest]
#[case(r#"AddColumn(name: "c", type: Utf8, sql: Literal(LONG))"#)]
#[case(r#"AddData(name: "c", type: Utf8, from: Stream, on: "a", rows: [[1, LONG]])"#)]
#[case(r#"Update(set: [("b", Concat("b", LONG))])"#)]
#[case(r#"MergeInsert(on: ["a"], columns: ["a", "b"], rows: [[1, LONG]], matched: Update)"#)]
#[case(r#"UpdateColumns(on: "a", columns: ["b"], rows: [[1, LONG]])"#)]
fn a_long_value_in_every_row_is_refused(#[case] op: &str) {
    parse(100, op).unwrap();
    let error = parse(70_000, op).unwrap_err();
    assert!(error.cause.contains("1073741824 bytes"), "{error}");
    assert_eq!(error.line, 3);
}

#[rstest]
#[case("")]
#[case(r#"Stage(name: "s"), "#)]
fn every_version_counts(#[case] prefix: &str) {
    let update = r#"Update(set: [("b", Literal(LONG))]),"#;
    let updates = |count| {
        let staged = |nth| {
            format!(
                "{}{update}",
                prefix.replace("\"s\"", &format!("\"s{nth}\""))
            )
        };
        (0..count).map(staged).collect::<String>()
    };
    parse(1500, &updates(10)).unwrap();
    let error = parse(1500, &updates(12)).unwrap_err();
    assert!(error.cause.contains("1073741824 bytes"), "{error}");
}

#[test]
fn an_append_copies_no_row() {
    let append = r#"Append(columns: ["a", "b"], rows: [[2, "y"]], bulk: (rows: 100)),"#;
    let states = Model::states(&parse(100, &append.repeat(9)).unwrap());
    let (first, last) = (&states[1], &states[10]);
    assert_eq!(
        (last.table.rows.len(), last.bytes),
        (1000, 10 * first.bytes)
    );
    let address = |model: &Model| {
        let (row, mark) = model.table.rows.iter().zip(&model.table.marks).next()?;
        Some((std::ptr::from_ref(row), std::ptr::from_ref(mark)))
    };
    assert_eq!(address(first).unwrap(), address(last).unwrap());
}

/// The generator drops an op that does not fit, so it must not come near the limit.
#[test]
fn generated_cases_are_far_from_the_limit() {
    for seed in 0..300 {
        let last = Model::states(&generate::from_seed(seed)).pop().unwrap();
        assert!(
            last.bytes < MAX_CASE_BYTES / 2,
            "seed {seed}: {}",
            last.bytes
        );
    }
}
