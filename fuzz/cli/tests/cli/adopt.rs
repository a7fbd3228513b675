// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `adopt`, judged by what Cargo and git then make of the checkout. Nothing here compiles Lance.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use rstest::rstest;
use serde_json::Value;
use toml_edit::{DocumentMut, InlineTable};

use crate::monorepo::{assemble, lance_crates, linked_version, metadata, text};
use crate::sandbox::*;

const BETA: &str = "99.0.0-beta.1";

fn with_lance() -> Sandbox {
    let sandbox = Sandbox::new();
    assemble(&sandbox, "lance");
    git(&sandbox, "init --quiet");
    git(&sandbox, "add --all");
    sandbox
}

fn adopted() -> Sandbox {
    let sandbox = with_lance();
    adopt(&sandbox, "lance").exits(0);
    git(&sandbox, "add --all");
    sandbox
}

fn adopt(sandbox: &Sandbox, args: &str) -> Ran {
    adopt_from(sandbox, checkout().to_str().unwrap(), args)
}

fn adopt_from(sandbox: &Sandbox, home: &str, args: &str) -> Ran {
    let mut command = sandbox.command("", &format!("adopt {args}"));
    Ran::of(command.env("LANCE_FUZZ_HOME", home))
}

fn git(sandbox: &Sandbox, args: &str) -> String {
    sandbox.git("lance", args)
}

/// What differs from git's index, less what git ignores.
fn dirty(sandbox: &Sandbox) -> String {
    git(sandbox, "ls-files --modified --others --exclude-standard")
}

fn script(sandbox: &Sandbox, name: &str) -> Command {
    let mut command = sandbox.program(sandbox.path("lance/fuzz/scripts").join(name));
    command.env("CARGO_TARGET_DIR", "build");
    command
}

fn find<'a>(objects: &'a [Value], key: &str, value: &Value) -> &'a Value {
    objects.iter().find(|one| one[key] == *value).unwrap()
}

/// The version of `name` that `user` is compiled against.
fn seen_by<'a>(metadata: &'a Value, user: &str, name: &str) -> &'a str {
    let packages = list(&metadata["packages"]);
    let user = find(packages, "name", &user.into());
    let node = find(list(&metadata["resolve"]["nodes"]), "id", &user["id"]);
    let id = &find(list(&node["deps"]), "name", &name.into())["pkg"];
    let used = find(packages, "id", id);
    match text(&used["name"]) {
        shared if shared.starts_with("lance-fuzz-shared") => seen_by(metadata, shared, name),
        _ => text(&used["version"]),
    }
}

#[track_caller]
fn assert_follows_checkout(sandbox: &Sandbox, version: &str) -> Value {
    let metadata = metadata(&sandbox.path("lance/fuzz"), &[]);
    let rust = sandbox.path("lance/rust").canonicalize().unwrap();
    for package in lance_crates(&metadata) {
        let path = text(&package["manifest_path"]);
        assert!(path.starts_with(rust.to_str().unwrap()), "{path}");
    }
    assert_eq!(seen_by(&metadata, "lance-fuzz", "lance"), version);
    for name in ["arrow", "object_store", "tokio"] {
        let [ours, lances] = ["lance-fuzz", "lance"].map(|user| seen_by(&metadata, user, name));
        assert_eq!(ours, lances, "{name}");
    }
    metadata
}

fn registry_crates(metadata: &Value) -> BTreeSet<&str> {
    let packages = list(&metadata["packages"]).iter();
    let packages = packages.filter(|package| !package["source"].is_null());
    packages.map(|package| text(&package["id"])).collect()
}

