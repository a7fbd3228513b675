// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The target under plain libFuzzer, with the arguments that cargo-fuzz gives it.

use std::path::PathBuf;
use std::process::Output;

use lance_fuzz_protocol::{MEMORY_VAR, SABOTAGE_VAR};
use tempfile::TempDir;

use crate::*;

const CREATE: &str = r#"Create(schema: [(name: "a", type: Int32)], rows: [[1], [2]])"#;
const COUNT: &str = "Count()";
const DELETE: &str = r#"Delete(filter: Eq("a", 1))"#;
const MISCOUNT: &str = "miscount@read.count";

/// A `fuzz/` folder whose corpus holds one case.
struct Folder(TempDir);

impl Folder {
    fn with(ops: &[&str]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for part in ["artifacts", "corpus", "crashes"] {
            fs::create_dir_all(folder.path(part)).unwrap();
        }
        fs::write(folder.seed(), case(ops)).unwrap();
        folder
    }

    fn path(&self, part: &str) -> PathBuf {
        self.0.path().join(part).join("dataset_ops")
    }

    fn seed(&self) -> PathBuf {
        self.path("corpus").join("seed.ron")
    }

    fn knowing(self, status: &str, symptom: &str, op: &str) -> Self {
        let bug = format!(
            r#"bug: (title: "t", status: {status}, origin: written, rate: 1.0, symptom: {symptom},
            trigger: [(has: [Op({op})])]), ops:"#
        );
        let file = case(&[CREATE]).replace("ops:", &bug);
        fs::write(self.path("crashes").join("known.ron"), file).unwrap();
        self
    }

    /// Runs the input, and no mutation of it.
    fn run(&self, input: PathBuf, sabotage: &str) -> Output {
        let prefix = format!("-artifact_prefix={}/", self.path("artifacts").display());
        let runs = if input.is_dir() { "-runs=0" } else { "-runs=1" };
        let mut target = target();
        target.env(SABOTAGE_VAR, sabotage).env(MEMORY_VAR, "600");
        target.args([&prefix, runs]).arg(input).output().unwrap()
    }

    fn fuzz(&self, sabotage: &str) -> Output {
        self.run(self.path("corpus"), sabotage)
    }

    fn artifact(&self, prefix: &str) -> Option<String> {
        let folder = self.path("artifacts");
        let mut files = folder.read_dir().unwrap().map(Result::unwrap);
        let file = files.find(|file| file.file_name().to_string_lossy().starts_with(prefix))?;
        Some(fs::read_to_string(file.path()).unwrap())
    }

    #[track_caller]
    fn assert_left(&self, prefix: &str, ops: &[&str]) {
        let left = self.artifact(prefix).unwrap().parse::<Case>();
        assert_eq!(left, case(ops).parse::<Case>());
    }
}

#[track_caller]
fn assert_says(output: &Output, text: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(stderr.contains(text), "{stderr}");
}

#[test]
fn a_finding_stops_the_run_and_leaves_the_case() {
    let folder = Folder::with(&[CREATE, COUNT]);
    let output = folder.fuzz(MISCOUNT);
    assert_says(&output, "SELECT count(*)");
    assert!(!output.status.success());
    assert_eq!(folder.artifact("crash-"), Some(case(&[CREATE, COUNT])));
    assert_eq!(folder.artifact("running-"), None);
}

#[test]
fn a_finding_is_muted_only_by_an_open_bug_with_its_symptom_and_trigger() {
    let is_muted = |status, symptom, op| {
        let folder = Folder::with(&[CREATE, COUNT]).knowing(status, symptom, op);
        folder.fuzz(MISCOUNT).status.success()
    };
    assert!(is_muted("open", "WrongCount", "Count"));
    assert!(!is_muted("fixed", "WrongCount", "Count"));
    assert!(!is_muted("open", "MissingRow", "Count"));
    assert!(!is_muted("open", "WrongCount", "Delete"));
}

#[test]
fn a_file_given_by_name_is_never_muted() {
    let folder = Folder::with(&[CREATE, COUNT]).knowing("open", "WrongCount", "Count");
    assert_says(&folder.run(folder.seed(), MISCOUNT), "FINDING: wrong count");
}

