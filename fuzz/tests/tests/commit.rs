// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Rival writers and faults: what the checks allow, what they count, and that they can fire.

use lance_fuzz_model::finding::Check;
use lance_fuzz_model::protocol::OpCounts;
use lance_fuzz_tests::{case, replay};
use rstest::rstest;

const CREATE: &str = r#"Create(schema: [(name: "id", type: Int32), (name: "n", type: Int32)], rows: [[1, 1], [2, 2], [3, 3]])"#;
const STAGE: &str = r#"Stage(name: "a")"#;
const HOLD: &str = r#"Stage(name: "a", held: true)"#;
const COMMIT: &str = r#"Commit(name: "a")"#;
const LATE: &str = r#"Commit(name: "a", late: true)"#;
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
#[case(&[STAGE, DELETE, APPEND, COMMIT], "drop_commit@commit.commit", Check::Rival)]
#[case(&[HOLD, BUMP, BUMP, COMMIT], "drop_commit@commit.commit", Check::Rival)]
#[case(&[STAGE, DELETE, APPEND, LATE], "lose_row@commit.commit", Check::Rival)]
#[case(&[STAGE, DELETE, APPEND, DETACHED], "lose_row@commit.commit", Check::Rival)]
#[case(&[STAGE, "Scan()", DELETE, COMMIT], "lose_row@commit.commit", Check::Rival)]
#[case(&["Crowd(scans: 2)"], "stale_value@read.crowd", Check::Rival)]
#[case(&[STAGE, BUMP, BUMP, COMMIT], "lose_row@commit.commit", Check::Unchanged)]
#[case(&["Fault(effect: Crash)", APPEND], "lose_row@write.append", Check::Recovery)]
#[case(&[LOST_REPLY, APPEND], "invalid@write.append", Check::Validate)]
#[case(&[LOST_REPLY, APPEND], "drop_commit@write.append", Check::Rows)]
#[case(&["Reopen", NO_READS, "Scan()"], "lose_row@read.scan", Check::Scan)]
#[case(&["Count()"], "stray_write@read.count", Check::Resources)]
#[case(&["Scan(tuning: (cache_bytes: 100))"], "overfull_cache@read.scan", Check::Resources)]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
) {
    let case = case(&[&[CREATE], ops].concat());
    assert_eq!(replay(&case, "").0, None);
    let finding = replay(&case, sabotage).0.expect("the check fires");
    assert_eq!(
        (finding.check, finding.step),
        (check, ops.len()),
        "{finding}"
    );
}

/// These outcomes are those of the conflict rules in Lance's transaction specification.
#[rstest]
#[case::clash(&[STAGE, BUMP, BUMP, COMMIT], (1, 0))]
#[case::retried(&[HOLD, BUMP, BUMP, COMMIT], (0, 1))]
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
fn a_late_writer_loses_its_first_manifest_put() {
    let puts = |commit| {
        counts(&[STAGE, APPEND, DELETE, commit], "commit.commit")
            .requests
            .puts
    };
    assert!(puts(LATE) > puts(COMMIT));
}

#[rstest]
#[case("Fault()", 1)]
#[case("Fault(after: 100000)", 0)]
#[case("Fault(files: Indices)", 0)]
fn only_faults_that_fire_are_counted(#[case] fault: &str, #[case] fired: u64) {
    assert_eq!(counts(&[fault, APPEND], "write.append").faults, fired);
}