#[test]
fn the_checkout_is_what_gets_linked_also_after_a_beta_bump() {
    let sandbox = adopted();
    let before = assert_follows_checkout(&sandbox, linked_version());
    let standalone = metadata(&checkout(), &[]);
    assert!(registry_crates(&before).is_subset(&registry_crates(&standalone)));

    let [old, new] = [linked_version(), BETA].map(|version| format!("{version}\""));
    sandbox.edit("lance/Cargo.toml", &old, &new);
    sandbox.edit("lance/Cargo.lock", &old, &new);
    git(&sandbox, "add --all");
    assert_follows_checkout(&sandbox, BETA);
    Ran::of(&mut script(&sandbox, "seed-lock")).exits(0);
    let after = assert_follows_checkout(&sandbox, BETA);
    assert_eq!(registry_crates(&after), registry_crates(&before));
    assert_eq!(dirty(&sandbox), "");

    let lock = sandbox.read("lance/fuzz/Cargo.lock");
    Ran::of(&mut script(&sandbox, "seed-lock")).exits(0);
    assert_eq!(sandbox.read("lance/fuzz/Cargo.lock"), lock);
}

#[test]
fn a_later_arrow_needs_no_edit() {
    let sandbox = adopted();
    let arrow = "[package]\nname = \"arrow\"\nversion = \"999.0.0\"\n\
                 [features]\nprettyprint = []\nffi = []\n";
    sandbox.write("lance/vendor/arrow/Cargo.toml", arrow);
    sandbox.write("lance/vendor/arrow/src/lib.rs", "");
    let mut root: DocumentMut = sandbox.read("lance/Cargo.toml").parse().unwrap();
    root["workspace"]["dependencies"]["arrow"] =
        InlineTable::from_iter([("path", "vendor/arrow")]).into();
    sandbox.write("lance/Cargo.toml", root.to_string());
    git(&sandbox, "add --all");

    let metadata = assert_follows_checkout(&sandbox, linked_version());
    for user in ["lance-fuzz", "lance-fuzz-decode"] {
        assert_eq!(seen_by(&metadata, user, "arrow"), "999.0.0");
    }
    assert_eq!(dirty(&sandbox), "");
}

#[test]
fn the_lock_has_lances_versions_and_our_pins_for_the_rest() {
    let sandbox = adopted();
    let entry = |name, version| {
        format!("[[package]]\nname = \"{name}\"\nversion = \"{version}\"\nsource = \"s\"\n\n")
    };
    sandbox.write("lance/Cargo.lock", entry("shared", "1.1.0"));
    let text = [entry("ours", "2.0.0"), entry("shared", "1.2.0")].concat();
    sandbox.write("lance/fuzz/pinned.lock", text);
    Ran::of(&mut script(&sandbox, "seed-lock")).exits(0);
    let lock = sandbox.read("lance/fuzz/Cargo.lock");
    let expected = [entry("shared", "1.1.0"), entry("ours", "2.0.0")].concat();
    assert_eq!(lock.split_once('\n').unwrap().1, expected);
}

#[test]
fn it_lists_what_it_adds_and_lance_is_as_it_was() {
    let sandbox = with_lance();
    let lance = || metadata(&sandbox.path("lance"), &["--no-deps"]);
    let before = lance();
    let planned = adopt(&sandbox, "lance --dry-run --json").exits(0).json();
    assert_eq!(git(&sandbox, "ls-files --others"), "");

    let done = adopt(&sandbox, "lance --json").exits(0).json();
    assert_eq!(done["changes"], planned["changes"]);
    let listed = each(&done["changes"], "path").into_iter().map(text);
    let added = git(&sandbox, "ls-files --others");
    assert_eq!(listed.collect::<BTreeSet<_>>(), added.lines().collect());
    assert!(added.contains(".github/workflows/fuzz-nightly.yml\n"));
    assert_eq!(git(&sandbox, "ls-files --modified"), "");
    assert_eq!(lance(), before);
    let ignored = git(&sandbox, "ls-files --others --ignored --exclude-standard");
    assert_eq!(ignored, "fuzz/Cargo.lock\n");

    git(&sandbox, "add --all");
    adopt(&sandbox, "lance").ends(0, "Nothing to change");
    adopt_from(&sandbox, "lance/fuzz", "lance").ends(0, "Nothing to change");
    assert_eq!(dirty(&sandbox), "");
}

