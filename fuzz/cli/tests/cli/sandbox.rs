// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A folder of its own for each test, with an empty suite and its own temporary folder.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::symptom::Symptom;
use lance_fuzz_model::format::case::Case;
use serde_json::Value;
use tempfile::TempDir;

pub const CLI: &str = env!("CARGO_BIN_EXE_lance-fuzz");
pub const SUITE: &str = "fuzz/crashes/dataset_ops";
pub const LOSE_ROW: &str = "lose_row@write.delete";

pub const CREATE: &str = r#"Create(schema: [(name: "id", type: Int32), (name: "c1", type: Utf8)], rows: [[1, "a"], [2, None], [3, "c"]])"#;
pub const APPEND: &str = r#"Append(columns: ["id", "c1"], rows: [[4, "d"], [5, "e"]])"#;
pub const DELETE: &str = r#"Delete(filter: Eq("id", 1))"#;
pub const SCAN: &str = r#"Scan(filter: IsNull("c1"))"#;
pub const COMPACT: &str = "Compact()";

/// The first op is on line 4.
pub fn case(ops: &[&str]) -> String {
    let lines: String = ops.iter().flat_map(|op| ["        ", op, ",\n"]).collect();
    format!("Case(\n    format: 2,\n    ops: [\n{lines}    ],\n)\n")
}

/// A crash file with this symptom.
pub fn filed(symptom: &str, ops: &[&str]) -> String {
    let bug = "title: \"A\", status: open, origin: written, rate: 1.0";
    let bug = format!("bug: ({bug}, symptom: {symptom}, trigger: []),\n    ops:");
    case(ops).replace("ops:", &bug)
}

pub fn with_settings(case: &str, settings: &str) -> String {
    case.replace("ops:", &format!("settings: ({settings}), ops:"))
}

/// The tests share their pylance environments, which are kept beside the build.
pub fn pylance_environment() -> Vec<(&'static str, String)> {
    let python = env::var("LANCE_FUZZ_PYTHON").unwrap_or_default();
    let cache = env!("CARGO_TARGET_TMPDIR").to_owned();
    vec![("LANCE_FUZZ_CACHE", cache), ("LANCE_FUZZ_PYTHON", python)]
}

/// Starts a command whose output [`Ran::wait`] collects.
pub fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

pub fn target() -> String {
    env::var("LANCE_FUZZ_TARGET").expect("run the tests with fuzz/test.sh, which builds the target")
}

/// The `fuzz/` folder of the checkout under test.
pub fn checkout() -> PathBuf {
    Path::new(&env::var("CARGO_MANIFEST_DIR").unwrap()).join("..")
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names
}

