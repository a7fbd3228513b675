// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `build-target` and `build.rs` with the real compiler, on a toy driver that has areas.

use std::fs;

use crate::sandbox::*;
use crate::toy;

const MANIFEST: &str = r#"[package]
name = "lance-fuzz"
edition = "2024"
metadata.cargo-fuzz = true

[[bin]]
name = "dataset_ops"
path = "src/main.rs"

[features]
default = [
    "index", "mem_wal", "search", "text",
]
index = []
mem_wal = []
search = ["text"]
text = ["index"]

[dependencies]
lance.path = "../rust/lance"

[workspace]
"#;

const MAIN: &str = r#"include!(concat!(env!("OUT_DIR"), "/build_info.rs"));
#[cfg(feature = "index")] mod index;
#[cfg(feature = "mem_wal")] mod mem_wal { mod read; }
fn main() {
    lance::plain();
    println!("source={LANCE_SOURCE}\ncommit={}", LANCE_COMMIT.unwrap_or("none"));
    println!("fuzzer={FUZZER}\nfrom_15={}", cfg!(lance_from_15));
    let names: Vec<_> = MISSING.iter().map(|(name, _)| *name).collect();
    println!("missing={}", names.join(" "));
    MISSING.iter().for_each(|(name, error)| println!("{name}={error:?}"));
}"#;

const INDEX: &str = "pub fn create_index() { }\n";
const MEM_WAL: &str = "pub fn open_shard() { }\n";
/// The compiler reports a missing name before it looks at any arguments.
const CHANGED_MEM_WAL: &str = "pub fn open_shard(_dir_id: &str) { }\n";

fn toy_with_areas(sandbox: &Sandbox, root: &str) {
    toy::assemble(sandbox, root);
    let write = |name: &str, text: &str| sandbox.write(&format!("{root}/fuzz/{name}"), text);
    write("Cargo.toml", MANIFEST);
    let script = sandbox.path(root).join("fuzz/build.rs");
    copy(&checkout().join("build.rs"), &script);
    write("src/main.rs", MAIN);
    let text = "use lance::create_index;\npub fn run() { create_index() }";
    write("src/index.rs", text);
    let text = "pub fn run() { lance::open_shard() }";
    write("src/mem_wal/read.rs", text);
    for folder in [
        "fuzz_targets",
        "macros/src",
        "model/src",
        "protocol/src",
        "decode/src",
    ] {
        write(&format!("{folder}/lib.rs"), "");
    }
    set_lance(sandbox, root, &[INDEX, MEM_WAL]);
}

fn set_lance(sandbox: &Sandbox, root: &str, functions: &[&str]) {
    let code = [&[toy::LANCE], functions].concat().concat();
    sandbox.write(&format!("{root}/rust/lance/src/lib.rs"), code);
}

fn build(sandbox: &Sandbox, root: &str, args: &[&str], variables: &[(&str, &str)]) -> Ran {
    let mut script = sandbox.program(sandbox.path(root).join("fuzz/scripts/build-target"));
    script.env("CARGO_TARGET_DIR", sandbox.path("build"));
    script.env("CARGO_TERM_COLOR", "never");
    Ran::of(script.args(args).envs(variables.iter().copied()))
}

/// What the target that was built says under this key.
fn told(sandbox: &Sandbox, built: &Ran, key: &str) -> String {
    let ran = Ran::of(&mut sandbox.program(built.stdout.trim())).exits(0);
    let mut pairs = ran.stdout.lines().filter_map(|line| line.split_once('='));
    pairs.find(|pair| pair.0 == key).unwrap().1.to_owned()
}