#[test]
fn builds_and_findings_stay_behind() {
    let sandbox = adopted();
    assemble(&sandbox, "second");
    let local = [
        "target",
        "artifacts/run",
        "corpus/grown",
        "corpus/dataset_ops",
    ];
    for name in local {
        sandbox.write(&format!("lance/fuzz/{name}/a"), "");
    }
    adopt_from(&sandbox, "lance/fuzz", "second").exits(0);
    for name in local {
        assert!(!sandbox.path(&format!("second/fuzz/{name}/a")).exists());
    }
    let actual = sandbox.names(&format!("second/{SUITE}"));
    assert_eq!(actual, sandbox.names(&format!("lance/{SUITE}")));
}

#[test]
fn the_build_has_the_wrapper_and_not_lances_release_profile() {
    let sandbox = adopted();
    let get = "RUSTC_BOOTSTRAP=1 cargo -Zunstable-options config get --format=json";
    let config = |folder| sandbox.sh(&format!("cd {folder} && {get}"));
    let config = |folder| serde_json::from_str::<Value>(&config(folder)).unwrap();
    let (ours, lances) = (config("lance/fuzz"), config("lance"));
    assert_eq!(ours["build"]["rustc-wrapper"], "scripts/rustc-wrapper");
    assert_eq!(ours["profile"]["release"]["lto"], false);
    assert_eq!(ours["profile"]["release"]["codegen-units"], 16);
    assert_eq!(lances["profile"]["release"]["lto"], "fat");
    assert_ne!(lances["build"]["rustc-wrapper"], "scripts/rustc-wrapper");
}

#[test]
fn nothing_is_overwritten_unasked_and_crash_files_never() {
    let sandbox = adopted();
    let suite = format!("lance/{SUITE}");
    let theirs = [&sandbox.names(&suite)[0], "theirs.ron"].map(|name| format!("{suite}/{name}"));
    theirs.iter().for_each(|name| sandbox.write(name, "edited"));
    sandbox.write("lance/fuzz/README.md", "edited");
    fs::remove_file(sandbox.path("lance/fuzz/.gitignore")).unwrap();

    adopt(&sandbox, "lance").ends(2, "--force replaces them:\n  fuzz/README.md\n");
    adopt(&sandbox, "lance --force --dry-run").ends(0, "replace  fuzz/README.md");
    assert!(!sandbox.path("lance/fuzz/.gitignore").exists());
    assert_eq!(sandbox.read("lance/fuzz/README.md"), "edited");

    adopt(&sandbox, "lance --force").ends(0, &format!("keep     {SUITE}/theirs.ron"));
    assert_ne!(sandbox.read("lance/fuzz/README.md"), "edited");
    assert_eq!(theirs.map(|name| sandbox.read(&name)), ["edited"; 2]);
}

/// Two checkouts with the fuzzer, of which `lance` stands for its source and has three crash files.
fn with_source_and_clone() -> Sandbox {
    let sandbox = adopted();
    fs::remove_dir_all(sandbox.path(&format!("lance/{SUITE}"))).unwrap();
    for name in ["a", "b", "c"] {
        file_bug(&sandbox, "lance", name);
    }
    assemble(&sandbox, "clone");
    adopt_into_clone(&sandbox, "").exits(0);
    sandbox
}

fn file_bug(sandbox: &Sandbox, root: &str, name: &str) {
    let text = filed("Hang", &[CREATE]);
    sandbox.write(&format!("{root}/{SUITE}/{name}.ron"), text);
    let write = format!("bugs --write --crashes {root}/{SUITE}");
    sandbox.exits("", &write, 0);
}

fn adopt_into_clone(sandbox: &Sandbox, options: &str) -> Ran {
    adopt_from(sandbox, "lance/fuzz", &format!("clone{options}"))
}

#[track_caller]
fn assert_suite(sandbox: &Sandbox, names: &[&str]) {
    assert_eq!(sandbox.names(&format!("clone/{SUITE}")), names);
    let page = sandbox.run("", &format!("bugs --crashes clone/{SUITE}"));
    let stored = sandbox.read("clone/fuzz/docs/bugs.md");
    assert_eq!(page.exits(0).stdout.trim_end(), stored.trim_end());
    adopt_into_clone(sandbox, "").ends(0, "Nothing to change");
}

