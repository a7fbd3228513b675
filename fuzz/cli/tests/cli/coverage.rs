// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `coverage`, with the real scripts, compiler and LLVM tools, on a toy Lance.

use std::process::Command;

use rstest::rstest;
use serde_json::json;

use crate::sandbox::*;
use crate::toy::{self, TOTAL_LINES, case_of};

const OUT: &str = "fuzz/artifacts/coverage";

fn in_toy(sandbox: &Sandbox, program: &str, args: &str) -> Command {
    let mut command = sandbox.program(sandbox.path(program));
    command.args(args.split_whitespace());
    command.env("LANCE_FUZZ_CLI", CLI);
    command.env("CARGO_TERM_COLOR", "never");
    command.env_remove("CARGO_TARGET_DIR");
    command
}

/// The records that LCOV must have for the toy's own file, after cases with these words.
fn records(words: &str) -> String {
    let marked = (1..).zip(toy::LANCE.lines());
    let marked = marked.filter_map(|(number, line)| Some((number, line.split_once("// ")?.1)));
    let count = |word| words.split(' ').filter(|other| *other == word).count();
    let lines = marked.map(|(number, word)| format!("DA:{number},{}\n", count(word)));
    format!("/rust/lance/src/lib.rs\n{}LF:", lines.collect::<String>())
}

#[test]
fn every_line_of_lance_counts_and_a_death_loses_none() {
    let sandbox = Sandbox::new();
    toy::assemble(&sandbox, ".");
    let coverage = |args: &str| {
        let args = format!("coverage --jobs 1 {args}");
        Ran::of(&mut in_toy(&sandbox, "fuzz/lance-fuzz", &args)).exits(0)
    };
    for (name, words) in ('a'..).zip(["plain", "abort", "async", "kill"]) {
        let seed = format!("fuzz/corpus/dataset_ops/{name}.ron");
        sandbox.write(&seed, case_of(words));
    }
    // Not committed, so not among the seeds.
    let grown = format!("fuzz/corpus/dataset_ops/{}", "0".repeat(40));
    sandbox.write(&grown, case_of("generic"));
    Ran::of(&mut in_toy(&sandbox, "fuzz/scripts/build-target", "")).ends(0, "Compiling helper");

    let first = coverage("--json").says("Compiling fsst");
    assert!(!first.stderr.contains("Compiling helper"), "{first:?}");
    let report = first.json();
    assert_eq!(report["lines"], json!({"covered": 8, "total": TOTAL_LINES}));
    let files = json!([
            {"name": "lance/src/lib.rs", "lines": {"covered": 8, "total": 15}},
            {"name": "fsst/src/lib.rs", "lines": {"covered": 0, "total": 1}},
            {"name": "lance/generated/messages.rs", "lines": {"covered": 0, "total": 1}}]);
    assert_eq!(report["files"], files);
    assert_eq!(report["crates"][0]["lines"]["total"], 16);
    let never = json!({"name": "never", "file": "lance/src/lib.rs", "line": 13,
               "lines": {"covered": 0, "total": 4}});
    assert_eq!(report["functions"][0], never);
    assert_eq!(list(&report["cases"]["failed"]).len(), 2);
    assert!(report["change"].is_null());
    sandbox.has(
        &format!("{OUT}/lcov.info"),
        &records("plain abort async kill"),
    );
    let index = sandbox.read(&format!("{OUT}/index.html"));
    assert!(index.contains("checkout &lt;b&gt;"), "{index}");
    let (before_name, _) = index.split_once("#L13\">never<").unwrap();
    let (_, link) = before_name.rsplit_once("href=\"").unwrap();
    let page = sandbox.read(&format!("{OUT}/{link}"));
    assert_has(
        &page,
        "<a name='L13' href='#L13'><pre>13</pre></a></td><td class='uncovered-line'>",
    );
    assert!(page.contains("&lt;script&gt;") && !page.contains("</pre><script>"));

    // The generic function is compiled into the target, twice.
    let second = coverage(&format!("{grown} --out other --since {OUT}"))
        .says("Lines covered: 17.6% (3 of 17)")
        .says("Change: -5 lines, from 47.0% (8 of 17)");
    assert!(!second.stderr.contains("Compiling"), "{second:?}");
    sandbox.has("other/lcov.info", &records("generic generic"));
    let summary = sandbox.read("other/summary.md");
    assert_has(&summary, "| lance | -5 | 50.0% | 18.7% |");
    assert!(summary.contains(r"checkout \<b\>"), "{summary}");

    let notes = format!("{OUT}/files/notes.html");
    sandbox.write(&notes, "mine");
    let late = coverage("--time 1ns --json").json();
    assert_eq!(sandbox.read(&notes), "mine");
    assert_eq!(late["cases"]["not_reached"], 4);
    assert_eq!(late["change"]["gained"], -8);
}

