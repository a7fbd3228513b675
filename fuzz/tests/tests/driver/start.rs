// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The environment that the target gives Lance, and what the target says of itself before any case.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use lance_fuzz_model::base::env::KNOWN;
use lance_fuzz_protocol::{Event, SERVE_VAR};

use crate::*;

#[test]
fn the_shells_lance_variables_change_no_verdict() {
    let case = case(&[
        r#"Create(schema: [(name: "a", type: Int32)], rows: [[1], [2]])"#,
        r#"CreateIndex(name: "i", column: "a", kind: BTree)"#,
    ]);
    let variables = [("LANCE_IO_THREADS", ""), ("LANCE_MEM_POOL_SIZE", "1")];
    let (finding, stats) = replay_with(target().envs(variables), &case);
    assert_eq!(finding, None);
    assert_eq!(stats.ops["index.create"].executed, 1);
}

#[test]
fn a_full_build_lacks_nothing_and_names_no_path() {
    let mut target = target();
    let output = target.env(SERVE_VAR, "1").stdin(Stdio::null()).output();
    let Event::Ready(build) = serde_json::from_slice(&output.unwrap().stdout).unwrap() else {
        panic!("the target does not begin with Ready");
    };
    assert_eq!(build.missing_areas, []);
    assert_eq!(build.fuzzer.map(|digest| digest.len()), Some(16));
    assert!(!build.lance_source.contains('/'), "{}", build.lance_source);
}

/// Adds each string literal in the folder's Rust files that is the name of a `LANCE_` variable.
fn find_variables(path: &Path, names: &mut BTreeSet<String>) {
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            find_variables(&entry.unwrap().path(), names);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let text = fs::read_to_string(path).unwrap();
        let is_name = |part: &&str| part.starts_with("LANCE_") && !part.ends_with('_');
        names.extend(text.split('"').filter(is_name).map(str::to_owned));
    }
}

#[test]
fn lance_still_reads_each_variable_that_we_set() {
    let (mut ours, mut lances) = (BTreeSet::new(), BTreeSet::new());
    find_variables(Path::new("../src/process"), &mut ours);
    assert!(ours.contains("LANCE_CPU_THREADS"), "{ours:?}");
    ours.extend(KNOWN.map(|(name, _)| name.to_owned()));

    let arguments = "metadata --offline --format-version=1 --filter-platform=host-tuple";
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    for package in metadata["packages"].as_array().unwrap() {
        let [name, manifest] = ["name", "manifest_path"].map(|key| package[key].as_str().unwrap());
        if name.starts_with("lance") && !name.starts_with("lance-fuzz") {
            find_variables(&Path::new(manifest).with_file_name("src"), &mut lances);
        }
    }
    let gone = &ours - &lances;
    assert!(gone.is_empty(), "Lance's source no longer has {gone:?}");
}