#[test]
fn a_new_bug_behind_a_known_one_gets_a_case_that_replays_it() {
    let sabotage = "miscount@read.count,lose_row@write.delete";
    let folder = Folder::with(&[CREATE, COUNT, DELETE]).knowing("open", "WrongCount", "Count");
    assert!(!folder.fuzz(sabotage).status.success());
    let finding = finding(&folder.artifact("new-").unwrap(), sabotage);
    assert_eq!((finding.symptom, finding.step), (Symptom::MissingRow, 1));
}

#[test]
fn a_case_starts_again_without_a_write_that_a_known_bug_broke() {
    let sabotage = "miscount@write.delete,miscount@read.count";
    let folder = Folder::with(&[CREATE, DELETE, COUNT]).knowing("open", "WrongCount", "Delete");
    assert_says(&folder.fuzz(sabotage), "expected: 2\n");
    folder.assert_left("new-", &[CREATE, COUNT]);
}

#[test]
fn a_known_bug_that_leaves_a_version_with_the_same_rows_has_changed_something() {
    let append = r#"Append(columns: ["a"], rows: [[3]])"#;
    let folder = Folder::with(&[CREATE, append, "Compact()", COUNT]);
    let folder = folder.knowing("open", "MissingRow", "Compact");
    folder.fuzz("lose_row@compact.compact,miscount@read.count");
    folder.assert_left("new-", &[CREATE, append, COUNT]);
}

#[test]
fn a_version_that_a_muted_race_cleaned_up_is_not_missed_later() {
    let client = r#"Stage(name: "client", racing: true)"#;
    let cleanup = "Cleanup(error_if_tagged_old_versions: false)";
    let take = "TakeRows(offsets: [0], back: 1)";
    let ops = [
        CREATE, DELETE, client, cleanup, client, COUNT, "Race()", take,
    ];
    let folder = Folder::with(&ops).knowing("open", "ExtraRow", "Race");
    assert!(folder.fuzz("extra_row@commit.race").status.success());
    assert_eq!(folder.artifact("new-"), None);
}

#[test]
fn a_case_that_a_known_abort_would_end_is_skipped() {
    let folder = Folder::with(&[CREATE, DELETE]).knowing("open", r#"Abort("any")"#, "Delete");
    assert!(folder.fuzz("abort@write.delete").status.success());
}

#[test]
fn a_stack_overflow_leaves_the_case() {
    let folder = Folder::with(&[CREATE, DELETE]);
    assert!(!folder.fuzz("stack_overflow@write.delete").status.success());
    folder.assert_left("running-", &[CREATE, DELETE]);
}

#[rstest]
#[case("stack_overflow", "running-")]
#[case("memory", "new-")]
fn a_death_behind_a_known_bug_leaves_a_case_that_gets_that_far(
    #[case] death: &str,
    #[case] artifact: &str,
) {
    let folder = Folder::with(&[CREATE, COUNT, DELETE]).knowing("open", "WrongCount", "Count");
    let ran = folder.fuzz(&format!("{MISCOUNT},{death}@write.delete"));
    assert!(!ran.status.success());
    folder.assert_left(artifact, &[CREATE, DELETE]);
}

#[test]
fn a_broken_file_is_refused_with_its_line() {
    let folder = Folder::with(&[CREATE, "Cuont()"]);
    let output = folder.run(folder.seed(), "");
    assert_eq!(output.status.code(), Some(2));
    assert_says(&output, "seed.ron:2: ");
}

#[test]
fn the_debug_form_is_the_readable_case() {
    let folder = Folder::with(&[CREATE, DELETE]);
    let printed = folder.path("artifacts").join("debug.txt");
    let mut target = target();
    target.env("RUST_LIBFUZZER_DEBUG_PATH", &printed);
    target.arg(folder.seed()).output().unwrap();
    let text = fs::read_to_string(printed).unwrap();
    assert!(text.contains("2. DELETE WHERE a = 1\n"));
}
