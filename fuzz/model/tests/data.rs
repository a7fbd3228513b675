// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The shapes of data that the generator must reach, and bad declarations of them.

use std::collections::BTreeSet;

use lance_fuzz_model::bind::NoSource;
use lance_fuzz_model::generate::Generator;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::OpKind;
use lance_fuzz_model::source::Source;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::{Class, PACKED, PRIMARY_KEY, Type};
use lance_fuzz_model::{knobs, text};
use rstest::rstest;

/// What is remarkable about a new table.
fn shapes(op: &Op) -> Vec<&'static str> {
    let source = Source::of(op, &Table::default()).unwrap();
    let mut found = Vec::new();
    for (at, column) in source.fields.iter().enumerate() {
        let cells = source.batches[0].rows.iter().map(|row| &row[at]);
        let distinct: BTreeSet<_> = cells.filter(|it| !it.is_null()).collect();
        let is_narrow = matches!(&column.ty, Type::Dictionary(keys, _) if **keys == Type::Int8);
        let has_fixed_structs =
            |ty: &Type| matches!(ty, Type::FixedSizeList(item, _) if item.class() == Class::Struct);
        let fields = column.tree();
        let shapes = [
            ("every dictionary key", is_narrow && distinct.len() == 128),
            ("required field", fields[1..].iter().any(|it| it.required)),
            ("three levels", column.ty.depth() == 4),
            (
                "fixed-size list of structs",
                column.ty.any(&has_fixed_structs),
            ),
            ("map", column.ty.class() == Class::Map),
            ("blob", column.ty == Type::Blob),
            ("legacy blob", column.ty == Type::LegacyBlob),
            ("packed", column.is_marked(PACKED)),
            ("primary key", column.is_marked(PRIMARY_KEY)),
            (
                "odd nested name",
                fields[1..].iter().any(|it| !it.name.is_plain()),
            ),
        ];
        found.extend(
            shapes
                .into_iter()
                .filter_map(|(name, is_so)| is_so.then_some(name)),
        );
    }
    found
}

#[test]
fn new_tables_come_in_every_shape() {
    let mut seen = BTreeSet::new();
    for seed in 0..20_000 {
        let mut generator = Generator::new(seed, None, &NoSource);
        let (settings, create) = (generator.settings(), generator.op_of(OpKind::Create));
        seen.extend(
            generator
                .bind(settings, vec![create])
                .ops
                .iter()
                .flat_map(shapes),
        );
        if seen.len() == 10 {
            return;
        }
    }
    panic!("only {seen:?}");
}

#[test]
fn workers_draw_every_knob_and_also_none() {
    let sets: Vec<_> = (0..40).map(knobs::draw).collect();
    assert!(sets.iter().any(|it| it.is_empty()));
    assert_eq!(
        sets.iter()
            .flat_map(|it| it.keys())
            .collect::<BTreeSet<_>>()
            .len(),
        knobs::KNOWN.len()
    );
}

#[rstest]
#[case(r#"(knobs: {"LD_PRELOAD": "x"})"#, "Int32", "rows: []", "not a knob")]
#[case(
    r#"(knobs: {"LANCE_MAX_IOP_SIZE": "x"})"#,
    "Int32",
    "rows: []",
    "is one of"
)]
#[case("()", "Int32", "bulk: (rows: 5)", "at least one literal row")]
#[case(
    "()",
    "Int32",
    "rows: [[1]], bulk: (rows: 4000000000)",
    "at most 70000"
)]
#[case(
    "()",
    "Int32",
    r#"rows: [[1]], bulk: (rows: 5, patterns: {"a": Runs(0)})"#,
    "at least 1"
)]
#[case(
    "()",
    "Int32",
    r#"rows: [[1]], bulk: (rows: 5, patterns: {"b": Rising})"#,
    "no column b"
)]
#[case(
    "()",
    "Map(Utf8, Int8)",
    r#"rows: [[["k", 1, "k", 2]]]"#,
    "is not a value"
)]
#[case("()", "Map(Utf8, Int8)", r#"rows: [[["k"]]]"#, "is not a value")]
#[case("()", "Json", r#"rows: [["{"]]"#, "is not a value")]
#[case("()", "List(Blob)", "rows: []", "a column of its own")]
#[case(
    "()",
    r#"Int32, meta: {"lance-schema:unenforced-primary-key": "true"}"#,
    "rows: []",
    "a required field"
)]
#[case(
    "()",
    r#"Utf8, meta: {"ARROW:extension:name": "arrow.json"}"#,
    "rows: []",
    "spelled as a type"
)]
#[case(
    "()",
    r#"Int32), (name: "b", type: Int32"#,
    r#"rows: [[1, 1]]), AddData(name: "b", type: Int32, required: true, from: Stream, on: "a", rows: [[2, 2]]"#,
    "no value of the required"
)]
fn a_bad_declaration_is_refused_with_its_cause(
    #[case] settings: &str,
    #[case] ty: &str,
    #[case] rest: &str,
    #[case] cause: &str,
) {
    let case = format!(
        r#"Case(format: 1, settings: {settings}, ops: [Create(schema: [(name: "a", type: {ty})], {rest})])"#
    );
    let error = text::parse(case.as_bytes()).unwrap_err();
    assert!(error.cause.contains(cause), "{error}");
}
