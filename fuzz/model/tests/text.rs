// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Case files as people save, type and truncate them, and what a case may cost in memory.

pub mod common;

use common::*;
use lance_fuzz_model::base::limits::*;

const CLEAN: &str = r#"Case(
    format: 2,
    ops: [
        Create(schema: [(name: "a", type: Int8)], rows: [[1]]),
        // A comment.
        Delete(filter: Eq("a", 1)),
    ],
)
"#;

#[rstest]
#[case::crlf(CLEAN.replace('\n', "\r\n"))]
#[case::byte_order_mark(format!("\u{feff}{CLEAN}"))]
#[case::comments(format!("// Why.\n/* And how. */\n{CLEAN}// The end."))]
#[case::blank_lines(format!("\n\n{}", CLEAN.replace('\n', "\n\n")))]
#[case::utf_16(Vec::from_iter(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes)))]
fn a_saved_case_is_the_clean_one(#[case] saved: impl AsRef<[u8]>) {
    let case = generate::decode(saved.as_ref(), Major::default());
    assert_eq!(case.unwrap(), CLEAN.parse().unwrap());
}

#[rstest]
#[case::op("Delete", "Delet", 6, "Delet")]
#[case::option("rows:", "row:", 4, "`row`")]
#[case::header("Case(", "Csae(", 1, "Csae")]
#[case::no_break_space("rows: ", "rows:\u{a0}", 4, "U+00A0")]
#[case::curly_quote(r#"name: "a""#, "name: \u{201c}a\u{201d}", 4, "U+201C")]
#[case::colour_code("Delete", "\u{1b}[1mDelete", 6, "U+001B")]
#[case::column(r#"Eq("a""#, r#"Eq("b""#, 6, "there is no column b")]
#[case::value("[[1]]", "[[300]]", 4, "300 is not a value of type Int8")]
#[case::width("[[1]]", "[[1, 2]]", 4, "2 values for 1 columns")]
#[case::newer("format: 2,", "format: 3, novelty: true,", 2, "update lance-fuzz")]
#[case::no_format("format: 2,", "", 8, "format")]
#[case::variable("2,", r#"2, settings: (env: {"LD_PRELOAD": "x"}),"#, 2, "not an env")]
#[case::env(
    "2,",
    r#"2, settings: (env: {"LANCE_MAX_IOP_SIZE": ""}),"#,
    2,
    "one of"
)]
#[case::zero_size("[[1]]", "[[1]], source_batch_size: 0", 4, "at least 1")]
#[case::rows("[[1]]", &format!("[{}]", "[1],".repeat(MAX_ROWS + 1)), 4, "at most 4096 rows")]
#[case::ops("// A comment.", &"Reopen(),".repeat(MAX_OPS), 5, "at most 256 ops")]
#[case::bytes("A comment", &"x".repeat(MAX_FILE_BYTES), 1, "at most 1048576 bytes")]
#[case::value_size("Int8)], rows: [[1]]", &format!("Utf8)], rows: [[{:?}]]", "x".repeat(MAX_VALUE_BYTES + 1)), 4, "at most 65536 bytes")]
#[case::type_depth("Int8", &format!("{}Int8{}", "List(".repeat(8), ")".repeat(8)), 4, "at most 8 deep")]
#[case::cell_width("Int8", "FixedSizeList(FixedSizeList(Int8, 999), 999)", 4, "4096")]
#[case::sql(
    "// A comment.",
    r#"Scan(filter: "a > 1"),"#,
    5,
    "a filter is a tree, not SQL"
)]
#[case::three_parts(
    "// A comment.",
    r#"Scan(filter: And(IsNull("a"), Not(IsNull("a")), Eq("a", 1))),"#,
    5,
    "take two parts"
)]
#[case::text_depth("[[1]]", &"[".repeat(100_000), 4, "nests too deeply")]
fn a_broken_case_gets_its_line_and_cause(
    #[case] clean: &str,
    #[case] broken: &str,
    #[case] line: usize,
    #[case] cause: &str,
) {
    let error = CLEAN.replace(clean, broken).parse::<Case>().unwrap_err();
    assert!(error.cause.contains(cause), "{error}");
    assert_eq!(error.line, line, "{error}");
}

#[test]
fn an_invalid_op_is_refused_with_its_cause() {
    let table = r#"Create(rows: [[1, 1.0, "a"], [2, 2.0, "a"], [3, 2.0, "a"], [4, None, "a"]],
        schema: [(name: "id", type: Int32), (name: "k", type: Float64), (name: "s", type: Utf8)])"#;
    for (cause, ops) in pairs(include_str!("fixtures/invalid-ops.txt")) {
        let error = parse(&ops.replace("TABLE", table)).unwrap_err();
        assert!(error.cause.contains(cause), "{ops}: {error}");
    }
}

