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

use crate::runner::{Run, read_yaml};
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
    let bin = sandbox.path("bin").display().to_string();
    sandbox.script("bin/gh", r#"exec "$STAND_INS/gh" "$@""#);
    vec![
        ("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap())),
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
    numbers
        .map(|number| (read(number, "title"), read(number, "body")))
        .collect()
}

/// A run that has yet to be played, whose id is above that of any before it.
pub fn start<'a>(sandbox: &'a Sandbox, name: &str, event: &str) -> Run<'a> {
    let id = sandbox.names("runs").len() as u32 + 1;
    fs::create_dir_all(sandbox.path(&format!("runs/{id}"))).unwrap();
    let mut workflow = workflow(name);
    for time in ["FUZZ_TIME", "WHEEL_TIME", "SANITIZER_TIME"] {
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
    let mut copy = sandbox.program("cp");
    copy.arg("-R").arg(checkout().join("ci"));
    Ran::of(copy.arg("repository/fuzz")).exits(0);
}

pub fn summary_in(run: &Run, artifact: &str) -> Value {
    let text = fs::read(run.artifact(artifact).join("summary.json")).unwrap();
    serde_json::from_slice(&text).unwrap()
}

/// The signals among a summary's findings, each once.
pub fn signals(summary: &Value) -> Vec<&str> {
    let findings = list(&summary["findings"]).iter();
    let mut signals: Vec<_> = findings
        .map(|bug| bug["signal"].as_str().unwrap())
        .collect();
    signals.dedup();
    signals
}

/// The sandbox's `repository`: Lance, with the fuzzer in it.
pub struct Project {
    pub sandbox: Sandbox,
}

impl Project {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.install_scripts("repository/fuzz");
        install_workflow_scripts(&sandbox);
        let scripts = sandbox.path("repository/fuzz/scripts");
        fs::rename(scripts.join("pack"), scripts.join("real-pack")).unwrap();
        let mut copy = sandbox.program("cp");
        copy.args(["pack", "build-baseline"].map(|name| stand_ins().join(name)));
        Ran::of(copy.arg(scripts)).exits(0);

        let fixed = crate::reproducers::filed("MissingRow", &[CREATE, APPEND, COMPACT]);
        let project = Self { sandbox };
        project.write("rust/lance/Cargo.toml", "");
        project.write("fuzz/version.sh", "fuzzer=first\n");
        project.write("fuzz/corpus/dataset_ops/a.ron", &case(&[CREATE, DELETE]));
        project.write(GROWN, &case(&[CREATE, APPEND, DELETE]));
        project.write(
            "fuzz/crashes/dataset_ops/old.ron",
            &fixed.replace("status: open", "status: fixed"),
        );
        project.git("init --initial-branch main");
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        self.sandbox.write(&format!("repository/{name}"), text);
    }

    pub fn git(&self, args: &str) -> String {
        let mut git = self.sandbox.program("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-C", "repository", "-c", "user.name=test"]);
        git.args(["-c", "user.email=test@example.com"]);
        let ran = Ran::of(git.args(args.split(' '))).exits(0);
        ran.stdout.trim_end().to_owned()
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