#[test]
fn what_was_filed_deleted_or_renamed_in_the_checkout_stays_so() {
    let sandbox = with_source_and_clone();
    let crash = |name| sandbox.path(&format!("clone/{SUITE}/{name}.ron"));
    fs::remove_file(crash("a")).unwrap();
    fs::rename(crash("b"), crash("renamed")).unwrap();
    file_bug(&sandbox, "clone", "theirs");
    // This does not make their file one of ours, which the next update would delete.
    adopt_from(&sandbox, "clone/fuzz", "clone --force").exits(0);

    file_bug(&sandbox, "lance", "d");
    let skipped = format!("skip     {SUITE}/a.ron");
    adopt_into_clone(&sandbox, "").ends(0, &skipped);
    adopt_into_clone(&sandbox, " --force").exits(0);
    assert_suite(&sandbox, &["c.ron", "d.ron", "renamed.ron", "theirs.ron"]);
}

#[test]
fn files_that_nobody_edited_follow_the_source() {
    let sandbox = with_source_and_clone();
    let crash = |root, name| format!("{root}/{SUITE}/{name}.ron");
    for name in ["a", "b"] {
        fs::remove_file(sandbox.path(&crash("lance", name))).unwrap();
    }
    sandbox.edit(&crash("clone", "b"), "\"A\"", "\"Edited\"");
    sandbox.edit(&crash("lance", "c"), "open", "fixed");
    sandbox.write("lance/fuzz/README.md", "newer");

    adopt_into_clone(&sandbox, "").exits(0);
    assert_suite(&sandbox, &["b.ron", "c.ron"]);
    sandbox.has(&crash("clone", "c"), "fixed");
    assert_eq!(sandbox.read("clone/fuzz/README.md"), "newer");
}

#[test]
fn a_lock_file_of_the_checkouts_own_is_a_conflict() {
    let sandbox = with_lance();
    sandbox.write("lance/fuzz/Cargo.lock", "theirs");
    let ran = adopt(&sandbox, "lance");
    ran.ends(2, "--force replaces them:\n  fuzz/Cargo.lock");
    assert_eq!(sandbox.read("lance/fuzz/Cargo.lock"), "theirs");
    adopt(&sandbox, "lance --force").exits(0);
    assert_follows_checkout(&sandbox, linked_version());
}

#[rstest]
#[case::no_folder("rm -r ../lance", "there is no such folder")]
#[case::other_project("rm -r rust", "it has no rust/lance/Cargo.toml")]
#[case::broken_manifest("echo [ >> Cargo.toml", "cannot read lance/Cargo.toml")]
#[case::crate_gone("rm -r rust/lance-io", "needs the crate lance-io")]
#[case::file_for_folder("mkdir fuzz && touch fuzz/src", "lance/fuzz/src is in the way")]
#[case::link_out("ln -s ../tmp fuzz", "lance/fuzz is in the way")]
fn a_bad_checkout_is_refused_untouched(#[case] damage: &str, #[case] words: &str) {
    let sandbox = Sandbox::new();
    assemble(&sandbox, "lance");
    sandbox.sh(&format!("cd lance && {damage}"));
    adopt(&sandbox, "lance --force").ends(2, words);
    assert!(!sandbox.path("lance/.github").exists());
}

#[test]
fn a_lance_crate_from_elsewhere_stops_the_build() {
    let sandbox = adopted();
    let stray = "[package]\nname = \"lance-io\"\nversion = \"1.0.0\"\n";
    sandbox.write("stray/Cargo.toml", stray);
    sandbox.write("stray/src/lib.rs", "");
    let text = "echo stand-in cargo-fuzz: \"$@\" >&2; [[ $2 == --version ]]";
    sandbox.script("bin/cargo-fuzz", text);
    let path = sandbox.search_path();
    let build = || Ran::of(script(&sandbox, "build-target").env("PATH", &path)).exits(2);
    build().says("stand-in cargo-fuzz: fuzz build dataset_ops");

    sandbox.edit("lance/fuzz/Cargo.toml", "../rust/lance-io", "../../stray");
    build().says("not this checkout's lance-io");
}