#[rstest]
#[case(CLEAN.to_owned())]
#[case(format!("// Why.\n{CLEAN}"))]
#[case(generate::from_seed(3).to_text())]
fn a_truncated_case_is_refused_and_is_text_once_it_has_its_header(#[case] whole: String) {
    let header = whole.find("Case(").unwrap() + "Case(".len();
    for length in (2..whole.trim_end().len()).filter(|at| *at < 200 || at % 97 == 0) {
        let cut = &whole.as_bytes()[..length];
        assert!(text::parse(cut, Major::default()).is_err(), "{length}");
        assert_eq!(text::is_raw(cut), length < header, "{length}");
    }
}

#[test]
fn another_encoding_is_named() {
    let latin1 = [CLEAN.as_bytes(), b"// caf\xe9"].concat();
    let error = generate::decode(&latin1, Major::default()).unwrap_err();
    assert_eq!(error.to_string(), "line 9: the text is not UTF-8");
}

const FILED: &str = r#"// Why.
Case(format: 2, bug: (
        title: "rate: 1.0, pylance: ()", status: open, origin: written,
        rate: 1.0, // Measured.
        symptom: MissingRow, trigger: [],
    ),
    ops: [Create(schema: [(name: "a", type: Int8)])],
)"#;

#[rstest]
#[case(r#"(buggy: ["14"])"#, "three numbers")]
#[case(r#"(buggy: ["1.0.0"], passes: ["1.0.0"])"#, "1.0.0 has two verdicts")]
fn broken_verdicts_are_refused(#[case] verdicts: &str, #[case] cause: &str) {
    let broken = FILED.replace("// Measured.", &format!("pylance: {verdicts},"));
    let error = broken.parse::<Case>().unwrap_err();
    assert!(error.line == 4 && error.cause.contains(cause), "{error}");
}

const CREATE: &str = r#"Create(schema: [(name: "a", type: Int32), (name: "b", type: Utf8)], rows: [[1, "x"]], bulk: (rows: ROWS))"#;

/// `LONG` stands for a string of 65,000 bytes.
fn bulk_case(rows: usize, ops: &str) -> Result<Case, text::ParseError> {
    let create = CREATE.replace("ROWS", &rows.to_string());
    let ops = ops.replace("LONG", &format!("{:?}", "x".repeat(65_000)));
    parse(&format!("{create},\n{ops}"))
}

#[rstest]
#[case(r#"AddColumn(name: "c", type: Utf8, sql: Literal(LONG))"#)]
#[case(r#"AddData(name: "c", type: Utf8, from: Stream, on: "a", rows: [[1, LONG]])"#)]
#[case(r#"Update(set: [("b", Concat("b", LONG))])"#)]
#[case(
    r#"MergeInsert(on: ["a"], columns: ["a", "b"], rows: [[1, LONG]], when_matched: UpdateAll)"#
)]
#[case(r#"UpdateColumns(on: "a", columns: ["b"], rows: [[1, LONG]])"#)]
fn a_long_value_in_every_row_is_refused(#[case] op: &str) {
    bulk_case(100, op).unwrap();
    let error = bulk_case(70_000, op).unwrap_err();
    assert!(error.cause.contains("1073741824 bytes"), "{error}");
    assert_eq!(error.line, 3);
}

#[rstest]
#[case("")]
#[case(r#"Stage(name: "sNTH"), "#)]
fn every_version_counts(#[case] prefix: &str) {
    let update = r#"Update(set: [("b", Literal(LONG))]),"#;
    let staged = |nth| format!("{prefix}{update}").replace("NTH", &format!("{nth}"));
    let updates = |count| (0..count).map(staged).join("");
    bulk_case(1500, &updates(10)).unwrap();
    let error = bulk_case(1500, &updates(12)).unwrap_err();
    assert!(error.cause.contains("1073741824 bytes"), "{error}");
}

#[test]
fn an_append_copies_no_row() {
    let append = r#"Append(columns: ["a", "b"], rows: [[2, "y"]], bulk: (rows: 100)),"#;
    let states = bulk_case(100, &append.repeat(9)).unwrap().states();
    let (first, last) = (&states[1], &states[10]);
    assert_eq!(last.table.rows.len(), 1000);
    assert_eq!(last.bytes, 10 * first.bytes);
    let address = |model: &Model| {
        let (row, lineage) = model.table.rows.iter().zip(&model.table.lineage).next()?;
        Some((std::ptr::from_ref(row), std::ptr::from_ref(lineage)))
    };
    assert_eq!(address(first).unwrap(), address(last).unwrap());
}

#[test]
fn a_stale_write_follows_a_dropped_column_beside_a_mem_wal() {
    let ops = r#"Create(schema: [(name: "a", type: Int8), (name: "b", type: Int8)]), WalInit(), WalOpen(),
        WalPut(columns: ["a", "b"], rows: [[1, 2]]), Stage(name: "w"), Append(columns: ["a"], rows: [[3]]),
        DropColumn(name: "b"), Commit(name: "w")"#;
    let case: Case = format!("Case(format: 2, ops: [{ops}])").parse().unwrap();
    assert_eq!(case.tables().pop().unwrap().names(), ["a".into()]);
}
