// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops on versions: their checks fire, and what Lance rightly does passes.

use crate::*;

const CREATE: &str = r#"Create(schema: [(name: "k", type: Int32)], rows: [[1], [2]])"#;
const OVERWRITE: &str = r#"Overwrite(schema: [(name: "k", type: Int32)], rows: [[3]])"#;
const APPEND: &str = r#"Append(columns: ["k"], rows: [[4]])"#;
const INDEX: &str = r#"CreateIndex(name: "i", column: "k", kind: BTree)"#;
const TAG: &str = r#"Tag(name: "t")"#;
const BRANCH: &str = r#"Branch(name: "b")"#;
const ON_BRANCH: &str = r#"Branch(name: "b", switch: true)"#;
const FORCE_DROP: &str = r#"DropBranch(name: "b", force: true)"#;
const CHECKOUT: &str = "Checkout(at: Back(1))";
const TO_MAIN: &str = r#"Switch(to: "main")"#;
const CLONE: &str = r#"CloneTable(name: "c")"#;
const CLEANUP: &str = "Cleanup(error_if_tagged_old_versions: false)";
const AUTO_BY_AGE: &str = "AutoCleanup(interval: 1, older_than_days: 14)";
const AUTO: &str = "AutoCleanup(interval: 1, retain_versions: 2)";

#[rstest]
#[case(&[TAG], "lose_ref@history.tag", Check::History, "other tags or branches")]
#[case(&[BRANCH], "lose_ref@history.branch", Check::History, "other tags or branches")]
#[case(&[BRANCH], "lose_row@history.branch", Check::History, "missing row")]
#[case(&[CLONE], "stale_value@history.clone", Check::History, "wrong cell")]
#[case(&[APPEND, CHECKOUT], "drop_commit@history.checkout", Check::Rows, "extra row")]
#[case(&[APPEND, "Restore(back: 1)"], "drop_commit@history.restore", Check::Rows, "extra row")]
#[case(&[ON_BRANCH, APPEND, TO_MAIN], "drop_commit@history.switch", Check::Rows, "extra row")]
#[case(&[APPEND, TAG], "lose_version@read.reopen", Check::History, "is not listed")]
#[case(&[TAG, OVERWRITE, CLEANUP], "lose_file@history.cleanup", Check::History, "error")]
#[case(&[INDEX, BRANCH, OVERWRITE, CLEANUP], "lose_file@history.cleanup", Check::History, "error")]
#[case(&[TAG, OVERWRITE, CLEANUP], "lose_version@history.cleanup", Check::Cleanup, "must be kept")]
#[case(&[OVERWRITE, CLEANUP], "keep_version@history.cleanup", Check::Cleanup, "still listed")]
#[case(&[OVERWRITE, CLEANUP], "remove_all_files@history.cleanup", Check::Cleanup, "has lost a data file")]
#[case(&[OVERWRITE, CLEANUP], "keep_files@history.cleanup", Check::Cleanup, "has left a data file")]
#[case(&[APPEND, CLEANUP], "keep_files@history.cleanup", Check::Cleanup, "names other files")]
#[case(&[APPEND, CLEANUP], "miscount@history.cleanup", Check::Cleanup, "other counts")]
#[case(&[APPEND, CLEANUP], "dry_run_removes_files@history.cleanup", Check::Cleanup, "a dry run removes")]
#[case(&[AUTO, APPEND], "keep_version@write.append", Check::Cleanup, "still listed")]
#[case(&[AUTO, APPEND], "lose_version@write.append", Check::Cleanup, "must be kept")]
#[case(&[AUTO_BY_AGE, APPEND], "lose_version@write.append", Check::Cleanup, "must remove no version")]
fn a_check_fires_only_under_sabotage(
    #[case] ops: &[&str],
    #[case] sabotage: &str,
    #[case] check: Check,
    #[case] symptom: &str,
) {
    let finding = assert_fires(&case(&[&[CREATE], ops].concat()), sabotage, check);
    let said = finding.symptom.to_string().to_lowercase();
    assert!(said.contains(symptom), "{finding}");
}

#[rstest]
#[case::a_tag_stops_a_cleanup(&[TAG, APPEND, "Cleanup()"])]
#[case::a_tag_on_the_latest_does_not(&[APPEND, TAG, "Cleanup()"])]
#[case::an_idle_op_makes_no_version(&[TAG, "Compact()", "Cleanup(select: Only([1]))"])]
#[case::a_branch_keeps_the_version_it_starts_from(&[BRANCH, OVERWRITE, CLEANUP])]
#[case::a_shallow_clone_may_lose_its_files(&[CLONE, OVERWRITE, CLEANUP])]
#[case::a_branch_with_a_branch_stays(&[ON_BRANCH, r#"Branch(name: "c")"#, TO_MAIN, FORCE_DROP])]
#[case::a_missing_branch_is_dropped_by_force(&[FORCE_DROP])]
#[case::a_refused_op_does_not_end_a_checkout(&[APPEND, CHECKOUT, r#"Prewarm(name: "missing")"#, "Count()"])]
#[case::a_restore_brings_the_config_back(&[AUTO, "AutoCleanup()", APPEND, "Restore(back: 2)", APPEND])]
fn no_false_alarm(#[case] ops: &[&str]) {
    assert_passes(&case(&[&[CREATE], ops].concat()));
}

#[test]
fn a_write_that_ends_a_checkout_is_not_blamed_on_its_filter() {
    let delete = r#"Delete(filter: Eq("k", 4))"#;
    let case = case(&[CREATE, APPEND, CHECKOUT, delete]);
    let finding = finding(&case, "lose_row@write.delete");
    assert_eq!(finding.check, Check::Rows, "{finding}");
}
