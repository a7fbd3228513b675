// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Concurrent writers and faults: what the checks allow, what they count, and that they can fire.

use lance_fuzz_protocol::OpCounts;

use crate::*;

const CREATE: &str = r#"Create(schema: [(name: "id", type: Int32), (name: "n", type: Int32)], rows: [[1, 1], [2, 2], [3, 3]])"#;
const STAGE: &str = r#"Stage(name: "a")"#;
const STALE: &str = r#"Stage(name: "a", stale_handle: true)"#;
const COMMIT: &str = r#"Commit(name: "a")"#;
const AT_PUT: &str = r#"Commit(name: "a", conflict_at_put: true)"#;
const DETACHED: &str = r#"Commit(name: "a", detached: true)"#;
const APPEND: &str = r#"Append(columns: ["id"], rows: [[9]])"#;
const DELETE: &str = r#"Delete(filter: Eq("id", 1))"#;
const BUMP: &str = r#"Update(set: [("n", Add("n", 1))])"#;
const LOST_REPLY: &str = "Fault(files: Manifests, effect: LoseReply)";
const NO_READS: &str = "Fault(request: Get, effect: Outage)";

#[track_caller]
fn counts(ops: &[&str], kind: &str) -> OpCounts {
    let (finding, stats) = replay(&case(&[&[CREATE], ops].concat()), "");
    assert_eq!(finding, None);
    stats.ops[kind]
}

#[rstest]
#[case(&[STAGE, DELETE, APPEND, COMMIT], "drop_commit@commit.commit", Check::ConcurrentWrite)]
#[case(&[STALE, BUMP, BUMP, COMMIT], "drop_commit@commit.commit", Check::ConcurrentWrite)]
#[case(&[STAGE, DELETE, APPEND, AT_PUT], "lose_row@commit.commit", Check::ConcurrentWrite)]
#[case(&[STAGE, DELETE, APPEND, DETACHED], "lose_row@commit.commit", Check::ConcurrentWrite)]
#[case(&[STAGE, "Scan()", DELETE, COMMIT], "lose_row@commit.commit", Check::ConcurrentWrite)]
#[case(&["ConcurrentScans(scans: 2)"], "stale_value@read.concurrent_scans", Check::ConcurrentWrite)]
#[case(&[STAGE, BUMP, BUMP, COMMIT], "lose_row@commit.commit", Check::Unchanged)]
#[case(&["Fault(effect: Crash)", APPEND], "lose_row@write.append", Check::Recovery)]
#[case(&[LOST_REPLY, APPEND], "invalid@write.append", Check::Validate)]
#[case(&[LOST_REPLY, APPEND], "drop_commit@write.append", Check::Rows)]
#[case(&["Reopen()", NO_READS, "Scan()"], "lose_row@read.scan", Check::Scan)]
#[case(&["Count()"], "stray_write@read.count", Check::Resources)]
#[case(&["Scan(tuning: (cache_size_bytes: 100))"], "overfull_cache@read.scan", Check::Resources)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
) {
    let finding = assert_fires(&case(&[&[CREATE], ops].concat()), sabotage, check);
    assert_eq!(finding.step, ops.len(), "{finding}");
}

/// These outcomes are those of the conflict rules in Lance's transaction specification.
#[rstest]
#[case::conflict(&[STAGE, BUMP, BUMP, COMMIT], (1, 0))]
#[case::retried(&[STALE, BUMP, BUMP, COMMIT], (0, 1))]
#[case::rebased(&[STAGE, BUMP, APPEND, COMMIT], (0, 1))]
#[case::alone(&[STAGE, BUMP, COMMIT], (0, 0))]
fn conflicts_and_rebases_count_under_the_staged_op(
    #[case] ops: &[&str],
    #[case] expected: (u64, u64),
) {
    let counts = counts(ops, "write.update");
    assert_eq!((counts.conflicts, counts.rebases), expected);
}

#[test]
fn a_conflict_at_the_put_costs_a_second_manifest_put() {
    let requests = |commit| counts(&[STAGE, APPEND, DELETE, commit], "commit.commit").requests;
    assert!(requests(AT_PUT).puts > requests(COMMIT).puts);
}

#[rstest]
#[case("Fault()", 1)]
#[case("Fault(after: 100000)", 0)]
#[case("Fault(files: Indices)", 0)]
fn only_faults_that_fire_are_counted(#[case] fault: &str, #[case] fired: u64) {
    assert_eq!(counts(&[fault, APPEND], "write.append").faults, fired);
}
