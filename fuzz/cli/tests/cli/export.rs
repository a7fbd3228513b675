// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What `export` prints and refuses. `reproducers.rs` runs the code.

use crate::reproducers::filed;
use crate::sandbox::*;

#[test]
fn code_needs_no_target_and_python_names_the_step_it_cannot_express() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", case(&[CREATE, "Compact(compact_remap: true)"]));
    let export = |arguments| {
        Ran::of(
            sandbox
                .command("", arguments)
                .env_remove("LANCE_FUZZ_TARGET"),
        )
    };
    export("export a.ron --rust")
        .exits(0)
        .says("IndexRemapMode::Compact");
    let refused = export("export a.ron --python").exits(2);
    assert_eq!(
        refused
            .says("a.ron: Python cannot express step 2 (compact.compact)")
            .stdout,
        ""
    );
    export("export a.ron").exits(2).says("--python");
    export("export a.ron --rust --python")
        .exits(2)
        .says("cannot be used with");
    export("export a.ron --issue --lance-version 1")
        .exits(2)
        .says("needs a crash file");
}

#[test]
fn no_write_under_a_fault_takes_a_panic_for_an_allowed_error() {
    let sandbox = Sandbox::new();
    let fixture = checkout().join("model/tests/fixtures/format-1/mem-wal-faults-rust-only.ron");
    sandbox.write("a.ron", std::fs::read_to_string(fixture).unwrap());
    let code = sandbox.run("", "export a.ron --rust").exits(0).stdout;
    let count = |text: &str| code.matches(text).count();
    assert_eq!(count("store.arm("), 6);
    assert_eq!(count("contains(\"panicked\")"), 6);
}

#[test]
fn the_issue_form_has_what_lance_did_and_reaches_the_report() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.ron", case(&[CREATE, DELETE]));
    sandbox
        .run("", "export in/a.ron --issue")
        .exits(2)
        .says("in/a.ron");
    let mut issue = sandbox.run(LOSE_ROW, "export in/a.ron --issue").exits(0);
    for words in [
        "**Planted**",
        "<-- fails",
        "```python",
        "```rust",
        "2 rows, with",
        "1 row, without it",
        "### Lance version",
    ] {
        issue = issue.says(words);
    }
    sandbox.run(LOSE_ROW, "triage in --out out").exits(1);
    assert!(sandbox.read("out/summary.md").contains("    ds.delete("));
    assert!(
        sandbox
            .read("out/report.html")
            .contains("### Actual behavior")
    );

    let filed = format!(
        "export out/bugs/{} --issue --lance-version 9.9",
        sandbox.names("out/bugs")[0]
    );
    let mut offline = sandbox.command("", &filed);
    Ran::of(offline.env_remove("LANCE_FUZZ_TARGET"))
        .exits(0)
        .says("missing row")
        .says("\n9.9\n");
}

#[test]
fn an_issue_waits_for_a_first_build_only_when_it_must() {
    let sandbox = Sandbox::new();
    let verdicts = r#"pylance: (buggy: ["2.0.0", "3.0.0"]), rate:"#;
    let crash = filed("MissingRow", &[CREATE, DELETE]);
    sandbox.write("filed.ron", crash.replace("rate:", verdicts));
    sandbox.write("plain.ron", case(&[CREATE, DELETE]));
    let builder = sandbox.script("builder", "echo building >&2; exit 1");
    let export = |name| {
        let mut command = sandbox.command("", &format!("export {name} --issue"));
        command.env_remove("LANCE_FUZZ_TARGET");
        command.env("CARGO_TARGET_DIR", "build");
        Ran::of(command.env("LANCE_FUZZ_BUILDER", &builder))
    };
    export("filed.ron")
        .exits(0)
        .says("\npylance 3.0.0\n")
        .says("not built yet");
    export("plain.ron")
        .exits(2)
        .says("only a run can say")
        .says("building");
    sandbox.write("build/platform/release/dataset_ops", "");
    export("filed.ron").exits(2).says("building");
}