#[test]
fn areas_that_do_not_compile_are_left_out_until_lance_changes() {
    let sandbox = Sandbox::new();
    toy_with_areas(&sandbox, "a");
    set_lance(&sandbox, "a", &[CHANGED_MEM_WAL]);
    let built = build(&sandbox, "a", &[], &[("CARGO_TERM_COLOR", "always")]).exits(0);
    let told_of = |key| told(&sandbox, &built, key);
    assert_eq!(told_of("missing"), "index mem_wal search text");
    assert_eq!(told_of("search"), r#""it needs the area text""#);
    let (index, mem_wal) = (told_of("index"), told_of("mem_wal"));
    let start = "\"error[E0432]: unresolved import";
    assert!(index.starts_with(start), "{index}");
    assert!(mem_wal.contains("takes 1 argument"), "{mem_wal}");
    assert!(mem_wal.contains("--> rust/lance/src/lib.rs"), "{mem_wal}");
    assert!(!mem_wal.contains("create_index"), "{mem_wal}");

    let again = build(&sandbox, "a", &[], &[]).exits(0);
    let again = again.says("lacks the areas index mem_wal search text");
    assert!(!again.stderr.contains("Compiling"), "{again:?}");
    build(&sandbox, "a", &["--all-areas"], &[]).ends(2, "unresolved import");

    set_lance(&sandbox, "a", &[INDEX, CHANGED_MEM_WAL]);
    let built = build(&sandbox, "a", &[], &[]).exits(0);
    assert_eq!(told(&sandbox, &built, "missing"), "mem_wal");

    set_lance(&sandbox, "a", &[INDEX, MEM_WAL]);
    let built = build(&sandbox, "a", &[], &[]).exits(0);
    assert_eq!(told(&sandbox, &built, "missing"), "");
    assert!(!built.stderr.contains("lacks"), "{built:?}");
}

#[test]
fn an_error_outside_the_areas_fails_the_build() {
    let sandbox = Sandbox::new();
    toy_with_areas(&sandbox, "a");
    sandbox.write("a/rust/lance/src/lib.rs", INDEX);
    build(&sandbox, "a", &[], &[])
        .ends(2, "cannot find function `plain`")
        .says("does not build");

    // A file of Lance's may have the name of an area.
    sandbox.write("a/rust/lance/src/lib.rs", "mod index;");
    sandbox.write("a/rust/lance/src/index.rs", "broken");
    let ran = build(&sandbox, "a", &[], &[]).exits(2);
    assert!(!ran.stderr.contains("building again"), "{ran:?}");
}

#[test]
fn a_build_names_its_lance_and_its_own_sources() {
    let sandbox = Sandbox::new();
    toy_with_areas(&sandbox, "a");
    let git = |args: &str| sandbox.git("a", args).trim().to_owned();
    git("init");
    git("add rust");
    git("commit -m first");
    let built = build(&sandbox, "a", &[], &[]).exits(0);
    let first = ["source", "from_15", "commit"].map(|key| told(&sandbox, &built, key));
    assert_eq!(first, ["checkout", "false", &git("rev-parse HEAD")]);
    let digest = told(&sandbox, &built, "fuzzer");

    sandbox.edit("a/rust/lance/Cargo.toml", "1.0.0", "15.0.0-beta.7");
    sandbox.write("a/fuzz/crashes/dataset_ops/new.ron", "");
    let built = build(&sandbox, "a", &[], &[]).exits(0);
    let changed = ["from_15", "commit", "fuzzer"].map(|key| told(&sandbox, &built, key));
    assert_eq!(changed, ["true", &format!("{}-dirty", first[2]), &digest]);

    git("commit -am second");
    let built = build(&sandbox, "a", &[], &[]).exits(0);
    assert_eq!(told(&sandbox, &built, "commit"), git("rev-parse HEAD"));

    // An exported tree, inside a repository that is not its own.
    toy_with_areas(&sandbox, "a/b");
    let built = build(&sandbox, "a/b", &[], &[]).exits(0);
    let exported = ["commit", "fuzzer"].map(|key| told(&sandbox, &built, key));
    assert_eq!(exported, ["none", &digest]);

    sandbox.write("a/b/fuzz/model/src/lib.rs", "// A new check.");
    let built = build(&sandbox, "a/b", &[], &[("LANCE_FUZZ_COMMIT", "abc")]).exits(0);
    assert_eq!(told(&sandbox, &built, "commit"), "abc");
    assert_ne!(told(&sandbox, &built, "fuzzer"), digest);
}

#[test]
fn only_what_is_stale_is_rebuilt() {
    let sandbox = Sandbox::new();
    // Both are older than any build, and link one Lance, so Cargo alone cannot tell them apart.
    toy_with_areas(&sandbox, "a");
    toy_with_areas(&sandbox, "b");
    let lance = sandbox.path("lance/rust/lance").display().to_string();
    toy_with_areas(&sandbox, "lance");
    for root in ["a", "b"] {
        fs::remove_dir_all(sandbox.path(root).join("rust")).unwrap();
        let manifest = MANIFEST.replace("../rust/lance", &lance);
        sandbox.write(&format!("{root}/fuzz/Cargo.toml"), manifest);
    }
    sandbox.write("b/fuzz/src/main.rs", MAIN.replace("source=", "source=b, "));
    let compiles_lance = |built: &Ran| built.stderr.contains("Compiling lance v");

    assert!(compiles_lance(&build(&sandbox, "a", &[], &[]).exits(0)));
    let built = build(&sandbox, "b", &[], &[]).exits(0);
    assert_eq!(told(&sandbox, &built, "source"), "b, patched crates");
    assert!(!compiles_lance(&built.says("another checkout")));

    sandbox.sh("echo '# Edited.' >> b/fuzz/scripts/rustc-wrapper");
    let built = build(&sandbox, "b", &[], &[]).exits(0);
    assert!(compiles_lance(&built.says("rustc-wrapper has changed")));
}
