// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of full-text searches fire when sabotaged, and allow what Lance may choose.

use crate::*;

const CREATE: &str = r#"Create(
    schema: [(name: "id", type: Int32), (name: "s", type: Utf8)],
    rows: [[1, "cat"], [2, "a cat"], [3, "a cat sat on a cot"], [4, "bat"], [5, None]])"#;
const INDEX: &str =
    r#"CreateIndex(name: "i", column: "s", kind: Inverted, text: (with_position: true))"#;
const APPEND: &str = r#"Append(columns: ["id", "s"], rows: [[6, "cat cat dog"], [7, "dog"]])"#;
const DELETE: &str = r#"Delete(filter: Eq("id", 4))"#;
const WORDS: &str = r#"Search(query: Match(column: "s", terms: "cat"))"#;
const PHRASE: &str = r#"Search(query: Phrase(column: "s", terms: "a cat"))"#;
const FUZZY: &str = r#"Search(query: Match(column: "s", terms: "cut", fuzzy: (fuzziness: 1)))"#;
const BEST: &str = r#"Search(query: Match(column: "s", terms: "cat"), limit: 2)"#;

#[rstest]
#[case(&[WORDS], "lose_row", Check::TextMatch, Symptom::MissingRow)]
#[case(&[PHRASE], "extra_row", Check::TextMatch, Symptom::ExtraRow)]
#[case(&[DELETE, FUZZY], "lose_row", Check::TextMatch, Symptom::MissingRow)]
#[case(&[APPEND, WORDS], "stale_value", Check::TextMatch, Symptom::WrongCell)]
#[case(&[WORDS], "wrong_distance", Check::Ranking, Symptom::WrongCell)]
#[case(&[APPEND, "OptimizeIndices()", PHRASE], "wrong_distance", Check::Ranking, Symptom::WrongCell)]
#[case(&[BEST], "lose_row", Check::Ranking, Symptom::MissingRow)]
#[case(&[BEST], "extra_row", Check::Ranking, Symptom::ExtraRow)]
#[case(&[BEST], "misorder", Check::Ranking, Symptom::WrongOrder)]
#[case(&[APPEND, BEST], "wrong_distance", Check::Ranking, Symptom::WrongCell)]
fn sabotage_is_found(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: Symptom,
) {
    let case = case(&[&[CREATE, INDEX], ops].concat());
    let finding = assert_fires(&case, &format!("{sabotage}@search.text"), check);
    assert_eq!(finding.symptom, symptom);
}

#[rstest]
#[case::a_deleted_term_uses_up_the_fuzzy_cap(&[
    DELETE,
    r#"Search(query: Match(column: "s", terms: "cat", fuzzy: (fuzziness: 1, max_expansions: 1)))"#,
])]
#[case::a_compound_query_ranks_unindexed_rows_roughly(&[
    APPEND,
    r#"Search(query: Boolean(should: [Match(column: "s", terms: "cat dog")]), limit: 2)"#,
])]
#[case::slop_is_allowed_in_each_gap(&[
    r#"Search(query: Phrase(column: "s", terms: "cat on cot", slop: 1))"#,
])]
#[case::a_fuzzy_word_is_not_filtered(&[
    r#"CreateIndex(name: "i", column: "s", kind: Inverted, replace: true, text: (lower_case: true))"#,
    r#"Search(query: Match(column: "s", terms: "CAT", fuzzy: (fuzziness: 1)))"#,
])]
fn no_false_alarm(#[case] ops: &[&str]) {
    let stats = assert_passes(&case(&[&[CREATE, INDEX], ops].concat()));
    assert_eq!(stats.index_queries, 1);
}
