// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which tables the model allows after a race.

pub mod common;

use common::*;
use lance_fuzz_model::ops::commit::{Reply, explain};

const DOUBLE: &str = r#"Update(set: [("n", Literal(2))], filter: Eq("n", 1))"#;
const BUMP: &str = r#"Update(set: [("n", Add("n", 1))])"#;
const APPEND: &str = r#"Append(columns: ["n"], rows: [[1]])"#;
const TAG: &str = r#"Tag(name: "t")"#;

fn at_race(clients: &[&str]) -> Model {
    at_race_after("", clients)
}

fn at_race_after(earlier: &str, clients: &[&str]) -> Model {
    let clients = clients
        .iter()
        .map(|op| format!(r#"Stage(name: "c", racing: true), {op},"#))
        .join("");
    let create = r#"Create(schema: [(name: "n", type: Int32)], rows: [[1]])"#;
    let case: Case = format!("Case(format: 2, ops: [{create}, {earlier} {clients} Race()])")
        .parse()
        .unwrap();
    case.states().remove(case.ops.len() - 1)
}

fn updated(rows: u64) -> Reply {
    Some(vec![("updated", rows)])
}

#[rstest]
#[case::no_update_is_lost(&[BUMP, BUMP], &[updated(1), updated(1)], &["3"])]
#[case::a_refused_one_has_no_effect(&[BUMP, BUMP], &[updated(1), None], &["2"])]
#[case::the_count_tells_the_order(&[APPEND, BUMP], &[Some(vec![]), updated(2)], &["2 2"])]
#[case::or_the_other(&[APPEND, BUMP], &[Some(vec![]), updated(1)], &["1 2"])]
#[case::one_row_is_not_matched_twice(&[DOUBLE, DOUBLE], &[updated(1), updated(1)], &[])]
#[case::a_tag_is_made_once(&[TAG, TAG], &[Some(vec![]), Some(vec![])], &[])]
fn the_replies_decide_what_is_allowed(
    #[case] clients: &[&str],
    #[case] replies: &[Reply],
    #[case] allowed: &[&str],
) {
    let effects = explain(&at_race(clients), replies, &[0, 1]).effects;
    let tables = effects.into_iter().map(|effect| {
        effect
            .table
            .unwrap()
            .rows
            .iter()
            .flatten()
            .sorted()
            .join(" ")
    });
    assert_eq!(tables.collect_vec(), allowed);
}

#[test]
fn an_append_may_not_conflict_with_another() {
    let errors = explain(&at_race(&[APPEND, APPEND]), &[Some(vec![]), None], &[0, 1]).errors;
    assert_eq!(errors[1], []);
}

#[test]
fn a_cleanup_before_the_race_has_removed_no_clients_files() {
    let model = at_race_after("Cleanup(delete_unverified: true),", &[BUMP, BUMP]);
    assert_eq!(
        explain(&model, &[updated(1), updated(1)], &[0, 1])
            .effects
            .len(),
        1
    );
}
