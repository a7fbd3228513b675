// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Case files as people save, type and truncate them.

use lance_fuzz_model::limits::*;
use lance_fuzz_model::pylance::{Release, Verdict, Verdicts};
use lance_fuzz_model::{generate, text};
use rstest::rstest;

const CLEAN: &str = r#"Case(
    format: 1,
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
fn a_saved_case_is_the_clean_one(#[case] saved: String) {
    assert_eq!(
        text::decode(saved.as_bytes()).unwrap(),
        text::parse(CLEAN.as_bytes()).unwrap()
    );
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
#[case::newer("format: 1,", "format: 2, novelty: true,", 2, "update lance-fuzz")]
#[case::no_format("format: 1,", "", 8, "format")]
#[case::zero_size("[[1]]", "[[1]], batch_rows: 0", 4, "at least 1")]
#[case::rows("[[1]]", &format!("[{}]", "[1],".repeat(MAX_ROWS + 1)), 4, "at most 4096 rows")]
#[case::ops("// A comment.", &"Reopen,".repeat(MAX_OPS), 5, "at most 256 ops")]
#[case::bytes("A comment", &"x".repeat(MAX_FILE_BYTES), 1, "at most 1048576 bytes")]
#[case::value_size("Int8)], rows: [[1]]", &format!("Utf8)], rows: [[{:?}]]", "x".repeat(MAX_VALUE_BYTES + 1)), 4, "at most 65536 bytes")]
#[case::type_depth("Int8", &format!("{}Int8{}", "List(".repeat(8), ")".repeat(8)), 4, "at most 8 deep")]
#[case::cell_width("Int8", "FixedSizeList(FixedSizeList(Int8, 999), 999)", 4, "1024")]
#[case::text_depth("[[1]]", &"[".repeat(100_000), 4, "nests too deeply")]
fn a_broken_case_gets_its_line_and_cause(
    #[case] clean: &str,
    #[case] broken: &str,
    #[case] line: usize,
    #[case] cause: &str,
) {
    let error = text::decode(CLEAN.replace(clean, broken).as_bytes()).unwrap_err();
    assert!(error.cause.contains(cause), "{error}");
    assert_eq!(error.line, line, "{error}");
}

#[test]
fn a_truncated_case_is_never_taken_for_raw_bytes() {
    for whole in [
        CLEAN.to_owned(),
        format!("// Why.\n{CLEAN}"),
        generate::from_seed(3).to_text(),
    ] {
        let whole = whole.trim_end().as_bytes();
        for length in (2..whole.len()).filter(|it| *it < 200 || it % 97 == 0) {
            assert!(text::decode(&whole[..length]).is_err(), "cut at {length}");
        }
    }
}

const FILED: &str = r#"// Why.
Case(format: 1, bug: (
        title: "rate: 1.0, pylance: ()", status: open, origin: written,
        rate: 1.0, // Measured.
        symptom: MissingRow, trigger: [],
    ),
    ops: [Create(schema: [(name: "a", type: Int8)])],
)"#;

#[rstest]
#[case::plain(FILED.to_owned())]
#[case::crlf(FILED.replace('\n', "\r\n"))]
#[case::byte_order_mark(format!("\u{feff}{FILED}"))]
fn verdicts_are_all_that_recording_changes(#[case] old: String) {
    let one = Verdicts([(Release([9, 0, 1]), Verdict::Passes)].into());
    let mut two = one.clone();
    two.0.insert(Release([10, 0, 0]), Verdict::Buggy);
    let new = text::with_verdicts(&text::with_verdicts(&old, &one).unwrap(), &two).unwrap();
    let line = r#"        pylance: (buggy: ["10.0.0"], passes: ["9.0.1"]),"#;
    let lines = new.split_inclusive('\n');
    let others: String = lines.filter(|it| it.trim_end() != line).collect();
    assert_eq!(others, old);
    let case = text::parse(new.as_bytes()).unwrap();
    assert!(case.to_text().contains(line), "{}", case.to_text());
    assert_eq!(case.bug.unwrap().pylance, two);
}

#[rstest]
#[case(r#"(buggy: ["14"])"#, "three numbers")]
#[case(r#"(buggy: ["1.0.0"], passes: ["1.0.0"])"#, "1.0.0 has two verdicts")]
fn broken_verdicts_are_refused(#[case] verdicts: &str, #[case] cause: &str) {
    let broken = FILED.replace("// Measured.", &format!("pylance: {verdicts},"));
    let error = text::parse(broken.as_bytes()).unwrap_err();
    assert!(error.line == 4 && error.cause.contains(cause), "{error}");
}

#[test]
fn another_encoding_is_named() {
    let utf16: Vec<_> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert!(text::decode(&utf16).unwrap_err().cause.contains("UTF-16"));
    let latin1 = [CLEAN.as_bytes(), b"// caf\xe9"].concat();
    assert_eq!(
        text::decode(&latin1).unwrap_err().to_string(),
        "line 9: the text is not UTF-8"
    );
}
