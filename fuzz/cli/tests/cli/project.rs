// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A repository on a make-believe GitHub, for the tests that play the workflows.
//!
//! The scripts in `stand_ins/` take the place of `gh` and of the compiler. The source of its Lance
//! is a few shell variables, and a build of it is the real target with those applied: `sabotage` is
//! its bug, `missing` the areas of the driver that do not compile, and `false` does not compile.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::actions::{Run, read_yaml};
use crate::sandbox::*;

pub const SOUND: &str = "";
/// The corpus meets these two, and the crash suite does not.
pub const BUGGY: &str = "sabotage=lose_row@write.delete";
pub const FUZZER_FAILS: &str = "sabotage=harness@write.delete";
/// Only the crash suite meets this one.
pub const FIXED_BUG_IS_BACK: &str = "sabotage=lose_row@compact.compact";
pub const DOES_NOT_COMPILE: &str = "false";
pub const LACKS_AN_AREA: &str = "missing=mem_wal";

/// In place of what a night would add to the corpus.
pub const GROWN: &str = "fuzz/corpus/grown/b.ron";

pub fn workflow(name: &str) -> Value {
    read_yaml(&checkout().join("../.github/workflows").join(name))
}

fn stand_ins() -> PathBuf {
    checkout().join("cli/tests/cli/stand_ins")
}

/// The environment of a machine on which `gh` is the stand-in.
pub fn machine(sandbox: &Sandbox) -> Vec<(&'static str, String)> {
    let stand_ins = stand_ins().display().to_string();
    sandbox.script("bin/gh", r#"exec "$STAND_INS/gh" "$@""#);
    vec![
        ("PATH", sandbox.search_path()),
        ("SANDBOX", sandbox.path("").display().to_string()),
        ("LANCE_FUZZ_CLI", format!("{stand_ins}/command")),
        ("STAND_INS", stand_ins),
        ("REAL_CLI", CLI.to_owned()),
        ("REAL_TARGET", target()),
        ("CANARY", "0".to_owned()),
    ]
}

/// The title and the body of each issue that was filed.
pub fn issues(sandbox: &Sandbox) -> Vec<(String, String)> {
    let read = |number, part| sandbox.read(&format!("issues/{number}.{part}"));
    let numbers = 1..=sandbox.names("issues").len() / 2;
    Vec::from_iter(numbers.map(|number| (read(number, "title"), read(number, "body"))))
}

/// A run that has yet to be played, whose id is above that of any before it.
pub fn start<'a>(sandbox: &'a Sandbox, name: &str, event: &str) -> Run<'a> {
    let id = sandbox.names("runs").len() as u32 + 1;
    fs::create_dir_all(sandbox.path(&format!("runs/{id}"))).unwrap();
    let mut workflow = workflow(name);
    for time in ["FUZZ_TIME", "COSTLY_TIME", "WHEEL_TIME", "SANITIZER_TIME"] {
        workflow["env"][time] = "1s".into();
    }
    let github = json!({
        "event_name": event,
        "event": { "repository": { "default_branch": "main" } },
        "ref": "refs/heads/main",
        "ref_name": "main",
        "repository": "example/lance",
        "server_url": "https://example.com",
        "token": "token",
    });
    Run {
        sandbox,
        workflow,
        id,
        context: json!({ "github": github, "vars": { "LANCE_FUZZ_NIGHTLY": "true" } }),
        machine: machine(sandbox),
        jobs: Vec::new(),
    }
}

pub fn install_workflow_scripts(sandbox: &Sandbox) {
    sandbox.sh(&format!(
        "cp -R {:?} repository/fuzz",
        checkout().join("ci")
    ));
}

pub fn summary_in(run: &Run, artifact: &str) -> Value {
    let text = fs::read(run.artifact(artifact).join("summary.json")).unwrap();
    serde_json::from_slice(&text).unwrap()
}

/// The signals among a summary's findings, each once.
pub fn signals(summary: &Value) -> Vec<&Value> {
    let mut signals = each(&summary["findings"], "signal");
    signals.dedup();
    signals
}

/// The sandbox's `repository`: Lance, with the fuzzer in it.
pub struct Project {
    pub sandbox: Sandbox,
}

impl Project {
    /// With a first commit of a Lance with this source.
    pub fn with_lance(source: &str) -> Self {
        let project = Self::new();
        project.commit_lance(source);
        project
    }

    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.install_scripts("repository/fuzz");
        install_workflow_scripts(&sandbox);
        let copy = format!("cp {0:?}/pack {0:?}/build-baseline .", stand_ins());
        sandbox.sh(&format!(
            "cd repository/fuzz/scripts && mv pack real-pack && {copy}"
        ));

        let fixed = filed("MissingRow", &[CREATE, APPEND, COMPACT]);
        let project = Self { sandbox };
        project.write("rust/lance/Cargo.toml", "");
        project.write("fuzz/version.sh", "fuzzer=first\n");
        project.write("fuzz/corpus/dataset_ops/a.ron", &case(&[CREATE, DELETE]));
        project.write(GROWN, &case(&[CREATE, APPEND, DELETE]));
        let fixed = fixed.replace("status: open", "status: fixed");
        project.write("fuzz/crashes/dataset_ops/old.ron", &fixed);
        project.git("init --initial-branch main");
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        self.sandbox.write(&format!("repository/{name}"), text);
    }

    pub fn git(&self, args: &str) -> String {
        self.sandbox.git("repository", args).trim_end().to_owned()
    }

    /// Commits all that was written, and returns the commit.
    pub fn commit(&self) -> String {
        self.git("add --all");
        self.git("commit --allow-empty --message change");
        self.git("rev-parse HEAD")
    }

    /// Commits a Lance with this source.
    pub fn commit_lance(&self, source: &str) -> String {
        self.write("rust/lance/behaviour.sh", &format!("{source}\n"));
        self.commit()
    }
}
