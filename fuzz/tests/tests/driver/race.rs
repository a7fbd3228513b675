// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Races and sweeps: that a schedule decides the outcome, and that their checks can fire.

use crate::*;

const CREATE: &str = r#"Create(schema: [(name: "id", type: Int32), (name: "n", type: Int32)], rows: [[1, 1], [2, 2]])"#;
const CLIENT: &str = r#"Stage(name: "client", racing: true)"#;
const APPEND: &str = r#"Append(columns: ["id"], rows: [[9]])"#;
const BUMP: &str = r#"Update(set: [("n", Add("n", 1))])"#;
const TAG: &str = r#"Tag(name: "t")"#;
const RACE: &str = "Race(schedule: [(0, 2), (1, 2), (0, 1)])";
const SWEEP: &str = "Fault(request: Any, effect: Outage, sweep: true)";

#[rstest]
#[case(&[CLIENT, BUMP, CLIENT, BUMP, RACE], "drop_commit@commit.race", Check::Race)]
#[case(&[CLIENT, APPEND, CLIENT, BUMP, RACE], "lose_row@commit.race", Check::Race)]
#[case(&[CLIENT, APPEND, CLIENT, TAG, RACE], "lose_ref@commit.race", Check::History)]
#[case(&["ConcurrentCreates(clients: 2)"], "extra_row@commit.concurrent_creates", Check::Race)]
#[case(&[SWEEP, APPEND], "lose_row@write.append", Check::Recovery)]
#[case(&[SWEEP, APPEND], "deny_table@write.append", Check::ExpectedError)]
#[case(&["Fault(files: Data)", APPEND], "deny_table@write.append", Check::ExpectedError)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
) {
    let finding = assert_fires(&case(&[&[CREATE], ops].concat()), sabotage, check);
    assert_eq!(finding.step, ops.len(), "{finding}");
}

#[test]
fn a_computed_column_of_a_client_is_as_nullable_as_lance_made_it() {
    let add = r#"AddColumn(name: "b", type: Boolean, sql: Test(IsUnknown(Eq("n", 1))))"#;
    assert_passes(&case(&[CREATE, CLIENT, "Scan()", CLIENT, add, RACE]));
}

#[test]
fn clients_may_give_the_same_external_blob() {
    let append = |rows: usize| {
        let rows = r#"[b"a"],"#.repeat(rows);
        format!(r#"Append(columns: ["b"], rows: [{rows}], files: (external_blob_mode: Ingest))"#)
    };
    let (few, many) = (append(20), append(60));
    let race = [CLIENT, &few, CLIENT, &many, CLIENT, &many, "Race()"];
    let create = r#"Create(schema: [(name: "b", type: Blob)])"#;
    assert_passes(&case(&[&[create][..], &race, &race].concat()));
}

/// Each client sets `n` to a number of its own, so the table says whose commit came last.
#[rstest]
#[case("", 20)]
#[case("(1, 255)", 10)]
#[case("(0, 1), (1, 255)", 10)]
fn the_schedule_decides_who_commits_last(#[case] schedule: &str, #[case] last: u8) {
    let set = |number| format!(r#"Update(set: [("n", Literal({number}))])"#);
    let race = format!("Race(schedule: [{schedule}])");
    let ops = [CREATE, CLIENT, &set(10), CLIENT, &set(20), &race, "Scan()"];
    let finding = finding(&case(&ops), "lose_row@read.scan");
    assert!(
        finding.expected.contains(&format!("n: {last}")),
        "{finding}"
    );
}

#[test]
fn a_sweep_fails_the_requests_of_the_open_and_of_the_op() {
    let stats = assert_passes(&case(&[CREATE, SWEEP, APPEND]));
    let counts = stats.ops["write.append"];
    assert!(counts.faults > counts.requests.puts, "{counts:?}");
}
