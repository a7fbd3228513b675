// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What `export` prints and refuses. `reproducers.rs` runs the code.

use crate::sandbox::*;

#[test]
fn code_needs_no_target_and_python_names_the_step_it_cannot_express() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE, "Compact(index_remap_mode: Compact)"]);
    let export = |args| Ran::of(sandbox.command("", args).env_remove("LANCE_FUZZ_TARGET"));
    export("export a.ron --rust").ends(0, "IndexRemapMode::Compact");
    let refused = export("export a.ron --python").exits(2);
    let refused = refused.says("a.ron: Python cannot express step 2 (compact.compact)");
    assert_eq!(refused.stdout, "");
    export("export a.ron").ends(2, "--python");
    export("export a.ron --rust --python").ends(2, "cannot be used with");
    export("export a.ron --issue --lance-version 1").ends(2, "needs a crash file");
}

#[test]
fn no_write_under_a_fault_takes_a_panic_for_an_allowed_error() {
    let sandbox = Sandbox::new();
    let fixture = checkout().join("model/tests/fixtures/format-2/mem-wal-faults-rust-only.ron");
    sandbox.write("a.ron", std::fs::read_to_string(fixture).unwrap());
    let code = sandbox.exits("", "export a.ron --rust", 0).stdout;
    let count = |text: &str| code.matches(text).count();
    assert_eq!(count("store.arm("), 6);
    assert_eq!(count("contains(\"panicked\")"), 6);
}

#[test]
fn the_issue_form_has_what_lance_did_and_reaches_the_report() {
    let sandbox = Sandbox::with_case("in/a.ron", &[CREATE, DELETE]);
    sandbox.says("", "export in/a.ron --issue", 2, "in/a.ron");
    let issue = sandbox.says(LOSE_ROW, "export in/a.ron --issue", 0, "**Planted**");
    let issue = issue.says("<-- fails").says("```python").says("```rust");
    let issue = issue.says("2 rows, with").says("1 row, without it");
    issue.says("### Lance version");
    sandbox.exits(LOSE_ROW, "triage in --out out", 1);
    sandbox.has("out/summary.md", "    ds.delete(");
    sandbox.has("out/report.html", "### Actual behavior");

    let name = &sandbox.names("out/bugs")[0];
    let filed = format!("export out/bugs/{name} --issue --lance-version 9.9");
    let mut offline = sandbox.command("", &filed);
    Ran::of(offline.env_remove("LANCE_FUZZ_TARGET"))
        .ends(0, "missing row")
        .says("\n9.9\n");
}

#[test]
fn an_issue_waits_for_a_first_build_only_when_it_must() {
    let sandbox = Sandbox::new();
    let verdicts = r#"pylance: (buggy: ["2.0.0", "3.0.0"]), rate:"#;
    let crash = filed("MissingRow", &[CREATE, DELETE]);
    sandbox.write("filed.ron", crash.replace("rate:", verdicts));
    sandbox.write("plain.ron", case(&[CREATE, DELETE]));
    sandbox.script("fuzz/scripts/build-target", "echo building >&2; exit 1");
    let export = |name| {
        let mut command = sandbox.command("", &format!("export {name} --issue"));
        command.env_remove("LANCE_FUZZ_TARGET");
        Ran::of(command.env("CARGO_TARGET_DIR", "build"))
    };
    export("filed.ron")
        .ends(0, "\npylance 3.0.0\n")
        .says("not built yet");
    export("plain.ron")
        .ends(2, "only a run can say")
        .says("building");
    sandbox.write("build/platform/release/dataset_ops", "");
    export("filed.ron").ends(2, "building");
}