pub fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(from, to).unwrap();
    }
    for name in names_in(from) {
        copy(&from.join(&name), &to.join(&name));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(600), "never: {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        for folder in [SUITE, "tmp"] {
            fs::create_dir_all(sandbox.path(folder)).unwrap();
        }
        sandbox
    }

    /// A sandbox with one file, which holds a case.
    pub fn with_case(name: &str, ops: &[&str]) -> Self {
        let sandbox = Self::new();
        sandbox.write(name, case(ops));
        sandbox
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        self.has(name, from);
        self.write(name, self.read(name).replace(from, to));
    }

    /// Asserts that a file contains `words`.
    #[track_caller]
    pub fn has(&self, name: &str, words: &str) {
        assert_has(&self.read(name), words);
    }

    /// Runs a shell command that must succeed, and returns its stdout.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let ran = Ran::of(self.program("sh").args(["-c", line]));
        ran.exits(0).stdout
    }

    /// Runs git in `folder`, with none of the user's settings.
    #[track_caller]
    pub fn git(&self, folder: &str, args: &str) -> String {
        let settings = "-c user.name=test -c user.email=test@example.com -c core.excludesFile=";
        self.sh(&format!(
            "GIT_CONFIG_GLOBAL=/dev/null git -C {folder} {settings} {args}"
        ))
    }

    /// A `PATH` on which the sandbox's `bin` comes first.
    pub fn search_path(&self) -> String {
        let inherited = env::var("PATH").unwrap();
        format!("{}:{inherited}", self.path("bin").display())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Written by a child, since a program that this process had open for writing while another
    /// test forked could not be run.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let write = r#"mkdir -p "$(dirname "$1")" && printf '%s' "$2" > "$1" && chmod +x "$1""#;
        let text = format!("#!/usr/bin/env bash\n{body}\n");
        Ran::of(self.program("sh").args(["-c", write, "sh", name, &text])).exits(0);
        self.path(name)
    }

    /// A build that has this bug by itself, as a baseline must.
    pub fn build_with(&self, name: &str, sabotage: &str) -> PathBuf {
        let run = format!("exec '{}' \"$@\"", target());
        let body = format!("export LANCE_FUZZ_SABOTAGE={sabotage}\n{run}");
        self.script(name, &body)
    }

    /// An artifact as a worker writes it into `in/`, with a missing row at `step`.
    pub fn record(&self, name: &str, ops: &[&str], step: usize) {
        let parsed = case(ops).parse::<Case>().unwrap();
        let finding = Mismatch::new(Check::Rows, Symptom::MissingRow, "a row", "none");
        let finding = serde_json::to_vec(&finding.in_step(&parsed, step)).unwrap();
        self.write(&format!("in/{name}.ron"), case(ops));
        self.write(&format!("in/{name}.json"), finding);
    }

    /// Copies the real crash suite.
    pub fn install_suite(&self) {
        copy(&checkout().join("crashes"), &self.path("fuzz/crashes"));
    }

    /// Copies the launcher and the scripts, as a checkout has them.
    pub fn install_scripts(&self, folder: &str) {
        let sources = format!("{0:?}/lance-fuzz {0:?}/scripts", checkout());
        self.sh(&format!("mkdir -p {folder} && cp -R {sources} {folder}"));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        names_in(&self.path(folder))
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars() {
            if name.starts_with("LANCE_FUZZ_") || name.starts_with("GITHUB_") {
                command.env_remove(name);
            }
        }
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command.env("TMPDIR", self.path("tmp"));
        command
    }

    /// `args` is split at spaces. An empty `sabotage` is none.
    pub fn command(&self, sabotage: &str, args: &str) -> Command {
        let mut command = self.program(CLI);
        command.args(args.split(' '));
        command.env("LANCE_FUZZ_HOME", "fuzz");
        command.env("LANCE_FUZZ_TARGET", target());
        command.envs(pylance_environment());
        if !sabotage.is_empty() {
            command.env("LANCE_FUZZ_SABOTAGE", sabotage);
        }
        command
    }

    pub fn run(&self, sabotage: &str, args: &str) -> Ran {
        Ran::of(&mut self.command(sabotage, args))
    }

    /// The command, with a script in place of the target. It has the real one as `$real`.
    pub fn with_target(&self, script: &str, args: &str) -> Command {
        let script = self.script("target", &format!("real='{}'\n{script}", target()));
        let mut command = self.command("", args);
        command.env("LANCE_FUZZ_TARGET", script);
        command
    }

    #[track_caller]
    pub fn exits(&self, sabotage: &str, args: &str, status: i32) -> Ran {
        self.run(sabotage, args).exits(status)
    }

    #[track_caller]
    pub fn says(&self, sabotage: &str, args: &str, status: i32, words: &str) -> Ran {
        self.exits(sabotage, args, status).says(words)
    }

    /// Runs the command with `--json`.
    #[track_caller]
    pub fn json(&self, sabotage: &str, args: &str, status: i32) -> Value {
        self.exits(sabotage, &format!("{args} --json"), status)
            .json()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    fn from_output(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn of(command: &mut Command) -> Self {
        Self::from_output(command.output().unwrap())
    }

    pub fn wait(child: Child) -> Self {
        Self::from_output(child.wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn ends(self, status: i32, words: &str) -> Self {
        self.exits(status).says(words)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert_has(&format!("{}{}", self.stdout, self.stderr), words);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in:\n{text}");
}

/// One field of each object in a list.
pub fn each<'a>(objects: &'a Value, field: &str) -> Vec<&'a Value> {
    list(objects).iter().map(|object| &object[field]).collect()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