/// None of these may wait for a build: the sandbox has no script to make one.
#[rstest]
#[case("empty", "there is no case to replay")]
#[case("a.ron gone.ron", "cannot read gone.ron")]
#[case("a.ron broken.ron", "broken.ron:1:")]
#[case("a.ron --since a.ron", "--since needs a report of this command")]
#[case("a.ron --out site", "the index.html in site is not ours")]
#[case("a.ron --out python", "the coverage.json in python is not ours")]
#[case("a.ron", "the archive has no sources")]
fn bad_input_is_refused(#[case] args: &str, #[case] words: &str) {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE]);
    sandbox.sh("mkdir empty site python");
    sandbox.sh("printf {} | tee broken.ron empty/notes.md site/index.html python/coverage.json");
    let args = format!("coverage {args}");
    sandbox.says("", &args, 2, words);
    assert_eq!(sandbox.read("site/index.html"), "{}");
}

#[test]
fn the_fuzzing_target_is_not_taken_for_one_that_counts() {
    let sandbox = Sandbox::with_case("a.ron", &[CREATE]);
    let mut coverage = sandbox.command("", "coverage a.ron");
    coverage.env("LANCE_FUZZ_COVERAGE_TARGET", target());
    coverage.env("LANCE_FUZZ_LLVM", "llvm");
    Ran::of(&mut coverage).ends(2, "no llvm-profdata in llvm");
    sandbox.sh("mkdir llvm && touch llvm/llvm-profdata llvm/llvm-cov");
    Ran::of(&mut coverage).ends(2, "counts no lines");
}

/// The stand-in for `rustc` has an LLVM that no machine has.
#[test]
fn tools_of_another_llvm_are_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.install_scripts("fuzz");
    let root = sandbox.path("").display().to_string();
    for (place, major) in [("bin", 9), ("new", 99)] {
        for tool in ["llvm-cov", "llvm-profdata"] {
            let version = format!("echo LLVM version {major}.1");
            sandbox.script(&format!("{place}/{tool}"), &version);
        }
    }
    let rustc = format!("[[ $1 == -vV ]] && echo LLVM version: 99.0 || echo '{root}sysroot'");
    sandbox.script("bin/rustc", &rustc);
    for installer in ["bin/sudo", "bin/apt-get"] {
        sandbox.script(installer, &format!("touch '{root}unasked'"));
    }
    let mut script = sandbox.program(sandbox.path("fuzz/scripts/build-coverage"));
    script.env("PATH", format!("{root}bin:/usr/bin:/bin"));
    script.env("LANCE_FUZZ_COVERAGE_TARGET", "built");

    sandbox.script("bin/rustup", "exit 1");
    Ran::of(&mut script).ends(2, "sudo apt-get install llvm-99");
    assert!(!sandbox.path("unasked").exists());

    let folder = format!("{root}sysroot/lib/rustlib/triple/bin");
    let install = format!("mkdir -p '{folder}' && cp '{root}'new/* '{folder}'");
    sandbox.script("bin/rustup", &install);
    let ran = Ran::of(&mut script).exits(0);
    assert_eq!(ran.stdout, format!("built\n{folder}\n"));
}
