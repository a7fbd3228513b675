// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which outcomes a stale write may have.

use itertools::Itertools;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::text;

const CREATE: &str = r#"Create(schema: [(name: "id", type: Int32, required: true, meta: {"lance-schema:unenforced-primary-key": "true"}), (name: "n", type: Int32)], rows: [[1, 10]])"#;
const BUMP: &str = r#"Update(set: [("n", Add("n", 1))])"#;
const APPEND: &str = r#"Append(columns: ["id", "n"], rows: [[2, 20]])"#;
const INSERT: &str =
    r#"MergeInsert(on: ["id"], columns: ["id", "n"], rows: [[2, 21]], insert: true)"#;

/// The rows of each table that the commit may leave.
fn outcomes(staged: &str, rival: &str) -> Vec<String> {
    let ops = format!(r#"{CREATE}, Stage(name: "a"), {staged}, {rival}, Commit(name: "a")"#);
    let case = text::parse(format!("Case(format: 1, ops: [{ops}])").as_bytes()).unwrap();
    let expectation = Model::states(&case)[4].expect(&case.ops[4]).unwrap();
    let effects = expectation.success.iter().chain(&expectation.others);
    let tables = effects.map(|it| &it.table.as_ref().unwrap().rows);
    let rows = tables.map(|rows| rows.iter().map(|row| row.iter().join(":")).join(" "));
    rows.dedup().collect()
}

#[test]
fn a_stale_update_is_rebased_or_run_again() {
    assert_eq!(outcomes(BUMP, APPEND), ["1:11 2:20", "1:11 2:21"]);
}

#[test]
fn no_update_is_lost_and_no_deleted_row_returns() {
    assert_eq!(outcomes(BUMP, BUMP), ["1:12"]);
    assert_eq!(outcomes(BUMP, r#"Delete(filter: Eq("id", 1))"#), [""]);
}

#[test]
fn a_stale_overlay_wins_even_with_the_value_that_it_read() {
    let same = r#"Overlay(on: "id", columns: ["n"], rows: [[1, 10]])"#;
    let rival = r#"WriteColumns(on: "id", columns: ["n"], rows: [[1, 12]])"#;
    assert_eq!(outcomes(same, rival), ["1:10"]);
}

#[test]
fn a_declared_key_stays_unique() {
    assert_eq!(outcomes(INSERT, APPEND), ["1:10 2:20"]);
}

#[test]
fn staged_rows_follow_a_rename_and_a_cast() {
    let alter = r#"AlterColumn(name: "n", rename: "m", cast: Int64)"#;
    assert_eq!(outcomes(APPEND, alter), ["1:10 2:20"]);
}

#[test]
fn no_null_lands_in_a_column_that_has_become_required() {
    let null = r#"Append(columns: ["id", "n"], rows: [[2, None]])"#;
    assert_eq!(
        outcomes(null, r#"AlterColumn(name: "n", required: true)"#),
        [""; 0]
    );
}
